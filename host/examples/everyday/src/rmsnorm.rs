//! RMSNorm.

use ptxkit::math::{self, Bf16, Float, fast};
use ptxkit::prelude::*;
use ptxkit::safe::*;

/// Divides each row by its root mean square, and multiplies by `weights`. One block does one row.
#[kernel(safe, instances(<f32>, <Bf16>))]
pub fn rmsnorm<T: Float>(
    block: Block<256>,
    input: Array<T, 2>,
    weights: ReadOnly<[T]>,
    epsilon: f32,
    mut output: Out<T, Rows>,
) {
    let row = input.row([block.index().x]);
    let add_square = |sum: f32, x: &T| math::fma(x.to_f32(), x.to_f32(), sum);
    let squares = row.fold(block, 0.0, |sum, items| items.iter().fold(sum, add_square));
    let scale = fast::rsqrt(fast::div(block.reduce(squares, Sum), row.len() as f32) + epsilon);
    // This pass reads from the cache.
    output.map(block, (row, weights), |(x, weight)| {
        T::from_f32(x.to_f32() * scale * weight.to_f32())
    });
}
