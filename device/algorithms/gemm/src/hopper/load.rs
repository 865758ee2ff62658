//! The tensor copies of one step of a factor.

use ptxkit::matrix::{Half, Transposed};
use ptxkit::pipeline::Signal;
use ptxkit::prelude::*;
use ptxkit::tensor::TensorElement;

use super::{FactorMap, Operand, Stored};

/// One block's rows of each tile of a factor.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub first: u32,
    pub rows: u32,
    /// The blocks that need them, as bits. It is 0 if no other block does.
    pub blocks: u32,
}

/// Any [`Operand`].
pub trait Load<const K: usize>: Operand<K> {
    /// Fetches the map's descriptor ahead of its first copy.
    fn prefetch<const ROWS: usize>(map: FactorMap<Self, K, ROWS>);

    /// Starts copying a share into the tile of each block that needs it. `corner` is the batch, the share's first
    /// row in the factor, and its first item along K.
    ///
    /// # Safety
    /// The map is for the share, which lies inside the tile. The tile is free in each of those blocks.
    unsafe fn load<const ROWS: usize>(
        map: FactorMap<Self, K, ROWS>,
        tile: Shared<Self::Tile<ROWS>>,
        share: Share,
        corner: [i32; 3],
        signal: Signal,
    );
}

impl<T: Stored<Item = T> + TensorElement, const K: usize> Load<K> for T {
    #[inline(always)]
    fn prefetch<const ROWS: usize>(map: FactorMap<Self, K, ROWS>) {
        map.prefetch_descriptor();
    }

    #[inline(always)]
    unsafe fn load<const ROWS: usize>(
        map: FactorMap<Self, K, ROWS>,
        tile: Shared<Self::Tile<ROWS>>,
        share: Share,
        corner: [i32; 3],
        signal: Signal,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match share.blocks {
                0 => map.load(tile.reshape(), corner, signal),
                blocks => {
                    map.multicast_to_row(tile.reshape(), share.first, corner, signal, blocks as u16)
                }
            }
        }
    }
}

impl<T: Half> Load<64> for Transposed<T> {
    #[inline(always)]
    fn prefetch<const ROWS: usize>(map: FactorMap<Self, 64, ROWS>) {
        map.prefetch_descriptor();
    }

    #[inline(always)]
    unsafe fn load<const ROWS: usize>(
        map: FactorMap<Self, 64, ROWS>,
        tile: Shared<Self::Tile<ROWS>>,
        share: Share,
        [batch, row, k]: [i32; 3],
        signal: Signal,
    ) {
        for skipped in ptxkit::rolled(0..share.rows / 64) {
            let to =
                tile.columns::<64>((share.first / 64 + skipped) % (ROWS / 64) as u32).reshape();
            let corner = [batch, k, row + 64 * skipped as i32];
            // SAFETY: the caller's promise.
            unsafe {
                match share.blocks {
                    0 => map.load(to, corner, signal),
                    blocks => map.multicast(to, corner, signal, blocks as u16),
                }
            }
        }
    }
}
