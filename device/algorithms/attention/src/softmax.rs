//! A softmax that sees its rows one tile at a time.

use ptxkit::math::{self, fast};
use ptxkit::matrix::{Accumulator, PartialRows, PerRow, SumItem};
use ptxkit::prelude::*;

/// The weight of a score is 2 to the power of (score × `scale` − its row's `offset`).
#[derive(Clone, Copy)]
pub struct Softmax<const ROWS: usize> {
    /// It is positive, and includes log₂ e.
    scale: f32,
    /// The largest scaled score so far. It starts finite, so that a masked score has a weight of 0 and not NaN.
    offset: PerRow<f32, ROWS>,
    total: PartialRows<f32, ROWS>,
}

impl<const ROWS: usize> Softmax<ROWS> {
    #[inline(always)]
    pub fn new(scale: f32) -> Self {
        Self { scale, offset: PerRow::splat(f32::MIN), total: PartialRows::starting_at(0.0) }
    }

    /// The weights of these scores, and the factor by which all earlier weights of each row shrink. Far into a long row,
    /// often none does.
    #[inline(always)]
    pub fn weigh<const N: usize>(
        &mut self,
        warp: Warp,
        scores: Accumulator<f32, ROWS, N>,
    ) -> (Accumulator<f32, ROWS, N>, Option<PerRow<f32, ROWS>>)
    where
        f32: SumItem<ROWS, N>,
    {
        let scale = self.scale;
        let offset =
            self.offset.zip(scores.reduce_rows(warp, Max), |old, max| math::max(old, max * scale));
        let shrink = self.offset.zip(offset, |old, new| fast::exp2(old - new));
        let weights =
            scores.map_rows(offset, |score, offset| fast::exp2(math::fma(score, scale, -offset)));
        self.offset = offset;
        self.total = self.total.map_rows(shrink, |total, shrink| total * shrink).fold(weights, Sum);
        (weights, shrink.any(warp, |shrink| shrink != 1.0).then_some(shrink))
    }

    /// Divides the weighted sums by their weights. It also gives log₂ of the sum of each row's powers.
    #[inline(always)]
    pub fn finish<const D: usize>(
        self,
        warp: Warp,
        sums: Accumulator<f32, ROWS, D>,
    ) -> (Accumulator<f32, ROWS, D>, PerRow<f32, ROWS>)
    where
        f32: SumItem<ROWS, D>,
    {
        let total = self.total.reduce(warp, Sum);
        let mut means = sums.map_rows(total.map(fast::recip), |sum, share| sum * share);
        if total.any(warp, |total| total == 0.0) {
            core::hint::cold_path();
            means = means.map_rows(total, |mean, total| if total == 0.0 { 0.0 } else { mean });
        }
        (means, self.offset.zip(total, |offset, total| offset + fast::log2(total)))
    }
}

/// Hides the columns of each row from its `limit` on. No row's limit is below the first one's.
#[inline(always)]
pub fn mask<const ROWS: usize, const N: usize>(
    scores: Accumulator<f32, ROWS, N>,
    limit: impl Fn(u32) -> i32,
) -> Accumulator<f32, ROWS, N>
where
    f32: SumItem<ROWS, N>,
{
    match limit(0) < N as i32 {
        true => scores.mask(
            f32::NEG_INFINITY,
            #[inline(always)]
            |[row, column]| (column as i32) < limit(row),
        ),
        false => scores,
    }
}
