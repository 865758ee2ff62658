//! What a group computes together.

use super::pack::{self, Shuffle};
use super::{Group, Lanes, scan};
use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::lane::LaneMask;
use crate::mem::Ref;
use crate::operator::{Operator, Sum};
use crate::order::Relaxed;
use crate::raw::{self, Add, Atom, AtomSpace};
use crate::scope::Scope;
use crate::sealed::Internal;

/// Reductions, scans and the like, for every [`Group`]. They need sm_70, and order no memory.
///
/// Values are in the order of the members' lanes, and lanes that are not members play no part. No
/// member may have exited.
///
/// ```
/// use ptxkit::prelude::*;
///
/// /// The caller's share of its warp's total.
/// fn share(warp: Warp, weight: f32) -> f32 {
///     weight / warp.reduce(weight, Sum)
/// }
///
/// /// The earliest of the best scores so far, with its index.
/// fn best_so_far(group: impl Group, score: f32, index: u32) -> (f32, u32) {
///     group.inclusive_scan((score, index), |a: (f32, u32), b: (f32, u32)| if b.0 > a.0 { b } else { a })
/// }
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
            None => self.shuffle(self.inclusive_scan(value, operator), last_member(self)),
        }
    }

    /// Combines the values of the lower members and the caller's: `shfl.sync`.
    #[doc(alias("WarpScan", "InclusiveSum"))]
    #[inline(always)]
    fn inclusive_scan<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> T {
        scan::inclusive(self, value, operator)
    }

    /// Combines the caller's `initial` and the values of the lower members: `shfl.sync`.
    #[doc(alias = "ExclusiveSum")]
    #[inline(always)]
    fn exclusive_scan<T: Shuffle>(self, value: T, initial: T, operator: impl Operator<T>) -> T {
        let inclusive = self.inclusive_scan(value, operator);
        if let Some(prefix) = operator.undo(operator.combine(initial, inclusive), value, Internal) {
            return prefix;
        }
        let lower = match Self::IS_FULL {
            true => scan::from_below(self, inclusive),
            false => {
                let source = scan::previous_member(self);
                let lower = self.shuffle(inclusive, source.unwrap_or(crate::lane::id()));
                source.map(|_| lower)
            }
        };
        lower.map_or(initial, |lower| operator.combine(initial, lower))
    }

    /// The group of the members whose `key` has the same bits as the caller's: `match.any.sync`.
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
            Lanes::new_unchecked(peers)
        }
    }

    /// Whether all members' keys have the same bits: `match.all.sync`.
    #[doc(alias("__match_all_sync", "match_all"))]
    #[inline(always)]
    fn all_equal(self, key: impl Shuffle) -> bool {
        if Self::IS_SEGMENT {
            return self.partition_by(key).members() == self.members();
        }
        let (callers, mut are_equal) = (self.caller_mask(), true);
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
    #[inline(always)]
    fn compact<T: Shuffle>(self, value: T, keep: bool) -> Option<T> {
        let source = self.ballot(keep).nth(self.rank());
        let kept = self.shuffle(value, source.unwrap_or(crate::lane::id()));
        source.map(|_| kept)
    }

    /// Adds every member's `count` to a counter with one relaxed `atom.add`, and gives the start of
    /// the caller's own range. It is the leader's `counter` that is used.
    #[doc(alias("aggregated_atomic", "atomicAggInc"))]
    #[inline(always)]
    fn reserve<A: AtomSpace, T, S: Scope>(self, counter: Ref<A, Atomic<T, S>>, count: T) -> T
    where
        T: Atom<Add, A> + Counter,
        Sum: Operator<T>,
    {
        let inclusive = self.inclusive_scan(count, Sum);
        let total = self.shuffle(inclusive, last_member(self));
        Sum.combine(self.once(|| counter.fetch_add(total, Relaxed)), inclusive.without(count))
    }

    /// [`reserve`](Self::reserve) with a count of 1, which needs no scan.
    #[inline(always)]
    fn reserve_one<A: AtomSpace, T, S: Scope>(self, counter: Ref<A, Atomic<T, S>>) -> T
    where
        T: Atom<Add, A> + Counter,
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
