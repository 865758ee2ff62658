//! The algorithms behind a group's reductions and scans.

use super::Group;
use super::group::Layout;
use super::group::Pull;
use super::pack::{self, Shuffle};
use crate::arch::{Sm70, Target};
use crate::lane;
use crate::operator::Operator;
use crate::raw::{self, Up};
use crate::types::sealed::Internal;

/// The steps of a tree over the widest group.
const STEPS: usize = 5;

/// The value `distance` lanes below, in a group that has every lane below the caller in its run, and
/// whether there is such a lane. If not, the value is the caller's own.
#[inline(always)]
fn shuffle_up<G: Layout, T: Shuffle>(group: G, value: T, distance: u32) -> (T, bool)
where
    for<'gate> Target: Sm70,
{
    let control = (32 - G::WIDTH) << 8;
    let mut in_range = None;
    let result = pack::map_words(Some(value), |word| {
        // SAFETY: the token's mask is right, and the launch promises that its lanes get here.
        let (word, found) =
            unsafe { raw::shfl_sync_pred::<Up>(word, distance, control, group.caller_mask()) };
        in_range.get_or_insert(found);
        word
    });
    (result, in_range.unwrap_or_else(|| lane::id() % G::WIDTH >= distance))
}

/// The value of the lane below, in such a group.
#[inline(always)]
pub fn from_below<G: Layout, T: Shuffle>(group: G, value: T) -> Option<T>
where
    for<'gate> Target: Sm70,
{
    let (lower, exists) = shuffle_up(group, value, 1);
    exists.then_some(lower)
}

/// The inclusive scan of such a group.
#[inline(always)]
pub fn without_gaps<G: Layout, T: Shuffle>(group: G, mut value: T, operator: impl Operator<T>) -> T
where
    for<'gate> Target: Sm70,
{
    crate::unroll!(for step in 0..STEPS {
        if 1 << step < G::WIDTH {
            let (earlier, exists) = shuffle_up(group, value, 1 << step);
            if operator.undo(value, value, Internal).is_some() {
                // Otherwise LLVM selects between `earlier` and 0 and then adds, which is one instruction
                // more than a predicated addition.
                let combined =
                    pack::map_words(Some(operator.combine(earlier, value)), raw::opaque::opaque);
                value = if exists { combined } else { earlier };
            } else if exists {
                value = operator.combine(earlier, value);
            }
        }
    });
    value
}

/// The nearest member below the caller.
#[inline(always)]
pub fn previous_member<G: Layout>(group: G) -> Option<u32> {
    (group.member_mask() & lane::mask_lt()).last()
}

/// The inclusive scan of any group. Each step also fetches where its source would read next.
#[inline(always)]
fn by_pointer_jumping<G: Group, T: Shuffle>(group: G, mut value: T, operator: impl Operator<T>) -> T
where
    for<'gate> Target: Sm70,
{
    const NOBODY: u32 = u32::MAX;
    let mut source = previous_member(group).unwrap_or(NOBODY);
    for _ in 0..G::WIDTH.ilog2() {
        let (earlier, next) = group.pull((value, source), source.min(lane::id()));
        if source != NOBODY {
            (value, source) = (operator.combine(earlier, value), next);
        }
    }
    value
}

#[inline(always)]
pub fn inclusive<G: Group, T: Shuffle>(group: G, value: T, operator: impl Operator<T>) -> T
where
    for<'gate> Target: Sm70,
{
    // The test is the same for all who make the call, so they all take one path.
    let callers = group.caller_mask();
    match G::IS_FULL || callers & callers.wrapping_add(1) == 0 {
        true => without_gaps(group, value, operator),
        false => by_pointer_jumping(group, value, operator),
    }
}

/// The exclusive scan of any group, from the caller's `value` and its `inclusive` scan.
#[inline(always)]
pub fn exclusive<G: Group, T: Shuffle>(
    group: G,
    value: T,
    inclusive: T,
    operator: impl Operator<T>,
) -> Option<T>
where
    for<'gate> Target: Sm70,
{
    if let Some(lower) = operator.undo(inclusive, value, Internal) {
        // The leader's `lower` is always 0. Testing for that lets LLVM drop both tests from the usual
        // `unwrap_or(0)`.
        let is_first = group.is_leader() & operator.is_identity(lower, Internal);
        return (!is_first).then_some(lower);
    }
    if G::IS_FULL {
        return from_below(group, inclusive);
    }
    let source = previous_member(group);
    let lower = group.pull(inclusive, source.unwrap_or(lane::id()));
    source.map(|_| lower)
}

/// The reduction, if there is a shorter way to it than a scan.
#[inline(always)]
pub fn short_reduction<G: Group, T: Shuffle, Op: Operator<T>>(
    group: G,
    mut value: T,
    operator: Op,
) -> Option<T>
where
    for<'gate> Target: Sm70,
{
    // A card runs `redux` once for each mask in a warp, so narrow groups are better off without.
    if G::WIDTH == lane::COUNT
        // SAFETY: as in `shuffle_up`.
        && let Some(total) = unsafe { operator.redux(value, group.caller_mask(), Internal) }
    {
        return Some(total);
    }
    if !(G::IS_FULL && Op::IS_COMMUTATIVE) {
        return None;
    }
    crate::unroll!(for step in 0..STEPS {
        if 1 << step < G::WIDTH {
            value = operator.combine(value, group.pull_xor(value, 1 << step));
        }
    });
    Some(value)
}
