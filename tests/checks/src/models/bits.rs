//! `bfe`, `bfi` and `bfind`, against the ISA's loops over single bits.

use anyhow::{Context, Result};
use ptxkit_check_kernels::bits as kernels;
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![every_position_and_length, shift_to_the_top_bit];

fn bit(value: u64, index: u32) -> u64 {
    value >> index & 1
}

fn bfe(width: u32, is_signed: bool, base: u64, pos: u32, len: u32) -> u64 {
    let fill = if is_signed && len > 0 { bit(base, (pos + len - 1).min(width - 1)) } else { 0 };
    let source =
        |index: u32| if index < len && pos + index < width { bit(base, pos + index) } else { fill };
    (0..width).map(|index| source(index) << index).sum()
}

fn bfi(width: u32, base: u64, field: u64, pos: u32, len: u32) -> u64 {
    let source = |index: u32| match (pos..pos + len).contains(&index) {
        true => bit(field, index - pos),
        false => bit(base, index),
    };
    (0..width).map(|index| source(index) << index).sum()
}

fn bfind_shiftamt(width: u32, is_signed: bool, value: u64) -> u32 {
    let sign = if is_signed { bit(value, width - 1) } else { 0 };
    (0..width).find(|shift| bit(value, width - 1 - shift) != sign).unwrap_or(u32::MAX)
}

fn every_position_and_length(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    // A value and its complement give each bit both states, and so each field both signs.
    let base = rng.u64(..);
    let field = rng.u64(..);
    let mut operands = vec![(base, field), (!base, !field)];
    operands.extend(rig.scaled(&[(0, u64::MAX), (u64::MAX, 0)][..], &[]));

    let cases = || (0..=255_u8).flat_map(|pos| (0..=255_u8).map(move |len| (pos, len)));
    for (base, field) in operands {
        let describe = |index: usize| {
            format!("{base:#x}, {field:#x} at {}, {} long", index / 256, index % 256)
        };
        let model: Vec<[u64; 6]> = cases()
            .map(|(pos, len)| {
                let extract = |width: u32, is_signed: bool| {
                    bfe(width, is_signed, base, pos.into(), len.into())
                };
                let insert = |width: u32| bfi(width, base, field, pos.into(), len.into());
                [
                    extract(32, false),
                    extract(32, true),
                    extract(64, false),
                    extract(64, true),
                    insert(32),
                    insert(64),
                ]
            })
            .collect();
        let mut out = rig.output(model.len())?;
        rig.launch(kernels::bit_fields, Launch::blocks(256), (base, field, &mut out))?;
        same_items(&out.to_vec()?, model.iter().copied(), describe)?;

        let on_host: Vec<[u64; 6]> =
            cases().map(|(pos, len)| kernels::fields(base, field, pos, len)).collect();
        same_items(&on_host, model, describe).context("on the host")?;
    }
    Ok(())
}

fn shift_to_the_top_bit(rig: &Rig) -> Result<()> {
    let noise = rig.rng().u64(..) | 1 << 63;
    let values: Vec<u64> =
        (0..64).flat_map(|shift| [1 << shift, noise >> shift]).chain([0]).collect();
    let values: Vec<u64> = values.iter().flat_map(|&value| [value, !value]).collect();
    let model = || {
        let forms = [(32, false), (32, true), (64, false), (64, true)];
        values.iter().map(move |&value| {
            forms.map(|(width, is_signed)| bfind_shiftamt(width, is_signed, value))
        })
    };
    let describe = |index: usize| format!("{:#x}", values[index]);

    let mut out = rig.output(values.len())?;
    let launch = Launch::blocks(1).block(values.len() as u32);
    rig.launch(kernels::shifts_to_top, launch, (&rig.upload(&values)?, &mut out))?;
    same_items(&out.to_vec()?, model(), describe)?;
    let on_host: Vec<[u32; 4]> = values.iter().map(|&value| kernels::shifts(value)).collect();
    same_items(&on_host, model(), describe).context("on the host")
}
