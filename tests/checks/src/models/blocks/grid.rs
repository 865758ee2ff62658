//! The cluster's reduction, and the look-back.

use anyhow::Result;
use ptxkit::primitives::LookBack;
use ptxkit_check_kernels::blocks::grid::{look_back, look_back_apart, reduce_in_cluster};
use ptxkit_check_kernels::support::affine::Affine;
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Launch};

use super::{composed, random_affine};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![cluster_reduce @ 90, looks_far_back, look_back_ends_with_few_resident_blocks, lanes_that_disagree_stay_in_bounds];

fn cluster_reduce(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    for (blocks, threads) in [(1, 1), (2, 1024), (3, 33), (8, 100)] {
        let size = (blocks * threads) as usize;
        let values = Vec::from_iter((0..2 * size).map(|_| random_affine(&mut rng)));
        let mut totals = rig.output(values.len())?;
        let launch = Launch::blocks(2 * blocks).block(threads).cluster(blocks);
        rig.launch(reduce_in_cluster, launch, (&rig.upload(&values)?, &mut totals))?;
        let model = values.chunks(size).flat_map(|cluster| {
            let greatest = cluster.iter().copied().max().unwrap_or_default();
            vec![[composed(cluster.iter().copied()), greatest]; size]
        });
        same_items(&totals.to_vec()?, model, |thread| {
            format!("thread {thread} of {blocks} × {threads}")
        })?;
    }
    Ok(())
}

fn check_look_back(rig: &Rig, tiles: usize, blocks: u32, lag: u32) -> Result<()> {
    let mut rng = rig.rng();
    let totals = Vec::from_iter((0..tiles).map(|_| random_affine(&mut rng)));
    let mut state = rig.zeroed(LookBack::<Affine>::words(tiles))?;
    let mut started = rig.zeroed(1)?;
    let mut prefixes = rig.output(tiles)?;
    let arguments = (&rig.upload(&totals)?, lag, &mut state, &mut started, &mut prefixes);
    rig.launch(look_back, Launch::blocks(blocks), arguments)?;
    let model = totals
        .iter()
        .scan([1, 0], |prefix, &total| Some(std::mem::replace(prefix, composed([*prefix, total]))));
    same_items(&prefixes.to_vec()?, model, |tile| format!("tile {tile}"))
}

/// Any card of sm_80 or later holds 100 blocks of one warp at once.
fn looks_far_back(rig: &Rig) -> Result<()> {
    check_look_back(rig, rig.scaled(50_000, 300), rig.scaled(2000, 100), 100)
}

fn look_back_ends_with_few_resident_blocks(rig: &Rig) -> Result<()> {
    if !rig.is_simulated() {
        return check_look_back(rig, 50_000, 50_000, 0);
    }
    (1..5).try_for_each(|seed| {
        let device = Device::simulator(Settings::default().seed(seed).resident_blocks(3));
        let rig = Rig::new(device, vec![rig.ptx(look_back().name())?.to_owned()], &rig.arch);
        check_look_back(&rig, 70, 70, 3)
    })
}

/// Every tile has a total and none a prefix, so each lane walks back as far as it can.
fn lanes_that_disagree_stay_in_bounds(rig: &Rig) -> Result<()> {
    const TOTAL: u64 = 1 << 32;
    // The first lane publishes, in the word of its own tile.
    for (last, rest, own) in [(1, 64, 65), (64, 1, 4), (0, 33, 35)] {
        let mut state = rig.upload(&[TOTAL; 66])?;
        rig.launch(look_back_apart, Launch::blocks(1), (last, rest, &mut state))?;
        let model = (0..66).map(|word| if word == own { TOTAL + 7 } else { TOTAL });
        same_items(&state.to_vec()?, model, |word| format!("word {word}"))?;
    }
    Ok(())
}
