//! What every group of lanes can do.

use super::pack::{self, Shuffle};
use super::{Lanes, Segment};
use crate::arch::{Sm70, Target};
use crate::lane::{self, LaneMask};
use crate::raw::{self, Bfly, Down, Idx, ShflMode, Up};

/// Where a group's lanes are. Being unnameable, it also seals [`Group`].
pub trait Layout: Copy {
    /// The members lie in one aligned run of this many lanes.
    const WIDTH: u32;
    /// Every lane of that run is a member.
    const IS_FULL: bool;
    /// Lanes that are not members take part in each call.
    const IS_SEGMENT: bool;

    fn member_mask(self) -> LaneMask;

    /// The `membermask` operand.
    #[inline(always)]
    fn caller_mask(self) -> u32 {
        self.member_mask().bits()
    }
}

/// The clamp of the modes that look upwards, or at any lane.
const TO_LAST_LANE: u32 = 31;
/// The clamp of [`Up`].
const TO_FIRST_LANE: u32 = 0;

/// Shuffles `value`. A lane that nobody reads may give `None`.
#[inline(always)]
fn exchange<M: ShflMode, G: Layout, T: Shuffle>(
    group: G,
    value: Option<T>,
    operand: u32,
    clamp: u32,
) -> T
where
    for<'gate> Target: Sm70,
{
    let control = (32 - G::WIDTH) << 8 | clamp;
    let callers = group.caller_mask();
    // SAFETY: the token's mask is right, and the launch promises that its lanes get here.
    pack::map_words(value, |word| unsafe { raw::shfl_sync::<M>(word, operand, control, callers) })
}

/// Shuffles `value`, and keeps the result if `source`, the lane that it comes from, is a member.
#[inline(always)]
fn checked_exchange<M: ShflMode, G: Layout, T: Shuffle>(
    group: G,
    value: T,
    operand: u32,
    clamp: u32,
    source: u32,
) -> Option<T>
where
    for<'gate> Target: Sm70,
{
    let control = (32 - G::WIDTH) << 8 | clamp;
    let callers = group.caller_mask();
    let mut in_range = None;
    let result = pack::map_words(Some(value), |word| {
        // SAFETY: as in `exchange`.
        let (word, found) = unsafe { raw::shfl_sync_pred::<M>(word, operand, control, callers) };
        in_range.get_or_insert(found);
        word
    });
    // The instruction's own predicate is free, but it knows neither the mask nor operands that
    // reach into another run.
    let is_member = match in_range {
        Some(in_range) if G::IS_FULL => in_range,
        _ => group.member_mask().contains(source),
    };
    (is_member && operand < G::WIDTH).then_some(result)
}

