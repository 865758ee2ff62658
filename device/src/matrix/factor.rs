//! What a warpgroup multiplies.

use super::transfer::sealed::Sealed;
use super::{Fragment, Negated, Transposed};
use crate::mem::{Plain, Shared};
use crate::raw::{
    self, FactorItem, FloatItem, HalfItem, KMajor, Major, MatrixDescriptor, MatrixSwizzle, MnMajor,
    WgmmaA, WgmmaB,
};
use crate::tensor::{Swizzle, Tile, check_panels};

/// One `wgmma` takes this many bytes of each row.
pub(super) const STEP_BYTES: usize = 32;

/// A matrix of `ROWS` × `K` items of `T` that a [`Warpgroup`](super::Warpgroup) can multiply.
///
/// | type | holds |
/// |---|---|
/// | `Shared<Tile<[[T; K]; ROWS], S>>` | the matrix |
/// | `Transposed<Shared<Tile<[[T; ROWS]; K], S>>>` | its transpose, of `F16` or `Bf16` |
/// | `Transposed<Shared<Tile<[[[T; W]; K]; P], S>>>` | its transpose, cut into `P` panels `W` wide |
/// | `Fragment<T, 16, K>` | each warp's 16 rows of an A |
/// | `[Fragment<T, 16, _>; STEPS]` | the same, in steps of 32 bytes |
/// | `Negated<F>` | minus the floating-point factor `F` |
///
/// A tile must be swizzled. One with more dimensions is [reshaped](Shared::reshape) first.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a factor of {ROWS} × {K} for a warpgroup",
    note = "A has 64 rows, B has one for each column of the sums, and their rows are equally long"
)]
pub trait Factor<T, const ROWS: usize, const K: usize>: Copy + Sealed {
    #[doc(hidden)]
    type Operand: WgmmaA<T>;

    /// Refuses a wrong shape. The function that the user calls names it, so that the error is there.
    #[doc(hidden)]
    const CHECK: ();

    /// How many bytes of a row one operand can reach.
    #[doc(hidden)]
    const RUN_BYTES: usize = usize::MAX;

    /// The operand of the `wgmma` with this number.
    #[doc(hidden)]
    fn step(self, index: usize) -> Self::Operand;

    /// The same factor, with any registers computed by now.
    #[doc(hidden)]
    #[inline(always)]
    fn pinned(self) -> Self {
        self
    }
}

/// A [`Factor`] in shared memory, as B must be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a factor of {ROWS} × {K} in shared memory",
    note = "B has a row for each column of the sums, and its rows are as long as A's"
)]
pub trait SharedFactor<T, const ROWS: usize, const K: usize>:
    Factor<T, ROWS, K, Operand: WgmmaB<T>>
{
}

impl<F, T, const ROWS: usize, const K: usize> SharedFactor<T, ROWS, K> for F where
    F: Factor<T, ROWS, K, Operand: WgmmaB<T>>
{
}

const fn check_swizzle<Row, S: Swizzle>(rows: usize) {
    assert!(S::BYTES != 0, "`wgmma` needs a swizzled tile");
    check_panels::<S>(size_of::<Row>(), rows);
}

/// The descriptor of a tile whose panels are `panel_bytes` apart.
#[inline(always)]
fn describe<M: Major, S: Swizzle, T>(tile: Shared<T>, panel_bytes: u32) -> MatrixDescriptor<M> {
    let swizzle = const {
        match S::BYTES {
            32 => MatrixSwizzle::Bytes32,
            64 => MatrixSwizzle::Bytes64,
            _ => MatrixSwizzle::Bytes128,
        }
    };
    MatrixDescriptor::new(tile.as_ptr().cast(), panel_bytes, 8 * S::BYTES, swizzle)
}

