//! Message passing and store buffering.
//!
//! Pairs of threads race on two cells of their own, `x` and `y`. Round `r` stores `r`, so a cell
//! needs no reset, and a load of `r` or more has seen that round's store.

use ptxkit::prelude::*;

/// What stands between each thread's two accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(transparent)]
pub struct Guard(u32);

impl Guard {
    pub const NONE: Self = Self(0);
    pub const ACQ_REL_CTA: Self = Self(1);
    pub const SC_CTA: Self = Self(2);
    pub const ACQ_REL_CLUSTER: Self = Self(3);
    pub const SC_CLUSTER: Self = Self(4);
    pub const ACQ_REL_GPU: Self = Self(5);
    pub const SC_GPU: Self = Self(6);
    pub const ACQ_REL_SYS: Self = Self(7);
    pub const SC_SYS: Self = Self(8);
    pub const MEMBAR_GL: Self = Self(9);
    pub const MEMBAR_SYS: Self = Self(10);
    /// `fence(order, Gpu)`, with `SeqCst` chosen at run time.
    pub const RUN_TIME_SC_GPU: Self = Self(11);
}

#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Plan {
    pub guard: Guard,
    /// 1 for store buffering, 0 for message passing.
    pub store_buffering: u32,
    /// The index in [`crate::fence::ORDERINGS`] for a guard chosen at run time.
    pub order: u32,
    /// The number of rounds, in 32s.
    pub batches: u32,
    /// How many warps of each block crowd the way to the L2 cache, up to 24.
    pub busy_warps: u32,
}

/// Blocks `2k` and `2k + 1` hold the two sides of 256 pairs. `seen` gets, for each batch and pair,
/// one bit a round for each of the test's two loads. The busy warps update `traffic`, whose length
/// is a power of two: the shorter it is, the fewer parts of the cache they slow down.
#[kernel(min_sm = 70)]
pub fn litmus(
    block: Block<1024>,
    plan: Plan,
    places: &[[u32; 2]],
    cells: Global<[Atomic<u32, Gpu>]>,
    progress: Global<[Atomic<u32, Gpu>]>,
    seen: Global<[[u32; 2]]>,
    traffic: Global<[Atomic<u32, Gpu>]>,
) {
    use ptxkit::raw;

    type Cell = Global<Atomic<u32, Gpu>>;

    /// Lines the two sides up, but gives up soon: the other block may not be running.
    #[inline(always)]
    fn meet(mine: Cell, theirs: Cell, round: u32) {
        mine.store(round, Relaxed);
        for _ in 0..64 {
            if theirs.load(Relaxed) >= round {
                break;
            }
        }
    }

    let warp_slot = |number: u32| progress.at((number * 8 + block.warp_index() % 8) * 32);
    let mine = warp_slot(block.index().x);
    let theirs = warp_slot(block.index().x ^ 1);
    if let Some(busy) = block.warp_index().checked_sub(8) {
        let mut place = block.global_index() as u32;
        while busy < plan.busy_warps && mine.load(Relaxed) < plan.batches * 32 {
            place = place.wrapping_mul(0x9e37_79b1).wrapping_add(1);
            traffic.at((place >> 8) as usize & (traffic.len() - 1)).store_add(1, Relaxed);
        }
        return;
    }

    let side = block.index().x % 2;
    let pair = (block.index().x / 2 * 256 + block.rank()) as usize;
    let [x, y] = places[pair].map(|place| cells.at(place));

    macro_rules! run {
        ($guard:expr) => {
            for batch in 0..plan.batches {
                let mut bits = [0_u32; 2];
                for round in batch * 32 + 1..batch * 32 + 33 {
                    meet(mine, theirs, round);
                    let loads = match (plan.store_buffering != 0, side) {
                        (false, 0) => {
                            x.store(round, Relaxed);
                            $guard;
                            y.store(round, Relaxed);
                            [0, 0]
                        }
                        (false, _) => {
                            // A fenced writer is late, and a flag that is never seen proves nothing.
                            // So every other round first waits a while for it to finish.
                            for _ in 0..round % 2 * (round % 16) {
                                if theirs.load(Relaxed) > round {
                                    break;
                                }
                            }
                            let flag = y.load(Relaxed);
                            $guard;
                            [flag, x.load(Relaxed)]
                        }
                        (true, _) => {
                            let (stored, loaded) = if side == 0 { (x, y) } else { (y, x) };
                            stored.store(round, Relaxed);
                            $guard;
                            [loaded.load(Relaxed); 2]
                        }
                    };
                    bits = [0, 1].map(|load| bits[load] << 1 | u32::from(loads[load] >= round));
                }
                let slot = seen.at(batch as usize * places.len() + pair);
                // SAFETY: each word of a pair's slot is written by one side.
                unsafe {
                    match (plan.store_buffering != 0, side) {
                        (false, 0) => {}
                        (false, _) => slot.write(bits),
                        (true, _) => slot.at(side).write(bits[0]),
                    }
                }
            }
        };
    }

    match plan.guard {
        Guard::NONE => run!(fence(Relaxed, Gpu)),
        Guard::ACQ_REL_CTA => run!(fence(AcqRel, Cta)),
        Guard::SC_CTA => run!(fence(SeqCst, Cta)),
        Guard::ACQ_REL_CLUSTER => {
            ptxkit::if_sm!(90 { run!(fence(AcqRel, scope::ClusterScope)) } else { raw::trap() })
        }
        Guard::SC_CLUSTER => {
            ptxkit::if_sm!(90 { run!(fence(SeqCst, scope::ClusterScope)) } else { raw::trap() })
        }
        Guard::ACQ_REL_GPU => run!(fence(AcqRel, Gpu)),
        Guard::SC_GPU => run!(fence(SeqCst, Gpu)),
        Guard::ACQ_REL_SYS => run!(fence(AcqRel, Sys)),
        Guard::SC_SYS => run!(fence(SeqCst, Sys)),
        Guard::MEMBAR_GL => run!(raw::membar::<Gpu>()),
        Guard::MEMBAR_SYS => run!(raw::membar::<Sys>()),
        _ => {
            let order = crate::fence::ORDERINGS[plan.order as usize];
            run!(fence(order, Gpu));
        }
    }
}
