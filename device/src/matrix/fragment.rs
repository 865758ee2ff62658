//! A factor in a warp's registers.

use core::fmt;

use super::layout::{self, Grid, Own, Ratio, each};
use crate::arch::{Sm75, Target};
use crate::raw::{self, FactorItem, HalfItem};
use crate::warp::Warp;

/// One lane's share of a factor of `ROWS` × `K`, which the 32 lanes of a warp hold together.
///
/// An A has a row for each row of the product, and a B has one for each column. `ROWS` is a multiple of 8
/// up to 256. A row is a multiple of 16 bytes up to 512, or for `f64` a multiple of 4 items up to 128.
/// `T` is `F16`, `Bf16`, `Tf32`, `f64`, `E4M3`, `E5M2`, `i8`, `u8`, or one of the packed items
/// [`I4x2`](super::I4x2), [`U4x2`](super::U4x2) and [`B1x8`](super::B1x8).
///
/// Only the raw layer needs the layout. The matrix is cut into bands of 16 rows (of 8, if `ROWS` is no
/// multiple of 16), and those into blocks of 8 rows by 4 registers, which go down before they go across.
/// Lane `l` has register `l % 4` of row `l / 4` of each block.
///
/// ```
/// use ptxkit::matrix::Fragment;
/// # use ptxkit::prelude::*;
///
/// # #[kernel] fn fragment_example(_: Block<32>) {
/// // In a kernel:
/// let whole = Fragment::<u8, 32, 32>::from_fn(|[_, column]| column as u8);
/// let [left, right] = whole.split::<16, 2>();
/// let swapped = Fragment::<u8, 32, 32>::join([right, left]);
/// assert!(swapped.part::<16>(0).items().iter().all(|&item| item >= 16));
/// # }
/// # ptxkit_examples::simulate(fragment_example, 1, ());
/// ```
#[doc(alias("matrix_a", "matrix_b", "wmma::fragment"))]
#[derive(Clone, Copy)]
pub struct Fragment<T: FactorItem<ROWS, K>, const ROWS: usize, const K: usize>(
    pub(super) T::Registers,
);

impl<T: FactorItem<ROWS, K>, const ROWS: usize, const K: usize> Fragment<T, ROWS, K> {
    pub(super) const GRID: Grid =
        Grid { rows: ROWS, columns: K, run: 4_usize.div_ceil(size_of::<T>()) };

    /// All zeros.
    #[inline(always)]
    pub fn zeroed() -> Self {
        Self(layout::zeroed())
    }

    /// The fragment whose item at each `[row, column]` is what `item` gives. Each lane asks only for
    /// its own.
    #[inline(always)]
    pub fn from_fn(mut item: impl FnMut([u32; 2]) -> T) -> Self {
        let own = Own::here();
        // SAFETY: the registers are packed with items.
        Self(unsafe {
            layout::from_items(
                #[inline(always)]
                |index| item(Self::GRID.position(own, index)),
            )
        })
    }

    /// The `[row, column]` of the calling lane's item `index`.
    #[inline(always)]
    pub fn position(index: usize) -> [u32; 2] {
        Self::GRID.position(Own::lane(), index)
    }

    /// The calling lane's items. Index them with constants, or they leave the registers.
    #[inline(always)]
    pub fn items(&self) -> &[T] {
        // SAFETY: the registers are packed with items, which are numbers.
        unsafe { layout::items(&self.0) }
    }

    /// [`items`](Self::items), to change.
    #[inline(always)]
    pub fn items_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `items`.
        unsafe { layout::items_mut(&mut self.0) }
    }

    /// The registers, which for all items but `f64` are one for each block.
    #[inline(always)]
    pub(super) fn words(&self) -> &[u32] {
        // SAFETY: the registers are numbers of 32 or 64 bits.
        unsafe { layout::items(&self.0) }
    }

    #[inline(always)]
    pub(super) fn words_mut(&mut self) -> &mut [u32] {
        // SAFETY: as in `words`.
        unsafe { layout::items_mut(&mut self.0) }
    }

    /// The fragment in these registers of the [raw layer](crate::raw).
    #[inline(always)]
    pub const fn from_registers(registers: T::Registers) -> Self {
        Self(registers)
    }

    /// The registers, for the [raw layer](crate::raw).
    #[inline(always)]
    pub const fn to_registers(self) -> T::Registers {
        self.0
    }
}

impl<T: HalfItem + FactorItem<ROWS, K>, const ROWS: usize, const K: usize> Fragment<T, ROWS, K> {
    /// The transpose: a `movmatrix` for each 8 × 8 block. Needs sm_75.
    #[doc(alias = "movmatrix")]
    #[inline(always)]
    pub fn transpose(self, _: Warp) -> Fragment<T, K, ROWS>
    where
        T: FactorItem<K, ROWS>,
        for<'gate> Target: Sm75,
    {
        let mut turned = Fragment::<T, K, ROWS>::zeroed();
        each!(block in Ratio<ROWS, K, 64> => {
            let [down, across] = Fragment::<T, K, ROWS>::GRID.place(block);
            let word = self.words()[Self::GRID.block([across, down])];
            // SAFETY: the token has all lanes, and the launch promises that they make this call.
            turned.words_mut()[block] = unsafe { raw::movmatrix(word) };
        });
        turned
    }
}

impl<T: FactorItem<ROWS, K> + fmt::Debug, const ROWS: usize, const K: usize> fmt::Debug
    for Fragment<T, ROWS, K>
{
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Fragment").field(&self.items()).finish()
    }
}