/// Lanes of one warp that work together: see [the module](super) for the kinds. Needs sm_70.
///
/// Every member that has not exited must make the same calls, in the same order. Only
/// [`sync`](Self::sync) orders memory.
///
/// A shuffle names its source by its position in the group's *run*. For a sub-warp or a segment, that is
/// its aligned stretch of lanes; for other groups it is the whole warp. A
/// source that is not a member gives an unspecified value, which the simulator tracks; the
/// `checked_` forms give `None`.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// /// The sum over this member and the lower ones, in any group without gaps.
/// fn running_sum(group: impl Group, mut sum: u64) -> u64 {
///     for distance in [1, 2, 4, 8, 16] {
///         sum += group.checked_shuffle_up(sum, distance).unwrap_or(0);
///     }
///     sum
/// }
///
/// #[kernel]
/// fn running_sums(block: Block<32>) {
///     let warp = block.warp();
///     assert_eq!(running_sum(warp, 1), u64::from(lane::id() + 1));
///     assert_eq!(running_sum(warp.sub_warp::<4>(), 1), u64::from(lane::id() % 4 + 1));
/// }
///
/// simulate(running_sums, 1, ());
/// ```
pub trait Group: Layout
where
    for<'gate> Target: Sm70,
{
    /// The lanes of the warp that belong to the group.
    #[inline(always)]
    fn members(self) -> LaneMask {
        self.member_mask()
    }

    /// The number of members.
    #[doc(alias = "num_threads")]
    #[inline(always)]
    fn size(self) -> u32 {
        if Self::IS_FULL { Self::WIDTH } else { self.members().len() }
    }

    /// The number of members below the caller.
    #[doc(alias = "thread_rank")]
    #[inline(always)]
    fn rank(self) -> u32 {
        match Self::IS_FULL {
            true => lane::id() % Self::WIDTH,
            false => (self.members() & lane::mask_lt()).len(),
        }
    }

    /// Whether the caller is the lowest member.
    #[inline(always)]
    fn is_leader(self) -> bool {
        if Self::IS_FULL { self.rank() == 0 } else { (self.members() & lane::mask_lt()).is_empty() }
    }

    /// Waits for the members, and orders their memory accesses: `bar.warp.sync`.
    #[doc(alias("__syncwarp", "sync_warp", "bar.warp.sync"))]
    #[inline(always)]
    fn sync(self) {
        // SAFETY: as in `exchange`.
        unsafe { raw::bar_warp_sync(self.caller_mask()) }
    }

    /// The members that vote `true`, as lanes of the warp: `vote.sync.ballot`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn ballot_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let warp = block.warp();
    /// assert_eq!(warp.ballot(lane::id() < 3).bits(), 0b111);
    /// assert!(warp.any(lane::id() < 3));
    /// assert!(!warp.agree(lane::id() < 3));
    /// # }
    /// # ptxkit_examples::simulate(ballot_example, 1, ());
    /// ```
    #[doc(alias("__ballot_sync", "vote_ballot"))]
    #[inline(always)]
    fn ballot(self, vote: bool) -> LaneMask {
        // SAFETY: as in `exchange`.
        let votes = LaneMask::from_bits(unsafe { raw::vote_sync_ballot(vote, self.caller_mask()) });
        if Self::IS_SEGMENT { votes & self.members() } else { votes }
    }

    /// Whether every member votes `true`: `vote.sync.all`.
    #[doc(alias("__all_sync", "vote_all"))]
    #[inline(always)]
    fn all(self, vote: bool) -> bool {
        match Self::IS_SEGMENT {
            true => self.ballot(!vote).is_empty(),
            // SAFETY: as in `exchange`.
            false => unsafe { raw::vote_sync::<raw::All>(vote, self.caller_mask()) },
        }
    }

    /// Whether some member votes `true`: `vote.sync.any`.
    #[doc(alias("__any_sync", "vote_any"))]
    #[inline(always)]
    fn any(self, vote: bool) -> bool {
        match Self::IS_SEGMENT {
            true => !self.ballot(vote).is_empty(),
            // SAFETY: as in `exchange`.
            false => unsafe { raw::vote_sync::<raw::Any>(vote, self.caller_mask()) },
        }
    }

    /// Whether all members vote alike: `vote.sync.uni`.
    #[doc(alias = "__uni_sync")]
    #[inline(always)]
    fn agree(self, vote: bool) -> bool {
        match Self::IS_SEGMENT {
            true => self.all(vote) | !self.any(vote),
            // SAFETY: as in `exchange`.
            false => unsafe { raw::vote_sync::<raw::Uni>(vote, self.caller_mask()) },
        }
    }

    /// The group of the members that vote `true`, for those members: `vote.sync.ballot`.
    #[doc(alias = "coalesced_threads")]
    #[inline(always)]
    fn filter(self, vote: bool) -> Option<Lanes> {
        let vote = raw::proof::vote(vote);
        let voters = self.ballot(vote).of_group(self.caller_mask(), vote);
        // SAFETY: all who voted `true` got this set, and are in it.
        vote.then(|| unsafe { Lanes::new_unchecked(voters) })
    }

    /// The group of the members that vote as the caller does: `vote.sync.ballot`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn partition_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let side = block.warp().partition(lane::id() < 10);
    /// assert_eq!(side.size(), if lane::id() < 10 { 10 } else { 22 });
    /// # }
    /// # ptxkit_examples::simulate(partition_example, 1, ());
    /// ```
    #[doc(alias = "binary_partition")]
    #[inline(always)]
    fn partition(self, vote: bool) -> Lanes {
        let voters = self.ballot(vote);
        let alike = if vote { voters } else { self.members() - voters };
        // SAFETY: all who voted alike compute the same set, and are in it.
        unsafe { Lanes::new_unchecked(alike.of_group(self.caller_mask(), vote)) }
    }

    /// The members in the caller's run of `W` lanes, like the `width` argument of `__shfl_sync`.
    #[inline(always)]
    fn segment<const W: u32>(self) -> Segment<Self, W> {
        let () = Segment::<Self, W>::CHECK;
        Segment::of(self)
    }

    /// The value of position `source`, modulo the width of the run: `shfl.sync.idx`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn shuffle_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let warp = block.warp();
    /// let own = lane::id();
    /// assert_eq!(warp.shuffle(own, 5), 5);
    /// assert_eq!(warp.shuffle_up(own, 1), own.saturating_sub(1));
    /// assert_eq!(warp.shuffle_down(own, 1), (own + 1).min(31));
    /// assert_eq!(warp.shuffle_xor((own, 0.5), 1), (own ^ 1, 0.5));
    /// # }
    /// # ptxkit_examples::simulate(shuffle_example, 1, ());
    /// ```
    #[doc(alias("__shfl_sync", "shfl", "warp_shuffle_idx"))]
    #[inline(always)]
    fn shuffle<T: Shuffle>(self, value: T, source: u32) -> T {
        if !Self::IS_FULL {
            raw::proof::outsider();
        }
        self.pull(value, source)
    }

    /// The value of the lane `distance % 32` below, or the caller's own if that is outside the
    /// run: `shfl.sync.up`.
    #[doc(alias("__shfl_up_sync", "shfl_up", "warp_shuffle_up"))]
    #[inline(always)]
    fn shuffle_up<T: Shuffle>(self, value: T, distance: u32) -> T {
        if !Self::IS_FULL {
            raw::proof::outsider();
        }
        self.pull_up(value, distance)
    }

    /// The value of the lane `distance % 32` above, or the caller's own if that is outside the
    /// run: `shfl.sync.down`.
    #[doc(alias("__shfl_down_sync", "shfl_down", "warp_shuffle_down"))]
    #[inline(always)]
    fn shuffle_down<T: Shuffle>(self, value: T, distance: u32) -> T {
        if !Self::IS_FULL {
            raw::proof::outsider();
        }
        self.pull_down(value, distance)
    }

    /// The value of the caller's lane xor `bits % 32`: `shfl.sync.bfly`.
    ///
    /// A source in a later run gives the caller's own value, but one in an earlier run is read.
    #[doc(alias("__shfl_xor_sync", "shfl_xor", "warp_shuffle_xor"))]
    #[inline(always)]
    fn shuffle_xor<T: Shuffle>(self, value: T, bits: u32) -> T {
        if !Self::IS_FULL || bits % 32 >= Self::WIDTH && self.caller_mask() != u32::MAX {
            raw::proof::outsider();
        }
        self.pull_xor(value, bits)
    }

    /// The value of position `source` in the run, if that is a member: `shfl.sync.idx`.
    #[inline(always)]
    fn checked_shuffle<T: Shuffle>(self, value: T, source: u32) -> Option<T> {
        let lane = lane::id() & !(Self::WIDTH - 1) | source;
        checked_exchange::<Idx, _, _>(self, value, source, TO_LAST_LANE, lane)
    }

    /// The value of the lane `distance` below, if that is a member: `shfl.sync.up`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn checked_shuffle_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let below = block.warp().checked_shuffle_up(lane::id(), 2);
    /// assert_eq!(below, lane::id().checked_sub(2));
    /// # }
    /// # ptxkit_examples::simulate(checked_shuffle_example, 1, ());
    /// ```
    #[inline(always)]
    fn checked_shuffle_up<T: Shuffle>(self, value: T, distance: u32) -> Option<T> {
        let lane = lane::id().wrapping_sub(distance);
        checked_exchange::<Up, _, _>(self, value, distance, TO_FIRST_LANE, lane)
    }

    /// The value of the lane `distance` above, if that is a member: `shfl.sync.down`.
    #[inline(always)]
    fn checked_shuffle_down<T: Shuffle>(self, value: T, distance: u32) -> Option<T> {
        let lane = lane::id().wrapping_add(distance);
        checked_exchange::<Down, _, _>(self, value, distance, TO_LAST_LANE, lane)
    }

    /// The value of the caller's lane xor `bits`, if that is a member: `shfl.sync.bfly`.
    #[inline(always)]
    fn checked_shuffle_xor<T: Shuffle>(self, value: T, bits: u32) -> Option<T> {
        checked_exchange::<Bfly, _, _>(self, value, bits, TO_LAST_LANE, lane::id() ^ bits)
    }

    /// The leader's value: `shfl.sync.idx`.
    #[inline(always)]
    fn broadcast<T: Shuffle>(self, value: T) -> T {
        self.pull(value, leader(self))
    }

    /// Runs `work` on the leader alone, and gives every member its result.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// /// Each warp takes one ticket, and all of its lanes learn the number.
    /// #[kernel]
    /// fn ticket_for_each_warp(block: Block<96>, tickets: Global<Atomic<u32, Gpu>>) {
    ///     let ticket = block.warp().once(|| tickets.fetch_add(1, Relaxed));
    ///     assert!(block.warp().all_equal(ticket));
    /// }
    ///
    /// let mut tickets = 0;
    /// simulate(ticket_for_each_warp, 1, (&mut tickets,));
    /// assert_eq!(tickets, 3);
    /// ```
    #[doc(alias = "invoke_one_broadcast")]
    #[inline(always)]
    fn once<T: Shuffle>(self, work: impl FnOnce() -> T) -> T {
        exchange::<Idx, _, _>(self, self.is_leader().then(work), leader(self), TO_LAST_LANE)
    }
}

