//! Rings within a block, for each way to fill a stage and each way to use one.

use ptxkit::pipeline::{Full, Peers, Producer, Ring, Roles, bulk, copy};
use ptxkit::prelude::*;
use ptxkit::raw::{self, NoTrans};
use ptxkit::tensor::{TensorMap, Tile};

use crate::load::stress::*;
use crate::load::{HASTY, LATE_FENCE, RIGHT, UNFENCED};

/// A stage as a tensor's box.
pub type Square = Tile<[[u32; 32]; 32]>;

pub(crate) const ONE_PRODUCER: Roles = Roles { producer_threads: 1, consumer_warps: WORKERS };
const WARP_OF_PRODUCERS: Roles = Roles { producer_threads: 32, consumer_warps: WORKERS };

/// Releases a stage as the library does, or for a twin with no fence.
#[inline(always)]
pub(crate) fn release<T, P: Peers>(stage: Full<T, 2, P>, warp: Warp, form: u32) {
    match form {
        RIGHT => stage.release(warp),
        // SAFETY: it is a twin.
        _ => unsafe { stage.release_unfenced(warp) },
    }
}

ptxkit::if_sm!(90 {
    /// The producer of a ring of bulk copies.
    #[inline(always)]
    pub(crate) fn fill(stress: &Stress, mut ring: Producer<Stage, 2>, stages: &[Stage], form: u32) {
        if stress.block.warp().elect() {
            for turn in 0..stress.load.turns {
                let stage = ring.acquire();
                if form == LATE_FENCE {
                    bulk::fence_shared();
                }
                // SAFETY: the stage is empty, and the copy fills it.
                unsafe { bulk::load(stage.data(), source(stages, turn), stage.signal()) };
            }
        }
    }
});

/// Ordinary reads, and then a bulk copy over them.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>, <LATE_FENCE>))]
pub fn bulk_ring<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[Stage],
) {
    // SAFETY: `run` gives the warps these roles, and all go through every turn.
    let (producer, mut consumer) = unsafe { shared!(Ring<Stage, 2>).init(block, ONE_PRODUCER) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            stress.pause(turn);
            // SAFETY: the stage is full.
            let values = unsafe { stress.read(stage.data()) };
            release(stage, block.warp(), FORM);
            stress.count_later(values, turn);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |it| fill(it, producer, stages, FORM));
}

/// Ordinary writes, and then a bulk copy over them.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>, <LATE_FENCE>))]
pub fn overwritten_ring<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[Stage],
) {
    // SAFETY: as in `bulk_ring`.
    let (producer, mut consumer) = unsafe { shared!(Ring<Stage, 2>).init(block, ONE_PRODUCER) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            stress.pause(turn);
            // SAFETY: the stage is full, and each worker keeps to its own words.
            unsafe {
                let values = stress.own_places().map(|place| stage.data().at(place).read());
                stress.count(values, word_of(turn));
                // The writes wait for the reads, so that only a write can be overtaken.
                let spoilt = values.into_iter().fold(0, u32::wrapping_add) | 1 << 31;
                unroll!(for _ in 0..4 {
                    stress.write(stage.data(), spoilt)
                });
            }
            release(stage, block.warp(), FORM);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |it| fill(it, producer, stages, FORM));
}

/// `ldmatrix`, and then a tensor copy over what it reads.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>))]
pub fn tensor_ring<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: TensorMap<Square>,
) {
    // SAFETY: as in `bulk_ring`.
    let (mut producer, mut consumer) =
        unsafe { shared!(Ring<Square, 2>).init(block, ONE_PRODUCER) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            stress.pause(turn);
            block.warp().sync();
            let loaded = unroll!(for column in 0..4 {
                let row = stage.data().packed_at([lane::id(), 4 * column as u32]);
                // SAFETY: the stage is full, and the whole warp is here.
                unsafe { raw::ldmatrix::<NoTrans, 4>(row.as_ptr().cast()) }
            });
            release(stage, block.warp(), FORM);
            stress.count_later(
                unroll!(for index in 0..READS {
                    loaded[index / 4][index % 4]
                }),
                turn,
            );
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| {
        if block.warp().elect() {
            for turn in 0..load.turns {
                let stage = producer.acquire();
                let top = 32 * (turn % PERIOD) as i32;
                // SAFETY: the stage is empty, and the copy fills it.
                unsafe { stages.load(stage.data(), [top, 0], stage.signal()) };
            }
        }
    });
}

