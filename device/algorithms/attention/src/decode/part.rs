//! One warp goes through one part of a sequence's keys.

use ptxkit::cache::{EvictFirst, Hints, Policy, Prefetch128};
use ptxkit::launch::start_next_kernel;
use ptxkit::matrix::{Accumulator, FactorItem, Fragment, Half, SumItem, Transposed};
use ptxkit::order::Relaxed;
use ptxkit::pipeline::copy;
use ptxkit::prelude::*;

use super::{Decoding, Partial, TILE};
use crate::softmax::{Softmax, mask};
use crate::{Status, Tokens, chunk};

const STAGES: u32 = 3;
/// Stands for a key that is not read.
const NOWHERE: u32 = u32::MAX;

/// The keys and the values of one step.
type Stage<T, const D: usize> = [Tokens<T, D, 16>; 2];
pub type Memory<T, const D: usize> = [Stage<T, D>; STAGES as usize];

/// One head of one sequence in the cache.
struct Cache<'a, T> {
    decoding: Decoding,
    items: [&'a [T]; 2],
    /// The sequence's row of the page table.
    table: &'a [u32],
    head: u32,
    /// The end of the part.
    end: u32,
    status: Status,
    /// Nothing is read twice, so it should leave L2 first.
    policy: Policy,
}

impl<T: Half> Cache<'_, T> {
    /// The key that the caller finds, of the step that starts at `first`.
    #[inline(always)]
    fn own_key(first: u32) -> u32 {
        first + lane::id() % TILE
    }

    /// The page of that key, as the table has it.
    #[inline(always)]
    fn look_up(&self, first: u32) -> u32 {
        let key = Self::own_key(first);
        if key < self.end {
            self.table.get(self.decoding.page_size.div_rem(key).0 as usize).copied().unwrap_or(0)
        } else {
            0
        }
    }

    /// Starts copying a step. Keys past the end, or on a page that does not exist, are zeros.
    ///
    /// # Safety
    /// Nothing is using the stage, and the cache has all its pages, aligned, within 64 GiB.
    #[inline(always)]
    unsafe fn fetch<const D: usize>(
        &self,
        warp: Warp,
        to: Shared<Stage<T, D>>,
        first: u32,
        page: u32,
    ) {
        let key = Self::own_key(first);
        let mut own = (self.decoding.strides[1].index(
            page,
            self.decoding.page_size.div_rem(key).1,
            self.head,
        ) / 8) as u32;
        if key >= self.end {
            own = NOWHERE;
        } else if page >= self.decoding.pages {
            self.status.store(1, Relaxed);
            own = NOWHERE;
        }
        let across = D as u32 / 8;
        unroll!(for pass in 0..8 {
            let (row, column) = ((32 * pass as u32 + lane::id()) / across, lane::id() % across * 8);
            if pass < D / 16 {
                let place = warp.shuffle(own, row);
                unroll!(for side in 0..2 {
                    // SAFETY: the caller's promise, and each lane has chunks of its own.
                    unsafe {
                        let from = (place != NOWHERE)
                            .then(|| chunk(self.items[side], 8 * place as usize + column as usize));
                        copy::start_or_zero_with(
                            to.at(side).packed_at_unchecked([row, column]),
                            from,
                            Hints::new().l2(self.policy).prefetch(Prefetch128),
                        );
                    }
                });
            }
        });
    }
}

