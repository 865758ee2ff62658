//! A matrix of 4-bit weights times a vector of 8-bit values.

use ptxkit::math::{self, F16, I8x4, U8x4};
use ptxkit::prelude::*;

/// 32 weights that share a scale. Byte `i` holds weight `i` in its low half and weight `16 + i` in
/// its high half, each plus 8.
pub type Nibbles = Packed<u32>;

/// 32 values that share a scale.
pub type Bytes = [Packed<I8x4>; 2];

/// The rows of one warp, which share their loads of the vector.
const ROWS: usize = 4;

/// The rows of one block.
pub const ROWS_PER_BLOCK: usize = 4 * ROWS;

/// Writes one item of `output` for each row of the matrix. A row has as many groups of 32 as
/// `vector` has.
// With few blocks to fit, ptxas takes the registers to start all of a round's loads at once.
#[kernel(min_blocks = 4)]
pub fn twin_q4_matvec(
    block: Block<128>,
    weights: ReadOnly<[Nibbles]>,
    weight_scales: ReadOnly<[F16]>,
    vector: ReadOnly<[Bytes]>,
    vector_scales: ReadOnly<[f32]>,
    output: Global<[f32]>,
) {
    let groups = vector.len();
    let first_row = block.global_index() / 32 * ROWS;
    if first_row >= output.len() {
        return;
    }
    // With one length, one check serves a row of both.
    let weight_scales = weight_scales.subslice(..weights.len());
    // Past the last row a warp repeats it, which keeps branches out of the loop.
    let last_start = (output.len() - 1) * groups;
    let mut next = first_row * groups;
    let rows = unroll!(for _ in 0..ROWS {
        let start = next.min(last_start);
        next += groups;
        (weights.subslice(start..start + groups), weight_scales.subslice(start..start + groups))
    });
    let vector_scales = vector_scales.subslice(..groups);
    let mut sums = [0.0; ROWS];

    let mut group = lane::id() as usize;
    while group < groups {
        let ([low, high], scale) = (vector.at(group), vector_scales.at(group));
        let loaded = rows.map(|(nibbles, scales)| (nibbles.at(group), scales.at(group)));
        let bias = low.iter().chain(&*high).fold(0, |sum, &x| I8x4::splat(-8).dot(x, sum));
        unroll!(for row in 0..ROWS {
            let (nibbles, row_scale) = loaded[row];
            let dot = (0..4).fold(bias, |dot, word| {
                let half = |shift: u32| U8x4::from_bits(nibbles[word] >> shift & 0x0f0f_0f0f);
                half(4).dot(high[word], half(0).dot(low[word], dot))
            });
            sums[row] = math::fma(dot as f32, row_scale.to_f32() * scale, sums[row]);
        });
        group += 32;
    }

    unroll!(for row in 0..ROWS {
        let sum = block.warp().reduce(sums[row], Sum);
        if lane::id() == 0
            && let Some(slot) = output.get(first_row + row)
        {
            // SAFETY: each row is one warp's.
            unsafe { slot.write(sum) };
        }
    });
}
