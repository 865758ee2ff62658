//! The code that runs on the GPU. On the host, each kernel is a typed handle.

#![no_std]

use ptxkit::prelude::*;

/// Writes the difference between each value and the one before it in its run of 64.
///
/// # Safety
/// The grid has one dimension.
#[kernel]
pub unsafe fn differences(block: Block<64>, input: &[i32], output: Global<[i32]>) {
    let tile = shared!([i32; 64]);
    let index = block.global_index();
    let value = input.get(index).copied().unwrap_or(0);
    // SAFETY: each thread writes places of its own, and reads the tile after the barrier.
    unsafe {
        tile.at(block.rank()).write(value);
        // Delete this line, and `cargo test` reports the race.
        block.sync();
        let before = block.rank().checked_sub(1).map_or(0, |rank| tile.at(rank).read());
        if let Some(place) = output.get(index) {
            place.write(value.wrapping_sub(before));
        }
    }
}
