//! The operands of `wgmma`. A is all ones and B is a stage, so each sum tells the turn that it saw.

use ptxkit::prelude::*;

use crate::load::stress::*;
use crate::load::{HASTY, LATE_FENCE, RIGHT, TOLERATED, UNFENCED};

ptxkit::if_sm!(90a {
    use ptxkit::matrix::{Accumulator, InFlight};
    use ptxkit::pipeline::{Ring, Roles, bulk};
    use ptxkit::raw::{self, KMajor, MatrixDescriptor, MatrixSwizzle};
    use ptxkit::tensor::{Swizzle128, Tile};

    use crate::load::ring::{ONE_PRODUCER, fill};

    const K: usize = 128;
    type Factor<const ROWS: usize> = Shared<Tile<[[u8; K]; ROWS], Swizzle128>>;

    /// A ring whose stages are aligned for a swizzle.
    #[repr(align(1024))]
    struct Aligned(#[allow(dead_code, reason = "it is reached by a cast")] Ring<Stage, 2>);

    #[inline(always)]
    fn aligned_ring() -> Shared<Ring<Stage, 2>> {
        // SAFETY: the ring is the struct's only field.
        unsafe { Shared::from_ptr(shared!(Aligned).as_ptr().cast()) }
    }

    /// The whole block makes this call, before a barrier.
    #[inline(always)]
    fn ones(block: Block<THREADS>) -> Factor<64> {
        let tile: Factor<64> = shared!(_);
        for index in block.stride(64 * K) {
            // SAFETY: each thread has items of its own.
            unsafe { tile.at([(index / K) as u32, (index % K) as u32]).write(1) };
        }
        bulk::fence_shared();
        tile
    }

    /// # Safety
    /// The stage is aligned to 1024 bytes, and keeps the rules of `Warpgroup::mma`.
    #[inline(always)]
    unsafe fn multiply(stress: &Stress, a: Factor<64>, b: Shared<Stage>) -> InFlight<i32, 32> {
        stress.block.warp().sync();
        // SAFETY: the caller's promise.
        unsafe { stress.block.warpgroup().mma(a, Factor::<32>::from_ptr(b.as_ptr().cast())) }
    }

    #[inline(always)]
    fn count(stress: &mut Stress, sums: Accumulator<i32, 16, 32>, turn: u32) {
        let expected = K as i32 * i32::from(word_of(turn) as u8);
        stress.count(unroll!(for index in 0..16 { sums.items()[index] }), expected);
    }
});

/// Ordinary writes, and then `wgmma`.
#[kernel(min_sm = 90a, instances(<RIGHT>, <UNFENCED>, <LATE_FENCE>))]
pub fn products_of_writes<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    let (a, b): (_, Factor<32>) = (ones(block), shared!(_));
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            stress.pause(turn);
            // SAFETY: the fence and a barrier follow the writes, and a barrier follows the wait.
            let sums = unsafe {
                let stage = Shared::from_ptr(b.as_ptr().cast());
                stress.write(stage, word_of(turn));
                if FORM == RIGHT {
                    bulk::fence_shared();
                }
                stress.sync_workers();
                if FORM == LATE_FENCE {
                    bulk::fence_shared();
                }
                multiply(stress, a, stage).wait()
            };
            stress.sync_workers();
            count(stress, sums, turn);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// `wgmma` from a ring, which is released with no proxy fence. The hasty twin releases a stage before
/// its product. In the tolerated form only the first warp of each warpgroup releases it.
#[kernel(min_sm = 90a, instances(<RIGHT>, <HASTY>, <TOLERATED>))]
pub fn products_from_a_ring<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[Stage],
) {
    let a = ones(block);
    let releasers = if FORM == TOLERATED { WORKERS / 4 } else { WORKERS };
    let roles = Roles { consumer_warps: releasers, ..ONE_PRODUCER };
    // SAFETY: `run` gives the warps these roles, and all go through every turn.
    let (producer, mut consumer) = unsafe { aligned_ring().init(block, roles) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            let data = stage.data();
            // SAFETY: the stage is full, and only `wgmma` reads it.
            let sums = unsafe {
                if FORM == HASTY {
                    stage.release_unfenced(block.warp());
                    stress.pause(turn);
                    multiply(stress, a, data).wait()
                } else {
                    if FORM == TOLERATED {
                        // A warp that releases nothing must not miss a phase.
                        stress.sync_workers();
                    }
                    stress.pause(turn);
                    let sums = multiply(stress, a, data).wait();
                    if FORM == RIGHT || block.warp_index().is_multiple_of(4) {
                        stage.release_unfenced(block.warp());
                    }
                    sums
                }
            };
            count(stress, sums, turn);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |it| fill(it, producer, stages, RIGHT));
}

/// One `wgmma.fence` before the loop. Each later `wgmma` follows the wait for its stage, and ordinary
/// writes of its sums, with none.
#[kernel(min_sm = 90a)]
pub fn products_with_one_fence(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[Stage],
) {
    let a = ones(block);
    let describe = |start| MatrixDescriptor::<KMajor>::new(start, 0, 1024, MatrixSwizzle::Bytes128);
    // SAFETY: as in `products_from_a_ring`.
    let (producer, mut consumer) = unsafe { aligned_ring().init(block, ONE_PRODUCER) };
    // SAFETY: as there, but for the fences that PTX asks for and this leaves out.
    let work = |stress: &mut Stress| unsafe {
        raw::wgmma_fence();
        for turn in 0..load.turns {
            stress.pause(turn);
            let stage = consumer.wait();
            block.warp().sync();
            let mut sums = raw::wgmma_pin([turn as i32; 16]);
            let [a, b] = [a.as_ptr().cast(), stage.data().as_ptr().cast()].map(describe);
            raw::wgmma_mma_async::<i32, u8, u8, 32>(&mut sums, a, b, true);
            raw::wgmma_commit_group();
            raw::wgmma_wait_group::<0>();
            let sums = raw::wgmma_pin(sums);
            stage.release_unfenced(block.warp());
            stress.count(sums, (turn + 32 * (word_of(turn) & 0xff)) as i32);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |it| fill(it, producer, stages, RIGHT));
}
