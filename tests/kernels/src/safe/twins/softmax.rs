//! Softmax.

use ptxkit::math::{self, fast};
use ptxkit::prelude::*;

use super::rows::{THREADS, walk};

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

    /// Joins the block's partials, and gives the function from an input to its output.
    #[inline(always)]
    fn finish(self, block: Block<THREADS>) -> impl Fn(f32) -> f32 + Copy {
        let max = block.reduce(self.max, Max);
        let sum = block.reduce(self.rescaled(max), Sum);
        let scale = if sum == 0.0 { 0.0 } else { fast::recip(sum) };
        move |x: f32| fast::exp(x - max) * scale
    }
}

/// Turns each row of `len` items into probabilities. One block does one row.
///
/// An input of −∞ gives 0, even in a row that has nothing else. A NaN or +∞ makes its row NaN.
// Left to itself, ptxas gives up overlapping loads to fit eight blocks.
#[kernel(min_blocks = 4)]
pub fn twin_softmax(
    block: Block<THREADS>,
    input: ReadOnly<[f32]>,
    len: usize,
    output: Global<[f32]>,
) {
    let start = block.index().x as usize * len;
    let (input, output) = (input.subslice(start..start + len), output.subslice(start..start + len));

    // A row that does not start and end at multiples of 16 bytes goes item by item.
    let (Some(input), Some(output)) = (input.packed(), output.packed()) else {
        let partial =
            block.stride(len).fold(Partial::EMPTY, |partial, at| partial.with(&[input.at(at)]));
        let probability = partial.finish(block);
        // SAFETY: each index is one thread's.
        block.stride(len).for_each(|at| unsafe { output.at(at).write(probability(input.at(at))) });
        return;
    };

    let (masked, mut partial) = (Packed::splat(f32::NEG_INFINITY), Partial::EMPTY);
    walk::<_, 4>(block, input, masked, |batch, _| {
        partial = partial.with(batch.map(Packed::to_array::<4>).as_flattened());
    });
    let probability = partial.finish(block);
    // This pass reads from the cache.
    walk::<_, 4>(block, input, masked, |batch, indices| {
        for (packed, at) in batch.into_iter().zip(indices) {
            // SAFETY: as above.
            output
                .get(at)
                .into_iter()
                .for_each(|slot| unsafe { slot.write(packed.map(probability)) });
        }
    });
}
