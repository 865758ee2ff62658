//! `ldmatrix`, `stmatrix` and `movmatrix`, through typed fragments and tiles of labelled items.

use std::array::from_fn;

use anyhow::{Context, Result, bail, ensure};
use ptxkit::launch::Instance;
use ptxkit::tensor::{Swizzle, Swizzle32, Swizzle64, Swizzle128, Unswizzled};
use ptxkit_check_kernels::matrix::transfer::{
    self as kernels, LOADS, Picture, ROWS, STORES, label,
};
use ptxkit_host::Launch;

use crate::check::checks;
use crate::compare::same_items;
use crate::{Rig, Verdict};

checks![loads, loads_of_bytes, transposes, stores, bad_corners];

/// `item` inside `extent`, and zeros around it.
fn picture([rows, columns]: [u32; 2], item: impl Fn(u32, u32) -> u16) -> Picture {
    from_fn(|row| {
        from_fn(|column| match (row as u32, column as u32) {
            (row, column) if row < rows && column < columns => item(row, column),
            _ => 0,
        })
    })
}

fn loads_from<S: Swizzle, const COLUMNS: usize>(rig: &Rig) -> Result<()>
where
    kernels::load_fragments<S, COLUMNS>: Instance,
{
    for [top, left] in [[0, 0], [8, COLUMNS as u32 - 16]] {
        let mut out = rig.zeroed(2)?;
        let kernel = kernels::load_fragments::<S, COLUMNS>;
        rig.launch(kernel, Launch::blocks(1), ([top, left], &mut out))?;
        let plain = LOADS.map(|extent| picture(extent, |i, j| label([top + i, left + j])));
        let turned = LOADS.map(|extent| picture(extent, |i, j| label([top + j, left + i])));
        same_items(out.to_vec()?.as_flattened(), [plain, turned].concat(), |index| {
            format!("load {index} at [{top}, {left}] of a tile {COLUMNS} wide")
        })?;
    }
    Ok(())
}

fn loads(rig: &Rig) -> Result<()> {
    loads_from::<Unswizzled, 24>(rig)?;
    loads_from::<Swizzle32, 16>(rig)?;
    loads_from::<Swizzle64, 32>(rig)?;
    loads_from::<Swizzle128, 64>(rig)
}

fn loads_of_bytes(rig: &Rig) -> Result<()> {
    let mut out = rig.zeroed(2)?;
    rig.launch(kernels::load_bytes, Launch::blocks(1), ([8, 16], &mut out))?;
    let model = picture([16, 32], |row, column| label([8 + row, 16 + column]) & 0xff);
    same_items(&out.to_vec()?, [model; 2], |index| format!("load {index}"))
}

fn transposes(rig: &Rig) -> Result<()> {
    let mut out = rig.zeroed(STORES.len())?;
    rig.launch(kernels::transpose_fragments, Launch::blocks(1), (&mut out,))?;
    let model = STORES.map(|[rows, columns]| picture([columns, rows], |i, j| label([j, i])));
    same_items(&out.to_vec()?, model, |index| format!("{:?}", STORES[index]))
}

fn stores_into<S: Swizzle, const COLUMNS: usize>(rig: &Rig) -> Result<()>
where
    kernels::store_fragments<S, COLUMNS>: Instance,
{
    let corner = [16, 8];
    let mut out = rig.output(8)?;
    rig.launch(kernels::store_fragments::<S, COLUMNS>, Launch::blocks((4, 2)), (corner, &mut out))?;
    for (number, tile) in out.to_vec()?.iter().enumerate() {
        let [rows, columns] = STORES[number % 4];
        let is_transposed = number >= 4;
        let model = (0..ROWS * COLUMNS).map(|index| {
            let i = ((index / COLUMNS) as u32).wrapping_sub(corner[0]);
            let j = ((index % COLUMNS) as u32).wrapping_sub(corner[1]);
            let (i, j) = if is_transposed { (j, i) } else { (i, j) };
            if i < rows && j < columns { label([i, j]) } else { 0 }
        });
        let device: Vec<u16> = tile.as_flattened().iter().map(|item| item.to_bits()).collect();
        same_items(&device, model, |index| format!("[{}, {}]", index / COLUMNS, index % COLUMNS))
            .with_context(|| format!("store {number} into a tile {COLUMNS} wide"))?;
    }
    Ok(())
}

fn stores(rig: &Rig) -> Result<()> {
    stores_into::<Unswizzled, 24>(rig)?;
    stores_into::<Swizzle128, 64>(rig)
}

fn bad_corners(rig: &Rig) -> Result<Verdict> {
    if !rig.is_simulated() {
        return Ok(Verdict::Skipped("a panic would end the card's context".to_owned()));
    }
    // Three reach outside the tile, and two are not aligned.
    for (index, corner) in [[24, 0], [0, 48], [!7, 0], [4, 0], [0, 8]].into_iter().enumerate() {
        let arguments = (corner, &mut rig.zeroed(2)?);
        let Err(error) = rig.launch(kernels::load_bytes, Launch::blocks(1), arguments) else {
            bail!("a load at {corner:?} did not panic");
        };
        ensure!(
            error.to_string().contains(if index < 3 {
                "outside the tile"
            } else {
                "starts at a multiple"
            }),
            "a load at {corner:?} gave: {error}"
        );
    }
    Ok(().into())
}
