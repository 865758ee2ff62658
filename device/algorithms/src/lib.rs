//! The kernels of `ptxkit-algorithms`, which is the crate to launch them with.
//!
//! Most are launched as dependents of the kernel before them, which hides their start-up. The first
//! kernel of each job is not, so the job's input is final before any of them starts.

#![no_std]

pub mod scan;
pub mod sort;
pub mod sum;
pub mod top_k;

mod features;

pub use features::JOBS;

use ptxkit::launch::start_next_kernel;
use ptxkit::prelude::*;

/// Zeroes the state of a scan or a sort. It takes one thread for each word.
///
/// # Safety
/// The grid is one-dimensional.
#[kernel]
pub unsafe fn clear_state(block: Block<256>, words: Global<[u64]>) {
    start_next_kernel();
    if let Some(word) = words.get(block.global_index()) {
        // SAFETY: each thread has a word of its own.
        unsafe { word.write(0) };
    }
}
