//! Scans and reductions that start afresh at chosen members.

use super::LANE_STEPS;
use crate::arch::{Sm70, Target};
use crate::operator::Operator;
use crate::warp::group::Pull;
use crate::warp::{Group, Shuffle, scan};
use crate::{lane, unroll};

/// Combines the values from the start of the caller's segment up to the caller's own: `vote.sync`
/// and `shfl.sync`. Needs sm_70.
///
/// A segment starts at each member that `is_head`, and at the group's leader.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::segmented_scan;
///
/// # #[kernel] fn segmented_scan_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// // Neighbours that have the same key make a segment.
/// let warp = block.warp();
/// let key = lane::id() / 5;
/// let is_head = warp.shuffle_up(key, 1) != key;
/// assert_eq!(segmented_scan(warp, 1, is_head, Sum), lane::id() % 5 + 1);
/// # }
/// # ptxkit_examples::simulate(segmented_scan_example, 1, ());
/// ```
#[doc(alias = "InclusiveScanByKey")]
#[inline(always)]
pub fn segmented_scan<G: Group, T: Shuffle>(
    group: G,
    mut value: T,
    is_head: bool,
    operator: impl Operator<T>,
) -> T
where
    for<'gate> Target: Sm70,
{
    if !G::IS_FULL {
        let join = |(earlier, has_head): (T, bool), (later, is_cut): (T, bool)| {
            (if is_cut { later } else { operator.combine(earlier, later) }, has_head | is_cut)
        };
        return scan::inclusive(group, (value, is_head), join).0;
    }
    let heads = group.ballot(is_head | group.is_leader()).bits();
    let since_head = (heads << (31 - lane::id())).leading_zeros();
    unroll!(for step in 0..LANE_STEPS {
        if 1 << step < G::WIDTH {
            let earlier = group.pull_up(value, 1 << step);
            if 1 << step <= since_head {
                value = operator.combine(earlier, value);
            }
        }
    });
    value
}

/// Combines the values of each segment, and gives the result to its first member: `vote.sync` and
/// `shfl.sync`. Needs sm_70.
///
/// A segment starts at each member that `is_head`, and at the group's leader.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::segmented_reduce;
///
/// # #[kernel] fn segmented_reduce_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// let length = segmented_reduce(block.warp(), 1, lane::id() == 20, Sum);
/// match lane::id() {
///     0 => assert_eq!(length, Some(20)),
///     20 => assert_eq!(length, Some(12)),
///     _ => assert_eq!(length, None),
/// }
/// # }
/// # ptxkit_examples::simulate(segmented_reduce_example, 1, ());
/// ```
#[doc(alias("HeadSegmentedReduce", "HeadSegmentedSum"))]
#[inline(always)]
pub fn segmented_reduce<G: Group, T: Shuffle>(
    group: G,
    mut value: T,
    is_head: bool,
    operator: impl Operator<T>,
) -> Option<T>
where
    for<'gate> Target: Sm70,
{
    let is_head = is_head | group.is_leader();
    let heads = group.ballot(is_head);
    if !G::IS_FULL {
        let later_heads = (heads & lane::mask_gt()).bits();
        // The lanes below the next head, or all if there is none.
        let before_next = later_heads.wrapping_sub(1) & !later_heads;
        let last = (before_next & group.members().bits()).checked_ilog2().unwrap_or(0);
        let total = group.pull(segmented_scan(group, value, is_head, operator), last);
        return is_head.then_some(total);
    }
    // Bit `d` tells whether the segment has ended `d` lanes up. Past lane 31 comes lane 0, which is a
    // head or no member.
    let ends = (heads.bits() | !group.members().bits()).rotate_right(lane::id());
    unroll!(for step in 0..LANE_STEPS {
        if 1 << step < G::WIDTH {
            let later = group.pull_down(value, 1 << step);
            if ends & ((2 << (1 << step)) - 2) == 0 {
                value = operator.combine(value, later);
            }
        }
    });
    is_head.then_some(value)
}