/// The leader, as the source of a shuffle.
#[inline(always)]
fn leader<G: Layout>(group: G) -> u32 {
    if G::IS_FULL { 0 } else { group.member_mask().first_or_max() }
}

/// The plain shuffles for this crate's collectives, which use only what they get from members. So a safe
/// kernel may reach these with any group.
pub(crate) trait Pull: Layout
where
    for<'gate> Target: Sm70,
{
    #[inline(always)]
    fn pull<T: Shuffle>(self, value: T, source: u32) -> T {
        exchange::<Idx, _, _>(self, Some(value), source, TO_LAST_LANE)
    }

    #[inline(always)]
    fn pull_up<T: Shuffle>(self, value: T, distance: u32) -> T {
        exchange::<Up, _, _>(self, Some(value), distance, TO_FIRST_LANE)
    }

    #[inline(always)]
    fn pull_down<T: Shuffle>(self, value: T, distance: u32) -> T {
        exchange::<Down, _, _>(self, Some(value), distance, TO_LAST_LANE)
    }

    #[inline(always)]
    fn pull_xor<T: Shuffle>(self, value: T, bits: u32) -> T {
        exchange::<Bfly, _, _>(self, Some(value), bits, TO_LAST_LANE)
    }
}

impl<G: Layout> Pull for G where for<'gate> Target: Sm70 {}
