//! One result for each segment.
//!
//! A first launch folds each chunk that lies inside one segment. In the second, a few lanes take each short
//! segment, and a block takes each long one, with its chunks. No atomic takes part, so the order is fixed.

use core::ops::Range;

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::Fold;
use crate::runs::{run_len, visit_share};
use crate::segments::Segments;
use crate::step::{Step, to_read};

pub const THREADS: u32 = 256;
pub const CHUNK: usize = 16384;
/// A segment with more items than this for each lane of its team is left to the block.
pub const MAX_SHARE: usize = 256;

/// # Safety
/// The survey is for tiles of [`CHUNK`], and ends no later than the kernel before this one. `chunks` is
/// empty, or has a state for each whole chunk, and then a launch with a `team` of 0 comes first.
#[derive(Fields)]
pub struct Reduce<T: Plain, Op: Fold<T>> {
    pub items: ReadOnly<[T]>,
    pub segments: Segments,
    pub chunks: Global<[Op::State]>,
    pub results: Global<[Op::Output]>,
    /// The threads for each segment: a power of two up to 32, or `THREADS`. With 0, each block folds a chunk.
    pub team: u32,
}

impl<T: Plain, Op: Fold<T>> Reduce<T, Op> {
    /// Folds the caller's share. The shares of a team, joined in the order of its ranks, give the whole.
    ///
    /// # Safety
    /// As for `Global::read`, for all items.
    #[inline(always)]
    unsafe fn share<U: Plain, const N: usize, const RUN: usize>(
        items: Global<[U]>,
        (rank, width): (u32, u32),
        lift: impl Fn(U, usize) -> Op::State,
    ) -> Op::State {
        let (mut piece, mut turn) = (0..items.len(), (rank as usize, width as usize));
        if !Op::IS_COMMUTATIVE {
            let len = (items.len() >> width.trailing_zeros()) + 1;
            let bound = |rank: u32| (rank as usize * len).min(items.len());
            (piece, turn) = (bound(rank)..bound(rank + 1), (0, 1));
        }
        let (mut state, first) = (Op::START, piece.start);
        // SAFETY: the caller's promise.
        unsafe {
            visit_share::<U, N, RUN>(
                items.subslice(piece),
                turn,
                #[inline(always)]
                |item, index| state = Op::join(state, lift(item, first + index)),
            );
        }
        state
    }

    /// The caller's share of some items of the segment that begins at `origin`.
    #[inline(always)]
    fn share_of_items<const N: usize, const RUN: usize>(
        &self,
        range: Range<usize>,
        origin: usize,
        turn: (u32, u32),
    ) -> Op::State {
        let first = range.start - origin;
        let items = to_read(self.items).subslice(range);
        // SAFETY: nothing writes the items.
        unsafe {
            Self::share::<T, N, RUN>(items, turn, |item, index| Op::lift(item, first + index))
        }
    }

    /// The whole block folds `range`, and takes the states of these `chunks` in it as they are.
    ///
    /// # Safety
    /// An earlier kernel has folded those chunks.
    #[inline(always)]
    unsafe fn by_block<const N: usize, const RUN: usize>(
        &self,
        block: Block<THREADS>,
        range: Range<usize>,
        origin: usize,
        chunks: Range<usize>,
    ) -> Op::State {
        let turn = (block.rank(), THREADS);
        let (mut total, mut part) = (Op::START, range.clone());
        if !chunks.is_empty() {
            part.end = chunks.start * CHUNK;
        }
        loop {
            let own = self.share_of_items::<N, RUN>(part.clone(), origin, turn);
            total = Op::join(total, block.reduce(own, Op::join));
            if part.end == range.end {
                return total;
            }
            let states = self.chunks.subslice(chunks.clone());
            // SAFETY: the caller's promise.
            let own = unsafe { Self::share::<_, 8, 1>(states, turn, |state, _| state) };
            total = Op::join(total, block.reduce(own, Op::join));
            part = chunks.end * CHUNK..range.end;
        }
    }
}

impl<T: Plain, Op: Fold<T>> Step for Reduce<T, Op> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = if size_of::<Op::State>() <= 4 { 5 } else { 1 };
    const RUNS: usize = if Self::RUN > 8 { 2 } else { 4 };
    const RUN: usize = run_len::<T>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let Self { segments, team, .. } = self;
        wait_for_previous_kernel();
        start_next_kernel();
        // SAFETY: the launch's promise, and one thread writes each state and each result.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            if !segments.are_sound() {
                return;
            }
            if team == 0 {
                let chunk = block.index().x;
                let range = chunk as usize * CHUNK..(chunk as usize + 1) * CHUNK;
                let segment = segments.of_tile(chunk, range.start).around(range.start);
                if range.end <= segment.end {
                    let state = self.by_block::<N, RUN>(block, range, segment.start, 0..0);
                    if block.rank() == 0 {
                        self.chunks.at(chunk).write(state);
                    }
                }
                return;
            }

            let shift = team.trailing_zeros();
            let max_len = if team < THREADS { MAX_SHARE << shift } else { 0 };
            let (segment, rank) = (block.global_index() >> shift, block.rank() & (team - 1));
            let range = if segment < segments.count { segments.range(segment) } else { 0..0 };
            let is_long = range.len() > max_len;
            let own = if is_long { 0..0 } else { range };
            let mut state = self.share_of_items::<N, RUN>(own.clone(), own.start, (rank, team));
            for step in 0..shift.min(5) {
                state = Op::join(state, block.warp().shuffle_down(state, 1 << step));
            }
            if let Some(result) = self.results.get(segment).filter(|_| rank == 0 && !is_long) {
                result.write(Op::finish(state));
            }
            if !block.sync_any(is_long) {
                return;
            }

            let first = (block.index().x as usize * THREADS as usize) >> shift;
            for segment in first..segments.count.min(first + (THREADS >> shift) as usize) {
                let range = segments.range(segment);
                if range.len() > max_len {
                    let chunks =
                        range.start.div_ceil(CHUNK)..self.chunks.len().min(range.end / CHUNK);
                    let state = self.by_block::<N, RUN>(block, range.clone(), range.start, chunks);
                    if block.rank() == 0 {
                        self.results.at(segment).write(Op::finish(state));
                    }
                }
            }
        }
    }
}
