//! The code that runs on the GPU.

#![no_std]
#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::{Out, PerBlock};

/// The threads in a block, and so the inputs behind each sum.
pub const THREADS: u32 = 256;

/// Writes the wrapping sum of each run of [`THREADS`] inputs. The launch has one block for each sum.
#[kernel(safe)]
pub fn block_sums(block: Block<THREADS>, input: &[u32], mut sums: Out<u32, PerBlock>) {
    let value = input.get(block.global_index()).copied().unwrap_or(0);
    // Every thread takes part in this, and then one of them writes.
    let sum = block.reduce(value, Sum);
    sums.fill(block, |_| sum);
}
