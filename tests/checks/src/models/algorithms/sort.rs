//! The radix sort, of keys and of pairs.

use anyhow::{Context, Result};
use fastrand::Rng;
use ptxkit_algorithms::{Algorithms, scratch};
use ptxkit_algorithms_device::sort::{
    DIGITS, KEY_TILE, PAIR_TILE, PASS_SHARED_BYTES, SMALL_PAIR_TILE, sort_keys_pass,
};
use ptxkit_host::Launch;

use super::{Guarded, lengths, load, on_hard_schedules};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![
    keys_at_tile_edges,
    pairs_at_tile_edges,
    kinds_of_key,
    tiles_that_wait_for_each_other,
    second_try
];

type Pattern = (&'static str, fn(&mut Rng, u32) -> u32);

const PATTERNS: [Pattern; 6] = [
    ("low entropy", |rng, _| rng.u32(..) & rng.u32(..) & rng.u32(..) & rng.u32(..)),
    ("the greatest keys, like those that fill a tile", |rng, _| !(rng.u32(..) & 0x0100_0101)),
    ("equal keys", |_, _| 0x8040_2010),
    ("sorted keys", |_, index| index * 3),
    ("reversed keys", |_, index| !index),
    ("few distinct keys", |rng, _| rng.u32(..100).wrapping_mul(0x9e37_79b1)),
];

fn random(rng: &mut Rng, len: usize) -> Vec<u32> {
    (0..len).map(|_| rng.u32(..)).collect()
}

fn check_keys(algorithms: &Algorithms, mut keys: Vec<u32>, offset: usize) -> Result<()> {
    let device = algorithms.device();
    let len = keys.len();
    let input = Guarded::holding(device, offset, &keys)?;
    let mut sorted = Guarded::new(device, 3 * offset, len)?;
    let mut scratch = Guarded::new(device, offset, scratch::sort(len))?;
    algorithms.sort_into(input.view(), sorted.view_mut(), scratch.view_mut())?;
    scratch.read()?;
    same_items(&input.read()?, keys.iter().copied(), |index| format!("input {index}"))?;
    keys.sort_unstable();
    same_items(&sorted.read()?, keys, |index| format!("key {index} of {len}"))
}

/// Each key's value is its index, so the values show whether the sort is stable.
fn check_pairs(algorithms: &Algorithms, keys: &[u32], offset: usize) -> Result<()> {
    let device = algorithms.device();
    let len = keys.len();
    let input = Guarded::holding(device, offset, keys)?;
    let values = Guarded::holding(device, 2 * offset, &Vec::from_iter(0..len as u32))?;
    let mut sorted = Guarded::new(device, 0, len)?;
    let mut moved = Guarded::new(device, offset, len)?;
    let mut scratch = Guarded::new(device, offset, scratch::sort_pairs(len))?;
    let input = input.view();
    let values = values.view();
    algorithms.sort_pairs_into(
        input,
        values,
        sorted.view_mut(),
        moved.view_mut(),
        scratch.view_mut(),
    )?;
    scratch.read()?;
    let mut model: Vec<(u32, u32)> = keys.iter().copied().zip(0..).collect();
    model.sort_unstable();
    let pairs = Vec::from_iter(sorted.read()?.into_iter().zip(moved.read()?));
    same_items(&pairs, model, |index| format!("pair {index} of {len}"))
}

fn keys_at_tile_edges(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    for (index, len) in lengths(KEY_TILE, rig.scaled(&[1, 2, 9], &[1])).into_iter().enumerate() {
        check_keys(&algorithms, random(&mut rng, len), index % 3)?;
    }
    Ok(())
}

fn pairs_at_tile_edges(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    let mut lens = lengths(SMALL_PAIR_TILE, rig.scaled(&[1, 2, 9], &[1]));
    if !rig.is_simulated() {
        lens.extend([110 * PAIR_TILE - 1, 110 * PAIR_TILE, 110 * PAIR_TILE + 1]);
    }
    for (index, len) in lens.into_iter().enumerate() {
        let keys = Vec::from_iter((0..len).map(|_| rng.u32(..) & 0x8107_0381));
        check_pairs(&algorithms, &keys, index % 3)?;
    }
    Ok(())
}

fn kinds_of_key(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    for (name, pattern) in &PATTERNS[..rig.scaled(PATTERNS.len(), 2)] {
        let len = rig.scaled(12, 1) * KEY_TILE + 100;
        let keys = Vec::from_iter((0..len as u32).map(|index| pattern(&mut rng, index)));
        check_pairs(&algorithms, &keys[..rig.scaled(len, 500)], 0).context(*name)?;
        check_keys(&algorithms, keys, 0).context(*name)?;
    }
    Ok(())
}

/// On the simulator the unordered ranks also go wrong, so that tiles are done again. On a card
/// it is the `huge` checks that have more tiles than it holds.
fn tiles_that_wait_for_each_other(rig: &Rig) -> Result<()> {
    let schedules = on_hard_schedules(rig)?;
    let keys = random(&mut rig.rng(), rig.scaled(40, 2) * KEY_TILE + 5);
    check_pairs(&schedules[0], &keys[..keys.len() / 2 + 1], 0)?;
    check_keys(&schedules[schedules.len() - 1], keys, 0)
}

/// A tile is done again if it comes out unsorted in the bytes so far, which a card's own ranks never
/// cause. Keys whose lower byte has had no pass do, in every tile. Half of the tiles have one digit
/// in all of a warp's first keys, and so start with stable ranks.
fn second_try(rig: &Rig) -> Result<()> {
    let tiles = rig.scaled(600, 2);
    let mut keys = random(&mut rig.rng(), tiles * KEY_TILE);
    for tile in keys.chunks_mut(KEY_TILE).step_by(2) {
        tile.iter_mut().for_each(|key| *key &= 0xffff_01ff);
    }
    let digit = |key: &u32| usize::from(key.to_le_bytes()[1]);
    let mut model = keys.clone();
    model.sort_by_key(digit);
    let starts = (0..DIGITS).map(|start| model.partition_point(|key| digit(key) < start) as u32);

    let mut keys = rig.upload(&keys)?;
    let mut sorted = rig.output(keys.len())?;
    let mut starts = rig.upload(&Vec::from_iter(starts))?;
    let mut claimed = rig.zeroed(1)?;
    let mut progress = rig.zeroed(tiles * DIGITS)?;
    let mut next = rig.output(tiles * DIGITS)?;
    let launch = Launch::blocks(tiles as u32).dynamic_shared(PASS_SHARED_BYTES);
    let arguments =
        (&mut keys, &mut sorted, 1, &mut starts, &mut claimed, &mut progress, &mut next);
    rig.launch(sort_keys_pass, launch, arguments)?;
    same_items(&sorted.to_vec()?, model, |index| format!("key {index}"))
}
