//! Discarding lines of the L2 cache.

use ptxkit::mem::discard_memory;
use ptxkit::prelude::*;

#[kernel(min_sm = 75)]
pub fn fill(block: Block<256>, value: u8, bytes: Global<[[u32; 4]]>) {
    for index in (block.global_index()..bytes.len()).step_by(block.global_size()) {
        // SAFETY: each thread has its own indices.
        unsafe { bytes.at(index).write([u32::from_ne_bytes([value; 4]); 4]) };
    }
}

/// Each thread discards one range, given as its start and its length.
#[kernel(min_sm = 75)]
pub fn discard_ranges(block: Block<256>, ranges: &[[u32; 2]], bytes: Global<[[u32; 4]]>) {
    // SAFETY: it is the same memory.
    let bytes = unsafe { Global::<[u8]>::from_raw_parts(bytes.as_ptr().cast(), bytes.len() * 16) };
    if let Some(&[start, len]) = ranges.get(block.global_index()) {
        // SAFETY: the ranges do not overlap, and no kernel reads them.
        unsafe { bytes.subslice(start..start + len).discard() };
    }
}

/// Discards shared and local memory, and reports the sum of what is left in each.
#[kernel(min_sm = 75)]
pub fn discard_elsewhere(_block: Block<1>, seed: u32, out: Global<[[u32; 2]]>) {
    let mut local: [u32; 128] = core::array::from_fn(|index| seed + index as u32);
    let shared = shared!([u32; 128]);
    // SAFETY: there is one thread, and neither range is global.
    let kept = unsafe {
        (0..128).for_each(|index| shared.at(index).write(local[index]));
        discard_memory(shared.as_ptr().to_generic(), 512);
        discard_memory(local.as_mut_ptr(), 512);
        (0..128).map(|index| shared.at(index).read()).sum()
    };
    crate::support::report(out, [kept, local.iter().sum()]);
}
