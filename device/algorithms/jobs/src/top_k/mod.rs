//! The best `k` items of each row, in order.
//!
//! [`Sift`] is for a `k` that is small beside the row, and [`Pick`] for a large part of a short row. For the
//! rest, [`Keys`] and [`Take`] stand before and after a sort.

mod by_sort;
mod order;
mod pick;
mod shortlist;
mod sift;

pub use by_sort::{Keys, KeysArguments, Take, TakeArguments};
pub use order::{Direction, Ranked};
pub use pick::{Pick, PickArguments};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::runs::run_len;
use crate::step::Step;
use order::Score;
use shortlist::{Memory, share};
pub use sift::MAX_K_WITH_BAR;
use sift::sift;

const WARPS: usize = 4;
pub const THREADS: u32 = 32 * WARPS as u32;
const ITEMS: usize = 32;

/// The items that a block has in flight.
pub const TILE: usize = THREADS as usize * ITEMS;
/// The greatest `k` of [`Sift`].
pub const MAX_K: usize = 1024;
/// The most items in a row.
pub const MAX_ROW_LEN: usize = 1 << 31;

/// The most candidates that survive a shortlist.
const fn survivors(k: u32) -> u32 {
    k + 128
}

/// The dynamic shared memory of the top-k kernel: the survivors, and the candidates.
pub const fn shared_bytes(k: u32) -> u32 {
    let candidates = if k <= MAX_K_WITH_BAR { 1536 } else { 4096 };
    (survivors(k) + candidates) * size_of::<Score>() as u32
}

/// Writes the best `k` values and indices of each part of each row.
///
/// A block reads its part once, a tile at a time, and copies to shared memory only the items that pass a bar.
/// The first bar comes from the threads' own maxima. When the memory is full, and at the end, a shortlist
/// drops all but a few more than `k` and so raises the bar.
///
/// Each part has `part_len` items, and the last also has the rest. An item's index is its position in the row,
/// or if `origins` is not empty, the item of `origins` at the same place as it.
///
/// # Safety
/// Unlike other steps', the grid is rows × parts × 1. `k` is from 1 to [`MAX_K`], and at most the length of each
/// part. `row_len` is at most [`MAX_ROW_LEN`], and the dynamic shared memory is [`shared_bytes`].
#[derive(Fields)]
pub struct Sift<T: Ranked> {
    pub input: ReadOnly<[T]>,
    pub origins: ReadOnly<[u32]>,
    pub row_len: u32,
    pub part_len: u32,
    pub k: u32,
    pub direction: Direction,
    pub values: Global<[T]>,
    pub indices: Global<[u32]>,
}

impl<T: Ranked> Step for Sift<T> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 8;
    const RUN: usize = run_len::<T>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let Self { row_len, part_len, k, direction, .. } = self;
        // SAFETY: the launch's promise. The ranks are distinct, so each result is written once.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let (row, part, parts) =
                (block.index().x as usize, block.index().y, block.grid_shape().y);
            let first = part * part_len;
            let len = if part + 1 == parts { row_len - first } else { part_len };
            let start = row * row_len as usize + first as usize;
            let items = self.input.subslice(start..start + len as usize);
            let (kept, candidates) = block.dynamic_shared::<Score>().split_at(survivors(k));
            let memory = Memory::new(kept, direction);
            let candidates = Shared::from_raw_parts(candidates.as_ptr().cast(), candidates.len());
            let candidates = sift::<T, RUN>(block, items, k, candidates, &memory);
            let best = memory.shortlist(block, candidates, k, true);
            let output = (row * parts as usize + part as usize) * k as usize;
            let values = self.values.subslice(output..output + k as usize);
            let indices = self.indices.subslice(output..output + k as usize);
            share(block, best.scores.len(), |place| {
                let score = best.scores.get_unchecked(place).read();
                let rank = best.rank_of(score);
                if rank < k {
                    let (value, index) = direction.item_in(items, score);
                    values.at(rank).write(value);
                    indices
                        .at(rank)
                        .write(self.origins.get(start + index as usize).unwrap_or(first + index));
                }
            });
        }
    }
}
