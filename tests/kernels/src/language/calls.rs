//! Calls that are not inlined: through pointers, and of a function by itself.

use core::hint::black_box;

use crate::probes;
use ptxkit::prelude::{Block, Global};

trait Step {
    fn apply(&self, value: u64) -> (u64, u8);
}

impl Step for u8 {
    fn apply(&self, value: u64) -> (u64, u8) {
        (value.rotate_left((*self).into()), *self)
    }
}

impl Step for [u64; 3] {
    fn apply(&self, value: u64) -> (u64, u8) {
        (self[value as usize % 3], 3)
    }
}

#[inline(never)]
fn odd_sizes(small: (i8, bool, u16), wide: u128, bytes: [u8; 3]) -> (i128, i8, [u8; 3]) {
    (
        wide as i128 ^ i128::from(small.0) ^ i128::from(small.2),
        small.0 >> u8::from(small.1),
        bytes.map(|byte| !byte),
    )
}

/// Each level keeps 64 bytes and more on the stack.
#[inline(never)]
pub fn descend(seed: u64, depth: u32) -> u64 {
    let kept = black_box([seed; 8]);
    let below = if depth == 0 { 1 } else { descend(seed.wrapping_mul(3), depth - 1) };
    black_box(&kept)[below as usize % 8] ^ below.rotate_left(7)
}

static HALVERS: [fn(u128) -> u64; 2] = [|wide| wide as u64, |wide| (wide >> 64) as u64];

probes! {
    of_calls |a, b| {
        let steps: [&dyn Step; 2] = [&(a as u8), &[1, b as u64, 3]];
    }
    @stock(true) black_box(steps)[b as usize % 2].apply(a as u64);
    HALVERS[b as usize % 2](a);
    odd_sizes((a as i8, a < b, b as u16), b, [a as u8, 2, b as u8]);
    descend(a as u64, b as u32 % 20);
}

/// It takes more stack than a kernel has unless the host reserves it.
#[ptxkit::kernel]
pub fn recurses(block: Block<32>, depth: u32, out: Global<[u64]>) {
    unsafe { out.at(block.global_index()).write(descend(block.global_index() as u64, depth)) }
}
