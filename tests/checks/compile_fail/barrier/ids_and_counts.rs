use ptxkit::prelude::*;
use ptxkit::raw::{self, Aligned};

#[kernel]
pub fn wrong(block: Block<128>) {
    block.barrier::<0, 64>(); //~ must be in 1..=15
    block.barrier::<16, 64>(); //~ must be in 1..=15
    block.barrier::<1, 0>(); //~ multiple of 32 in 32..=1024
    block.barrier::<1, 48>(); //~ multiple of 32 in 32..=1024
    block.barrier::<1, 1056>(); //~ multiple of 32 in 32..=1024
    block.barrier::<1, 160>(); //~ more threads than the block has
    // SAFETY: it never runs.
    unsafe {
        raw::barrier_sync_all::<Aligned, 16>(); //~ must be in 0..=15
        raw::barrier_sync::<Aligned, 0, 33>(); //~ multiple of 32 in 32..=1024
        raw::barrier_arrive::<Aligned, 16, 32>(); //~ must be in 0..=15
    }
}
