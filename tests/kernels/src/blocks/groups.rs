//! The building blocks of a group, in each kind of group.

use ptxkit::prelude::*;
use ptxkit::primitives::{Selection, bitonic_sort, segmented_reduce, segmented_scan};

use crate::support::affine::{Affine, compose};

/// A key, and a payload that plays no part in the order.
pub type Pair = [u32; 2];

/// What one thread brings.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Given {
    /// Whether it takes part, in the kinds of group that can leave lanes out.
    pub is_member: u32,
    /// Whether it starts a segment.
    pub is_head: u32,
    /// For the segmented operations.
    pub value: Affine,
    /// To sort, and to offer one after another.
    pub pairs: [Pair; 4],
    /// `k - 1`, modulo the selection's room. It is the same in a whole warp.
    pub last: u32,
}

/// What one thread gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Found {
    /// From `segmented_scan`.
    pub scanned: Affine,
    /// From `segmented_reduce`, or zeros.
    pub reduced: Affine,
    /// Of the members' first payloads, in descending order.
    pub sorted_one: u32,
    /// Of all pairs, by key.
    pub sorted: [Pair; 4],
    /// Of the selection.
    pub selected: [Pair; 2],
    /// Its `k`-th.
    pub kth: Pair,
}

/// What a selection starts with.
pub const FILLER: Pair = [90, 0];

#[inline(always)]
fn run(group: impl Group, given: Given) -> Found {
    let is_head = given.is_head != 0;
    let by_key = |a: Pair, b: Pair| a[0] < b[0];
    let mut selection = Selection::new(group, 1 + given.last % (2 * group.size()), FILLER, by_key);
    unroll!(for round in 0..4 {
        selection.offer(given.pairs[round])
    });
    Found {
        scanned: segmented_scan(group, given.value, is_head, compose),
        reduced: segmented_reduce(group, given.value, is_head, compose).unwrap_or_default(),
        sorted_one: bitonic_sort(group, [given.pairs[0][1]], |a, b| a > b)[0],
        sorted: bitonic_sort(group, given.pairs, by_key),
        selected: selection.items(),
        kth: selection.kth(),
    }
}

/// The kinds: a warp, tiles of 8, segments of 4, the members, and segments of 8 of the members.
#[kernel(instances(<0>, <1>, <2>, <3>, <4>))]
pub fn in_groups<const KIND: u32>(block: Block<64>, given: &[Given], found: Global<[Found]>) {
    let warp = block.warp();
    let given = given[block.global_index()];
    let result = match KIND {
        0 => Some(run(warp, given)),
        1 => Some(run(warp.sub_warp::<8>(), given)),
        2 => Some(run(warp.segment::<4>(), given)),
        3 => warp.filter(given.is_member != 0).map(|members| run(members, given)),
        _ => warp.filter(given.is_member != 0).map(|members| run(members.segment::<8>(), given)),
    };
    // SAFETY: each thread has an item of its own.
    unsafe { found.at(block.global_index()).write(result.unwrap_or_default()) };
}

/// The most items that a member can sort.
#[kernel]
pub fn sort_sixteen_each(block: Block<32>, items: Global<[[u32; 16]]>) {
    let own = items.at(block.global_index());
    // SAFETY: each thread has items of its own.
    unsafe { own.write(bitonic_sort(block.warp(), own.read(), |a, b| a < b)) };
}
