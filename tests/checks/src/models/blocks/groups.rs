//! Segmented operations, the bitonic sort and the selection, in each kind of group.

use std::array;

use anyhow::{Context, Result, ensure};
use ptxkit::launch::Instance;
use ptxkit_check_kernels::blocks::groups::{
    FILLER, Found, Given, Pair, in_groups, sort_sixteen_each,
};
use ptxkit_host::Launch;

use super::{composed, random_affine};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::{has, lane_masks};

checks![
    in_warps,
    in_tiles,
    in_segments,
    in_partial_warps,
    in_segments_of_partial_warps,
    sixteen_items_each
];

fn check_group(given: &[Given], found: &[Found]) -> Result<()> {
    let member = |rank: usize| format!("member {rank}");
    let mut scanned = Vec::new();
    let mut reduced = Vec::new();
    for segment in given.chunk_by(|_, next| next.is_head == 0) {
        let up_to = |end: usize| composed(segment[..end].iter().map(|one| one.value));
        scanned.extend((1..=segment.len()).map(up_to));
        reduced.extend(
            (0..segment.len()).map(|index| if index == 0 { up_to(segment.len()) } else { [0; 2] }),
        );
    }
    same_items(&Vec::from_iter(found.iter().map(|one| one.scanned)), scanned, member)
        .context("scan")?;
    same_items(&Vec::from_iter(found.iter().map(|one| one.reduced)), reduced, member)
        .context("reduce")?;

    let mut payloads = Vec::from_iter(given.iter().map(|one| one.pairs[0][1]));
    payloads.sort_by(|a, b| b.cmp(a));
    same_items(&Vec::from_iter(found.iter().map(|one| one.sorted_one)), payloads, member)
        .context("sort")?;

    let mut offered: Vec<Pair> =
        (0..4).flat_map(|round| given.iter().map(move |one| one.pairs[round])).collect();
    let mut sorted = Vec::from_iter(found.iter().flat_map(|one| one.sorted));
    ensure!(sorted.is_sorted_by_key(|pair| pair[0]), "the pairs are not sorted: {sorted:?}");
    let mut all = offered.clone();
    all.sort();
    sorted.sort();
    same_items(&sorted, all, |index| format!("pair {index}")).context("the sort lost a pair")?;

    let k = 1 + given[0].last as usize % (2 * given.len());
    offered.retain(|pair| pair[0] < FILLER[0]);
    offered.sort_by_key(|pair| pair[0]);
    offered.resize(k, FILLER);
    let selected = Vec::from_iter(found.iter().flat_map(|one| one.selected).take(k));
    ensure!(found.iter().all(|one| one.kth == offered[k - 1]), "the {k}-th item is wrong");
    same_items(&selected, offered, |index| format!("item {index} of the best {k}"))
}

fn check_kind<const KIND: u32>(rig: &Rig, width: usize, is_partial: bool) -> Result<()>
where
    in_groups<KIND>: Instance,
{
    let mut rng = rig.rng();
    let mut masks = Vec::from_iter((0..32).map(|absent| u32::MAX >> absent));
    masks.extend(lane_masks(&mut rng, rig.scaled(480, 32)));
    let mut heads = lane_masks(&mut rng, masks.len());
    heads[0] = 0;
    let mut given = Vec::new();
    for (&mask, &heads) in masks.iter().zip(&heads) {
        let last = rng.u32(..1000);
        let keys = [3, 100, 400][rng.usize(..3)];
        given.extend((0..32).map(|lane| Given {
            is_member: (!is_partial || has(mask, lane)).into(),
            is_head: has(heads, lane).into(),
            value: random_affine(&mut rng),
            pairs: array::from_fn(|_| [rng.u32(..keys), rng.u32(..)]),
            last,
        }));
    }
    let mut found = rig.output(given.len())?;
    rig.launch(
        in_groups::<KIND>,
        Launch::threads(given.len()),
        (&rig.upload(&given)?, &mut found),
    )?;
    let threads = Vec::from_iter(given.into_iter().zip(found.to_vec()?));
    for (index, run) in threads.chunks(width).enumerate() {
        let (given, found): (Vec<_>, Vec<_>) =
            run.iter().copied().filter(|one| one.0.is_member != 0).unzip();
        if !given.is_empty() {
            let mask = masks[index * width / 32];
            check_group(&given, &found)
                .with_context(|| format!("group {index}, mask {mask:#x}"))?;
        }
    }
    Ok(())
}

fn in_warps(rig: &Rig) -> Result<()> {
    check_kind::<0>(rig, 32, false)
}

fn in_tiles(rig: &Rig) -> Result<()> {
    check_kind::<1>(rig, 8, false)
}

fn in_segments(rig: &Rig) -> Result<()> {
    check_kind::<2>(rig, 4, false)
}

fn in_partial_warps(rig: &Rig) -> Result<()> {
    check_kind::<3>(rig, 32, true)
}

fn in_segments_of_partial_warps(rig: &Rig) -> Result<()> {
    check_kind::<4>(rig, 8, true)
}

fn sixteen_items_each(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let mut model = Vec::from_iter((0..8 * 512).map(|_| rng.u32(..1000)));
    let mut items = rig.upload(model.as_chunks::<16>().0)?;
    rig.launch(sort_sixteen_each, Launch::blocks(8), (&mut items,))?;
    model.chunks_mut(512).for_each(<[u32]>::sort);
    same_items(items.to_vec()?.as_flattened(), model, |index| format!("item {index}"))
}
