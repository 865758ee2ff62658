#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn of_lanes(block: Block<32>, mut out: Out<u32>) {
    let side = block.warp().partition(lane::id() % 2 == 0);
    let value = side.shuffle_xor(block.rank(), 1); //~ use its `checked_` form
    out.fill(block, |_| value);
}

#[kernel(safe)]
pub fn of_partial_warp(block: Block<20>, mut out: Out<u32>) {
    let value = block.lanes().shuffle(block.rank(), 31); //~ a lane outside its group
    out.fill(block, |_| value);
}

#[kernel(safe)]
pub fn of_sub_warp(block: Block<32>, mut out: Out<u32>) {
    let value = block.warp().sub_warp::<8>().shuffle_xor(block.rank(), 8); //~ a lane outside its group
    out.fill(block, |_| value);
}