impl<T: Plain, S: Swizzle, const ROWS: usize, const K: usize> Factor<T, ROWS, K>
    for Shared<Tile<[[T; K]; ROWS], S>>
{
    type Operand = MatrixDescriptor<KMajor>;
    const CHECK: () = check_swizzle::<[T; K], S>(ROWS);
    const RUN_BYTES: usize = S::BYTES as usize;

    #[inline(always)]
    fn step(self, index: usize) -> Self::Operand {
        let byte = (index * STEP_BYTES) as u32;
        describe::<_, S, _>(self, 0)
            .advanced(byte / S::BYTES * ROWS as u32 * S::BYTES + byte % S::BYTES)
    }
}

impl<T: Plain + HalfItem, S: Swizzle, const ROWS: usize, const K: usize> Factor<T, ROWS, K>
    for Transposed<Shared<Tile<[[T; ROWS]; K], S>>>
{
    type Operand = MatrixDescriptor<MnMajor>;
    const CHECK: () = check_swizzle::<[T; ROWS], S>(K);

    #[inline(always)]
    fn step(self, index: usize) -> Self::Operand {
        let is_wide = size_of::<[T; ROWS]>() > S::BYTES as usize;
        describe::<_, S, _>(self.0, if is_wide { K as u32 * S::BYTES } else { 0 })
            .advanced(index as u32 * 16 * S::BYTES)
    }
}

impl<T, S, const ROWS: usize, const K: usize, const WIDTH: usize, const PANELS: usize>
    Factor<T, ROWS, K> for Transposed<Shared<Tile<[[[T; WIDTH]; K]; PANELS], S>>>
where
    T: Plain + HalfItem,
    S: Swizzle,
{
    type Operand = MatrixDescriptor<MnMajor>;
    const CHECK: () = {
        assert!(WIDTH * PANELS == ROWS, "the panels' widths must add up to the factor's rows");
        assert!(size_of::<[T; WIDTH]>() == S::BYTES as usize, "a panel is as wide as its swizzle");
    };

    #[inline(always)]
    fn step(self, index: usize) -> Self::Operand {
        describe::<_, S, _>(self.0, K as u32 * S::BYTES).advanced(index as u32 * 16 * S::BYTES)
    }
}

impl<T: FactorItem<16, K>, const K: usize> Sealed for Fragment<T, 16, K> {}

impl<T: FactorItem<16, K>, const K: usize> Factor<T, 64, K> for Fragment<T, 16, K> {
    type Operand = [u32; 4];
    const CHECK: () = ();

    #[inline(always)]
    fn step(self, index: usize) -> [u32; 4] {
        self.words().as_chunks().0[index]
    }

    #[inline(always)]
    fn pinned(self) -> Self {
        Self(raw::wgmma_pin(self.0))
    }
}

impl<T: FactorItem<16, STEP>, const STEP: usize, const STEPS: usize> Sealed
    for [Fragment<T, 16, STEP>; STEPS]
{
}

impl<T, const K: usize, const STEP: usize, const STEPS: usize> Factor<T, 64, K>
    for [Fragment<T, 16, STEP>; STEPS]
where
    T: FactorItem<16, STEP, Registers = [u32; 4]>,
{
    type Operand = [u32; 4];
    const CHECK: () =
        assert!(STEP * STEPS == K, "A's fragments must be as long together as B's rows");

    #[inline(always)]
    fn step(self, index: usize) -> [u32; 4] {
        self[index].to_registers()
    }

    #[inline(always)]
    fn pinned(mut self) -> Self {
        for fragment in &mut self {
            *fragment = Fragment::from_registers(raw::wgmma_pin(fragment.to_registers()));
        }
        self
    }
}

impl<F> Sealed for Negated<F> {}

impl<T: FloatItem, F: Factor<T, ROWS, K>, const ROWS: usize, const K: usize> Factor<T, ROWS, K>
    for Negated<F>
{
    type Operand = Negated<F::Operand>;
    const CHECK: () = F::CHECK;
    const RUN_BYTES: usize = F::RUN_BYTES;

    #[inline(always)]
    fn step(self, index: usize) -> Self::Operand {
        Negated(self.0.step(index))
    }

    #[inline(always)]
    fn pinned(self) -> Self {
        Self(self.0.pinned())
    }
}