/// # Safety
/// There is a block for each sequence, part, head of keys and tile, with a [`Memory`] of dynamic shared memory. All slices are
/// large enough for `decoding`, and the caches are as [`Cache::fetch`] needs them.
#[inline(always)]
pub unsafe fn run<T, const D: usize>(
    block: Block<32>,
    [q, k, v]: [&[T]; 3],
    [table, lengths]: [&[u32]; 2],
    decoding: Decoding,
    partial: Partial,
    status: Status,
) where
    T: Half + FactorItem<16, D> + FactorItem<D, 16>,
    f32: SumItem<16, D>,
{
    start_next_kernel();
    // Neighbouring blocks read the same pages.
    let (number, tile) = decoding.tiles.div_rem(block.index().x);
    let (number, head) = decoding.key_heads.div_rem(number);
    let (sequence, part) = decoding.parts.div_rem(number);
    let Some(length) = decoding.length(lengths[sequence as usize]) else {
        return status.store(1, Relaxed);
    };
    let start = part * decoding.part_length(length);
    let end = length.min(start + decoding.part_length(length));
    if start >= end {
        return;
    }
    let table = &table[sequence as usize * decoding.table_width as usize..];
    let cache = Cache {
        decoding,
        items: [k, v],
        table,
        head,
        end,
        status,
        policy: Policy::uniform(EvictFirst),
    };
    let (warp, stages) = (block.warp(), block.dynamic_shared::<Memory<T, D>>().at(0));
    let pages = unroll!(for ahead in 0..3 {
        cache.look_up(start + ahead as u32 * TILE)
    });
    unroll!(for ahead in 0..2 {
        // SAFETY: the caller's promise.
        unsafe { cache.fetch(warp, stages.at(ahead), start + ahead as u32 * TILE, pages[ahead]) };
        copy::commit();
    });

    // The query and the head of a row. The last tile may have rows to spare.
    let place = |row: u32| {
        let (query, member) = decoding.group.div_rem(TILE * tile + row);
        (query, head * decoding.group.get() + member)
    };
    let last_query = decoding.queries.get() - 1;
    let queries = Fragment::<T, 16, D>::from_fn(
        #[inline(always)]
        |[row, column]| {
            let (query, head) = place(row);
            // SAFETY: the caller's promise.
            unsafe {
                *q.get_unchecked(
                    decoding.strides[0].index(sequence, query.min(last_query), head)
                        + column as usize,
                )
            }
        },
    );
    let limit = |row: u32| {
        (length as i32 - (decoding.is_causal * last_query.saturating_sub(place(row).0)) as i32)
            .min(end as i32)
    };

    let mut softmax = Softmax::<16>::new(decoding.scale);
    let mut sums = Accumulator::<f32, 16, D>::zeroed();
    let mut page = pages[2];
    for step in 0..(end - start).div_ceil(TILE) {
        let first = start + step * TILE;
        // SAFETY: a stage is read after the wait for its copies and a barrier. That barrier also ends the reads of the stage
        // before it, which is refilled next.
        unsafe {
            copy::wait_for_all_but::<{ STAGES - 2 }>();
            warp.sync();
            cache.fetch(warp, stages.at((step + 2) % STAGES), first + 2 * TILE, page);
            copy::commit();
            page = cache.look_up(first + 3 * TILE);

            let stage = stages.at(step % STAGES);
            let keys = Fragment::<T, 16, D>::load_b(warp, stage.at(0), [0, 0]);
            let scores = warp.mma_tiles(queries, keys, Accumulator::<f32, 16, 16>::zeroed());
            let (weights, shrink) =
                softmax.weigh::<16>(warp, mask::<16, 16>(scores, |row| limit(row) - first as i32));
            if let Some(shrink) = shrink {
                sums = sums.map_rows(shrink, |sum, shrink| sum * shrink);
            }
            let values = Fragment::<T, D, 16>::load_b(warp, Transposed(stage.at(1)), [0, 0]);
            sums = warp.mma_tiles::<f32, T, T, 16, D, 16>(weights.round::<T>(), values, sums);
        }
    }
    copy::wait_all();

    let slot = |row: u32| {
        let (query, head) = place(row);
        (query <= last_query).then(|| {
            decoding.row_number(sequence, head, query) * decoding.parts.get() as usize
                + part as usize
        })
    };
    let (means, logarithms) = softmax.finish(warp, sums);
    // SAFETY: the caller's promise, and each row and part is one warp's.
    unsafe {
        means.for_each(
            #[inline(always)]
            |[row, column], mean| {
                if let Some(slot) = slot(row) {
                    partial.means.get_unchecked(slot * D + column as usize).write(mean);
                }
            },
        );
        logarithms.for_each(|row, logarithm| {
            if let Some(slot) = slot(row) {
                partial.logarithms.get_unchecked(slot).write(logarithm);
            }
        });
    }
}
