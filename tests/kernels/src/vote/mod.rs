//! Votes, and the groups of lanes that they make.

use ptxkit::prelude::*;

/// Splits a block of any size by `split`, and votes with the bits of `votes`: in the whole warp, in
/// the caller's side of it, and in that side's segments of 4.
#[kernel(min_sm = 70)]
pub fn votes(block: Block, cases: &[[u32; 2]], out: Global<[[[u32; 9]; 3]]>) {
    #[inline(always)]
    fn poll(group: impl Group, vote: bool) -> [u32; 9] {
        [
            group.members().bits(),
            group.size(),
            group.rank(),
            group.is_leader().into(),
            group.ballot(vote).bits(),
            group.all(vote).into(),
            group.any(vote).into(),
            group.agree(vote).into(),
            group.filter(vote).map_or(0, |voters| voters.members().bits()),
        ]
    }

    let [split, votes] = cases[block.index().x as usize];
    let lanes = block.lanes();
    let vote = votes >> lane::id() & 1 != 0;
    let side = lanes.partition(split >> lane::id() & 1 != 0);
    let whole = lanes.as_warp().map_or_else(|| poll(lanes, vote), |warp| poll(warp, vote));
    crate::support::report(out, [whole, poll(side, vote), poll(side.segment::<4>(), vote)]);
}

/// The lanes outside `staying` exit, and the rest report who is active.
#[kernel(min_sm = 70)]
pub fn active_lanes(block: Block<32>, staying: u32, out: Global<[u32]>) {
    if let Some(group) = block.warp().filter(staying >> lane::id() & 1 != 0) {
        group.sync();
        crate::support::report(out, lane::active().bits());
    }
}

/// Neighbours swap through shared memory, and the odd one is late.
#[kernel(min_sm = 70)]
pub fn swap_after_warp_sync(block: Block<64>, delay: u32, out: Global<[u32]>) {
    let slots = shared!([u32; 64]);
    let rank = block.rank();
    let tile = block.warp().sub_warp::<4>();
    // SAFETY: each thread writes its own slot, and the tile's barrier comes before the read.
    unsafe {
        slots.at(rank).write(crate::support::dawdle(rank, delay * (rank % 2)));
        tile.sync();
        crate::support::report(out, slots.at(rank ^ 1).read());
    }
}
