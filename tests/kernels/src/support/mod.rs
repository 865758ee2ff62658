//! What the kernels of several families share.

pub mod affine;
#[cfg(any(feature = "language", feature = "formatting"))]
pub mod probe;

use ptxkit::prelude::*;

/// The caller's number among all threads of the grid.
#[inline(always)]
pub fn thread_number() -> usize {
    let block = Block::current();
    let index = block.index();
    let grid = block.grid_shape();
    let block_number = (index.z * grid.y + index.y) * grid.x + index.x;
    block_number as usize * block.size() as usize + block.rank() as usize
}

/// Writes the caller's own item of `out`.
#[inline(always)]
pub fn report<T: Copy>(out: Global<[T]>, value: T) {
    // SAFETY: each thread has its own number, and these kernels touch `out` in no other way.
    unsafe { out.at(thread_number()).write(value) }
}

/// Takes a while, so that a thread that does not wait for the caller gets ahead of it.
#[inline(always)]
pub fn dawdle(mut value: u32, rounds: u32) -> u32 {
    for _ in 0..rounds {
        value = (value ^ value >> 7).wrapping_mul(0x9e37_79b1);
    }
    value
}

/// Tries for long enough that only a wrong count fails, which would otherwise hang the card.
#[inline(always)]
pub fn eventually(mut is_done: impl FnMut() -> bool) -> bool {
    let start = ptxkit::raw::globaltimer();
    while !is_done() {
        if ptxkit::raw::globaltimer() - start > 200_000_000 {
            return false;
        }
    }
    true
}

/// Repeats a statement with a name standing for each of some types, or of some constants.
#[macro_export]
macro_rules! each {
    (type $name:ident in [$($ty:ty),*] $body:block) => {$({
        type $name = $ty;
        $body
    })*};
    (const $name:ident: $ty:ident in [$($value:expr),*] $body:block) => {$({
        const $name: $ty = $value;
        $body
    })*};
}
