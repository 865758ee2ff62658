//! The typed shuffles, against what their docs say.

pub mod raw;

use anyhow::{Context, Result};
use ptxkit_check_kernels::shuffle::{self as kernels, Everything, NONE};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::{dawdle, has, lane_masks, lanes_where, random_bits};

checks![
    every_width,
    subsets_of_a_warp,
    across_branches,
    diverging_tiles,
    ragged_blocks,
    every_type,
    bools_and_tuples
];

/// The value of each mode's source, if it is a member of the caller's run of `width` lanes.
fn checked(members: u32, width: u32, lane: u32, operand: u32) -> [u32; 4] {
    let place = lane % width;
    let first = lane / width * width;
    let sources = [operand, place.wrapping_sub(operand), place + operand, place ^ operand];
    sources.map(|source| {
        if source < width && has(members, first + source) { 100 + first + source } else { NONE }
    })
}

fn unchecked(width: u32, lane: u32, operand: u32) -> [u32; 4] {
    let place = lane % width;
    let distance = operand % 32;
    let sources = [
        lane - place + operand % width,
        if place >= distance { lane - distance } else { lane },
        if place + distance < width { lane + distance } else { lane },
        if (lane ^ distance) / width <= lane / width { lane ^ distance } else { lane },
    ];
    sources.map(|source| 100 + source)
}

fn every_width(rig: &Rig) -> Result<()> {
    const OPERANDS: u32 = 70;
    let split = |thread: u32| (1 << (thread / 32 / OPERANDS), thread / 32 % OPERANDS, thread % 32);
    let mut out = rig.output(6 * 32 * OPERANDS as usize)?;
    rig.launch(kernels::shuffle_widths, Launch::blocks((OPERANDS, 6)), (&mut out,))?;
    let model = (0..out.len() as u32).map(split).map(|(width, operand, lane)| {
        let plain = unchecked(width, lane, operand);
        let checked = checked(u32::MAX, width, lane, operand);
        let segment: [u32; 8] = bytemuck::cast([plain, checked]);
        let mut tile = segment;
        if operand % 32 >= width {
            tile[3] = NONE;
        }
        [segment, tile]
    });
    same_items(&out.to_vec()?, model, |index| {
        format!("(width, operand, lane) {:?}", split(index as u32))
    })
}

fn subsets_of_a_warp(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let masks = lane_masks(&mut rng, rig.scaled(4096, 192));
    let cases: Vec<[u32; 2]> =
        masks.iter().map(|&mask| [mask, rng.u32(..36) >> rng.u32(..3)]).collect();
    let mut out = rig.output(cases.len() * 32)?;
    rig.launch(
        kernels::shuffle_subsets,
        Launch::blocks(cases.len() as u32),
        (&rig.upload(&cases)?, &mut out),
    )?;
    let expect = |[mask, operand]: [u32; 2], lane: u32, width: u32| {
        let members = lanes_where(|other| {
            has(mask, other) == has(mask, lane) && other / width == lane / width
        });
        let [idx, up, down, xor] = checked(members, width, lane, operand);
        let leader = members.trailing_zeros();
        [idx, up, down, xor, 100 + leader, 200 + leader]
    };
    let model = cases
        .iter()
        .flat_map(|&case| (0..32).map(move |lane| [32, 8].map(|width| expect(case, lane, width))));
    same_items(&out.to_vec()?, model, |index| {
        format!("lane {} of {:x?}", index % 32, cases[index / 32])
    })
}

fn across_branches(rig: &Rig) -> Result<()> {
    let delay = rig.scaled(1000, 5);
    for left in lane_masks(&mut rig.rng(), 32) {
        let mut out = rig.output(64)?;
        rig.launch(kernels::shuffle_across_branches, Launch::blocks(1), (left, delay, &mut out))?;
        let given = |thread: u32| {
            if has(left, thread % 32) { dawdle(thread, delay) } else { 2000 + thread }
        };
        let model = |thread: u32| {
            if has(left, thread % 32) { !given(thread ^ 5) } else { given(thread ^ 5) }
        };
        same_per_thread(&out.to_vec()?, model)
            .with_context(|| format!("with lanes {left:#x} on the left"))?;
    }
    Ok(())
}

fn diverging_tiles(rig: &Rig) -> Result<()> {
    let input: [u32; 64] = random_bits(&mut rig.rng());
    for width in [2, 4, 8, 16] {
        let mut model = input;
        for (number, tile) in model.chunks_mut(width).enumerate() {
            for place in (0..=number).flat_map(|_| 1..width) {
                tile[place] = tile[place].wrapping_add(tile[place - 1]);
            }
        }
        let mut out = rig.output(64)?;
        rig.launch(
            kernels::scan_in_diverging_tiles,
            Launch::blocks(1),
            (width as u32, &rig.upload(&input)?, &mut out),
        )?;
        same_items(&out.to_vec()?, model, |thread| {
            format!("thread {thread}, in tiles of {width}")
        })?;
    }
    Ok(())
}

/// An absent lane reads as 0 on a card, which a sum would hide and a negative maximum does not.
fn ragged_blocks(rig: &Rig) -> Result<()> {
    for size in (1..=33).chain([48, 1023, 1024]) {
        for (input, expected) in [
            ((1..=size).collect::<Vec<i32>>(), [size, size * (size + 1) / 2]),
            ((-size..0).collect(), [-1, -size * (size + 1) / 2]),
        ] {
            let mut out = rig.output(1)?;
            let launch = Launch::blocks(1).block(size as u32);
            rig.launch(kernels::reduce_ragged_block, launch, (&rig.upload(&input)?, &mut out))?;
            same_items(&out.to_vec()?, [expected], |_| {
                format!("the maximum and sum of {size} threads")
            })?;
        }
    }
    Ok(())
}

fn every_type(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let mut make = || Everything {
        float: rng.i32(..) as f32,
        double: rng.i64(..) as f64,
        ..random_bits(&mut rng)
    };
    let input: Vec<Everything> = (0..32).map(|_| make()).collect();
    let mut out = rig.output(32)?;
    rig.launch(kernels::shuffle_types, Launch::blocks(1), (&rig.upload(&input)?, &mut out))?;
    same_per_thread(&out.to_vec()?, |lane| [input[31 - lane as usize]; 2])
}

fn bools_and_tuples(rig: &Rig) -> Result<()> {
    let input: [u32; 32] = random_bits(&mut rig.rng());
    let mut out = rig.output(32)?;
    rig.launch(
        kernels::shuffle_bools_and_tuples,
        Launch::blocks(1),
        (&rig.upload(&input)?, &mut out),
    )?;
    same_per_thread(&out.to_vec()?, |lane| {
        let word = u64::from(input[31 - lane as usize]);
        [
            word >> 3 & 1,
            word,
            (word as f32).to_bits().into(),
            word.wrapping_neg(),
            word & 0xff,
            word >> 16,
        ]
    })
}
