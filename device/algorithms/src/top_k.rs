//! The `k` greatest `f32` of each row, in order.

use ptxkit::prelude::*;
use ptxkit_jobs::step::Step;
use ptxkit_jobs::top_k::{Direction, Sift, THREADS};
pub use ptxkit_jobs::top_k::{MAX_K, MAX_ROW_LEN, TILE, shared_bytes};

/// Writes the best `k` values and indices of each part of each row.
///
/// Each part has `part_len` items, and the last also has the rest. An item's index is its position in
/// the row, or if `origins` is not empty, the item of `origins` at the same place as it.
///
/// # Safety
/// The grid is rows × parts × 1. `k` is from 1 to [`MAX_K`], and at most the length of each part.
/// `row_len` is at most [`MAX_ROW_LEN`], and the dynamic shared memory is [`shared_bytes`].
#[kernel(min_blocks = Sift::<f32>::MIN_BLOCKS)]
pub unsafe fn top_k(
    _: Block<THREADS>,
    input: ReadOnly<[f32]>,
    origins: ReadOnly<[u32]>,
    row_len: u32,
    part_len: u32,
    k: u32,
    values: Global<[f32]>,
    indices: Global<[u32]>,
) {
    let step = Sift {
        input,
        origins,
        row_len,
        part_len,
        k,
        direction: Direction::GREATEST,
        values,
        indices,
    };
    // SAFETY: the launch's promise.
    unsafe { step.run::<1, { Sift::<f32>::RUN }>() }
}
