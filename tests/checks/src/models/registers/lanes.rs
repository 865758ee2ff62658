//! Lane masks, and the indices of threads and blocks.

use anyhow::{Context, Result};
use ptxkit::lane::LaneMask;
use ptxkit_check_kernels::registers::lanes::{self as kernels, Position};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_per_thread;
use crate::inputs::{has, lane_masks, lanes_where, position};

checks![in "lanes" => masks_and_indices, in_a_fixed_shape, shape_of_a_token, sets];

const GRID: [u32; 3] = [2, 3, 4];
const BLOCKS: usize = 24;

fn expect(number: u32, shape: [u32; 3]) -> Position {
    let size: u32 = shape.iter().product();
    let rank = number % size;
    let block = position(number / size, GRID);
    let lane = rank % 32;
    let thread = position(rank, shape);
    let relations = [u32::eq, u32::lt, u32::le, u32::gt, u32::ge];
    Position {
        lane,
        masks: relations.map(|holds| lanes_where(|other| holds(&other, &lane))),
        thread,
        block_shape: shape,
        block,
        grid_shape: GRID,
        rank,
        warp: rank / 32,
        warp_count: size.div_ceil(32),
        global_index: (block[0] * shape[0] + thread[0]) as usize,
        global_size: (GRID[0] * shape[0]) as usize,
    }
}

fn masks_and_indices(rig: &Rig) -> Result<()> {
    for shape in [
        [1, 1, 1],
        [32, 1, 1],
        [45, 1, 1],
        [1024, 1, 1],
        [8, 8, 1],
        [7, 9, 1],
        [4, 4, 4],
        [3, 5, 7],
        [1, 1, 64],
    ] {
        let mut out = rig.output(BLOCKS * shape.iter().product::<u32>() as usize)?;
        rig.launch(kernels::positions, Launch::blocks(GRID).block(shape), (&mut out,))?;
        same_per_thread(&out.to_vec()?, |number| expect(number, shape))
            .with_context(|| format!("in blocks of {shape:?}"))?;
    }
    Ok(())
}

fn in_a_fixed_shape(rig: &Rig) -> Result<()> {
    let mut out = rig.output(BLOCKS * 105)?;
    rig.launch(kernels::positions_in_5x3x7, Launch::blocks(GRID), (&mut out,))?;
    same_per_thread(&out.to_vec()?, |number| expect(number, [5, 3, 7]))
}

fn shape_of_a_token(rig: &Rig) -> Result<()> {
    for shape @ (x, y) in [(64, 1), (32, 2), (64, 2), (63, 1)] {
        let mut out = rig.output((x * y) as usize)?;
        rig.launch(kernels::block_is_64, Launch::blocks(1).block(shape), (&mut out,))?;
        same_per_thread(&out.to_vec()?, |_| u32::from(shape == (64, 1)))
            .with_context(|| format!("in {shape:?}"))?;
    }
    Ok(())
}

fn sets(rig: &Rig) -> Result<()> {
    let masks = [lane_masks(&mut rig.rng(), 255), vec![0]].concat();
    let sets: Vec<LaneMask> = masks.iter().copied().map(LaneMask::from_bits).collect();
    let mut out = rig.output(256)?;
    rig.launch(kernels::lane_sets, Launch::blocks(1).block(256), (&rig.upload(&sets)?, &mut out))?;
    same_per_thread(&out.to_vec()?, |thread| {
        let lanes = || (0..32).filter(|&lane| has(masks[thread as usize], lane));
        let hash = lanes().fold(1_u32, |hash, lane| hash.wrapping_mul(33).wrapping_add(lane));
        [lanes().min().unwrap_or(99), lanes().max().unwrap_or(99), lanes().count() as u32, hash]
    })
}
