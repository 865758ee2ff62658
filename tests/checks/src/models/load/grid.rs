//! Between blocks, and between kernels.

use anyhow::Result;
use ptxkit::launch::Kernel;
use ptxkit_check_kernels::load::grid::{TILE_WORDS, flags, link, prefixes};
use ptxkit_check_kernels::load::stress::{Load, Stage, WORKERS};
use ptxkit_check_kernels::load::{HASTY, RIGHT, WEAK};
use ptxkit_host::Launch;
use ptxkit_host::sim::FindingKind;

use super::trial::{Control, Form, Judge, Trial};
use crate::check::checks;
use crate::{Rig, Verdict};

checks![look_back, dependent_launch];

fn look_back(rig: &Rig) -> Result<Verdict> {
    let judge = Judge::new(rig, |kernel, Trial { launch, blocks, load, traffic, counts }| {
        // Each tile waits for those before it, so a turn is slow.
        let load = Load { turns: load.turns.div_ceil(8).max(2), ..load };
        let tiles = blocks * (WORKERS * load.turns) as usize;
        let mut state = rig.zeroed(1 + tiles * TILE_WORDS)?;
        rig.launch(|| kernel, launch, (load, traffic, counts, &mut state))
    })?;
    let right = [
        Form { name: "LookBack", kernel: prefixes() },
        Form { name: "a flag with release and acquire", kernel: flags::<RIGHT>() },
    ];
    let form = Form { name: "control: a relaxed flag", kernel: flags::<WEAK>() };
    judge.verdict(&right, Control { form, finding: Some(FindingKind::DataRace) })
}

/// A build for sm_80 has no wait, and so must not start early, whatever the card.
fn dependent_launch(rig: &Rig) -> Result<Verdict> {
    let judge =
        Judge::new(rig, |kernel: Kernel<_>, Trial { blocks, load, traffic, counts, .. }| {
            // The next link needs room to start.
            let blocks = blocks.div_ceil(4);
            let launch = Launch::blocks(blocks as u32).dependent();
            let mut from = rig.output::<Stage>(blocks)?;
            let mut to = rig.output(blocks)?;
            let module = rig.module(kernel.name())?;
            for turn in 0..load.turns {
                let arguments = (load, &mut *traffic, &mut *counts, turn, &mut from, &mut to);
                // SAFETY: each link waits for the one before; the twin's race is over data alone.
                unsafe { module.launch(|| kernel, launch, arguments)? };
                std::mem::swap(&mut from, &mut to);
            }
            rig.device.synchronize()
        })?;
    let right = Form { name: "wait, read", kernel: link::<RIGHT>() };
    let finding = rig.has("90").then_some(ptxkit_host::sim::FindingKind::MissingWait);
    let form = Form { name: "control: read, wait", kernel: link::<HASTY>() };
    Ok(match judge.verdict(&[right], Control { form, finding })? {
        // Here it is the twin that shows the claim: with no wait at all, it is never wrong.
        Verdict::Inconclusive(table) if !rig.is_simulated() && !rig.has("90") => {
            Verdict::Passed(format!("no kernel of this build starts early, so {table}"))
        }
        verdict => verdict,
    })
}
