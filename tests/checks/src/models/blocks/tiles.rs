//! Tile loads and stores: whole, short and unaligned.

use std::fmt::Debug;

use anyhow::{Result, ensure};
use ptxkit::launch::Instance;
use ptxkit::mem::Plain;
use ptxkit::primitives::{Arrangement, Blocked, Striped, WarpStriped};
use ptxkit_check_kernels::blocks::tiles::{ITEMS, THREADS, copy_tile};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::random_bits;

checks![blocked, striped, warp_striped, whole_tiles_move_in_vectors];

const TILE: usize = THREADS as usize * ITEMS;

/// Deals the positions to the threads: `team` at a time, who take turns with `run` items each.
fn deal(team: usize, run: usize) -> Vec<usize> {
    let mut hands = vec![Vec::new(); THREADS as usize];
    for position in 0..TILE {
        hands[position / (team * ITEMS) * team + position / run % team].push(position);
    }
    hands.concat()
}

fn check<T: Plain + PartialEq + Debug, A: Arrangement + Default>(
    rig: &Rig,
    team: usize,
    run: usize,
) -> Result<()>
where
    copy_tile<T, A>: Instance,
{
    let mut rng = rig.rng();
    let items = Vec::from_iter((0..TILE + 40).map(|_| random_bits::<T>(&mut rng)));
    let input = rig.upload(&items)?;
    let fill = items[TILE + 39];
    for len in [0, 1, 101, TILE - 1, TILE, TILE + 1] {
        for offset in [0, 1] {
            let mut held = rig.output(THREADS as usize)?;
            let mut output = rig.upload(&vec![fill; items.len()])?;
            let range = offset..offset + len;
            let arguments = (input.slice(range.clone()), fill, &mut held, output.slice_mut(range));
            rig.launch(copy_tile::<T, A>, Launch::blocks(1), arguments)?;
            let item = |position: usize| {
                if position < len.min(TILE) { items[offset + position] } else { fill }
            };
            let case = |index: usize| format!("item {index}, with {len} at offset {offset}");
            same_items(held.to_vec()?.as_flattened(), deal(team, run).into_iter().map(item), case)?;
            same_items(
                &output.to_vec()?,
                (0..items.len()).map(|index| item(index.wrapping_sub(offset))),
                case,
            )?;
        }
    }
    Ok(())
}

fn blocked(rig: &Rig) -> Result<()> {
    check::<u32, Blocked>(rig, 1, ITEMS)?;
    check::<u16, Blocked>(rig, 1, ITEMS)?;
    check::<u8, Blocked>(rig, 1, ITEMS)
}

fn striped(rig: &Rig) -> Result<()> {
    check::<u32, Striped<1>>(rig, THREADS as usize, 1)?;
    check::<u32, Striped<4>>(rig, THREADS as usize, 4)
}

fn warp_striped(rig: &Rig) -> Result<()> {
    check::<u32, WarpStriped<1>>(rig, 32, 1)?;
    check::<u64, WarpStriped<2>>(rig, 32, 2)
}

/// Results cannot show this.
fn whole_tiles_move_in_vectors(rig: &Rig) -> Result<()> {
    let name = copy_tile::<u32, Striped<4>>().name();
    let mut kernels = rig.ptx(name)?.split(".entry ");
    let text = kernels.find(|text| text.starts_with(&format!("{name}("))).unwrap_or_default();
    for access in ["ld.global.nc.v4", "st.shared.v4", "ld.shared.v4", "st.global.v4"] {
        let count = text.replace("::cta", "").matches(access).count();
        ensure!(count == ITEMS / 4, "`{name}` has {count} of `{access}`");
    }
    Ok(())
}
