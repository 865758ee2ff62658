//! Barriers within a block, and the groups of `cp.async`.

use ptxkit::pipeline::{Mbarrier, copy};
use ptxkit::prelude::*;

use crate::load::stress::*;
use crate::load::{HASTY, RIGHT, TOLERATED};

/// Each turn the workers write a stage, and read each other's words. The twin writes after the barrier.
#[inline(always)]
fn exchange(stress: &mut Stress, form: u32, mut sync: impl FnMut(&Stress)) {
    let stage = shared!(Stage);
    for turn in 0..stress.load.turns {
        if form == HASTY {
            sync(stress);
        }
        stress.pause(turn);
        // SAFETY: a barrier stands between the writes and the reads, and one before the next writes.
        let values = unsafe {
            stress.write(stage, word_of(turn));
            if form == RIGHT {
                sync(stress);
            }
            stress.read(stage)
        };
        sync(stress);
        stress.count(values, word_of(turn));
    }
}

#[kernel(min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn at_a_named_barrier<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    let work = |stress: &mut Stress| exchange(stress, FORM, Stress::sync_workers);
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

#[kernel(min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn at_an_mbarrier<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    // SAFETY: each worker arrives and waits once in each phase.
    let mut barrier = unsafe { shared!(Mbarrier).init(block, WORKER_THREADS) };
    let work = |stress: &mut Stress| exchange(stress, FORM, |_| barrier.sync());
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// Two stages of `cp.async`, one read while the other comes. The twin waits for one group too few.
#[kernel(min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn small_copy_groups<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[[Packed<u32>; WORDS / 4]],
) {
    let both = shared!([[Packed<u32>; WORDS / 4]; 2]);
    let work = |stress: &mut Stress| {
        let start = |turn: u32| {
            let from = &stages[(turn % PERIOD) as usize][block.rank() as usize];
            // SAFETY: a barrier has followed the last reads of this stage.
            unsafe { copy::start(both.at(turn % 2).at(block.rank()), from) };
            copy::commit();
        };
        start(0);
        for turn in 0..load.turns {
            stress.pause(turn);
            start(turn + 1);
            if FORM == RIGHT {
                copy::wait_for_all_but::<1>()
            } else {
                copy::wait_for_all_but::<2>()
            }
            stress.sync_workers();
            // SAFETY: it is the same memory, and a barrier has followed every worker's wait.
            let values =
                unsafe { stress.read(Shared::from_ptr(both.at(turn % 2).as_ptr().cast())) };
            stress.sync_workers();
            stress.count(values, word_of(turn));
        }
        copy::wait_all();
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// The workers write shared and global memory, and exit. As many other warps pass the block's barrier,
/// and then read; in the twin they do not wait. A block takes one turn, and the grid many.
#[kernel(min_blocks = 2, instances(<TOLERATED>, <HASTY>))]
pub fn after_exits<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    scratch: Global<[Stage]>,
) {
    let mut stress = Stress::new(block, load, traffic, counts);
    // No block finds the word that the one before it left in its shared memory.
    let word = block.index().x.wrapping_add(load.seed << 20) | 1 << 31;
    let near = shared!(Stage);
    let far = scratch.at(block.index().x);
    if block.warp_index() < WORKERS {
        stress.pause(0);
        // SAFETY: each worker has its own words.
        unsafe {
            stress.write(far, word);
            stress.write(near, word);
        }
    } else if block.warp_index() < 2 * WORKERS {
        if FORM == TOLERATED {
            block.sync();
        }
        // SAFETY: the barrier has waited for the writers' exits. PTX does not say that this is enough.
        unsafe {
            stress.count(stress.read(near), word);
            stress.count(stress.read(far), word);
        }
        stress.report();
    } else {
        stress.make_noise(0);
    }
}
