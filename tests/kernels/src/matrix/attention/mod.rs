//! Causal attention as a user would first write it. No line knows which register holds which item.

pub mod warpgroups;
pub mod warps;

use ptxkit::math::{self, fast};
use ptxkit::matrix::{Accumulator, PartialRows, PerRow, SumItem};
use ptxkit::prelude::*;

/// The keys of a step, and the queries of four warps.
pub const TILE: u32 = 64;

/// Q and the output are `[queries, q_heads, D]`, and K and V `[keys, kv_heads, D]`. The queries are the last of the keys.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Shape {
    pub queries: u32,
    pub keys: u32,
    pub q_heads: u32,
    pub kv_heads: u32,
    /// log₂ e over the root of D.
    pub scale: f32,
}

/// What a warp keeps of its 16 rows from one tile of keys to the next.
struct Rows<const D: usize>
where
    f32: SumItem<16, D>,
{
    max: PerRow<f32, 16>,
    total: PartialRows<f32, 16>,
    sums: Accumulator<f32, 16, D>,
}

impl<const D: usize> Rows<D>
where
    f32: SumItem<16, D>,
{
    #[inline(always)]
    fn new() -> Self {
        Self {
            max: PerRow::splat(f32::MIN),
            total: PartialRows::starting_at(0.0),
            sums: Accumulator::zeroed(),
        }
    }

    /// Turns scores into weights. The block's first row sees the columns up to `last_seen`, and each later row one
    /// more. The warp's rows start at `top`.
    #[inline(always)]
    fn weigh(
        &mut self,
        warp: Warp,
        mut scores: Accumulator<f32, 16, 64>,
        last_seen: i32,
        top: u32,
        scale: f32,
    ) -> Accumulator<f32, 16, 64> {
        // While all warps take the same branch, ptxas keeps the loop's state in uniform registers.
        if last_seen < TILE as i32 {
            scores = scores.mask(f32::NEG_INFINITY, |[row, column]| {
                column as i32 <= last_seen + (top + row) as i32
            });
        }
        let max = self.max.zip(scores.reduce_rows(warp, Max), math::max);
        let shrink = self.max.zip(max, |old, new| fast::exp2((old - new) * scale));
        let weights =
            scores.map_rows(max, |score, max| fast::exp2(math::fma(score, scale, -max * scale)));
        self.max = max;
        self.total =
            self.total.map_rows(shrink, |total, shrink| total * shrink).fold::<64>(weights, Sum);
        self.sums = self.sums.map_rows(shrink, |sum, shrink| sum * shrink);
        weights
    }

    #[inline(always)]
    fn means(self, warp: Warp) -> Accumulator<f32, 16, D> {
        self.sums.map_rows(self.total.reduce(warp, Sum).map(fast::recip), |sum, share| sum * share)
    }
}
