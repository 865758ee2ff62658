//! What becomes of each sum before it is rounded.

use core::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};
use core::hint::cold_path;

use ptxkit::math::{self, fast};
use ptxkit::matrix::{Accumulator, Half, PerColumn, PerRow, SumItem};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

/// Your own function of each sum. The type's fields are what a closure would capture: it derives `Plain`, or
/// `Fields` if it has buffers. [`instances!`](crate::instances) has an example.
pub trait Epilogue: Copy + 'static {
    /// The item of C at `[batch, row, column]`, before it is rounded. It is called once for each item, in no
    /// particular order, and must call no collective and no barrier.
    fn apply(self, position: [u32; 3], sum: f32) -> f32;
}

/// Where a warp's sums lie in the product that the kernel computes.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub(crate) corner: [u32; 3],
    /// How many of their rows and columns are part of it.
    pub(crate) inside: [u32; 2],
    /// Whether that is the transpose of the caller's C.
    pub(crate) is_swapped: bool,
}

/// An [`Epilogue`] or [`Fused`], as a kernel applies it.
pub trait Finish: Copy + 'static {
    #[doc(hidden)]
    fn finish<const N: usize>(
        self,
        place: Place,
        sums: Accumulator<f32, 16, N>,
    ) -> Accumulator<f32, 16, N>
    where
        f32: SumItem<16, N>;
}

impl<E: Epilogue> Finish for E {
    #[inline(always)]
    fn finish<const N: usize>(
        self,
        place: Place,
        sums: Accumulator<f32, 16, N>,
    ) -> Accumulator<f32, 16, N>
    where
        f32: SumItem<16, N>,
    {
        let Place { corner: [batch, top, left], inside: [rows, columns], is_swapped } = place;
        let in_c = |row: u32, column: u32| {
            if is_swapped { [batch, column, row] } else { [batch, row, column] }
        };
        sums.map(
            #[inline(always)]
            |[row, column], sum| match row < rows && column < columns {
                true => self.apply(in_c(top + row, left + column), sum),
                false => sum,
            },
        )
    }
}

/// A function that a product applies after its scales and its bias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Activation {
    /// x.
    #[default]
    Identity,
    /// The larger of x and 0. A NaN stays one.
    Relu,
    /// GELU in its tanh form: x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2.
    Gelu,
    /// x / (1 + e⁻ˣ).
    Silu,
}

/// The built-in epilogue: scales, a bias and an [`Activation`]. An empty slice does nothing.
#[derive(Clone, Copy, Debug, Fields)]
pub struct Fused<C: Half> {
    /// One for all of A, or one for each row of C.
    pub row_scales: ReadOnly<[f32]>,
    /// One for all of B, or one for each column of C.
    pub column_scales: ReadOnly<[f32]>,
    /// One for each column of C.
    pub bias: ReadOnly<[C]>,
    /// An `Activation`, as a number.
    pub activation: u32,
}

/// The values for some columns from `left` on.
#[inline(always)]
fn for_columns<T: math::Float + Plain, const N: usize>(
    values: ReadOnly<[T]>,
    left: u32,
) -> PerColumn<f32, N> {
    let values = values.get_subslice(left as usize..).unwrap_or(values);
    let len = values.len().min(N) as u32;
    PerColumn::from_fn(
        #[inline(always)]
        // SAFETY: it is below the length.
        |column| if column < len { unsafe { values.get_unchecked(column) }.to_f32() } else { 0.0 },
    )
}

impl<C: Half> Finish for Fused<C> {
    #[inline(always)]
    fn finish<const N: usize>(
        self,
        place: Place,
        mut sums: Accumulator<f32, 16, N>,
    ) -> Accumulator<f32, 16, N>
    where
        f32: SumItem<16, N>,
    {
        let Self { row_scales, column_scales, bias, activation } = self;
        let is_plain =
            row_scales.len() | column_scales.len() | bias.len() | activation as usize == 0;
        if is_plain {
            return sums;
        }
        // This keeps the code below out of the way of a plain product, whose end waits for each line of it.
        cold_path();
        let Place { corner: [_, top, left], is_swapped, .. } = place;
        let (row_scales, column_scales) =
            if is_swapped { (column_scales, row_scales) } else { (row_scales, column_scales) };
        if column_scales.len() > 1 {
            sums = sums.map_columns(for_columns(column_scales, left), |sum, scale| sum * scale);
        }
        if !row_scales.is_empty() || column_scales.len() == 1 || is_swapped && !bias.is_empty() {
            let common = if column_scales.len() == 1 { column_scales.at(0) } else { 1.0 };
            let of_rows = PerRow::from_fn(|row| {
                let scale = row_scales.get(if row_scales.len() == 1 { 0 } else { top + row });
                let bias = if is_swapped { bias.get(top + row) } else { None };
                [common * scale.unwrap_or(1.0), bias.map_or(-0.0, C::to_f32)]
            });
            sums = sums.map_rows(of_rows, |sum, [scale, bias]| math::fma(sum, scale, bias));
        }
        if !is_swapped && !bias.is_empty() {
            sums = sums.map_columns(for_columns(bias, left), |sum, bias| sum + bias);
        }
        if activation == Activation::Relu as u32 {
            sums = sums.map(|_, x| math::maximum(x, 0.0));
        } else if activation != Activation::Identity as u32 {
            // Both are x times the logistic function of a cubic, so they share their code.
            const GELU: f32 = -2.0 * LOG2_E * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
            let [linear, cubic] = if activation == Activation::Gelu as u32 {
                [GELU, GELU * 0.044715]
            } else {
                [-LOG2_E, 0.0]
            };
            sums = sums.map(
                #[inline(always)]
                |_, x| x * fast::recip(1.0 + fast::exp2(x * math::fma(cubic * x, x, linear))),
            );
        }
        sums
    }
}
