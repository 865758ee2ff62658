//! The kernel for sm_80 and later.
//!
//! Each of a block's four warps has 32 queries. K and V have one tile each, and `cp.async` fills one while the warps
//! multiply by the other. That takes at most 64 KiB, so two blocks fit on a multiprocessor of sm_80.

use ptxkit::matrix::{Accumulator, FactorItem, Fragment, Half, SumItem, Transposed};
use ptxkit::pipeline::copy;
use ptxkit::prelude::*;

use crate::output::{Exit, Output};
use crate::softmax::{Softmax, mask};
use crate::work::Work;
use crate::{Status, Strides, Tokens, chunk};

/// The queries of a block.
pub const M: usize = 128;

/// Each warp's queries, the keys, and the values.
pub type Memory<T, const D: usize, const N: usize> =
    ([Tokens<T, D, 32>; 4], Tokens<T, D, N>, Tokens<T, D, N>);

/// One thread's share of the copies of a head's tokens, when `THREADS` share them.
struct Loader<'a, T, const THREADS: u32, const D: usize> {
    items: &'a [T],
    /// Its first chunk of the latest tile, and where in a tile that goes.
    index: usize,
    place: [u32; 2],
    stride: usize,
}

impl<'a, T: Half, const THREADS: u32, const D: usize> Loader<'a, T, THREADS, D> {
    /// The rows that one copy from each thread covers.
    const PASS: u32 = THREADS * 8 / D as u32;

    /// Starts copying `rows` tokens from the item `first` on, and zeros below them.
    ///
    /// # Safety
    /// They lie inside `items`, at multiples of 16 bytes, and nothing is using the tile.
    #[inline(always)]
    unsafe fn start<const COUNT: usize>(
        to: Shared<Tokens<T, D, COUNT>>,
        rank: u32,
        items: &'a [T],
        [first, stride]: [usize; 2],
        rows: u32,
    ) -> Self {
        let place @ [row, column] = [rank / (D as u32 / 8), rank % (D as u32 / 8) * 8];
        let index = first + row as usize * stride + column as usize;
        for pass in ptxkit::rolled(0..COUNT as u32 / Self::PASS) {
            let below = pass * Self::PASS;
            // SAFETY: the caller's promise, and each thread has chunks of its own.
            unsafe {
                let from =
                    (row + below < rows).then(|| chunk(items, index + below as usize * stride));
                copy::start_or_zero(to.packed_at_unchecked([row + below, column]), from);
            }
        }
        Self { items, index, place, stride }
    }

    /// Starts copying the whole tile before the latest.
    ///
    /// # Safety
    /// As for [`start`](Self::start).
    #[inline(always)]
    unsafe fn step_back<const COUNT: usize>(&mut self, to: Shared<Tokens<T, D, COUNT>>) {
        let [row, column] = self.place;
        let passes = COUNT / Self::PASS as usize;
        unroll!(for done in 0..8 {
            if done < passes {
                self.index -= Self::PASS as usize * self.stride;
                let row = row + (passes - 1 - done) as u32 * Self::PASS;
                // SAFETY: the caller's promise, and each thread has chunks of its own.
                unsafe {
                    copy::start(
                        to.packed_at_unchecked([row, column]),
                        chunk(self.items, self.index),
                    )
                };
            }
        });
    }
}

/// Any number of blocks will do.
///
/// # Safety
/// The block has a [`Memory`] of dynamic shared memory, and the order is for tiles of [`M`] queries. The tensors are those of
/// the problem, the inputs' heads start at multiples of 16 bytes, and the output overlaps nothing.
#[inline(always)]
pub unsafe fn run<T, const D: usize, const N: usize>(
    block: Block<128>,
    [q, k, v]: [&[T]; 3],
    work: Work<'_>,
    output: Output<T>,
    status: Status,
) where
    T: Half
        + FactorItem<16, D>
        + FactorItem<32, D>
        + FactorItem<32, N>
        + FactorItem<N, 16>
        + FactorItem<D, 16>,
    f32: SumItem<32, N> + SumItem<32, D>,
{
    if !work.is_sound(block, status) {
        return;
    }
    let (queries, keys, values) = block.dynamic_shared::<Memory<T, D, N>>().at(0).fields();
    let warp = block.warp();
    // A broadcast tells ptxas that the lanes agree, so that it keeps the loops' state in uniform registers.
    let number = warp.broadcast(block.warp_index()) % 4;
    let (queries, top) = (queries.at(number), 32 * number);
    let exit = Exit { warp, work, output, outbox: queries.columns::<64>(0).part(0), top };
    let [q_strides, k_strides, v_strides, _] = work.problem.strides;
    // SAFETY: the caller's promise. A tile is read after the wait for its copies and a barrier, and that barrier also ends
    // the reads of the other tile, which is refilled next. A warp's queries, and later its outbox, are its own.
    unsafe {
        for unit in work.units::<M>() {
            // The keys go from last to first, so only the first tile can be ragged.
            let steps = unit.steps::<M, N>();
            let skipped = (steps - 1) * N as u32;
            let of_keys = |strides: Strides| {
                [
                    strides.index(unit.batch, unit.first_key + skipped, work.key_head(unit)),
                    strides.token,
                ]
            };
            let of_queries =
                [q_strides.index(unit.batch, unit.first_query + top, unit.head), q_strides.token];
            block.sync();
            Loader::<T, 32, D>::start(
                queries,
                lane::id(),
                q,
                of_queries,
                unit.queries.saturating_sub(top),
            );
            let mut k = Loader::<T, 128, D>::start(
                keys,
                block.rank(),
                k,
                of_keys(k_strides),
                unit.keys - skipped,
            );
            let mut v = Loader::<T, 128, D>::start(
                values,
                block.rank(),
                v,
                of_keys(v_strides),
                unit.keys - skipped,
            );

            let mut softmax = Softmax::<32>::new(work.problem.scale);
            let mut sums = Accumulator::<f32, 32, D>::zeroed();
            for step in (0..steps).rev() {
                copy::wait_all();
                block.sync();
                if step < steps - 1 {
                    v.step_back(values);
                }
                let mut scores = Accumulator::<f32, 32, N>::zeroed();
                unroll!(for part in 0..8 {
                    let corner = [0, 16 * part as u32];
                    if part < D / 16 {
                        scores = warp.mma_tiles(
                            Fragment::<T, 32, 16>::load(warp, queries, corner),
                            Fragment::<T, N, 16>::load_b(warp, keys, corner),
                            scores,
                        );
                    }
                });

                copy::wait_all();
                block.sync();
                if step > 0 {
                    k.step_back(keys);
                }
                let (weights, shrink) = softmax.weigh(
                    warp,
                    mask(scores, |row| unit.limit(top + row) - (step * N as u32) as i32),
                );
                let weights = weights.round::<T>();
                if let Some(shrink) = shrink {
                    sums = sums.map_rows(shrink, |sum, shrink| sum * shrink);
                }
                unroll!(for part in 0..8 {
                    if part < N / 16 {
                        let values = Fragment::<T, D, 16>::load_b(
                            warp,
                            Transposed(values),
                            [0, 16 * part as u32],
                        );
                        sums = warp.mma_tiles(weights.part::<16>(part), values, sums);
                    }
                });
            }
            exit.write(unit, softmax, sums);
        }
    }
}
