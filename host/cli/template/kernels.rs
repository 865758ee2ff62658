//! The code that runs on the GPU. On the host, each kernel is a typed handle.

#![no_std]
#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::{Out, Scratch};

/// Writes the difference between each value and the one before it in its run of 64.
#[kernel(safe)]
pub fn differences(
    block: Block<64>,
    input: &[i32],
    mut output: Out<i32>,
    mut tile: Scratch<i32, 1, 64>,
) {
    let value = input.get(block.global_index()).copied().unwrap_or(0);
    // Every thread must get here. Put an early `return` before it, and the build says so.
    let run = tile.share(block, value);
    let before = block.rank().checked_sub(1).map_or(0, |rank| run.at(rank));
    output.fill(block, |_| value.wrapping_sub(before));
}
