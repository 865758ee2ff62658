//! Barriers that their threads do not agree on.

use ptxkit::prelude::*;
use ptxkit::raw::{self, Aligned};

case!(aligned_barrier_in_both_arms, gives(64, |index| u32::from(index < 40)).may_hang());
/// A warp splits, and each part reaches its own copy of an aligned barrier. A compiler can make
/// such copies by itself.
#[kernel(instances(<false>, <true>))]
pub fn aligned_barrier_in_both_arms<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!([u32; 40]);
    let rank = block.rank();
    if let Some(slot) = tile.get(rank) {
        unsafe { slot.write(1) };
        match FIXED {
            true => block.sync(),
            false => unsafe { raw::barrier_sync_all::<Aligned, 0>() }, //~ divergent-aligned
        }
        unsafe { out.at(rank).write(tile.at(39 - rank).read()) };
    } else {
        match FIXED {
            true => block.sync(),
            false => unsafe { raw::barrier_sync_all::<Aligned, 0>() }, //~ divergent-aligned
        }
        unsafe { out.at(rank).write(0) };
    }
}

case!(counts_disagree, gives(96, |index| index).may_hang());
/// The producer counts the whole block, and the consumer only the two of them.
#[kernel(instances(<false>, <true>))]
pub fn counts_disagree<const FIXED: bool>(block: Block<96>, out: Global<[u32]>) {
    if block.warp_index() == 0 {
        let pair = block.barrier::<1, 64>();
        let all = block.barrier::<1, 96>();
        if FIXED { pair.arrive() } else { all.arrive() } //~ barrier-mismatch
    } else if block.warp_index() == 1 {
        block.barrier::<1, 64>().sync(); //~ barrier-mismatch
    }
    unsafe { out.at(block.rank()).write(block.rank()) };
}

case!(count_of_a_partial_warp, gives(48, |index| index).may_hang());
/// The count is the block's size, which is no multiple of 32.
#[kernel(instances(<false>, <true>))]
pub fn count_of_a_partial_warp<const FIXED: bool>(block: Block<48>, out: Global<[u32]>) {
    let count = if FIXED { block.warp_count() * 32 } else { out.len() as u32 };
    unsafe { block.dyn_barrier_unchecked(1, count) }.sync(); //~ barrier-mismatch
    unsafe { out.at(block.rank()).write(block.rank()) };
}

case!(barriers_in_opposite_orders, gives(64, |index| index).may_hang());
/// Each warp waits at the barrier that the other comes to second.
#[kernel(instances(<false>, <true>))]
pub fn barriers_in_opposite_orders<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let full = block.barrier::<1, 64>();
    let empty = block.barrier::<2, 64>();
    if FIXED || block.warp_index() == 0 {
        full.sync(); //~ deadlock
        empty.sync();
    } else {
        empty.sync(); //~ deadlock
        full.sync();
    }
    unsafe { out.at(block.rank()).write(block.rank()) };
}

case!(counted_warp_returns_early, gives(64, |index| index).may_hang());
/// A warp with no work leaves, but the barrier still counts it.
#[kernel(instances(<false>, <true>))]
pub fn counted_warp_returns_early<const FIXED: bool>(block: Block<96>, out: Global<[u32]>) {
    let item = out.get(block.rank());
    if !FIXED && item.is_none() {
        return;
    }
    block.barrier::<1, 96>().sync(); //~ deadlock
    if let Some(item) = item {
        unsafe { item.write(block.rank()) };
    }
}
