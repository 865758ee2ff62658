//! What a group computes together.

use super::group::Pull;
use super::pack::{self, Shuffle};
use super::{Group, Lanes, scan};
use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::lane::LaneMask;
use crate::mem::Ref;
use crate::operator::{Operator, Sum};
use crate::order::Relaxed;
use crate::raw::{self, Atom, AtomSpace};
use crate::scope::Scope;

/// What a thread learns from the `scan` of a [group](Collectives::scan) or of a
/// [block](crate::block::Block::scan). The parts that it does not use cost nothing.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn scan_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// let scan = block.warp().scan(10, Sum);
/// assert_eq!(scan.inclusive, 10 * lane::id() + 10);
/// assert_eq!(scan.exclusive, if lane::id() == 0 { None } else { Some(10 * lane::id()) });
/// assert_eq!(scan.total, 320);
/// # }
/// # ptxkit_examples::simulate(scan_example, 1, ());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scan<T> {
    /// The combined values of the lower ranks. It is `None` for rank 0.
    pub exclusive: Option<T>,
    /// The same, and the caller's value.
    pub inclusive: T,
    /// The combined values of the whole group or block.
    pub total: T,
}

/// Reductions, scans and the like, for every [`Group`]. They need sm_70, and order no memory.
///
/// Values are in the order of the members' lanes, and lanes that are not members play no part. No
/// member may have exited.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn collectives_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// let warp = block.warp();
/// let weight = 2.0;
/// assert_eq!(weight / warp.reduce(weight, Sum), 1.0 / 32.0);
///
/// // The best score, and the earliest lane that has it.
/// let better = |a: (u32, u32), b: (u32, u32)| if b.0 > a.0 { b } else { a };
/// assert_eq!(warp.reduce((lane::id() % 5, lane::id()), better), (4, 4));
/// # }
/// # ptxkit_examples::simulate(collectives_example, 1, ());
/// ```
pub trait Collectives: Group
where
    for<'gate> Target: Sm70,
{
    /// Combines all members' values, and gives each the result: `redux.sync` from sm_80 for 32-bit
    /// integers, and else shuffles.
    #[doc(alias("WarpReduce", "warp_reduce", "__reduce_add_sync"))]
    #[inline(always)]
    fn reduce<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> T {
        match scan::short_reduction(self, value, operator) {
            Some(total) => total,
            None => self.pull(scan::inclusive(self, value, operator), last_member(self)),
        }
    }

    /// Combines the values of the lower members, with and without the caller's, and those of all:
    /// `shfl.sync`.
    ///
    /// [`Scan`] has an example.
    #[doc(alias("inclusive_scan", "exclusive_scan", "WarpScan"))]
    #[inline(always)]
    fn scan<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> Scan<T> {
        let inclusive = scan::inclusive(self, value, operator);
        let exclusive = scan::exclusive(self, value, inclusive, operator);
        Scan { exclusive, inclusive, total: self.pull(inclusive, last_member(self)) }
    }

    crate::deprecated::scans!();

    /// The group of the members whose `key` has the same bits as the caller's: `match.any.sync`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn partition_by_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let peers = block.warp().partition_by(lane::id() % 4);
    /// assert_eq!(peers.size(), 8);
    /// assert_eq!(peers.members().first(), Some(lane::id() % 4));
    /// # }
    /// # ptxkit_examples::simulate(partition_by_example, 1, ());
    /// ```
    #[doc(alias("__match_any_sync", "labeled_partition", "match_any"))]
    #[inline(always)]
    fn partition_by(self, key: impl Shuffle) -> Lanes {
        let callers = self.caller_mask();
        let mut peers =
            if Self::IS_SEGMENT || pack::is_empty(&key) { self.members() } else { LaneMask::ALL };
        // SAFETY: the token's mask is right, the launch promises that its lanes get here, and all
        // with one key compute the same set.
        unsafe {
            pack::for_each_chunk(key, |chunk| {
                peers &= LaneMask::from_bits(match chunk {
                    pack::Chunk::Word(word) => raw::match_any_sync(word, callers),
                    pack::Chunk::Pair(pair) => raw::match_any_sync(pair, callers),
                });
            });
            Lanes::new_unchecked(peers.of_group(callers, true))
        }
    }

    /// Whether all members' keys have the same bits: `match.all.sync`.
    #[doc(alias("__match_all_sync", "match_all"))]
    #[inline(always)]
    fn all_equal(self, key: impl Shuffle) -> bool {
        if Self::IS_SEGMENT {
            return self.partition_by(key).members() == self.members();
        }
        let callers = self.caller_mask();
        let mut are_equal = true;
        // SAFETY: as in `partition_by`.
        pack::for_each_chunk(key, |chunk| unsafe {
            are_equal &= match chunk {
                pack::Chunk::Word(word) => raw::match_all_sync(word, callers).1,
                pack::Chunk::Pair(pair) => raw::match_all_sync(pair, callers).1,
            };
        });
        are_equal
    }

    /// Moves the values that their members `keep` to the lowest members, in order. The others get
    /// `None`.
    ///
    /// To write kept values to memory, [`filter`](Group::filter) and [`rank`](Group::rank) are cheaper.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn compact_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let kept = block.warp().compact(lane::id(), lane::id().is_multiple_of(10));
    /// assert_eq!(kept, if lane::id() < 4 { Some(10 * lane::id()) } else { None });
    /// # }
    /// # ptxkit_examples::simulate(compact_example, 1, ());
    /// ```
    #[inline(always)]
    fn compact<T: Shuffle>(self, value: T, keep: bool) -> Option<T> {
        let source = self.ballot(keep).nth(self.rank());
        let kept = self.pull(value, source.unwrap_or(crate::lane::id()));
        source.map(|_| kept)
    }

    /// Adds every member's `count` to a counter with one relaxed `atom.add`, and gives the start of
    /// the caller's own range. It is the leader's `counter` that is used.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// /// Each thread appends its number, as often as that number says.
    /// #[kernel]
    /// fn append_repeats(block: Block<4>, out: Global<[u32]>, len: Global<Atomic<u32, Gpu>>) {
    ///     let start = block.lanes().reserve(len, block.rank());
    ///     for slot in start..start + block.rank() {
    ///         // SAFETY: the counter has given these slots to this thread alone.
    ///         unsafe { out.at(slot).write(block.rank()) };
    ///     }
    /// }
    ///
    /// let mut out = [0; 6];
    /// simulate(append_repeats, 1, (&mut out, &mut 0));
    /// assert_eq!(out, [1, 2, 2, 3, 3, 3]);
    /// ```
    #[doc(alias("aggregated_atomic", "atomicAggInc"))]
    #[inline(always)]
    fn reserve<A: AtomSpace, T, S: Scope>(self, counter: Ref<A, Atomic<T, S>>, count: T) -> T
    where
        T: Atom<Sum, A> + Counter,
        Sum: Operator<T>,
    {
        let inclusive = scan::inclusive(self, count, Sum);
        let total = self.pull(inclusive, last_member(self));
        Sum.combine(self.once(|| counter.fetch_add(total, Relaxed)), inclusive.without(count))
    }

    /// [`reserve`](Self::reserve) with a count of 1, which needs no scan.
    #[inline(always)]
    fn reserve_one<A: AtomSpace, T, S: Scope>(self, counter: Ref<A, Atomic<T, S>>) -> T
    where
        T: Atom<Sum, A> + Counter,
        Sum: Operator<T>,
    {
        Sum.combine(
            self.once(|| counter.fetch_add(T::of(self.size()), Relaxed)),
            T::of(self.rank()),
        )
    }
}

impl<G: Group> Collectives for G where for<'gate> Target: Sm70 {}

/// An unsigned integer that [`Collectives::reserve`] counts in.
pub trait Counter: Shuffle {
    fn of(count: u32) -> Self;
    fn without(self, count: Self) -> Self;
}

macro_rules! counters {
    ($($ty:ty)*) => {$(
        impl Counter for $ty {
            #[inline(always)]
            fn of(count: u32) -> Self {
                count as Self
            }

            #[inline(always)]
            fn without(self, count: Self) -> Self {
                self.wrapping_sub(count)
            }
        }
    )*};
}

counters!(u32 u64 usize);

/// The highest member, as the source of a shuffle.
#[inline(always)]
fn last_member<G: super::group::Layout>(group: G) -> u32 {
    if G::IS_FULL { G::WIDTH - 1 } else { 31 - group.member_mask().bits().leading_zeros() }
}
