//! Each of these warpgroups computes 64 rows of a tile.
//!
//! A softmax takes about as long as its two products, so it must run while the tensor cores do other work. So the values
//! lag one step behind the keys, also from one unit into the next, and the two products start together. The tensor cores
//! then serve one warpgroup after another, and each has its softmax meanwhile. Barriers that enforce such turns gained nothing.

use core::mem::replace;

use ptxkit::matrix::{
    Accumulator, FactorItem, Fragment, Half, PerRow, SumItem, Transposed, Warpgroup,
};
use ptxkit::pipeline::{Consumer, Full};
use ptxkit::prelude::*;

use super::{Q_STAGES, STAGES, Tokens};
use crate::output::Exit;
use crate::softmax::{Softmax, mask};
use crate::work::Unit;

pub struct Pipeline<T, const D: usize, const N: usize>
where
    T: FactorItem<16, N>,
    f32: SumItem<16, D>,
{
    group: Warpgroup,
    ring: Consumer<Tokens<T, D, N>, STAGES>,
    /// The values of the latest keys.
    values: Full<Tokens<T, D, N>, STAGES>,
    softmax: Softmax<16>,
    /// Those of the latest keys, whose values are not yet in the sums.
    weights: Fragment<T, 16, N>,
    sums: Accumulator<f32, 16, D>,
}

impl<T, const D: usize, const N: usize> Pipeline<T, D, N>
where
    T: Half + FactorItem<16, N> + FactorItem<16, D>,
    f32: SumItem<16, N> + SumItem<16, D>,
{
    #[inline(always)]
    pub fn new(group: Warpgroup, mut ring: Consumer<Tokens<T, D, N>, STAGES>) -> Self {
        Self {
            group,
            values: ring.wait(),
            ring,
            softmax: Softmax::new(1.0),
            weights: Fragment::zeroed(),
            sums: Accumulator::zeroed(),
        }
    }

    /// Weighs the next keys, and meanwhile adds the values of the step before. It calls `scored` when it is done with the
    /// queries, and gives the factors by which the sums must shrink before the next step.
    ///
    /// # Safety
    /// The queries are in a full stage.
    #[inline(always)]
    unsafe fn step(
        &mut self,
        queries: Shared<Tokens<T, D, 64>>,
        limit: impl Fn(u32) -> i32,
        scored: impl FnOnce(),
    ) -> Option<PerRow<f32, 16>> {
        let warp = self.group.warp();
        let keys = self.ring.wait();
        // SAFETY: only `wgmma` reads a stage, which is released after the wait for that. The weights change only after the
        // wait for the sums.
        unsafe {
            let scores = self.group.mma::<f32, T, T, N, D>(queries, keys.data());
            let mut sums = self.group.resume(self.sums);
            sums.mma::<T, T, N>(self.weights, Transposed(self.values.data()));

            let scores = scores.wait_for_all_but::<1>();
            keys.release_unfenced(warp);
            scored();
            let (weights, shrink) = self.softmax.weigh(warp, mask(scores, limit));

            let values = replace(&mut self.values, self.ring.wait());
            self.sums = sums.wait();
            values.release_unfenced(warp);
            self.weights = weights.round();
            shrink
        }
    }

    /// # Safety
    /// As for [`run`](super::run) and for [`Exit::write`], and the offsets are sound.
    #[inline(always)]
    pub unsafe fn run<const M: usize, const GROUPS: usize>(
        mut self,
        mut queries: Consumer<[Tokens<T, D, 64>; GROUPS], Q_STAGES>,
        role: u32,
        exit: Exit<'_, T>,
    ) {
        let Exit { warp, work, top, .. } = exit;
        // It has no rows.
        let mut previous = Unit::default();
        // SAFETY: the caller's promise. The queries are released when the last keys have been scored.
        unsafe {
            for unit in work.units::<M>() {
                let stage = queries.wait();
                let own = stage.data().at(role);
                let mut stage = Some(stage);
                // The keys go from last to first, so only the first steps meet the mask.
                let mut step = unit.steps::<M, N>() - 1;
                macro_rules! step {
                    () => {
                        self.step(
                            own,
                            |row| unit.limit(top + row) - (step * N as u32) as i32,
                            || {
                                if step == 0 {
                                    stage.take().unwrap_unchecked().release_unfenced(warp);
                                }
                            },
                        )
                    };
                }

                // The first step completes the sums of the unit before.
                let finished = replace(&mut self.softmax, Softmax::new(work.problem.scale));
                step!();
                exit.write(
                    replace(&mut previous, unit),
                    finished,
                    replace(&mut self.sums, Accumulator::zeroed()),
                );
                while step > 0 {
                    step -= 1;
                    if let Some(shrink) = step!() {
                        self.sums = self.sums.map_rows(shrink, |sum, shrink| sum * shrink);
                    }
                }
            }
            let mut sums = self.group.resume(self.sums);
            sums.mma::<T, T, N>(self.weights, Transposed(self.values.data()));
            exit.write(previous, self.softmax, sums.wait());
        }
    }
}
