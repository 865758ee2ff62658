//! What a block keeps in shared memory.

use ptxkit::matrix::{Half, Outbox, SharedFactor, Transposed};
use ptxkit::pipeline::{Payload, Ring};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorElement, TensorMap, Tile};

use crate::STEP_BYTES;

/// What one tensor copy brings: `ROWS` rows of one matrix of a batch, as they are stored.
pub type Boxes<T, const K: usize, const ROWS: usize> = Tile<[[[T; K]; ROWS]; 1], Swizzle128>;

/// A factor's two maps. The boxes of the second have only as many rows as the factor's last box, or 1 if that is whole.
///
/// A copy takes about three times as long over a row outside its tensor as over one inside. So those rows are left unwritten,
/// and nobody looks at their sums. A transposed factor does not use the second map.
pub type Maps<F, const K: usize, const ROWS: usize> =
    [TensorMap<Boxes<<F as Stored>::Item, K, ROWS>>; 2];

/// One step along K: `M` rows of A, and `N` rows of B.
pub type Stage<A, B, const K: usize, const M: usize, const N: usize> =
    (<A as Operand<K>>::Tile<M>, <B as Operand<K>>::Tile<N>);

/// The ring, and an outbox for each consumer warp.
pub type Memory<Stage, C, const STAGES: usize, const WARPS: usize> =
    (Ring<Stage, STAGES>, [Outbox<C>; WARPS]);

/// As many stages as fit beside the outboxes and a few blocks of the next kernel. More than 8 would only take
/// longer to set up.
pub const fn stages(m: usize, n: usize) -> usize {
    let most = (220 - m / 8) * 1024 / ((m + n) * STEP_BYTES);
    if most < 8 { most } else { 8 }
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

    /// The factor's rows from `index * PART` on, as `wgmma` takes them.
    fn factor<const ROWS: usize, const PART: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> impl SharedFactor<Self::Item, PART, K>;

    /// Where the factor's rows from `index * BOX` on are copied to.
    fn part<const ROWS: usize, const BOX: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> Shared<Boxes<Self::Item, K, BOX>>;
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

    #[inline(always)]
    fn factor<const ROWS: usize, const PART: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> impl SharedFactor<T, PART, K> {
        tile.part::<PART>(index)
    }

    #[inline(always)]
    fn part<const ROWS: usize, const BOX: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> Shared<Boxes<T, K, BOX>> {
        tile.part::<BOX>(index).reshape()
    }
}

impl<T: Half> Operand<64> for Transposed<T> {
    type Tile<const ROWS: usize> = Tile<[[T; ROWS]; 64], Swizzle128>;

    #[inline(always)]
    fn factor<const ROWS: usize, const PART: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> impl SharedFactor<T, PART, 64> {
        Transposed(tile.columns::<PART>(index))
    }

    #[inline(always)]
    fn part<const ROWS: usize, const BOX: usize>(
        tile: Shared<Self::Tile<ROWS>>,
        index: u32,
    ) -> Shared<Boxes<T, 64, BOX>> {
        tile.columns::<BOX>(index).reshape()
    }
}
