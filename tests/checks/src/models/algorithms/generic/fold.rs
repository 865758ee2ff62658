//! Reductions and scans, against a loop over each segment.

use std::fmt::Debug;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit::math::{Bf16, F16};
use ptxkit::mem::Plain;
use ptxkit_algorithms::{Algorithms, ArgMax, ArgMin, Best, Min, Prefix, Split, Sum, scratch};
use ptxkit_check_kernels::jobs::{Affine, Compose};
use ptxkit_jobs::Fold;

use super::super::Guarded;
use super::{Shape, load, random_map, same_bits};
use crate::Rig;
use crate::check::checks;

checks![reductions, scans, scans_in_place, float_sums_repeat_and_are_close];

/// Makes items, and folds them one by one.
struct Model<T, S, O> {
    item: fn(&mut Rng) -> T,
    start: S,
    step: fn(S, T, usize) -> S,
    finish: fn(S) -> O,
}

/// The first item that `beats` all before it.
fn best<T>(best: Best<T>, value: T, index: usize, beats: impl Fn(&T, &T) -> bool) -> Best<T> {
    if best.index == usize::MAX || beats(&value, &best.value) {
        Best { index, value }
    } else {
        best
    }
}

/// Few values, so that they tie, and now and then a NaN.
fn rough(rng: &mut Rng) -> f32 {
    match rng.u16(..2000) {
        0 => f32::NAN,
        1..50 => [0.0, -0.0][rng.usize(..2)],
        _ => rng.i16(-500..500).into(),
    }
}

// Sums of small integers are exact in any order.
const SUM: Model<f32, f32, f32> = Model {
    item: |rng| rng.i8(-8..=8).into(),
    start: 0.0,
    step: |sum, item, _| sum + item,
    finish: |sum| sum,
};
const COMPOSE: Model<Affine, Affine, Affine> = Model {
    item: random_map,
    start: Affine { scale: 1, offset: 0, depth: 0 },
    step: |so_far, Affine { scale, offset, depth }, _| Affine {
        scale: scale.wrapping_mul(so_far.scale),
        offset: scale.wrapping_mul(so_far.offset).wrapping_add(offset),
        depth: depth.wrapping_add(so_far.depth),
    },
    finish: |map| map,
};
const BYTE_SUM: Model<u8, u8, u8> = Model {
    item: |rng| rng.u8(..),
    start: 0,
    step: |sum, item, _| sum.wrapping_add(item),
    finish: |sum| sum,
};

fn shapes(rig: &Rig, rng: &mut Rng) -> Vec<Shape> {
    let mut shapes = vec![
        Shape::Whole(0),
        Shape::Whole(1),
        Shape::Whole(66_001),
        Shape::Rows { rows: 700, len: 1 },
        Shape::Rows { rows: 123, len: 77 },
        Shape::Rows { rows: 2, len: 8193 },
        Shape::Segments(vec![0, 0]),
        Shape::ragged(rng, &[257, 1025, 33_000], 300),
    ];
    if !rig.is_simulated() {
        shapes.extend([8191, 8192, 32_768, 65_536, 262_145, 3_000_001].map(Shape::Whole));
        let rows = [
            (100_003, 3),
            (5000, 128),
            (299, 1001),
            (2049, 4097),
            (30, 4096),
            (9, 16_384),
            (7, 128_256),
        ];
        shapes.extend(rows.map(|(rows, len)| Shape::Rows { rows, len }));
        let long = Vec::from_iter((0..200).map(|_| rng.usize(..1 << 17) >> rng.u8(..10)));
        shapes.extend([0, 100_001].map(|short| Shape::ragged(rng, &long, short)));
        shapes.push(Shape::Segments(vec![16_384, 32_768, 8192, 8192, 1, 300_000]));
    }
    shapes
}

