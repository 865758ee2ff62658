//! Lane masks, and the indices of threads and blocks.

use ptxkit::prelude::*;

use crate::support::report;

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Position {
    pub lane: u32,
    /// eq, lt, le, gt and ge.
    pub masks: [u32; 5],
    pub thread: [u32; 3],
    pub block_shape: [u32; 3],
    pub block: [u32; 3],
    pub grid_shape: [u32; 3],
    pub rank: u32,
    pub warp: u32,
    pub warp_count: u32,
    pub global_index: usize,
    pub global_size: usize,
}

#[inline(always)]
fn position<const X: u32, const Y: u32, const Z: u32>(block: Block<X, Y, Z>) -> Position {
    let masks =
        [lane::mask_eq(), lane::mask_lt(), lane::mask_le(), lane::mask_gt(), lane::mask_ge()];
    Position {
        lane: lane::id(),
        masks: masks.map(LaneMask::bits),
        thread: block.thread_index().into(),
        block_shape: block.shape().into(),
        block: block.index().into(),
        grid_shape: block.grid_shape().into(),
        rank: block.rank(),
        warp: block.warp_index(),
        warp_count: block.warp_count(),
        global_index: block.global_index(),
        global_size: block.global_size(),
    }
}

#[kernel]
pub fn positions(block: Block, out: Global<[Position]>) {
    report(out, position(block));
}

#[kernel]
pub fn positions_in_5x3x7(block: Block<5, 3, 7>, out: Global<[Position]>) {
    report(out, position(block));
}

#[kernel]
pub fn block_is_64(out: Global<[u32]>) {
    report(out, Block::<64>::new().is_some().into());
}

/// The first and last lane of a set, its size, and a hash of its lanes in order.
#[kernel]
pub fn lane_sets(sets: &[LaneMask], out: Global<[[u32; 4]]>) {
    let set = sets[crate::support::thread_number()];
    let hash = set.into_iter().fold(1_u32, |hash, lane| hash.wrapping_mul(33).wrapping_add(lane));
    report(out, [set.first().unwrap_or(99), set.last().unwrap_or(99), set.len(), hash]);
}
