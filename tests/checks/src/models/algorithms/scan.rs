//! The exclusive scan.

use std::mem::replace;

use anyhow::Result;
use fastrand::Rng;
use ptxkit::primitives::LookBack;
use ptxkit_algorithms::{Algorithms, scratch};
use ptxkit_algorithms_device::scan::{SMALL_TILE, TILE, exclusive_scan};
use ptxkit_host::Launch;

use super::{Guarded, lengths, load, on_hard_schedules};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![tile_edges_and_alignments, more_tiles_than_resident_blocks, blocks_take_several_tiles];

fn check(algorithms: &Algorithms, rng: &mut Rng, len: usize, offsets: [usize; 2]) -> Result<()> {
    let device = algorithms.device();
    let items = Vec::from_iter((0..len).map(|_| rng.u32(..)));
    let input = Guarded::holding(device, offsets[0], &items)?;
    let mut sums = Guarded::new(device, offsets[1], len)?;
    let mut scratch = Guarded::new(device, offsets[0], scratch::exclusive_scan(len))?;
    algorithms.exclusive_scan_into(input.view(), sums.view_mut(), scratch.view_mut())?;
    scratch.read()?;
    let model =
        items.iter().scan(0_u32, |sum, &item| Some(std::mem::replace(sum, sum.wrapping_add(item))));
    same_items(&sums.read()?, model, |index| {
        format!("item {index} of {len}, at offsets {offsets:?}")
    })
}

fn tile_edges_and_alignments(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    let mut lens = lengths(SMALL_TILE, rig.scaled(&[1, 2, 32, 33], &[1, 2]));
    if !rig.is_simulated() {
        lens.extend([192 * TILE - 1, 192 * TILE, 192 * TILE + 1, 193 * TILE + 37]);
    }
    for (index, len) in lens.into_iter().enumerate() {
        for offsets in [[0, 0], [[1, 0], [0, 3], [2, 1]][index % 3]] {
            check(&algorithms, &mut rng, len, offsets)?;
        }
    }
    Ok(())
}

fn more_tiles_than_resident_blocks(rig: &Rig) -> Result<()> {
    for algorithms in on_hard_schedules(rig)? {
        check(&algorithms, &mut rig.rng(), rig.scaled(1200, 5) * TILE + 5, [0, 0])?;
    }
    Ok(())
}

/// The host gives so few items to the other kernel.
fn blocks_take_several_tiles(rig: &Rig) -> Result<()> {
    let (mut rng, tiles) = (rig.rng(), rig.scaled(100, 3));
    let items = Vec::from_iter((0..tiles * TILE - 5).map(|_| rng.u32(..)));
    let (input, mut sums) = (rig.upload(&items)?, rig.output(items.len())?);
    let mut state = rig.zeroed(LookBack::<u32>::words(tiles))?;
    rig.launch(exclusive_scan, Launch::blocks(2), (&input, &mut sums, &mut state))?;
    let model = items.iter().scan(0_u32, |sum, &item| Some(replace(sum, sum.wrapping_add(item))));
    same_items(&sums.to_vec()?, model, |index| format!("item {index}"))
}
