//! The raw `shfl.sync`, against the pseudo-code in the ISA.

use anyhow::{Context, Result};
use ptxkit_check_kernels::shuffle::{Case, Outcome, shfl_cases};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::{has, lane_masks, lanes_where};

checks![every_operand_clamp_and_segment, random_partial_masks, cases_of_libcudacxx];

const IDX: usize = 0;
const UP: usize = 1;
const DOWN: usize = 2;
const BFLY: usize = 3;

/// The lane that `lane` reads, and whether that was in range.
fn source(mode: usize, lane: u32, case: &Case) -> (u32, bool) {
    let operand = (case.operand.wrapping_add(lane.wrapping_mul(case.operand_step)) & 31) as i32;
    let own = lane as i32;
    let clamp = case.control as i32 & 31;
    let segment = case.control as i32 >> 8 & 31;
    let bound = own & segment | clamp & !segment;
    let wanted = match mode {
        IDX => own & segment | operand & !segment,
        UP => own - operand,
        DOWN => own + operand,
        _ => own ^ operand,
    };
    let in_range = if mode == UP { wanted >= bound } else { wanted <= bound };
    (if in_range { wanted as u32 } else { lane }, in_range)
}

fn case(operand: u32, operand_step: u32, control: u32, members: u32) -> Case {
    let case = Case { operand, operand_step, control, members, defined: [0; 4] };
    let defined = |mode: usize| lanes_where(|lane| has(members, source(mode, lane, &case).0));
    Case { defined: [IDX, UP, DOWN, BFLY].map(defined), ..case }
}

fn run(rig: &Rig, values: &[u32], cases: &[Case]) -> Result<Vec<[Outcome; 4]>> {
    let mut out = rig.zeroed(cases.len() * 32)?;
    let launch = Launch::blocks(cases.len() as u32);
    rig.launch(shfl_cases, launch, (&rig.upload(values)?, &rig.upload(cases)?, &mut out))?;
    Ok(out.to_vec()?)
}

fn outcome(value: u32, predicate: bool) -> Outcome {
    Outcome { value, value_with_predicate: value, predicate: predicate.into() }
}

fn compare(rig: &Rig, cases: &[Case]) -> Result<()> {
    let values: Vec<u32> = (0..32_u32).map(|lane| (100 + lane).wrapping_mul(0x0101_0181)).collect();
    let expect = |case: &Case, lane: u32, mode: usize| match source(mode, lane, case) {
        _ if !has(case.members, lane) => Outcome::default(),
        (from, in_range) => {
            outcome(if has(case.members, from) { values[from as usize] } else { 0 }, in_range)
        }
    };
    let model = cases.iter().flat_map(|case| {
        (0..32).map(move |lane| [IDX, UP, DOWN, BFLY].map(|mode| expect(case, lane, mode)))
    });
    let describe = |index: usize| {
        format!("idx, up, down and bfly in lane {} of {:x?}", index % 32, cases[index / 32])
    };
    same_items(&run(rig, &values, cases)?, model, describe)
}

fn every_operand_clamp_and_segment(rig: &Rig) -> Result<()> {
    let numbers = (0..32 * 32 * 32).step_by(rig.scaled(1, 13));
    let cases = numbers.map(|n| case(n % 32, 0, (n / 1024) << 8 | (n / 32 % 32), u32::MAX));
    compare(rig, &cases.collect::<Vec<Case>>())
}

/// Each lane has its own operand, and the bits that the ISA ignores are set at random.
fn random_partial_masks(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let masks = lane_masks(&mut rng, rig.scaled(8192, 256));
    let cases = masks.iter().map(|&members| case(rng.u32(..), rng.u32(..4), rng.u32(..), members));
    compare(rig, &cases.collect::<Vec<Case>>())
}

/// The situations that NVIDIA tests, with the answers written out, so that they hold the model too.
fn cases_of_libcudacxx(rig: &Rig) -> Result<()> {
    type Answer = fn(u32) -> Option<u32>;
    let table: [(&str, usize, u32, u32, Answer); 9] = [
        ("idx", IDX, 0x001f, u32::MAX, |_| Some(2)),
        ("up", UP, 0x0000, u32::MAX, |lane| lane.checked_sub(2)),
        ("down", DOWN, 0x001f, u32::MAX, |lane| (lane < 30).then_some(lane + 2)),
        ("bfly", BFLY, 0x001f, u32::MAX, |lane| Some(lane ^ 2)),
        ("idx among four lanes", IDX, 0x001f, 0b1111, |_| Some(2)),
        ("idx in halves", IDX, 0x101f, u32::MAX, |lane| Some(if lane < 16 { 2 } else { 18 })),
        ("up in halves", UP, 0x1000, u32::MAX, |lane| (lane % 16 >= 2).then(|| lane - 2)),
        ("down in halves", DOWN, 0x101f, u32::MAX, |lane| (lane % 16 < 14).then_some(lane + 2)),
        ("bfly in halves", BFLY, 0x101f, u32::MAX, |lane| Some(lane ^ 2)),
    ];
    let lanes: Vec<u32> = (0..32).collect();
    for (name, mode, control, members, answer) in table {
        let results = run(rig, &lanes, &[case(2, 0, control, members)])?;
        let results: Vec<Outcome> =
            results.iter().take(members.count_ones() as usize).map(|all| all[mode]).collect();
        same_per_thread(&results, |lane| {
            outcome(answer(lane).unwrap_or(lane), answer(lane).is_some())
        })
        .context(name)?;
    }
    Ok(())
}
