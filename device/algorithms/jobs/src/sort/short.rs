//! Sorts the segments that fit in a block. It orders their indices, and then fetches the keys and values.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use super::merge::{Entry, merge_sort};
use super::{Bits, CLASSES, Coding, Lists, Values};
use crate::runs::Direct;
use crate::segments::Segments;
use crate::step::Step;

const THREADS: u32 = 1 << (CLASSES - 1);

/// It takes any number of blocks.
///
/// # Safety
/// Keys, values and their targets are as long as the segments together, at most [`MAX_LEN`](super::MAX_LEN).
/// Rows are short. For offsets, [`Classify`](super::Classify) has ended when the kernel before this one does.
#[derive(Fields)]
pub struct Short<B: Bits, V: Plain> {
    pub keys: ReadOnly<[B]>,
    pub sorted: Global<[B]>,
    pub values: Values<V>,
    pub coding: Coding<B>,
    /// The bits that count.
    pub mask: B,
    pub segments: Segments,
    pub layout: Lists,
    pub lists: Global<[u32]>,
    pub counts: Global<[u32]>,
}

impl<B: Bits, V: Plain> Short<B, V> {
    pub const SHARED_BYTES: u32 = THREADS * (Self::RUNS * size_of::<B::Entry>()) as u32;

    /// Each team sorts `len` keys from `start` on.
    ///
    /// # Safety
    /// The whole block makes this call. The keys are the team's alone, and no more than it holds.
    #[inline(always)]
    unsafe fn sort<const N: usize>(&self, block: Block<THREADS>, team: u32, start: u32, len: u32) {
        let room = block.dynamic_shared::<B::Entry>().subslice(..THREADS as usize * N);
        let (rank, busy) = (block.rank() & (team - 1), len.div_ceil(N as u32));
        let reach = if rank < busy { len } else { 0 };
        // SAFETY: the caller's promise. The first `len` sorted entries are those with an index below that.
        unsafe {
            // The entries have their indices, so any arrangement will do, and this one loads whole lines.
            let keys = unroll!(for round in 0..N {
                let index = rank + round as u32 * busy;
                if index < reach { self.keys.get_unchecked(start + index) } else { B::ONES }
            });
            let entries = unroll!(for round in 0..N {
                let index = rank + round as u32 * busy;
                let entry = (self.coding.encode(keys[round]) & self.mask).entry(index);
                if index < reach { entry } else { Entry::PADDING }
            });
            merge_sort(block, room, team, block.rank() - rank + busy, entries);
            if block.warp().any(rank < busy) {
                self.write_out::<N>(block, room, team, start, len);
            }
        }
        block.warp().sync();
    }

    /// Each warp writes what its part of the room holds, so that it fills whole lines however small its teams are.
    ///
    /// # Safety
    /// The whole warp makes this call, when the entries of its teams are sorted.
    #[inline(always)]
    unsafe fn write_out<const N: usize>(
        &self,
        block: Block<THREADS>,
        room: Shared<[B::Entry]>,
        team: u32,
        start: u32,
        len: u32,
    ) {
        // With one at a time, each write would wait for its own load.
        const BATCH: usize = 6;

        let (warp, are_indices) = (block.warp(), self.values.are_indices());
        let first = block.warp_index() * 32 * N as u32 + block.rank() % 32;
        // SAFETY: the caller's promise. A lane with no entry fetches the first item, which exists.
        unsafe {
            for batch in (0..N as u32).step_by(BATCH) {
                let fetched = unroll!(for turn in 0..BATCH {
                    let round = batch + turn as u32;
                    let owner = (first + 32 * round) / N as u32;
                    let [start, len] = if team < 32 {
                        warp.shuffle([start, len], owner % 32)
                    } else {
                        [start, len]
                    };
                    let place = first + 32 * round - (owner & !(team - 1)) * N as u32;
                    let position = (round < N as u32 && place < len).then_some(start + place);
                    let (start, index) = match position {
                        Some(_) => (start, room.get_unchecked(first + 32 * round).read().index()),
                        None => (0, 0),
                    };
                    (
                        position,
                        self.keys.get_unchecked(start + index),
                        self.values.read(are_indices, start, index),
                    )
                });
                unroll!(for turn in 0..BATCH {
                    if let (Some(position), key, value) = fetched[turn] {
                        self.sorted.get_unchecked(position).put(key);
                        if Values::<V>::EXIST {
                            self.values.target.get_unchecked(position).put(value);
                        }
                    }
                });
            }
        }
    }
}

impl<B: Bits, V: Plain> Step for Short<B, V> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 2;
    const RUNS: usize = if size_of::<B>() < 8 { 17 } else { 9 };

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let segments = self.segments;
        wait_for_previous_kernel();
        start_next_kernel();
        // SAFETY: the launch's promise. Each listed segment goes to one team of its class.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let of_rows = self.layout.class(segments.row_len as u32);
            let (mut class, end) =
                if segments.are_rows() { (of_rows, of_rows + 1) } else { (0, CLASSES) };
            // The turns of all classes are numbered together, so that a block's share does not depend on them.
            let mut turn = block.index().x;
            while class < end {
                let count =
                    self.counts.get(class).map_or(segments.count as u32, |count| count.read());
                let (teams, turns) = (THREADS >> class, count.div_ceil(THREADS >> class));
                if turn >= turns {
                    (class, turn) = (class + 1, turn - turns);
                    continue;
                }
                let place = (turn * teams + (block.rank() >> class)) as usize;
                let range = match place < count as usize {
                    true if segments.are_rows() => segments.range(place),
                    true => segments
                        .range(self.lists.at(self.layout.start(class) + place).read() as usize),
                    false => 0..0,
                };
                self.sort::<N>(block, 1 << class, range.start as u32, range.len() as u32);
                turn += block.grid_shape().x;
            }
        }
    }
}
