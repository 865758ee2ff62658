//! Discard.

use ptxkit::mem::discard_memory;
use ptxkit::prelude::*;

#[kernel]
pub fn memory_discard(_block: Block<256>, start: *mut u8, bytes: usize) {
    // SAFETY: these kernels are only assembled.
    unsafe { discard_memory(start, bytes) };
}
