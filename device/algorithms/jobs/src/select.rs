//! Keeps some items, in order. A warp votes on 32 neighbours at a time, so its writes are neighbours too.

use ptxkit::__private::Field;
use ptxkit::prelude::*;
use ptxkit::primitives::LookBack;
use ptxkit::safe::Fields;

use crate::chain::{Link, THREADS};
use crate::runs::Direct;
use crate::step::{Step, to_read};

/// Which items `select` and `partition` keep. The value goes to the kernel, so it can hold a threshold. The
/// [crate's page](crate) has an example.
pub trait Predicate<T>: Plain {
    /// Whether this item is kept.
    fn keeps(self, item: T) -> bool;
}

/// Keeps the items from `least` to `most`, both included. NaN is never between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Between<T> {
    /// The least item that is kept.
    pub least: T,
    /// The greatest.
    pub most: T,
}

impl<T: Plain + PartialOrd> Predicate<T> for Between<T> {
    #[inline(always)]
    fn keeps(self, item: T) -> bool {
        (self.least <= item) & (item <= self.most)
    }
}

/// How a selection decides.
pub trait Rule<T: Plain>: Field + Copy + 'static {
    /// # Safety
    /// `item` is the one at `index`, and flags are as many as the items.
    unsafe fn keeps(self, items: ReadOnly<[T]>, index: usize, item: T) -> bool;
}

#[derive(Clone, Copy, Fields)]
pub struct ByPredicate<P: Plain> {
    pub predicate: P,
}

impl<T: Plain, P: Predicate<T>> Rule<T> for ByPredicate<P> {
    #[inline(always)]
    unsafe fn keeps(self, _: ReadOnly<[T]>, _: usize, item: T) -> bool {
        self.predicate.keeps(item)
    }
}

#[derive(Clone, Copy, Fields)]
pub struct ByFlags {
    pub flags: ReadOnly<[u8]>,
}

impl<T: Plain> Rule<T> for ByFlags {
    #[inline(always)]
    unsafe fn keeps(self, _: ReadOnly<[T]>, index: usize, _: T) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.flags.get_unchecked(index) != 0 }
    }
}

/// Keeps the first item of each run.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct ByChange;

impl<T: Plain + PartialEq> Rule<T> for ByChange {
    #[inline(always)]
    unsafe fn keeps(self, items: ReadOnly<[T]>, index: usize, item: T) -> bool {
        // SAFETY: the caller's promise.
        (index == 0) | (unsafe { items.get_unchecked(index.saturating_sub(1)) } != item)
    }
}

/// It takes one block for each tile. With a `LAST` of 1, it can also give the distances between kept items.
///
/// # Safety
/// `state` has [`state_words`](Self::state_words), and the kernel before this one zeroes it. Flags, and each
/// output that is not empty, are as long as the items.
#[derive(Fields)]
pub struct Select<T: Plain, R: Rule<T>, const LAST: usize> {
    pub items: ReadOnly<[T]>,
    pub rule: R,
    pub kept: Global<[T]>,
    pub others: Global<[T]>,
    pub lengths: Global<[usize]>,
    pub count: Global<usize>,
    pub state: Global<[Atomic<u64, Gpu>]>,
}

/// How many items are kept, and the index of the last one.
type Tally<const LAST: usize> = (usize, [usize; LAST]);

#[inline(always)]
fn last_of<const LAST: usize>(tally: Tally<LAST>) -> usize {
    tally.1.first().copied().unwrap_or(0)
}

#[inline(always)]
fn join<const LAST: usize>(earlier: Tally<LAST>, later: Tally<LAST>) -> Tally<LAST> {
    (earlier.0 + later.0, [last_of(earlier).max(last_of(later)); LAST])
}

/// Writes the warp's items whose bits are in `mask` side by side, from `start` on.
///
/// # Safety
/// Those places are inside the target, and the warp's alone.
#[inline(always)]
unsafe fn compact<T: Plain, const N: usize>(
    warp: Warp,
    items: [T; N],
    mask: u32,
    target: Global<[T]>,
    start: usize,
) {
    let (first, mut before) = (target.as_ptr().wrapping_add(start), 0);
    unroll!(for round in 0..N {
        let is_set = mask & 1 << round != 0;
        let votes = warp.ballot(is_set);
        let place = first.wrapping_add((before + (votes & lane::mask_lt()).len()) as usize);
        if is_set {
            // SAFETY: the caller's promise.
            unsafe { Global::from_ptr(place).put(items[round]) };
        }
        before += votes.len();
    });
}

