//! The kernel for sm_80 and later.
//!
//! A block computes one unit of the [`Schedule`](crate::Schedule), whose tiles are 128 × 128, and each of its four
//! warps 64 × 64 of that. Every thread does every job, in two pipelines, one inside the other:
//!
//! ```text
//!              loader.rs                                  product.rs
//! A, B ── cp.async, two ahead ─▶ stages ── ldmatrix, one ahead ─▶ fragments ── mma.sync ─▶ sums ─▶ C
//! ```

#[doc(hidden)]
pub mod loader;
#[doc(hidden)]
pub mod product;

use ptxkit::launch::start_next_kernel;
use ptxkit::matrix::{FactorItem, Half, Outbox, TileMma};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorElement, Tile};

use crate::{Finish, Output, Problem, STEP_BYTES};
use loader::Loader;

/// The rows and columns of C that a block computes.
pub const BLOCK_TILE: [u32; 2] = [128, 128];
/// The dynamic shared memory that a block needs. Every card from sm_80 on has this much.
pub const SHARED_BYTES: u32 = STAGES * 256 * STEP_BYTES as u32;

const STAGES: u32 = 3;

/// One step of some rows of A or B in shared memory.
type Rows<T, const K: usize, const COUNT: usize> = Tile<[[T; K]; COUNT], Swizzle128>;
/// A block's rows of A, and of B.
type Stage<A, B, const K: usize> = (Rows<A, K, 128>, Rows<B, K, 128>);

/// The caller's quarter of the tile, and its outbox. That takes the stages' place when the product is done with them.
#[doc(hidden)]
#[inline(always)]
pub fn share<C>(block: Block<128>) -> ([u32; 2], Shared<Outbox<C>>) {
    let warp = block.warp_index();
    ([warp % 2, warp / 2], block.dynamic_shared::<[Outbox<C>; 4]>().at(0).at(warp))
}

/// The body of the kernel. `K` items are [`STEP_BYTES`], and `STEP` is a quarter of them.
///
/// # Safety
/// There is a block for each unit, with [`SHARED_BYTES`], and the schedule is for [`BLOCK_TILE`] and not swapped. Each matrix lies
/// inside its slice, and each row of a factor starts at a multiple of 16 bytes. The target overlaps no factor.
#[inline(always)]
pub unsafe fn run<A, B, C: Half, E: Finish, const K: usize, const STEP: usize>(
    block: Block<128>,
    a: &[A],
    b: &[B],
    output: Output<C, E>,
) where
    A: TensorElement + FactorItem<64, STEP>,
    B: TensorElement + FactorItem<64, STEP> + FactorItem<16, STEP>,
    f32: TileMma<A, B>,
{
    start_next_kernel();
    // Saying so leaves out the code for a transposed C.
    let output = Output { problem: Problem { is_swapped: 0, ..output.problem }, ..output };
    let Problem { sizes, batch_strides, schedule, .. } = output.problem;
    let [m, n, k] = sizes.extents;
    let unit = schedule.unit(block.index().x);
    let [batch, top, left] = unit.corner;
    let skipped = unit.first_step * K as u32;
    let k = (k - skipped).min(unit.steps * K as u32);
    let first = |factor: usize| batch as usize * batch_strides[factor] + skipped as usize;
    let (part, outbox) = share(block);
    // SAFETY: the caller's promise. Each warp has an outbox and a part of C of its own.
    unsafe {
        let a = Loader::new(block, a.get_unchecked(first(0)..), sizes.strides[0], [m, k], top);
        let b = Loader::new(block, b.get_unchecked(first(1)..), sizes.strides[1], [n, k], left);
        let sums = product::run::<A, B, K, STEP>(block, a.padded_with(&b, m - top), b, k, part);
        unroll!(for band in 0..4 {
            let within = [64 * part[0] + 16 * band as u32, 64 * part[1]];
            let items = output.take(unit, within, sums.band(band));
            let rows = output.rows(unit.corner_of(within));
            if !unit.is_slice() && !rows.is_empty() {
                items.send(block.warp(), outbox, rows);
            }
        });
    }
}
