//! Which tiles a block computes. Its producer and its consumers each go through them in turn.

use ptxkit::prelude::*;

use super::PAIR;
use crate::TileOrder;

#[derive(Clone, Copy)]
pub struct Work {
    pub cluster: Cluster<PAIR>,
    pub order: TileOrder,
    /// The stages that each tile takes.
    pub steps: u32,
}

impl Work {
    /// The numbers of the cluster's tiles.
    #[inline(always)]
    pub fn tiles(self) -> impl Iterator<Item = u32> {
        let mut next = self.cluster.index().x;
        let stride = self.cluster.grid_shape().x;
        core::iter::from_fn(move || {
            let tile = next;
            next += stride;
            (tile < self.order.count()).then_some(tile)
        })
    }

    /// The first row and column of C in the block's half of a tile.
    #[inline(always)]
    pub fn corner(self, tile: u32) -> [i32; 2] {
        let [row, column] = self.order.position(tile);
        [((row * PAIR + self.cluster.rank()) * 128) as i32, column as i32 * 256]
    }
}
