//! The ways to store a factor, and the maps and tiles of each.

use ptxkit::matrix::{Half, SharedFactor, Transposed};
use ptxkit::pipeline::Payload;
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorElement, TensorMap, Tile};

/// `ROWS` rows of one matrix of a batch, as they are stored.
type Boxes<T, const K: usize, const ROWS: usize> = Tile<[[[T; K]; ROWS]; 1], Swizzle128>;

/// The map of a factor whose tiles have `ROWS` rows.
pub type FactorMap<F, const K: usize, const ROWS: usize> = TensorMap<<F as Operand<K>>::Box<ROWS>>;

/// Where a factor comes from. Each block that needs a tile brings an equal share of its rows, for all of them.
///
/// A copy takes about three times as long over a row outside its tensor as over one inside. So the last share has
/// a map of its own, with a lower box. The rest of its rows are left unwritten, and nobody looks at their sums.
pub struct Source<F: Operand<K>, const K: usize, const ROWS: usize> {
    /// For a whole share, and for the last.
    pub maps: [FactorMap<F, K, ROWS>; 2],
    /// The rows that each of those brings.
    pub rows: [u32; 2],
}

/// How a factor is stored: as items `T` with K along its rows, or as `Transposed<T>`.
pub trait Stored: 'static {
    /// `T`.
    type Item: TensorElement;
    /// Whether K goes down its columns.
    const IS_TRANSPOSED: bool;
}

/// A [`Stored`] factor, of which `K` items make a step.
pub trait Operand<const K: usize>: Stored {
    /// One step of `ROWS` rows of the factor.
    type Tile<const ROWS: usize>: Payload;

    /// The most that one tensor copy brings of such a tile.
    type Box<const ROWS: usize>;

    /// The factor's rows from `index * PART` on, as `wgmma` takes them.
    fn factor<const ROWS: usize, const PART: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> impl SharedFactor<Self::Item, PART, K>;
}

macro_rules! plain {
    ($($item:ident)*) => {$(
        impl Stored for ptxkit::math::$item {
            type Item = Self;
            const IS_TRANSPOSED: bool = false;
        }
    )*};
}

plain!(Bf16 F16 E4M3 E5M2);

impl<T: Half> Stored for Transposed<T> {
    type Item = T;
    const IS_TRANSPOSED: bool = true;
}

impl<T: Stored<Item = T> + TensorElement, const K: usize> Operand<K> for T {
    type Tile<const ROWS: usize> = Tile<[[T; K]; ROWS], Swizzle128>;
    type Box<const ROWS: usize> = Boxes<T, K, ROWS>;

    #[inline(always)]
    fn factor<const ROWS: usize, const PART: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> impl SharedFactor<T, PART, K> {
        tile.part::<PART>(index)
    }
}

impl<T: Half> Operand<64> for Transposed<T> {
    type Tile<const ROWS: usize> = Tile<[[T; ROWS]; 64], Swizzle128>;
    type Box<const ROWS: usize> = Boxes<T, 64, 64>;

    #[inline(always)]
    fn factor<const ROWS: usize, const PART: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> impl SharedFactor<T, PART, 64> {
        Transposed(tile.columns::<PART>(index))
    }
}