/// Ordinary reads, and then `cp.async` over them. The twin commits without waiting for its copies.
#[kernel(min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn small_copy_ring<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[[Packed<u32>; WORDS / 4]],
) {
    // SAFETY: as in `bulk_ring`.
    let (mut producer, mut consumer) =
        unsafe { shared!(Ring<Stage, 2>).init(block, WARP_OF_PRODUCERS) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            stress.pause(turn);
            // SAFETY: the stage is full, and no bulk copy writes the ring.
            unsafe {
                let values = stress.read(stage.data());
                stage.release_unfenced(block.warp());
                stress.count_later(values, turn);
            }
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| {
        for turn in 0..load.turns {
            let stage = producer.acquire_for_writing();
            let to = stage.data().align_to_packed().1;
            let from = &stages[(turn % PERIOD) as usize];
            for piece in (lane::id() as usize..from.len()).step_by(32) {
                // SAFETY: the stage is empty, and each lane has its own pieces.
                unsafe { copy::start(to.at(piece), &from[piece]) };
            }
            if FORM == RIGHT { stage.commit_with_copies() } else { stage.commit() }
        }
        copy::wait_all();
    });
}

/// Ordinary reads, and then ordinary writes over them. The twin releases a stage before it reads.
#[kernel(min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn written_ring<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    // SAFETY: as in `bulk_ring`.
    let (mut producer, mut consumer) =
        unsafe { shared!(Ring<Stage, 2>).init(block, WARP_OF_PRODUCERS) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            let data = stage.data();
            // SAFETY: the stage is full, and no bulk copy writes the ring.
            let values = unsafe {
                if FORM == HASTY {
                    stage.release_unfenced(block.warp());
                    stress.pause(turn);
                    stress.read(data)
                } else {
                    stress.pause(turn);
                    let values = stress.read(data);
                    stage.release_unfenced(block.warp());
                    values
                }
            };
            stress.count_later(values, turn);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| {
        for turn in 0..load.turns {
            let stage = producer.acquire_for_writing();
            let to = stage.data().align_to_packed().1;
            for piece in (lane::id() as usize..to.len()).step_by(32) {
                // SAFETY: the stage is empty, and each lane has its own pieces.
                unsafe { to.at(piece).write(Packed::splat(word_of(turn))) };
            }
            stage.commit();
        }
    });
}

/// Ordinary reads, a barrier of the workers, and then a bulk copy over them, with no ring.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>))]
pub fn refills_after_a_barrier<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[Stage],
) {
    let stage = shared!(Tile<Stage>).array();
    // SAFETY: one thread arrives in each phase, and every worker waits for it.
    let mut full = unsafe { shared!(ptxkit::pipeline::Mbarrier).init(block, 1) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            if block.warp_index() == 0 && block.warp().elect() {
                // SAFETY: the fence and the barrier have followed the last reads.
                unsafe { bulk::load(stage, source(stages, turn), full.arrive_expecting(stage)) };
            }
            full.wait();
            stress.pause(turn);
            // SAFETY: the copy is complete.
            let values = unsafe { stress.read(stage) };
            if FORM == RIGHT {
                bulk::fence_shared();
            }
            stress.sync_workers();
            // The warp that starts the next copy must not wait for its values.
            if block.warp_index() != 0 {
                stress.count_later(values, turn);
            }
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}
