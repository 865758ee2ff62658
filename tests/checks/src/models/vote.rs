//! `vote.sync`, `activemask` and `bar.warp.sync`.

use anyhow::{Context, Result, ensure};
use ptxkit_check_kernels::vote as kernels;
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::{dawdle, has, lane_masks, lanes_where};

checks![in_every_kind_of_group, active_lanes, warp_barrier];

fn poll(members: u32, votes: u32, lane: u32) -> [u32; 9] {
    let ayes = members & votes;
    let rank = (0..lane).filter(|&lower| has(members, lower)).count() as u32;
    let [is_leader, all, any] = [rank == 0, ayes == members, ayes != 0].map(u32::from);
    let filtered = if has(votes, lane) { ayes } else { 0 };
    [members, members.count_ones(), rank, is_leader, ayes, all, any, all | (1 - any), filtered]
}

fn in_every_kind_of_group(rig: &Rig) -> Result<()> {
    let masks = lane_masks(&mut rig.rng(), rig.scaled(48, 11));
    let cases: Vec<[u32; 2]> = masks
        .iter()
        .flat_map(|&split| masks.iter().chain(&[0]).map(move |&votes| [split, votes]))
        .collect();
    for size in [1, 32, 45] {
        let mut out = rig.output(cases.len() * size as usize)?;
        let launch = Launch::blocks(cases.len() as u32).block(size);
        rig.launch(kernels::votes, launch, (&rig.upload(&cases)?, &mut out))?;
        let expect = |[split, votes]: [u32; 2], thread: u32| {
            let lane = thread % 32;
            let whole = lanes_where(|other| thread - lane + other < size);
            let side = whole & if has(split, lane) { split } else { !split };
            [whole, side, side & lanes_where(|other| other / 4 == lane / 4)]
                .map(|members| poll(members, votes, lane))
        };
        let model =
            cases.iter().flat_map(|&case| (0..size).map(move |thread| expect(case, thread)));
        let size = size as usize;
        same_items(&out.to_vec()?, model, |at| {
            format!("thread {} of {size}, in {:x?}", at % size, cases[at / size])
        })?;
    }
    Ok(())
}

/// The ISA promises only a subset of the lanes on this path, with the caller in it.
fn active_lanes(rig: &Rig) -> Result<()> {
    let mut has_seen_others = false;
    for staying in lane_masks(&mut rig.rng(), 32) {
        let mut out = rig.zeroed(32)?;
        rig.launch(kernels::active_lanes, Launch::blocks(1), (staying, &mut out))?;
        let masks = out.to_vec()?;
        let verdicts: Vec<bool> = (0..32)
            .zip(&masks)
            .map(|(lane, &mask)| has(mask, lane) && mask & !staying == 0)
            .collect();
        same_per_thread(&verdicts, |lane| has(staying, lane))
            .with_context(|| format!("{staying:#x} stay, and see {masks:x?}"))?;
        has_seen_others |= masks.iter().any(|mask| mask.count_ones() > 1);
    }
    ensure!(has_seen_others, "no lane ever saw another as active");
    Ok(())
}

fn warp_barrier(rig: &Rig) -> Result<()> {
    let delay = rig.scaled(5000, 10);
    let mut out = rig.output(64)?;
    rig.launch(kernels::swap_after_warp_sync, Launch::blocks(1), (delay, &mut out))?;
    same_per_thread(&out.to_vec()?, |thread| dawdle(thread ^ 1, delay * ((thread ^ 1) % 2)))
}
