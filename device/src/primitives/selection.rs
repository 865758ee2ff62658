//! The best few items of a stream, in the registers of a group.

use super::member;
use crate::arch::{Sm70, Target};
use crate::warp::group::Pull;
use crate::warp::{Group, Shuffle};
use crate::{lane, raw, unroll};

/// Keeps the `k` earliest, in the order `is_before`, of the items that a group offers. Needs sm_70.
///
/// They stand sorted in registers, `N` to a member. An offer that does not beat the `k`-th costs one
/// comparison and one vote, and one that does is inserted by shuffles. Of items that tie, the one from
/// the earlier offer wins, and then the one from the lower member.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
/// use ptxkit::primitives::Selection;
///
/// /// Writes the indices of the least distances, at most one for each lane.
/// #[kernel]
/// fn nearest(block: Block<32>, distances: ReadOnly<[f32]>, indices: Global<[usize]>) {
///     let far = (f32::INFINITY, usize::MAX);
///     let mut best = Selection::new(block.warp(), indices.len() as u32, far, |a, b| a.0 < b.0);
///     for start in (0..distances.len()).step_by(32) {
///         let index = start + lane::id() as usize;
///         best.offer(distances.get(index).map_or(far, |distance| (distance, index)));
///     }
///     let [(_, index)] = best.items();
///     if let Some(slot) = indices.get(lane::id()) {
///         // SAFETY: each lane has a slot of its own.
///         unsafe { slot.write(index) };
///     }
/// }
///
/// let mut indices = [0; 2];
/// simulate(nearest, 1, (&[4.0, 1.5, 9.0, 0.5], &mut indices));
/// assert_eq!(indices, [3, 1]);
/// ```
#[doc(alias("WarpSelect", "top_k", "k_selection"))]
#[derive(Clone, Copy, Debug)]
pub struct Selection<G, T, F, const N: usize> {
    group: G,
    items: [T; N],
    /// The `k`-th item, which an offer must beat.
    bar: T,
    bar_source: u32,
    bar_index: usize,
    is_before: F,
}

/// Whether a lane that makes the group's calls votes `true`. For a segment that is more than its
/// members, and they must all go round a loop together.
#[inline(always)]
fn any_caller<G: Group>(group: G, vote: bool) -> bool
where
    for<'gate> Target: Sm70,
{
    // SAFETY: the token's mask is right, and the launch promises that its lanes get here.
    unsafe { raw::vote_sync::<raw::Any>(vote, group.caller_mask()) }
}

impl<G: Group, T: Shuffle, F: Fn(T, T) -> bool, const N: usize> Selection<G, T, F, N>
where
    for<'gate> Target: Sm70,
{
    /// Starts with `filler` in every place. Only items before it are ever kept, so a member that has
    /// nothing to offer offers that. All members pass the same arguments.
    ///
    /// # Panics
    /// Unless `k` is between 1 and `N` times the size of the group.
    #[inline(always)]
    #[track_caller]
    pub fn new(group: G, k: u32, filler: T, is_before: F) -> Self {
        let last = (k as usize).wrapping_sub(1);
        assert!(last < N * group.size() as usize, "k must be from 1 to N times the group's size");
        let bar_source = member(group, (last / N) as u32).unwrap_or(0);
        Self { group, items: [filler; N], bar: filler, bar_source, bar_index: last % N, is_before }
    }

    /// Offers one item from each member: `vote.sync` and `shfl.sync`.
    #[inline(always)]
    pub fn offer(&mut self, item: T) {
        let group = self.group;
        let mut is_waiting = (self.is_before)(item, self.bar);
        while any_caller(group, is_waiting) {
            let first = group.ballot(is_waiting).first();
            let next = group.pull(item, first.unwrap_or(lane::id()));
            // A segment with no candidate inserts its bar, which changes none of the first `k`.
            self.insert(if G::IS_SEGMENT && first.is_none() { self.bar } else { next });
            is_waiting &= first != Some(lane::id()) && (self.is_before)(item, self.bar);
        }
    }

    /// Puts `item`, which all members have, in its place, and moves the later items up.
    #[inline(always)]
    fn insert(&mut self, item: T) {
        let group = self.group;
        let old = self.items;
        let from_below = match G::IS_FULL {
            true => group.pull_up(old[N - 1], 1),
            false => {
                let below = (group.members() & lane::mask_lt()).last();
                group.pull(old[N - 1], below.unwrap_or(lane::id()))
            }
        };
        let mut kth = item;
        self.items = unroll!(for index in 0..N {
            let previous = if index == 0 { from_below } else { old[index - 1] };
            let shifts = (index != 0 || !group.is_leader()) && (self.is_before)(item, previous);
            let stays = !(self.is_before)(item, old[index]);
            let arrival = if shifts { previous } else { item };
            let new = if stays { old[index] } else { arrival };
            if index == 0 || index == self.bar_index {
                kth = new;
            }
            new
        });
        self.bar = group.pull(kth, self.bar_source);
    }

    /// The `k`-th item so far, or the filler.
    #[inline(always)]
    pub fn kth(&self) -> T {
        self.bar
    }

    /// The caller's share of the sorted items: the leader has the first `N`, the next member the
    /// next `N`, and so on. Those past the `k`-th mean nothing.
    #[inline(always)]
    pub fn items(&self) -> [T; N] {
        self.items
    }
}