fn check_reduce<T: Plain, Op: Fold<T, Output: Debug>, S: Copy>(
    rig: &Rig,
    jobs: &Algorithms,
    operator: Op,
    model: &Model<T, S, Op::Output>,
) -> Result<()> {
    let (device, mut rng) = (jobs.device(), rig.rng());
    for (turn, shape) in shapes(rig, &mut rng).into_iter().enumerate() {
        let items = Vec::from_iter((0..shape.len()).map(|_| (model.item)(&mut rng)));
        let (input, split) = (Guarded::holding(device, turn % 4, &items)?, shape.upload(device)?);
        let mut results = Guarded::new(device, 1, shape.ranges().len())?;
        let mut memory =
            Guarded::new(device, turn, scratch::reduce::<T, Op>(items.len(), split.split()))?;
        jobs.reduce_into(
            input.view(),
            split.split(),
            operator,
            results.view_mut(),
            memory.view_mut(),
        )?;
        memory.check()?;
        let fold = |range| {
            let items: &[T] = &items[range];
            (model.finish)(
                (0..)
                    .zip(items)
                    .fold(model.start, |state, (at, &item)| (model.step)(state, item, at)),
            )
        };
        same_bits(results.read()?, shape.ranges().into_iter().map(fold), &shape.describe::<T>())?;
    }
    Ok(())
}

fn reductions(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    check_reduce(rig, &jobs, Sum, &SUM)?;
    check_reduce(rig, &jobs, Compose, &COMPOSE)?;
    // A sum that ran in `Bf16` would stall at 256.
    let item = |rng: &mut Rng| Bf16::from_f32(rng.u8(..2).into());
    let step = |sum: f32, item: Bf16, _| sum + item.to_f32();
    check_reduce(rig, &jobs, Sum, &Model { item, start: 0.0, step, finish: Bf16::from_f32 })?;
    let start = Best { index: usize::MAX, value: 0 };
    let step = |so_far, item, index| best(so_far, item, index, u8::gt);
    let item = |rng: &mut Rng| rng.u8(..) & rng.u8(..) & rng.u8(..);
    check_reduce(rig, &jobs, ArgMax, &Model { item, start, step, finish: |best| best })?;
    let start = Best { index: usize::MAX, value: f64::NAN };
    let step = |so_far, item, index| {
        best(so_far, item, index, |a: &f64, b| a < b || b.is_nan() && !a.is_nan())
    };
    let item = |rng: &mut Rng| if rng.bool() { f64::NAN } else { rough(rng).abs().into() };
    check_reduce(rig, &jobs, ArgMin, &Model { item, start, step, finish: |best| best })
}

fn scanned<T: Copy, S: Copy, O>(
    model: &Model<T, S, O>,
    items: &[T],
    shape: &Shape,
    prefix: Prefix,
) -> Vec<O> {
    let mut results = Vec::new();
    for range in shape.ranges() {
        let mut state = model.start;
        for (index, &item) in items[range].iter().enumerate() {
            let before = state;
            state = (model.step)(state, item, index);
            results.push((model.finish)(if prefix == Prefix::Exclusive { before } else { state }));
        }
    }
    results
}

/// Each shape, with a kind of prefix and the offsets of the input and the output.
fn scan_cases(rig: &Rig, rng: &mut Rng) -> Vec<(Shape, Prefix, [usize; 2])> {
    let kinds =
        [(Prefix::Inclusive, [0, 0]), (Prefix::Exclusive, [0, 1]), (Prefix::Exclusive, [3, 0])];
    let cases = |(turn, shape): (usize, Shape)| {
        let kinds = kinds.into_iter().cycle().skip(turn + 1).take(if shape.len() < 1_000_000 {
            rig.scaled(3, 1)
        } else {
            1
        });
        kinds.map(move |(prefix, offsets)| (shape.clone(), prefix, offsets))
    };
    shapes(rig, rng).into_iter().enumerate().flat_map(cases).collect()
}