impl<T: Plain, R: Rule<T>, const LAST: usize> Select<T, R, LAST> {
    pub const TILE: usize = THREADS as usize * Self::RUNS;

    pub const fn state_words(len: usize) -> usize {
        LookBack::<Tally<LAST>>::words(len.div_ceil(Self::TILE))
    }

    /// Every 32nd item from `first` on, and a bit for each that is kept. The item `last` stands in for those
    /// after it.
    ///
    /// # Safety
    /// All of those exist.
    #[inline(always)]
    unsafe fn load<const N: usize>(&self, first: usize, last: usize) -> ([T; N], u32) {
        let (index, mut kept) = (|round: usize| (first + 32 * round).min(last), 0);
        // SAFETY: the caller's promise.
        unsafe {
            let items = unroll!(for round in 0..N {
                self.items.get_unchecked(index(round))
            });
            unroll!(for round in 0..N {
                kept |= u32::from(self.rule.keeps(self.items, index(round), items[round])) << round
            });
            (items, kept)
        }
    }

    /// Each kept item but the first ends a run.
    ///
    /// # Safety
    /// `before` is right for the warp, whose first item has the index `start`.
    #[inline(always)]
    unsafe fn write_lengths<const N: usize>(
        &self,
        warp: Warp,
        mask: u32,
        start: usize,
        before: Tally<LAST>,
    ) {
        let (mut count, mut last) = (before.0, last_of(before));
        for round in 0..N {
            let (votes, first) = (warp.ballot(mask >> round & 1 != 0), start + 32 * round);
            let index_of =
                |votes: LaneMask| votes.last().map_or(last, |lane| first + lane as usize);
            let (below, index) = (votes & lane::mask_lt(), first + lane::id() as usize);
            if votes.contains(lane::id()) && index > 0 {
                // SAFETY: the caller's promise makes this run the caller's alone.
                unsafe {
                    self.lengths.at(count + below.len() as usize - 1).write(index - index_of(below))
                };
            }
            (count, last) = (count + votes.len() as usize, index_of(votes));
        }
    }
}

impl<T: Plain, R: Rule<T>, const LAST: usize> Step for Select<T, R, LAST> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = if size_of::<T>() <= 16 { 4 } else { 1 };
    const RUNS: usize = 32_usize.div_ceil(size_of::<T>().div_ceil(4));

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        // SAFETY: the launch's promise. Each tile is claimed once, and the rule is asked once for each item,
        // so the counts give each a place of its own.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let (warp, len) = (block.warp(), self.items.len());
            let link = Link::claim(block, self.state, to_read(self.items), Self::TILE);
            let start = link.tile as usize * Self::TILE + block.warp_index() as usize * 32 * N;
            let first = start + lane::id() as usize;

            let (mut present, is_whole) = (u32::MAX >> (32 - N), start + 32 * N <= len);
            let (items, mut kept) = if is_whole {
                self.load::<N>(first, usize::MAX)
            } else {
                self.load::<N>(first, len - 1)
            };
            if !is_whole {
                present = ((1_u64 << len.saturating_sub(first).div_ceil(32)) - 1) as u32;
                kept &= present;
            }

            let own_last = kept.checked_ilog2().map_or(0, |round| first + 32 * round as usize);
            let last = [own_last; LAST].map(|last| warp.reduce(last, Max));
            let of_warp = (warp.reduce(kept.count_ones(), Sum) as usize, last);
            link.publish(of_warp, (0, [0; LAST]), join);
            let before = link.before_warp();

            compact(warp, items, kept, self.kept, before.0);
            if LAST == 0 && !self.others.is_empty() {
                compact(warp, items, present & !kept, self.others, start - before.0);
            }
            let has_lengths = LAST > 0 && !self.lengths.is_empty();
            if has_lengths {
                self.write_lengths::<N>(warp, kept, start, before);
            }
            if warp.is_leader() && (start..start + 32 * N).contains(&(len - 1)) {
                let all = join(before, of_warp);
                self.count.write(all.0);
                if has_lengths {
                    self.lengths.at(all.0 - 1).write(len - last_of(all));
                }
            }
        }
    }
}
