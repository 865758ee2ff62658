//! A warpgroup's loop along K.

use ptxkit::barrier::DynBarrier;
use ptxkit::matrix::{Accumulator, Factor, SharedFactor, SumItem, Warpgroup};
use ptxkit::pipeline::{Consumer, Peers};
use ptxkit::prelude::*;
use ptxkit::raw::Wgmma;

use super::exit::PIECES;

/// Nothing hides the stores of a block's last tile. So there one warpgroup has the tensor cores alone for its last steps, and
/// stores while the other catches up.
#[derive(Clone, Copy)]
pub struct Overtaking {
    barrier: DynBarrier,
    is_ahead: bool,
}

impl Overtaking {
    /// A ring of four stages can hold these beside the one that the waiting warpgroup has in flight.
    const STEPS: u32 = 3;

    /// There is none unless the block has two warpgroups that multiply, and one more.
    #[inline(always)]
    pub fn new<const THREADS: u32>(block: Block<THREADS>, role: u32) -> Option<Self> {
        let barrier = block
            .dyn_barrier(1, 2 * Warpgroup::SIZE)
            .ok()
            .filter(|_| THREADS == 3 * Warpgroup::SIZE)?;
        Some(Self { barrier, is_ahead: role == 0 })
    }
}

/// The tensor cores keep only about 14 bits of a running sum of fp8 products. With `PROMOTES`, each step starts
/// from zero, and ordinary additions keep the total.
pub struct Product<Stage, P, F, const STAGES: usize, const PROMOTES: bool> {
    pub ring: Consumer<Stage, STAGES, P>,
    pub group: Warpgroup,
    /// Gives the warpgroup's A and B in a stage.
    pub factors: F,
}

impl<Stage, P: Peers, F, const STAGES: usize, const PROMOTES: bool>
    Product<Stage, P, F, STAGES, PROMOTES>
{
    /// The sums of the next `steps` stages, which is at least 1. While the tensor cores work on each of the first,
    /// it calls `chore` with the number of the next piece of 64 columns, if it `has_chores`.
    #[inline(always)]
    pub fn sum<A, B, X, Y, const N: usize, const K: usize>(
        &mut self,
        steps: u32,
        overtaking: Option<Overtaking>,
        has_chores: bool,
        chore: impl Fn(usize),
    ) -> Accumulator<f32, 16, N>
    where
        F: Fn(Shared<Stage>) -> (X, Y),
        X: Factor<A, 64, K>,
        Y: SharedFactor<B, N, K>,
        f32: Wgmma<A, B> + SumItem<16, N>,
    {
        let Self { ring, group, factors } = self;
        let warp = group.warp();
        let mut stage = ring.wait();
        let (a, b) = factors(stage.data());
        // SAFETY: here and below, a stage is released only after the wait for the `wgmma` that reads it, and
        // nothing else reads it.
        let mut sums = unsafe { group.mma::<f32, A, B, N, K>(a, b) };

        if PROMOTES {
            if has_chores {
                unroll!(for number in 0..PIECES {
                    chore(number)
                });
            }
            let mut total = sums.wait();
            for _ in 1..steps {
                // SAFETY: see above.
                unsafe {
                    stage.release_unfenced(warp);
                    stage = ring.wait();
                    let (a, b) = factors(stage.data());
                    let step = group.mma::<f32, A, B, N, K>(a, b).wait();
                    total = total.zip(step, |total, step| total + step);
                }
            }
            // SAFETY: see above.
            unsafe { stage.release_unfenced(warp) };
            return total;
        }

        let mut left = steps - 1;
        macro_rules! add_next {
            () => {{
                let previous = core::mem::replace(&mut stage, ring.wait());
                let (a, b) = factors(stage.data());
                // SAFETY: see above.
                unsafe { sums.mma(a, b) };
                // The newest stays in flight, so that the tensor cores never wait for this thread.
                group.wait_for_all_but::<1>();
                // SAFETY: see above.
                unsafe { previous.release_unfenced(warp) };
                left -= 1;
            }};
        }
        if has_chores {
            // All blocks store at the same time, and L2 takes their results without a stall only if they are spread out.
            let gap = (left / PIECES as u32).clamp(1, 3);
            unroll!(for number in 0..PIECES {
                if 64 * number < N {
                    for _ in 0..gap.min(left) {
                        add_next!();
                    }
                    chore(number);
                }
            });
        }
        let overtaking = overtaking.filter(|_| {
            N >= 128 && STAGES > Overtaking::STEPS as usize && left > Overtaking::STEPS
        });
        while left > 0 {
            if let Some(Overtaking { barrier, is_ahead: false }) =
                overtaking.filter(|_| left == Overtaking::STEPS)
            {
                barrier.sync();
            }
            add_next!();
        }
        if let Some(Overtaking { barrier, is_ahead: true }) = overtaking {
            barrier.arrive();
        }
        let sums = sums.wait();
        // SAFETY: see above.
        unsafe { stage.release_unfenced(warp) };
        sums
    }
}
