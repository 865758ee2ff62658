//! Softmax.

use ptxkit::math::{self, fast};
use ptxkit::prelude::*;
use ptxkit::safe::*;

/// The sum of `exp(x - max)` over some inputs, and their `max`.
#[derive(Clone, Copy)]
struct Partial {
    max: f32,
    sum: f32,
}

impl Partial {
    /// With a finite `max`, an input of −∞ adds 0, and never makes a NaN.
    const EMPTY: Self = Self { max: f32::MIN, sum: 0.0 };

    #[inline(always)]
    fn rescaled(self, max: f32) -> f32 {
        self.sum * fast::exp(self.max - max)
    }

    #[inline(always)]
    fn with(self, inputs: &[f32]) -> Self {
        let max = inputs.iter().copied().fold(self.max, math::max);
        Self { max, sum: inputs.iter().fold(self.rescaled(max), |sum, x| sum + fast::exp(x - max)) }
    }
}

/// Turns each row into probabilities. One block does one row.
///
/// An input of −∞ gives 0, even in a row that has nothing else. A NaN or +∞ makes its row NaN.
// Left to itself, ptxas gives up overlapping loads to fit eight blocks.
#[kernel(safe, min_blocks = 4)]
pub fn softmax(block: Block<256>, input: Array<f32, 2>, mut output: Out<f32, Rows>) {
    let row = input.row([block.index().x]);
    let partial = row.fold(block, Partial::EMPTY, Partial::with);
    let max = block.reduce(partial.max, Max);
    let sum = block.reduce(partial.rescaled(max), Sum);
    let scale = if sum == 0.0 { 0.0 } else { fast::recip(sum) };
    // This pass reads from the cache.
    output.map(block, row, |x| fast::exp(x - max) * scale);
}
