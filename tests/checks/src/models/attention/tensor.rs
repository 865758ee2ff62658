//! Attention's tensors on the host, and its result in `f64`.

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit::matrix::Half;
use ptxkit_algorithms::attention::Strides;

use crate::models::gemm::number::{Number, normal};

/// How a tensor lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    TokensFirst,
    /// With gaps after each token, head and sequence.
    HeadsFirstWithGaps,
}

/// `[batch, token, head]` of heads, with NaNs in all other places.
pub struct Tensor<T> {
    pub items: Vec<T>,
    pub strides: Strides,
    dimension: usize,
}

impl<T: Number> Tensor<T> {
    pub fn of_nans([batch, tokens, heads]: [usize; 3], dimension: usize, order: Order) -> Self {
        let strides = match order {
            Order::TokensFirst => Strides {
                batch: tokens * heads * dimension,
                token: heads * dimension,
                head: dimension,
            },
            Order::HeadsFirstWithGaps => {
                let head = tokens * (dimension + 8) + 16;
                Strides { batch: heads * head + 24, token: dimension + 8, head }
            }
        };
        Self { items: vec![T::nearest(f64::NAN); batch * strides.batch], strides, dimension }
    }

    fn range(&self, [batch, token, head]: [usize; 3]) -> std::ops::Range<usize> {
        let start =
            batch * self.strides.batch + token * self.strides.token + head * self.strides.head;
        start..start + self.dimension
    }

    pub fn head(&self, place: [usize; 3]) -> &[T] {
        &self.items[self.range(place)]
    }

    /// Gives these heads normally distributed items, with this standard deviation.
    pub fn fill(&mut self, places: impl Iterator<Item = [usize; 3]>, spread: f64, rng: &mut Rng) {
        // Runs of a pool keep large tensors quick to make.
        let pool = Vec::from_iter((0..1 << 14).map(|_| T::nearest(spread * normal(rng))));
        for place in places {
            let range = self.range(place);
            self.items[range].copy_from_slice(
                &pool[rng.usize(..pool.len() - self.dimension)..][..self.dimension],
            );
        }
    }

    /// Fails unless just these many heads have been written.
    pub fn require_heads(&self, count: usize) -> Result<()> {
        let written = self.items.iter().filter(|item| !item.value().is_nan()).count();
        ensure!(
            written == count * self.dimension,
            "{written} items of the output are numbers, and {} should be",
            count * self.dimension
        );
        Ok(())
    }
}

/// Compares one head of the output and its log-sum-exp with those of `query` and the keys and values that it sees. It gives the
/// worst error as a share of the bound.
pub fn judge<'a, T: Number + Half>(
    query: &[T],
    seen: impl Iterator<Item = [&'a [T]; 2]>,
    scale: f64,
    (found, found_logarithm): (&[T], Option<f32>),
) -> Result<f64> {
    let products = |key: &[T]| {
        query
            .iter()
            .zip(key)
            .map(|(x, y)| scale * x.value() * y.value())
            .fold([0.0; 2], |[sum, size], it| [sum + it, size + it.abs()])
    };
    let scored = Vec::from_iter(seen.map(|[key, value]| (products(key), value)));
    if scored.is_empty() {
        ensure!(
            found.iter().all(|item| item.value() == 0.0)
                && found_logarithm.is_none_or(|it| it == f32::NEG_INFINITY),
            "it sees no key, and is not zeros with −∞"
        );
        return Ok(0.0);
    }
    let [max, size] =
        [0, 1].map(|part| scored.iter().map(|it| it.0[part]).fold(f64::MIN, f64::max));
    let weights = Vec::from_iter(scored.iter().map(|it| (it.0[0] - max).exp()));
    let total: f64 = weights.iter().sum();
    // A score is a sum in `f32`, and an error in it is a relative error in its weight.
    let score_error = (size + 16.0) * 2_f64.powi(-20);
    let logarithm = max + total.ln();
    if let Some(found_logarithm) = found_logarithm {
        ensure!(
            (f64::from(found_logarithm) - logarithm).abs() <= score_error,
            "its log-sum-exp is {found_logarithm}, and should be {logarithm}"
        );
    }
    let mut worst = 0.0_f64;
    for (column, found) in found.iter().map(|item| item.value()).enumerate() {
        let terms = scored
            .iter()
            .zip(&weights)
            .map(|((_, value), weight)| weight / total * value[column].value());
        let [mean, size, squares] = terms.fold([0.0; 3], |[sum, size, squares], it| {
            [sum + it, size + it.abs(), squares + it * it]
        });
        // Each weight is rounded to `T`, independently, and so is the result.
        let rounding = mean.abs() + size.min(4.0 * squares.sqrt());
        let bound = rounding * 2_f64.powi(-T::DIGITS) + 2.0 * size * score_error + 2_f64.powi(-20);
        ensure!(
            (found - mean).abs() <= bound,
            "its item {column} is {found}, and should be {mean}"
        );
        worst = worst.max((found - mean).abs() / bound);
    }
    Ok(worst)
}

/// About `most` of the items, and always the last.
pub fn sample<T: Copy>(all: &[T], most: usize, rng: &mut Rng) -> Vec<T> {
    all.iter()
        .copied()
        .filter(|_| rng.usize(..all.len()) < most)
        .chain(all.last().copied())
        .collect()
}
