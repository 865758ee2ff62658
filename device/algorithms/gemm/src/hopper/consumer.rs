//! Two warpgroups keep the tensor cores busy. Each computes 64 of a tile's 128 rows.
//!
//! Storing a tile at its end would leave the tensor cores idle meanwhile. So its results are only
//! rounded then, which halves their registers. They leave during the next tile's first steps.

use ptxkit::matrix::{InFlight, Warpgroup};
use ptxkit::pipeline::{Consumer, Full};
use ptxkit::prelude::*;
use ptxkit::unroll;

use super::store::{self, Results, Store};
use super::work::Work;
use super::{PAIR, STAGES, Stage};

type Ring = Consumer<Stage, STAGES, Cluster<PAIR>>;

/// A tile's sums so far, and the stage that the tensor cores are reading.
struct Product {
    sums: InFlight<f32, 256>,
    stage: Full<Stage, STAGES, Cluster<PAIR>>,
    group: Warpgroup,
    half: u32,
}

impl Product {
    #[inline(always)]
    fn start(ring: &mut Ring, group: Warpgroup, half: u32) -> Self {
        let stage = ring.wait();
        let (a, b) = stage.data().fields();
        // SAFETY: the stage is full, and is released only after the wait for this.
        Self { sums: unsafe { group.mma(a.part::<64>(half), b) }, stage, group, half }
    }

    #[inline(always)]
    fn add_next(&mut self, ring: &mut Ring) {
        let previous = core::mem::replace(&mut self.stage, ring.wait());
        let (a, b) = self.stage.data().fields();
        // SAFETY: as in `start`.
        unsafe { self.sums.mma(a.part::<64>(self.half), b) };
        // The newest stays in flight, so that the tensor cores never wait for this thread.
        self.group.wait_for_all_but::<1>();
        // SAFETY: only `wgmma` has read it, and that is over.
        unsafe { previous.release_unfenced(self.group.warp()) };
    }

    #[inline(always)]
    fn finish(self) -> Results {
        let sums = self.sums.wait();
        // SAFETY: as in `add_next`.
        unsafe { self.stage.release_unfenced(self.group.warp()) };
        store::round(sums)
    }
}

/// Computes the upper rows of each tile if `half` is 0, and else the lower ones.
///
/// # Safety
/// As for [`Store::send`].
#[inline(always)]
pub unsafe fn run(mut ring: Ring, work: Work, group: Warpgroup, half: u32, store: Store) {
    let mut unsent: Option<(u32, Results)> = None;
    for tile in work.tiles() {
        let mut product = Product::start(&mut ring, group, half);
        let mut steps = 1..work.steps;
        if let Some((earlier, results)) = unsent {
            let corner = work.corner(earlier);
            // A quarter takes less time than a step, so the tensor cores do not run dry.
            unroll!(for quarter in 0..4 {
                if steps.next().is_some() {
                    product.add_next(&mut ring);
                }
                // SAFETY: the caller's promise.
                unsafe { store.send(corner, &results, quarter) };
            });
        }
        for _ in steps {
            product.add_next(&mut ring);
        }
        unsent = Some((tile, product.finish()));
    }
    if let Some((last, results)) = unsent {
        let corner = work.corner(last);
        unroll!(for quarter in 0..4 {
            // SAFETY: the caller's promise.
            unsafe { store.send(corner, &results, quarter) }
        });
    }
    store.finish();
}
