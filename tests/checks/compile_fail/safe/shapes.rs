//! Shapes under which items would have no owner, or two.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

//@ error: `share` needs one item for each thread
#[kernel(safe)]
pub fn too_many_slots(block: Block<32>, mut tile: Scratch<u32, 1, 64>) {
    tile.share(block, 1);
}

//@ error: a `Scratch` needs the kernel's own `Block<N>`
#[kernel(safe)]
pub fn fill_by_any_block(_: Block<32>, mut tile: Scratch<u32, 1, 64>) {
    tile.fill(Block::current(), |_| 1);
}

//@ error: whose X divides COLUMNS
#[kernel(safe)]
pub fn layers_share_a_tile(block: Block<8, 8, 2>, mut output: Out<u32, Tiles<8, 8>>) {
    output.fill(block, |_| block.rank());
}

//@ error: the last warp of this block may be partial
#[kernel(safe)]
pub fn partial_warp(block: Block<48>, mut kept: Appender<u32>) {
    kept.extend(block, [Some(1)]);
}

//@ error: cannot pass to another thread
#[kernel(safe)]
pub fn broadcast_view(block: Block<32>, mut tile: Scratch<u32, 1, 32>) {
    block.broadcast(tile.share(block, 1));
}
