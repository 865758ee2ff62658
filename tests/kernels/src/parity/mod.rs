//! The rows of `cargo xtask parity`: one kernel for each typed intrinsic.
//!
//! A family keeps its rows in `parity.rs`, and the same kernels in CUDA C++ in `parity.cu`. They are
//! declared here and not by the family, since all rows are one PTX module with no check kernel in it.

use ptxkit::prelude::*;

/// Declares kernels that replace each thread's item with an expression, as `IN_PLACE` does in C++.
macro_rules! in_place {
    (|$block:ident, $value:ident, $operand:ident| $($name:ident $(@ $sm:tt)?: $ty:ty = $result:expr;)*) => {$(
        #[kernel($(min_sm = $sm)?)]
        #[allow(unused_variables)]
        pub fn $name($block: Block<256>, data: Global<[$ty; 256]>, $operand: u32) {
            let item = data.at($block.rank());
            // SAFETY: these kernels are only assembled.
            unsafe {
                let $value = item.read();
                item.write($result);
            }
        }
    )*};
}

#[path = "../asynchronous/parity.rs"]
pub mod asynchronous;
#[path = "../atomics/parity.rs"]
pub mod atomics;
#[path = "../barrier/parity.rs"]
pub mod barrier;
#[path = "../bits/parity.rs"]
pub mod bits;
#[path = "../blocks/parity.rs"]
pub mod blocks;
#[path = "../cache/parity.rs"]
pub mod cache;
#[path = "../cluster/parity.rs"]
pub mod cluster;
#[path = "../collectives/parity.rs"]
pub mod collectives;
#[path = "../discard/parity.rs"]
pub mod discard;
#[path = "../fence/parity.rs"]
pub mod fence;
#[path = "../matrix/parity.rs"]
pub mod matrix;
#[path = "../memory/parity.rs"]
pub mod memory;
#[path = "../numbers/parity.rs"]
pub mod numbers;
#[path = "../registers/parity.rs"]
pub mod registers;
#[path = "../safe/parity.rs"]
pub mod safe;
#[path = "../shuffle/parity.rs"]
pub mod shuffle;
#[path = "../vote/parity.rs"]
pub mod vote;

/// Passes `value` to the next thread through shared memory, with `barrier` between.
#[inline(always)]
fn pass(block: Block<256>, value: u32, barrier: impl FnOnce()) -> u32 {
    let slots = shared!([u32; 256]);
    // SAFETY: these kernels are only assembled.
    unsafe {
        slots.at(block.rank()).write(value);
        barrier();
        slots.at(block.rank() ^ 1).read()
    }
}
