//! The code that runs on the GPU.

#![no_std]

use ptxkit::prelude::*;

/// The threads in a block, and so the inputs behind each sum.
pub const THREADS: u32 = 256;
const WARPS: u32 = THREADS / 32;

/// Writes the wrapping sum of each run of [`THREADS`] inputs.
///
/// # Safety
/// The grid has one dimension.
#[kernel]
pub unsafe fn block_sums(block: Block<THREADS>, input: &[u32], sums: Global<[u32]>) {
    // The lanes of a warp add up their values in registers.
    let warp = block.warp();
    let mut sum = input.get(block.global_index()).copied().unwrap_or(0);
    for distance in [16, 8, 4, 2, 1] {
        sum = sum.wrapping_add(warp.shuffle_xor(sum, distance));
    }

    // The warps meet in shared memory.
    let warp_sums = shared!([u32; WARPS as usize]);
    if warp.is_leader() {
        // SAFETY: each warp has a slot of its own.
        unsafe { warp_sums.at(block.warp_index()).write(sum) };
    }
    block.sync();

    if block.rank() == 0 {
        // SAFETY: the slots were written before the barrier, and each block has a sum of its own.
        unsafe {
            let parts = (0..WARPS).map(|index| warp_sums.at(index).read());
            sums.at(block.index().x).write(parts.fold(0, u32::wrapping_add));
        }
    }
}
