//! Row-wise top-k.

use std::cmp::Ordering;

use anyhow::{Context, Result};
use fastrand::Rng;
use ptxkit_algorithms::{Algorithms, MAX_K, scratch};
use ptxkit_algorithms_device::top_k::TILE;

use super::{Guarded, lengths, load, on_hard_schedules};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![every_k_at_tile_edges, kinds_of_row, few_long_rows, many_rows];

const SPECIAL: [f32; 9] = [
    f32::NAN,
    f32::from_bits(0xffc0_1234),
    f32::INFINITY,
    f32::NEG_INFINITY,
    0.0,
    -0.0,
    f32::from_bits(1),
    f32::from_bits(0x8000_0001),
    f32::MIN,
];

pub(super) type Pattern = (&'static str, fn(&mut Rng, usize) -> f32);

pub(super) const RANDOM: Pattern = ("random", |rng, _| rng.f32() - 0.5);
const TIES: Pattern = ("few distinct values", |rng, _| rng.i8(-2..=2).into());
pub(super) const PATTERNS: [Pattern; 10] = [
    TIES,
    ("ascending", |_, index| index as f32),
    ("descending", |_, index| -(index as f32)),
    ("all equal", |_, _| 1.5),
    ("all negative infinity", |_, _| f32::NEG_INFINITY),
    ("any bits", |rng, _| f32::from_bits(rng.u32(..))),
    ("special values", |rng, _| SPECIAL[rng.usize(..SPECIAL.len())]),
    (
        "zeros and less",
        |rng, _| if rng.u8(..20) == 0 { [0.0, -0.0][rng.usize(..2)] } else { -1e-45 },
    ),
    ("close but distinct", |_, index| f32::from_bits(0x3f80_0000 + (index as u32 * 7919) % 65537)),
    ("close, with outliers", |rng, index| match index % 997 {
        0 => 1e30,
        1 => -1e30,
        _ => f32::from_bits(0x3f80_0000 + rng.u32(..5000)),
    }),
];

/// The bits and the index of the best `k`.
fn model(row: &[f32], k: usize) -> Vec<(u32, u32)> {
    let order = |a: &(f32, u32), b: &(f32, u32)| {
        let by_value = b.0.partial_cmp(&a.0).unwrap_or_else(|| b.0.is_nan().cmp(&a.0.is_nan()));
        Ordering::then(by_value, a.1.cmp(&b.1))
    };
    let mut items: Vec<(f32, u32)> = row.iter().copied().zip(0..).collect();
    if k < items.len() {
        items.select_nth_unstable_by(k, order);
    }
    items[..k].sort_unstable_by(order);
    items[..k].iter().map(|&(value, index)| (value.to_bits(), index)).collect()
}

fn check(
    algorithms: &Algorithms,
    rng: &mut Rng,
    (name, pattern): Pattern,
    [rows, row_len, k]: [usize; 3],
) -> Result<()> {
    let device = algorithms.device();
    let offset = k % 2;
    let items = Vec::from_iter((0..rows * row_len).map(|index| pattern(rng, index % row_len)));
    let input = Guarded::holding(device, offset, &items)?;
    let mut values = Guarded::new(device, 1, rows * k)?;
    let mut indices = Guarded::new(device, 2, rows * k)?;
    let mut scratch = Guarded::new(device, offset, scratch::top_k(rows, row_len, k))?;
    let case = format!("{rows} × {row_len}, k = {k}, {name}");
    algorithms
        .top_k_into(
            input.view(),
            row_len,
            k,
            values.view_mut(),
            indices.view_mut(),
            scratch.view_mut(),
        )
        .context(case.clone())?;
    scratch.read()?;
    let best = Vec::from_iter(values.read()?.into_iter().map(f32::to_bits).zip(indices.read()?));
    let model = items.chunks(row_len.max(1)).flat_map(|row| model(row, k));
    same_items(&best, model, |index| format!("result {} of row {} in {case}", index % k, index / k))
}

fn every_k_at_tile_edges(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    let mut lengths = lengths(TILE, rig.scaled(&[1, 2, 3], &[1]));
    lengths.extend([33, 1024]);
    for row_len in lengths {
        for k in [0, 1, 33, 64, 65, 128, 256, 257, MAX_K].into_iter().filter(|&k| k <= row_len) {
            check(&algorithms, &mut rng, RANDOM, [rig.scaled(3, 1), row_len, k])?;
        }
    }
    check(&algorithms, &mut rng, RANDOM, [0, 100, 10])
}

fn kinds_of_row(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    for pattern in PATTERNS {
        for &k in rig.scaled(&[1, 33, 128, 300, MAX_K][..], &[33, 128, MAX_K]) {
            check(
                &algorithms,
                &mut rng,
                pattern,
                [rig.scaled(4, 1), rig.scaled(3, 2) * TILE + 36, k],
            )?;
        }
    }
    Ok(())
}

/// These are split among blocks, and ties must still go to the lower index.
fn few_long_rows(rig: &Rig) -> Result<()> {
    for algorithms in on_hard_schedules(rig)? {
        for (pattern, rest, k) in [(TIES, 31, 32), (RANDOM, 300, 300), (PATTERNS[6], 1, 5)] {
            let shape = [rig.scaled(3, 1), rig.scaled(100, 4) * TILE + rest, k];
            check(&algorithms, &mut rig.rng(), pattern, shape)?;
        }
    }
    Ok(())
}

fn many_rows(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    check(&algorithms, &mut rng, RANDOM, [rig.scaled(70_000, 5), 21, 4])?;
    check(&algorithms, &mut rng, RANDOM, [rig.scaled(1100, 2), TILE, 128])
}
