//! The `k` greatest items of each row, in order.
//!
//! A block reads its row once, a tile at a time, and copies to shared memory only the items that
//! pass a bar. The first bar comes from the threads' own maxima. When the memory is full, and at the
//! end, a shortlist drops all but a few more than `k` and so raises the bar.

mod order;
mod shortlist;
mod sift;

use ptxkit::prelude::*;

use order::{Score, item_of};
use shortlist::{Memory, share};
use sift::{MAX_K_WITH_BAR, sift};

const WARPS: usize = 4;
const THREADS: u32 = 32 * WARPS as u32;
const ITEMS: usize = 32;

/// The items that a block has in flight.
pub const TILE: usize = THREADS as usize * ITEMS;
/// The greatest `k`.
pub const MAX_K: usize = 1024;
/// The most items in a row.
pub const MAX_ROW_LEN: usize = 1 << 31;

/// The most candidates that survive a shortlist.
const fn survivors(k: u32) -> u32 {
    k + 128
}

/// The dynamic shared memory of [`top_k`]: the survivors, and the candidates.
pub const fn shared_bytes(k: u32) -> u32 {
    let candidates = if k <= MAX_K_WITH_BAR { 1536 } else { 4096 };
    (survivors(k) + candidates) * size_of::<Score>() as u32
}

/// Writes the best `k` values and indices of each part of each row.
///
/// Each part has `part_len` items, and the last also has the rest. An item's index is its position in
/// the row, or if `origins` is not empty, the item of `origins` at the same place as it.
///
/// # Safety
/// The grid is rows × parts × 1. `k` is from 1 to [`MAX_K`], and at most the length of each part.
/// `row_len` is at most [`MAX_ROW_LEN`], and the dynamic shared memory is [`shared_bytes`].
#[kernel(min_blocks = 8)]
pub unsafe fn top_k(
    block: Block<THREADS>,
    input: ReadOnly<[f32]>,
    origins: ReadOnly<[u32]>,
    row_len: u32,
    part_len: u32,
    k: u32,
    values: Global<[f32]>,
    indices: Global<[u32]>,
) {
    let (row, part, parts) = (block.index().x as usize, block.index().y, block.grid_shape().y);
    let first = part * part_len;
    let len = if part + 1 == parts { row_len - first } else { part_len };
    let start = row * row_len as usize + first as usize;
    let items = input.subslice(start..start + len as usize);
    let (kept, candidates) = block.dynamic_shared::<Score>().split_at(survivors(k));
    let memory = Memory::new(kept);
    // SAFETY: the launch's promise. The ranks are distinct, so each result is written once.
    unsafe {
        let candidates = Shared::from_raw_parts(candidates.as_ptr().cast(), candidates.len());
        let candidates = sift(block, items, k, candidates, &memory);
        let best = memory.shortlist(block, candidates, k, true);
        let output = (row * parts as usize + part as usize) * k as usize;
        let (values, indices) = (
            values.subslice(output..output + k as usize),
            indices.subslice(output..output + k as usize),
        );
        share(block, best.scores.len(), |place| {
            let score = best.scores.get_unchecked(place).read();
            let rank = best.rank_of(score);
            if rank < k {
                let (value, index) = item_of(score);
                let is_exact = value != 0.0 && !value.is_nan();
                values.at(rank).write(if is_exact { value } else { items.at(index) });
                indices
                    .at(rank)
                    .write(origins.get(start + index as usize).unwrap_or(first + index));
            }
        });
    }
}
