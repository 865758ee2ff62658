//! The loop along K.

use ptxkit::math::Bf16;
use ptxkit::matrix::{Accumulator, Fragment};
use ptxkit::pipeline::copy;
use ptxkit::prelude::*;
use ptxkit::unroll;

use super::loader::{Loader, SHARES};
use super::{DEPTH, STAGES, Stage};

/// The `mma`s along K in a stage.
const STEPS: usize = DEPTH as usize / 16;

/// A warp's 64 × 64 sums.
pub type Sums = [[Accumulator<f32, 16, 8>; 8]; 4];
/// Its 64 × 16 of A, and of B.
type Fragments = ([Fragment<Bf16, 16, 16>; 4], [[Fragment<Bf16, 8, 16>; 2]; 4]);

/// # Safety
/// The stage is filled, and the block has passed a barrier since.
#[inline(always)]
unsafe fn load(warp: Warp, stage: Shared<Stage>, part: [u32; 2], step: usize) -> Fragments {
    let (a, b) = (stage.at(0).part::<64>(part[0]), stage.at(1).part::<64>(part[1]));
    let corner = |index: usize| [16 * index as u32, 16 * step as u32];
    // SAFETY: the caller's promise.
    unsafe {
        (
            unroll!(for index in 0..4 {
                Fragment::load(warp, a, corner(index))
            }),
            unroll!(for index in 0..4 {
                Fragment::load_two(warp, b, corner(index))
            }),
        )
    }
}

#[inline(always)]
fn multiply(warp: Warp, (a, b): Fragments, sums: &mut Sums) {
    unroll!(for column in 0..8 {
        unroll!(for down in 0..4 {
            // Turning back at each end lets every `mma` reuse a factor of the one before.
            let row = if column.is_multiple_of(2) { down } else { 3 - down };
            sums[row][column] = warp.mma(a[row], b[column / 2][column % 2], sums[row][column]);
        });
    });
}

/// The sums of the warp's `part` of the tile. Afterwards the block is done with its shared memory.
///
/// # Safety
/// The loaders' rows have `k` items, and nothing else is using the dynamic shared memory.
#[inline(always)]
pub unsafe fn run(block: Block<128>, [a, b]: [Loader<'_>; 2], k: u32, part: [u32; 2]) -> Sums {
    let warp = block.warp();
    let stages = block.dynamic_shared::<[Stage; STAGES as usize]>().at(0);
    let count = k.div_ceil(DEPTH);
    let mut sums = [[Accumulator::zeroed(); 8]; 4];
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
            a.start_ragged(stages.at(number).at(0), slice * DEPTH);
            b.start_ragged(stages.at(number).at(1), slice * DEPTH);
            copy::commit();
        }
        copy::wait_for_all_but::<{ STAGES - 2 }>();
        block.sync();

        let mut index = 0;
        let mut reading = stages.at(0);
        let mut filling = stages.at(STAGES - 1);
        let mut next = load(warp, reading, part, 0);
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
                next = load(warp, reading, part, (step + 1) % STEPS);
                if step < SHARES && ahead < count {
                    a.start(filling.at(0), (ahead - 1) * DEPTH, step);
                    b.start(filling.at(1), (ahead - 1) * DEPTH, step);
                }
                multiply(warp, current, &mut sums);
            });
        }
    }
    copy::wait_all();
    block.sync();
    sums
}
