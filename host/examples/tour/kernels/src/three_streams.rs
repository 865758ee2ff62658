//! This lesson is on the host's side. Its kernel only stands for some work.

use ptxkit::prelude::*;

/// Writes `factor` times each input.
///
/// # Safety
/// The grid has one dimension.
#[kernel]
pub unsafe fn scale(block: Block<256>, factor: f32, input: &[f32], output: Global<[f32]>) {
    if let Some(value) = input.get(block.global_index()) {
        // SAFETY: each thread has an item of its own.
        unsafe { output.at(block.global_index()).write(factor * value) };
    }
}