fn check_scan<T: Plain, Op: Fold<T, Output: Debug>, S: Copy>(
    rig: &Rig,
    jobs: &Algorithms,
    operator: Op,
    model: &Model<T, S, Op::Output>,
) -> Result<()> {
    let (device, mut rng) = (jobs.device(), rig.rng());
    for (shape, prefix, offsets) in scan_cases(rig, &mut rng) {
        let items = Vec::from_iter((0..shape.len()).map(|_| (model.item)(&mut rng)));
        let (input, split) = (Guarded::holding(device, offsets[0], &items)?, shape.upload(device)?);
        let mut results = Guarded::new(device, offsets[1], items.len())?;
        let mut memory =
            Guarded::new(device, 1, scratch::scan::<T, Op>(items.len(), split.split()))?;
        jobs.scan_into(
            input.view(),
            split.split(),
            operator,
            prefix,
            results.view_mut(),
            memory.view_mut(),
        )?;
        memory.check()?;
        let what = format!("the {prefix:?} scan of {}", shape.describe::<T>());
        same_bits(results.read()?, scanned(model, &items, &shape, prefix), &what)?;
    }
    Ok(())
}

fn scans(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    check_scan(rig, &jobs, Sum, &SUM)?;
    check_scan(rig, &jobs, Compose, &COMPOSE)?;
    let item = |rng: &mut Rng| if rng.bool() { f64::NAN } else { rng.f64() };
    let step = |least: f64, item, _| least.min(item);
    check_scan(
        rig,
        &jobs,
        Min,
        &Model { item, start: f64::INFINITY, step, finish: |least| least },
    )?;
    let start = Best { index: usize::MAX, value: F16::NEG_INFINITY };
    let step = |so_far, item, index| {
        best(so_far, item, index, |a: &F16, b| {
            let (a, b) = (a.to_f32(), b.to_f32());
            a > b || a.is_nan() && !b.is_nan()
        })
    };
    let item = |rng: &mut Rng| F16::from_f32(-rough(rng).abs());
    check_scan(rig, &jobs, ArgMax, &Model { item, start, step, finish: |best| best })
}

fn scans_in_place(rig: &Rig) -> Result<()> {
    let (jobs, mut rng) = (load(rig)?, rig.rng());
    for (shape, prefix, [offset, _]) in scan_cases(rig, &mut rng) {
        let items = Vec::from_iter((0..shape.len()).map(|_| (BYTE_SUM.item)(&mut rng)));
        let mut memory = Guarded::holding(jobs.device(), offset, &items)?;
        jobs.scan_in_place(memory.view_mut(), shape.upload(jobs.device())?.split(), Sum, prefix)?;
        same_bits(
            memory.read()?,
            scanned(&BYTE_SUM, &items, &shape, prefix),
            &shape.describe::<u8>(),
        )?;
    }
    Ok(())
}

/// More than one group of tiles, whose timing differs from run to run on a card.
fn float_sums_repeat_and_are_close(rig: &Rig) -> Result<()> {
    let (jobs, mut rng) = (load(rig)?, rig.rng());
    let items = Vec::from_iter((0..rig.scaled(15_000_001, 270_001)).map(|_| rng.f32()));
    let input = rig.upload(&items)?;
    let run = || -> Result<Vec<f32>> {
        let mut sums = jobs.scan(&input, Split::Whole, Sum, Prefix::Inclusive)?.to_vec()?;
        sums.extend(jobs.reduce(&input, Split::Whole, Sum)?.to_vec()?);
        Ok(sums)
    };
    let (first, mut exact) = (run()?, 0.0);
    for (index, (&item, &sum)) in items.iter().chain(&[0.0]).zip(&first).enumerate() {
        exact += f64::from(item);
        ensure!(
            (f64::from(sum) - exact).abs() <= 2e-6 * exact,
            "sum {index} is {sum}, and should be {exact}"
        );
    }
    for _ in 0..rig.scaled(5, 0) {
        ensure!(run()? == first, "two runs gave different sums");
    }
    Ok(())
}
