//! Each of these warpgroups computes 64 of a tile's rows.
//!
//! Storing a tile at its end would leave the tensor cores idle meanwhile. So its results are only
//! rounded then, which halves their registers. They leave during the next tile's first steps.

use ptxkit::matrix::{Factor, FactorItem, Fragment, Half, Outbox, Rows, SharedFactor, SumItem};
use ptxkit::prelude::*;
use ptxkit::raw::Wgmma;

use super::product::{Overtaking, Product};
use super::work::Work;
use crate::output::Results;
use crate::schedule::NO_SLOT;
use crate::{Finish, Output};

/// Sends the 64 columns from `64 * quarter` on, or those of them that the tile has.
///
/// # Safety
/// The outbox and those items of C are this warp's alone.
#[inline(always)]
unsafe fn send<C: Half + FactorItem<16, N>, const N: usize>(warp: Warp, (items, rows): &Results<C, N>, outbox: Shared<Outbox<C>>, quarter: usize) {
    const { assert!(N == 16 || N.is_multiple_of(32)) }
    let to = rows.starting_at([0, 64 * quarter as u32]);
    if to.is_empty() {
        return;
    }
    // SAFETY: the caller's promise.
    unsafe {
        match N.saturating_sub(64 * quarter) {
            0 => {}
            16 => items.part::<16>(0).send(warp, outbox, to),
            32 => items.part::<32>(2 * quarter).send(warp, outbox, to),
            _ => items.part::<64>(quarter).send(warp, outbox, to),
        }
    }
}

/// Computes the 16 × `N` items whose corner lies at `within` each of the cluster's tiles.
///
/// # Safety
/// As for [`run`](super::run). The outbox and those items are this warp's alone.
#[inline(always)]
pub unsafe fn run<Stage, A, B, X, Y, C, E, const K: usize, const N: usize, const STAGES: usize, const PROMOTES: bool>(
    mut product: Product<Stage, Cluster, impl Fn(Shared<Stage>) -> (X, Y), STAGES, PROMOTES>,
    work: Work,
    output: Output<C, E>,
    outbox: Shared<Outbox<C>>,
    overtaking: Option<Overtaking>,
    within: [u32; 2],
) where
    X: Factor<A, 64, K>,
    Y: SharedFactor<B, N, K>,
    C: Half + FactorItem<16, N>,
    E: Finish,
    f32: Wgmma<A, B> + SumItem<16, N>,
{
    let warp = product.group.warp();
    let mut unsent: Results<C, N> = (Fragment::zeroed(), Rows::new(output.target.c, [0, 0], 0));
    let mut has_unsent = false;
    for unit in work.units() {
        let sums = product.sum::<A, B, X, Y, N, K>(
            unit.steps,
            overtaking.filter(|_| work.is_last(unit)),
            has_unsent,
            // SAFETY: the caller's promise.
            #[inline(always)]
            move |quarter| unsafe { send(warp, &unsent, outbox, quarter) },
        );
        // SAFETY: the caller's promise.
        unsent = unsafe { output.take(unit, within, sums) };
        has_unsent = unit.slot == NO_SLOT;
    }
    let (items, rows) = unsent;
    if !rows.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { items.send(warp, outbox, rows) };
    }
}
