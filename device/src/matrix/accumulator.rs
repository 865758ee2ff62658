//! Sums in a warp's registers.

use core::fmt;

use super::Fragment;
use super::layout::{self, Grid, Own, Ratio, Share, each};
use crate::math::{F16, Float};
use crate::raw::{FactorItem, HalfItem, SumItem};

/// One lane's share of `ROWS` × `N` sums, which the 32 lanes of a warp hold together.
///
/// `T` is `f32`, `F16`, `f64`, `i32`, which wraps, or [`Saturating<i32>`](core::num::Saturating).
/// `ROWS` and `N` are multiples of 8, and a lane holds at most 256 items.
///
/// Only the raw layer needs the layout. The matrix is cut into bands of 16 rows (of 8, if `ROWS` is no
/// multiple of 16), and those into blocks of 8 × 8, which go down before they go across. Lane `l` has
/// items `2 * (l % 4)` and the next of row `l / 4` of each block.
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
pub struct Accumulator<T: SumItem<ROWS, N>, const ROWS: usize, const N: usize>(
    pub(super) T::Registers,
);

impl<T: SumItem<ROWS, N>, const ROWS: usize, const N: usize> Accumulator<T, ROWS, N> {
    pub(super) const GRID: Grid = Grid { rows: ROWS, columns: N, run: 2 };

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
        let own = Own::here();
        each!(index in Share<ROWS, N> => visit(Self::GRID.position(own, index), self.item(index)));
    }

    /// The sums with each item replaced by what `change` makes of its `[row, column]` and its value.
    #[inline(always)]
    #[must_use]
    pub fn map<U: SumItem<ROWS, N>>(
        self,
        mut change: impl FnMut([u32; 2], T) -> U,
    ) -> Accumulator<U, ROWS, N> {
        let own = Own::here();
        Accumulator::by_index(
            #[inline(always)]
            |index| change(Self::GRID.position(own, index), self.item(index)),
        )
    }

    /// What `combine` makes of each item and the one at its place in `other`.
    #[inline(always)]
    #[must_use]
    pub fn zip<U: SumItem<ROWS, N>, V: SumItem<ROWS, N>>(
        self,
        other: Accumulator<U, ROWS, N>,
        mut combine: impl FnMut(T, U) -> V,
    ) -> Accumulator<V, ROWS, N> {
        Accumulator::by_index(
            #[inline(always)]
            |index| combine(self.item(index), other.item(index)),
        )
    }

    /// Puts `fill` at each `[row, column]` for which `keep` is false.
    #[inline(always)]
    #[must_use]
    pub fn mask(self, fill: T, mut keep: impl FnMut([u32; 2]) -> bool) -> Self {
        self.map(
            #[inline(always)]
            |position, item| if keep(position) { item } else { fill },
        )
    }

    #[inline(always)]
    pub(super) fn by_index(item: impl FnMut(usize) -> T) -> Self {
        // SAFETY: the registers are packed with items.
        Self(unsafe { layout::from_items(item) })
    }

    /// The lane's item with this number, counted round and round.
    #[inline(always)]
    pub(super) fn item(&self, index: usize) -> T {
        // SAFETY: the lane has that many items.
        unsafe { layout::get(&self.0, index % const { ROWS * N / 32 }) }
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
    #[inline(always)]
    pub fn round<U: HalfItem + Float + FactorItem<ROWS, N>>(self) -> Fragment<U, ROWS, N> {
        let mut fragment = Fragment::<U, ROWS, N>::zeroed();
        // SAFETY: both have that many pairs of items, in the same order.
        each!(pair in Ratio<ROWS, N, 64> => unsafe {
            let rounded = U::from_f32s::<2>(layout::get(&self.0, pair));
            layout::set::<_, u32>(&mut fragment.0, pair, core::mem::transmute_copy(&rounded));
        });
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
