//! A sorting network over the registers of a group.
//!
//! Each merge first mirrors its upper half, so that every comparison puts the earlier item at the
//! lower position. Members that are missing then act as items that sort last and never move, and
//! the network works for any number of members.

use super::{LANE_STEPS, member};
use crate::arch::{Sm70, Target};
use crate::warp::group::Pull;
use crate::warp::{Group, Shuffle};
use crate::{lane, unroll};

/// The steps of a tree over the most items that a member can have.
const ITEM_STEPS: usize = 4;

/// Orders each pair of the caller's items whose positions differ by the bits of `flip`.
#[inline(always)]
fn order_items<T: Copy, const N: usize>(
    items: &mut [T; N],
    flip: usize,
    is_before: impl Fn(T, T) -> bool,
) {
    unroll!(for low in 0..N {
        let high = (low ^ flip) % N;
        if low < high {
            let (a, b) = (items[low], items[high]);
            (items[low], items[high]) = if is_before(b, a) { (b, a) } else { (a, b) };
        }
    });
}

/// Orders the caller's items against those of the member whose rank differs by the bits of `flip`.
#[inline(always)]
fn order_members<G: Group, T: Shuffle, const N: usize>(
    group: G,
    items: [T; N],
    flip: u32,
    mirror: bool,
    is_before: impl Fn(T, T) -> bool,
) -> [T; N]
where
    for<'gate> Target: Sm70,
{
    let is_lower = group.rank() & 1 << flip.ilog2() == 0;
    let partner = member(group, group.rank() ^ flip);
    unroll!(for index in 0..N {
        let (own, offered) = (items[index], items[if mirror { N - 1 - index } else { index }]);
        let other = match G::IS_FULL {
            true => group.pull_xor(offered, flip),
            false => group.pull(offered, partner.unwrap_or(lane::id())),
        };
        let earlier = if is_before(other, own) { other } else { own };
        let later = if is_before(own, other) { other } else { own };
        match (partner, is_lower) {
            (None, _) => own,
            (_, true) => earlier,
            (_, false) => later,
        }
    })
}

/// Sorts the items of all members: `shfl.sync`. The leader gets the first `N`, the next member the
/// next `N`, and so on. Needs sm_70.
///
/// `N` is 1, 2, 4, 8 or 16. `is_before` is a strict order, such as `<` on numbers with no NaN, and
/// the same for all members. Items that tie come in no particular order.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::bitonic_sort;
///
/// # #[kernel] fn bitonic_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// // Lane 0 learns which lane has the highest score, lane 1 which has the second highest, and so on.
/// let score = lane::id();
/// let [(_, owner)] = bitonic_sort(block.warp(), [(score, lane::id())], |a, b| a.0 > b.0);
/// assert_eq!(owner, 31 - lane::id());
/// # }
/// # ptxkit_examples::simulate(bitonic_example, 1, ());
/// ```
#[doc(alias("WarpMergeSort", "warpSortAnyRegisters"))]
#[inline(always)]
pub fn bitonic_sort<G: Group, T: Shuffle, const N: usize>(
    group: G,
    mut items: [T; N],
    is_before: impl Fn(T, T) -> bool + Copy,
) -> [T; N]
where
    for<'gate> Target: Sm70,
{
    const { assert!(matches!(N, 1 | 2 | 4 | 8 | 16), "a member sorts 1, 2, 4, 8 or 16 items") }
    unroll!(for level in 0..ITEM_STEPS {
        if 1 << level < N {
            order_items(&mut items, (2 << level) - 1, is_before);
            finish_items(&mut items, 1 << level, is_before);
        }
    });
    unroll!(for level in 0..LANE_STEPS {
        if 1 << level < G::WIDTH {
            items = order_members(group, items, (2 << level) - 1, true, is_before);
            unroll!(for step in 0..LANE_STEPS {
                if step < level {
                    items = order_members(group, items, 1 << (level - 1 - step), false, is_before);
                }
            });
            finish_items(&mut items, N, is_before);
        }
    });
    items
}

/// Sorts each bitonic run of `run` of the caller's items.
#[inline(always)]
fn finish_items<T: Copy, const N: usize>(
    items: &mut [T; N],
    run: usize,
    is_before: impl Fn(T, T) -> bool + Copy,
) {
    unroll!(for step in 0..ITEM_STEPS {
        if run >> step > 1 {
            order_items(items, run >> (step + 1), is_before);
        }
    });
}
