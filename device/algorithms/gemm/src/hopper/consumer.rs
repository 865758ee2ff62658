//! Each of these warpgroups computes 64 of a tile's rows.
//!
//! Storing a tile at its end would leave the tensor cores idle meanwhile. So its results are only
//! rounded then, which halves their registers. They leave during the next tile's first steps.

use ptxkit::matrix::{Factor, FactorItem, Fragment, Half, SharedFactor, SumItem};
use ptxkit::pipeline::bulk;
use ptxkit::prelude::*;
use ptxkit::raw::Wgmma;

use super::exit::{Exit, Results};
use super::product::{Overtaking, Product};
use super::work::Work;
use crate::Finish;

/// Computes the 16 × `N` items whose corner lies at `within` each of the cluster's tiles.
///
/// # Safety
/// As for [`run`](super::run). The outboxes and those items are this warp's alone.
#[inline(always)]
pub unsafe fn run<
    Stage,
    A,
    B,
    X,
    Y,
    C,
    E,
    const K: usize,
    const N: usize,
    const STAGES: usize,
    const PROMOTES: bool,
>(
    mut product: Product<Stage, Cluster, impl Fn(Shared<Stage>) -> (X, Y), STAGES, PROMOTES>,
    work: Work,
    exit: Exit<C, E>,
    overtaking: Option<Overtaking>,
    within: [u32; 2],
) where
    X: Factor<A, 64, K>,
    Y: SharedFactor<B, N, K>,
    C: Half + FactorItem<16, N>,
    E: Finish,
    f32: Wgmma<A, B> + SumItem<16, N>,
{
    let mut unsent: Results<C, N> = (Fragment::zeroed(), [0; 3]);
    let mut has_unsent = false;
    for unit in work.units() {
        let sums = product.sum::<A, B, X, Y, N, K>(
            unit.steps,
            overtaking.filter(|_| work.is_last(unit)),
            has_unsent,
            // SAFETY: the caller's promise.
            #[inline(always)]
            move |piece| unsafe { exit.send_piece(&unsent, piece) },
        );
        // SAFETY: the caller's promise.
        unsent = (unsafe { exit.output.take(unit, within, sums) }, unit.corner_of(within));
        has_unsent = !unit.is_slice();
    }
    if has_unsent {
        // SAFETY: the caller's promise.
        unsafe { exit.send_last(&unsent) };
    }
    // The block's memory must outlast the copies from it.
    bulk::wait_read_for_all_but::<0>();
}
