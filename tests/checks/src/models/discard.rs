//! `discard.global.L2`.
//!
//! On a card: write an old value, evict the L2 cache, write a new one, discard, and evict again.
//! Lines that were really discarded are then old again. The ISA makes it a hint, so a card that keeps
//! them is right too, and the check is then inconclusive. The simulator marks them as undefined.

use std::ops::Range;

use anyhow::{Result, ensure};
use ptxkit_check_kernels::discard as kernels;
use ptxkit_host::sim::FindingKind;
use ptxkit_host::{Buffer, Launch};

use crate::check::checks;
use crate::compare::same_items;
use crate::{Rig, Verdict};

checks![
    whole_lines_are_dropped,
    every_start_and_end,
    empty_and_short_ranges,
    shared_and_local_stay
];

const LINE: usize = 128;
const OLD: u8 = 0x11;
const NEW: u8 = 0xee;

type Bytes = Buffer<[u32; 4]>;

fn fill(rig: &Rig, bytes: &mut Bytes, value: u8) -> Result<()> {
    Ok(rig.launch(kernels::fill, Launch::blocks(rig.scaled(1024, 4)), (value, bytes))?)
}

/// Discards the ranges from a buffer of `len` bytes, and says for each line whether it lost its value.
fn lost_lines(rig: &Rig, len: usize, ranges: &[Range<usize>]) -> Result<Vec<bool>> {
    let operands: Vec<[u32; 2]> =
        ranges.iter().map(|range| [range.start as u32, range.len() as u32]).collect();
    let operands = rig.upload(&operands)?;
    let mut bytes = rig.device.alloc(len / 16)?;
    // Several times the largest L2 cache.
    let mut ballast = rig.device.alloc(rig.scaled(512 << 20, 0) / 16)?;
    fill(rig, &mut bytes, OLD)?;
    fill(rig, &mut ballast, 1)?;
    fill(rig, &mut bytes, NEW)?;
    rig.launch(kernels::discard_ranges, Launch::threads(ranges.len()), (&operands, &mut bytes))?;
    fill(rig, &mut ballast, 2)?;

    let is_lost = |line: &[[u32; 4]]| bytemuck::cast_slice::<_, u8>(line) != [NEW; LINE];
    if !rig.is_simulated() {
        return Ok(bytes.to_vec()?.chunks(LINE / 16).map(is_lost).collect());
    }
    let read = |line: usize| match bytes.slice(line * LINE / 16..(line + 1) * LINE / 16).to_vec() {
        Err(error)
            if error
                .findings()
                .iter()
                .any(|finding| finding.kind == FindingKind::UndefinedValue) =>
        {
            Ok(true)
        }
        words => Ok(is_lost(&words?)),
    };
    (0..len / LINE).map(read).collect()
}

/// Gives how many of the whole lines inside the ranges were lost, and how many there are. Fails if
/// any other line changed. Each range has five lines of its own.
fn discard_in_slots(rig: &Rig, ranges: &[Range<usize>]) -> Result<[usize; 2]> {
    const SLOT: usize = 5 * LINE;
    let mut lost_inside = 0;
    let mut inside = 0;
    // A larger buffer would be written back in part before the discard.
    for ranges in ranges.chunks((1 << 20) / SLOT) {
        let placed = ranges
            .iter()
            .zip((0..).step_by(SLOT))
            .map(|(range, slot)| slot + range.start..slot + range.end);
        let lost = lost_lines(rig, ranges.len() * SLOT, &placed.collect::<Vec<_>>())?;
        for (range, lost) in ranges.iter().zip(lost.chunks(SLOT / LINE)) {
            for (line, &is_lost) in lost.iter().enumerate() {
                let is_inside = range.start <= line * LINE && (line + 1) * LINE <= range.end;
                ensure!(
                    is_inside || !is_lost,
                    "discarding the bytes {range:?} changed line {line}, which is not whole in them"
                );
                (lost_inside, inside) =
                    (lost_inside + usize::from(is_lost), inside + usize::from(is_inside));
            }
        }
    }
    Ok([lost_inside, inside])
}

fn most_are_lost(rig: &Rig, [lost, lines]: [usize; 2]) -> Result<Verdict> {
    let text = format!("{lost} of {lines} discarded lines lost their value, and no other did");
    ensure!(!rig.is_simulated() || lost == lines, "only {text}");
    Ok(match lost * 10 >= lines * 9 {
        true => Verdict::Passed(text),
        false => Verdict::Inconclusive(format!("the card seldom takes the hint: only {text}")),
    })
}

fn whole_lines_are_dropped(rig: &Rig) -> Result<Verdict> {
    let len = rig.scaled(1 << 20, 1 << 15);
    ensure!(!lost_lines(rig, len, &[])?.contains(&true), "the control lost lines with no discard");
    let pages: Vec<Range<usize>> =
        (0..len).step_by(8192).map(|start| start..start + 4096).collect();
    let lost = lost_lines(rig, len, &pages)?;
    let count = |half: usize| {
        lost.chunks(32).skip(half).step_by(2).flatten().filter(|&&is_lost| is_lost).count()
    };
    ensure!(count(1) == 0, "{} lines outside the ranges changed", count(1));
    most_are_lost(rig, [count(0), lost.len() / 2])
}

fn every_start_and_end(rig: &Rig) -> Result<Verdict> {
    let ends: Vec<usize> = rig.scaled((0..LINE).collect(), vec![0, 1, 64, 127]);
    let mut ranges = Vec::new();
    for start in LINE..2 * LINE {
        ranges.extend(ends.iter().map(|end| start..3 * LINE + end));
        ranges.extend([128, 129, 256, 257].map(|len| start..start + len));
    }
    most_are_lost(rig, discard_in_slots(rig, &ranges)?)
}

fn empty_and_short_ranges(rig: &Rig) -> Result<()> {
    let ranges = (LINE..2 * LINE).flat_map(|start| [0, 1, 127].map(|len| start..start + len));
    discard_in_slots(rig, &ranges.collect::<Vec<_>>()).map(drop)
}

fn shared_and_local_stay(rig: &Rig) -> Result<()> {
    let mut out = rig.output(1)?;
    rig.launch(kernels::discard_elsewhere, Launch::blocks(1), (1000, &mut out))?;
    same_items(&out.to_vec()?, [[(1000..1128).sum::<u32>(); 2]], |_| "the sums of both".into())
}
