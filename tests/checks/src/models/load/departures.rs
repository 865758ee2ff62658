//! What the simulator accepts and PTX does not promise. If a card fails one of these, the simulator
//! must stop accepting it. docs/simulator.md lists them.

use anyhow::Result;
use ptxkit_check_kernels::load::barrier::after_exits;
use ptxkit_check_kernels::load::cluster::multicast_ring;
use ptxkit_check_kernels::load::matrix::{products_from_a_ring, products_with_one_fence};
use ptxkit_check_kernels::load::{HASTY, RIGHT, TOLERATED, UNFENCED};
use ptxkit_host::Launch;
use ptxkit_host::sim::FindingKind;

use super::trial::{Control, Form, Judge, Trial, stages};
use crate::check::checks;
use crate::{Rig, Verdict};

checks![
    multicast_after_arrivals_at_block_scope @ 90,
    barrier_after_exits,
    wgmma_with_only_the_first_fence @ 90a,
    one_warp_releases_for_its_warpgroup @ 90a,
];

fn multicast_after_arrivals_at_block_scope(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "release" => multicast_ring::<RIGHT>(),
        control "no proxy fence" => multicast_ring::<UNFENCED>(), ProxyFence)
}

fn barrier_after_exits(rig: &Rig) -> Result<Verdict> {
    let judge = Judge::new(rig, |kernel, Trial { blocks, load, traffic, counts, .. }| {
        let blocks = blocks * (load.turns as usize).div_ceil(32);
        let mut scratch = rig.output(blocks)?;
        rig.launch(|| kernel, Launch::blocks(blocks as u32), (load, traffic, counts, &mut scratch))
    })?;
    let right = Form { name: "write and exit; barrier, read", kernel: after_exits::<TOLERATED>() };
    let form = Form { name: "control: no barrier", kernel: after_exits::<HASTY>() };
    judge.verdict(&[right], Control { form, finding: Some(FindingKind::DataRace) })
}

fn wgmma_with_only_the_first_fence(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "wait, write the sums, wgmma" => products_with_one_fence(),
        control "release before wgmma" => products_from_a_ring::<HASTY>(), InFlight)
}

fn one_warp_releases_for_its_warpgroup(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "one warp waits and releases" => products_from_a_ring::<TOLERATED>(),
        control "release before wgmma" => products_from_a_ring::<HASTY>(), InFlight)
}
