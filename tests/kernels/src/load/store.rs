//! Bulk and tensor copies that read what ordinary stores have just written.

use ptxkit::pipeline::{Mbarrier, bulk};
use ptxkit::prelude::*;
use ptxkit::tensor::TensorMapMut;

use crate::load::ring::Square;
use crate::load::stress::*;
use crate::load::{HASTY, LATE_FENCE, RIGHT, UNFENCED};

/// The stages of global memory that each block has.
pub const DEPTH: u32 = 4;

ptxkit::if_sm!(90 {
    /// Each turn the workers write `stage`, and one has `store` copy it to a stage of `scratch`. After
    /// [`DEPTH`] turns they read those. The hasty twin writes again while a copy may be reading.
    #[inline(always)]
    fn store_and_read_back(
        stress: &mut Stress,
        form: u32,
        stage: Shared<Stage>,
        scratch: Global<[Stage]>,
        store: impl Fn(u32),
    ) {
        let block = stress.block;
        let is_sender = block.warp_index() == 0 && block.warp().elect();
        let first = block.index().x * DEPTH;
        for start in (0..stress.load.turns).step_by(DEPTH as usize) {
            for step in 0..DEPTH {
                stress.pause(start + step);
                // SAFETY: a barrier has followed the wait for the last copy's reads.
                unsafe { stress.write(stage, word_of(start + step)) };
                if form == RIGHT || form == HASTY {
                    bulk::fence_shared();
                }
                stress.sync_workers();
                if is_sender {
                    if form == LATE_FENCE {
                        bulk::fence_shared();
                    }
                    store(first + step);
                    bulk::commit();
                    if step == DEPTH - 1 {
                        bulk::wait_for_all_but::<0>();
                    } else if form != HASTY {
                        bulk::wait_read_for_all_but::<0>();
                    }
                }
                stress.sync_workers();
            }
            for step in 0..DEPTH {
                let stored = scratch.at(first + step);
                // SAFETY: a barrier has followed the wait for the copies' writes.
                let values = stress.own_places().map(|place| unsafe { stored.at(place).read() });
                stress.count(values, word_of(start + step));
            }
            bulk::fence_global();
        }
    }
});

#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>, <LATE_FENCE>, <HASTY>))]
pub fn bulk_stores<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    scratch: Global<[Stage]>,
) {
    let stage = shared!(ptxkit::tensor::Tile<Stage>).array();
    // SAFETY: `store_and_read_back` keeps the rules of bulk copies.
    let store = |index: u32| unsafe { bulk::store(scratch.at(index), stage) };
    let work = |stress: &mut Stress| store_and_read_back(stress, FORM, stage, scratch, store);
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// `map` is of the memory of `scratch`.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>))]
pub fn tensor_stores<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    scratch: Global<[Stage]>,
    map: TensorMapMut<Square>,
) {
    let tile = shared!(Square);
    // SAFETY: it is the same memory.
    let stage = unsafe { Shared::from_ptr(tile.as_ptr().cast()) };
    // SAFETY: as in `bulk_stores`.
    let store = |index: u32| unsafe { map.store([32 * index as i32, 0], tile) };
    let work = |stress: &mut Stress| store_and_read_back(stress, FORM, stage, scratch, store);
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// The workers write global memory, and a bulk copy brings it to them.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>, <LATE_FENCE>))]
pub fn bulk_loads_of_own_writes<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    scratch: Global<[Stage]>,
) {
    let near = shared!(ptxkit::tensor::Tile<Stage>).array();
    let far = scratch.at(block.index().x);
    // SAFETY: one thread arrives in each phase, and every worker waits for it.
    let mut barrier = unsafe { shared!(Mbarrier).init(block, 1) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            stress.pause(turn);
            // SAFETY: the fences and the barrier come before each copy, and the wait after it.
            unsafe {
                stress.write(far, word_of(turn));
                if FORM == RIGHT {
                    bulk::fence_global();
                }
                stress.sync_workers();
                if block.warp_index() == 0 && block.warp().elect() {
                    if FORM == LATE_FENCE {
                        bulk::fence_global();
                    }
                    bulk::load(near, far, barrier.arrive_expecting(near));
                }
                barrier.wait();
                stress.count(stress.read(near), word_of(turn));
            }
            bulk::fence_shared();
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}
