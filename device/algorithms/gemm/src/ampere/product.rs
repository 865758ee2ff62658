//! The loop along K.

use ptxkit::matrix::{Accumulator, FactorItem, Fragment, TileMma};
use ptxkit::pipeline::copy;
use ptxkit::prelude::*;
use ptxkit::tensor::TensorElement;

use super::loader::{Loader, SHARES};
use super::{STAGES, Stage};

/// The `mma`s along K in a stage.
const STEPS: usize = 4;

/// A warp's part of a tile.
pub type Sums = Accumulator<f32, 64, 64>;

/// # Safety
/// The stage is filled, and the block has passed a barrier since.
#[inline(always)]
unsafe fn load<A, B, const K: usize, const STEP: usize>(
    warp: Warp,
    stage: Shared<Stage<A, B, K>>,
    part: [u32; 2],
    step: usize,
) -> (Fragment<A, 64, STEP>, Fragment<B, 64, STEP>)
where
    A: TensorElement + FactorItem<64, STEP>,
    B: TensorElement + FactorItem<64, STEP>,
{
    let (a, b) = stage.fields();
    let corner = [0, (step * STEP) as u32];
    // SAFETY: the caller's promise.
    unsafe {
        (
            Fragment::load(warp, a.part::<64>(part[0]), corner),
            Fragment::load_b(warp, b.part::<64>(part[1]), corner),
        )
    }
}

/// The sums of the warp's `part` of the tile. Afterwards the block is done with its shared memory.
///
/// # Safety
/// The loaders' rows have `k` items, and nothing else is using the dynamic shared memory.
#[inline(always)]
pub unsafe fn run<A, B, const K: usize, const STEP: usize>(
    block: Block<128>,
    a: Loader<'_, A, K>,
    b: Loader<'_, B, K>,
    k: u32,
    part: [u32; 2],
) -> Sums
where
    A: TensorElement + FactorItem<64, STEP>,
    B: TensorElement + FactorItem<64, STEP> + FactorItem<16, STEP>,
    f32: TileMma<A, B>,
{
    const { assert!(K == STEPS * STEP) }
    let depth = K as u32;
    let warp = block.warp();
    let stages = block.dynamic_shared::<[Stage<A, B, K>; STAGES as usize]>().at(0);
    let count = k.div_ceil(depth);
    let mut sums = Sums::zeroed();
    // SAFETY: a stage is read after the wait for its copies and a barrier. That same barrier ends the
    // reads of the stage before it, which is refilled next.
    unsafe {
        // The last columns go first, so that the main loop meets no edge. That loop also loads
        // fragments from one stage too many, so a short K gets zeros in every stage.
        for number in 0..if count < STAGES { STAGES } else { STAGES - 1 } {
            let slice = match number {
                0 => count.saturating_sub(1),
                _ if number < count => number - 1,
                _ => count,
            };
            a.start_ragged(stages.at(number).fields().0, slice * depth);
            b.start_ragged(stages.at(number).fields().1, slice * depth);
            copy::commit();
        }
        copy::wait_for_all_but::<{ STAGES - 2 }>();
        block.sync();

        let mut index = 0;
        let mut reading = stages.at(0);
        let mut filling = stages.at(STAGES - 1);
        let mut next = load::<A, B, K, STEP>(warp, reading, part, 0);
        for ahead in STAGES - 1..count + STAGES - 1 {
            unroll!(for step in 0..STEPS {
                if step == STEPS - 1 {
                    copy::commit();
                    copy::wait_for_all_but::<{ STAGES - 2 }>();
                    block.sync();
                    index = if index == STAGES - 1 { 0 } else { index + 1 };
                    (filling, reading) = (reading, stages.get_unchecked(index));
                }
                let current = next;
                next = load::<A, B, K, STEP>(warp, reading, part, (step + 1) % STEPS);
                unroll!(for share in 0..SHARES {
                    // LLVM would put off fp8's additions past a later branch, and spill what they add.
                    let due = if size_of::<A>() == 1 { 0 } else { share };
                    if step == due && ahead < count {
                        a.start(filling.fields().0, (ahead - 1) * depth, share);
                        b.start(filling.fields().1, (ahead - 1) * depth, share);
                    }
                });
                let (left, right) = current;
                sums = match size_of::<A>() {
                    // The tensor cores keep few bits of a running sum of fp8 products.
                    1 => Sums::join(unroll!(for index in 0..4 {
                        let step = warp.mma_tiles(
                            left,
                            right.band(index),
                            Accumulator::<f32, 64, 16>::zeroed(),
                        );
                        sums.part::<16>(index).zip(step, |total, step| total + step)
                    })),
                    _ => warp.mma_tiles(left, right, sums),
                };
            });
        }
    }
    copy::wait_all();
    block.sync();
    sums
}
