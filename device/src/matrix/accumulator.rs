//! Sums in a warp's registers.

use core::fmt;

use super::Fragment;
use super::layout;
use crate::math::{F16, Float};
use crate::raw::{FactorItem, HalfItem, SumItem};

/// A lane's share of the largest accumulator, which has 16 × 256 items.
const MAX_ITEMS: usize = 128;

/// One lane's share of `ROWS` × `N` sums, which the 32 lanes of a warp hold together.
///
/// `T` is `f32`, `F16`, `f64`, `i32`, which wraps, or [`Saturating<i32>`](core::num::Saturating).
/// The matrix is cut into blocks of 8 × 8, which go down before they go across. Lane `l` has items
/// `2 * (l % 4)` and the next of row `l / 4` of each block.
///
/// ```
/// use ptxkit::math;
/// use ptxkit::matrix::Accumulator;
///
/// fn with_bias_and_relu(sum: Accumulator<f32, 16, 64>, bias: &[f32; 64]) -> Accumulator<f32, 16, 64> {
///     sum.map(|[_, column], item| math::max(item + bias[column as usize], 0.0))
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Accumulator<T: SumItem<ROWS, N>, const ROWS: usize, const N: usize>(T::Registers);

impl<T: SumItem<ROWS, N>, const ROWS: usize, const N: usize> Accumulator<T, ROWS, N> {
    /// All zeros.
    #[doc(alias = "fill_fragment")]
    #[inline(always)]
    pub fn zeroed() -> Self {
        Self(layout::zeroed())
    }

    /// The sums whose item at each `[row, column]` is what `item` gives. Each lane asks only for its
    /// own.
    #[inline(always)]
    pub fn from_fn(mut item: impl FnMut([u32; 2]) -> T) -> Self {
        Self::zeroed().map(
            #[inline(always)]
            |position, _| item(position),
        )
    }

    /// Calls `visit` with the `[row, column]` and the value of each of the calling lane's items.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut([u32; 2], T)) {
        crate::unroll!(for index in 0..MAX_ITEMS {
            if index < ROWS * N / 32 {
                visit(Self::position(index), self.items()[index]);
            }
        });
    }

    /// The sums with each item replaced by what `change` makes of its `[row, column]` and its value.
    #[inline(always)]
    #[must_use]
    pub fn map<U: SumItem<ROWS, N>>(
        self,
        mut change: impl FnMut([u32; 2], T) -> U,
    ) -> Accumulator<U, ROWS, N> {
        let mut result = Accumulator::zeroed();
        let items = result.items_mut();
        crate::unroll!(for index in 0..MAX_ITEMS {
            if index < ROWS * N / 32 {
                items[index] = change(Self::position(index), self.items()[index]);
            }
        });
        result
    }

    /// Cuts the sums into `COUNT` parts, from left to right, each `WIDTH` wide. It is no instruction.
    ///
    /// Go through them with [`unroll!`](crate::unroll), so that they stay in registers.
    #[inline(always)]
    pub fn split<const WIDTH: usize, const COUNT: usize>(
        self,
    ) -> [Accumulator<T, ROWS, WIDTH>; COUNT]
    where
        T: SumItem<ROWS, WIDTH>,
    {
        const { assert!(WIDTH * COUNT == N, "the parts' widths must add up to the accumulator's") }
        // SAFETY: each part's registers are the next run of the whole's.
        unsafe { core::mem::transmute_copy(&self) }
    }

    /// The `[row, column]` of the calling lane's item `index`.
    #[inline(always)]
    pub fn position(index: usize) -> [u32; 2] {
        layout::position(ROWS, 2, index)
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

    /// The sums in these registers of the [raw layer](crate::raw).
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

impl<const ROWS: usize, const N: usize> Accumulator<f32, ROWS, N>
where
    f32: SumItem<ROWS, N>,
{
    /// Rounds to nearest `F16` or `Bf16`, two at a time. The result can be
    /// [stored](Fragment::store), or be a factor of the next product.
    ///
    /// A fragment is at most 16 wide: see [`split`](Self::split).
    #[inline(always)]
    pub fn round<U: HalfItem + Float + FactorItem<ROWS, N>>(self) -> Fragment<U, ROWS, N> {
        let mut fragment = Fragment::from_registers(layout::zeroed());
        let pairs = fragment.items_mut().as_chunks_mut::<2>().0;
        for (pair, &sums) in pairs.iter_mut().zip(self.items().as_chunks().0) {
            *pair = U::from_f32s(sums);
        }
        fragment
    }
}

impl<const ROWS: usize, const N: usize, R> From<Accumulator<F16, ROWS, N>>
    for Fragment<F16, ROWS, N>
where
    F16: SumItem<ROWS, N, Registers = R> + FactorItem<ROWS, N, Registers = R>,
{
    #[inline(always)]
    fn from(sums: Accumulator<F16, ROWS, N>) -> Self {
        Self::from_registers(sums.0)
    }
}

impl<T: SumItem<ROWS, N> + fmt::Debug, const ROWS: usize, const N: usize> fmt::Debug
    for Accumulator<T, ROWS, N>
{
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Accumulator").field(&self.items()).finish()
    }
}
