//! One test before and after a call that the whole warp must make. A compiler that does not know
//! that copies the call into both arms.

#![cfg_attr(target_feature = "compute_50", allow(dead_code))]

use ptxkit::matrix::{Accumulator, Fragment};
use ptxkit::prelude::*;

/// Four times the sum of the values of the caller's four lanes.
#[inline(always)]
fn quad_sum(warp: Warp, value: f64) -> f64 {
    let (a, b) = (
        Fragment::<f64, 8, 4>::from_registers([value]),
        Fragment::<f64, 8, 4>::from_registers([4.0]),
    );
    warp.mma(a, b, Accumulator::<f64, 8, 8>::from_registers([0.0; 2])).to_registers()[0]
}

#[inline(never)]
fn in_a_function(warp: Warp, value: f64) -> f64 {
    quad_sum(warp, value)
}

#[inline(never)]
fn two_calls_deep(warp: Warp, value: f64) -> f64 {
    in_a_function(warp, value * 0.5) * 2.0
}

/// Nothing but the text of the block says that it is convergent.
#[inline(always)]
fn in_own_assembly(_: Warp, value: f64) -> f64 {
    #[allow(unused_mut)]
    let mut sum = value;
    #[cfg(target_arch = "nvptx64")]
    unsafe {
        core::arch::asm!(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0}, {1}}}, {{{0}}}, {{{2}}}, {{{3}, {3}}};",
            inout(reg64) sum, out(reg64) _, in(reg64) 4.0, in(reg64) 0.0
        );
    }
    sum
}

#[inline(always)]
fn through_a_pointer(warp: Warp, value: f64) -> f64 {
    core::hint::black_box(in_a_function as fn(Warp, f64) -> f64)(warp, value)
}

macro_rules! between_two_tests {
    ($($kernel:ident $function:ident),*) => {$(
        #[kernel]
        pub fn $kernel(block: Block<32>, input: &[f32], out: Global<[f32]>) {
            let index = block.rank() as usize;
            let is_live = index < input.len();
            let sum = $function(block.warp(), if is_live { input[index].into() } else { 0.0 });
            if is_live {
                unsafe { out.at(index).write(sum as f32) }
            }
        }
    )*};
}

between_two_tests!(mma_inlined quad_sum);

// Rust-CUDA copies these calls, and the build refuses the result.
#[cfg(not(target_feature = "compute_50"))]
between_two_tests! {
    mma_called in_a_function, mma_called_twice_over two_calls_deep,
    mma_in_own_assembly in_own_assembly, mma_through_a_pointer through_a_pointer
}
