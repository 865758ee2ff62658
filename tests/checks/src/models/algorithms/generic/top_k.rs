//! Top-k of narrow floats, of the least items, and with any `k`.

use std::fmt::Debug;

use anyhow::Result;
use ptxkit::math::F16;
use ptxkit_algorithms::Direction::{self, Ascending, Descending};
use ptxkit_algorithms::{Algorithms, scratch};
use ptxkit_jobs::Ranked;

use super::super::Guarded;
use super::super::top_k::{PATTERNS, Pattern, RANDOM};
use super::{load, same_bits};
use crate::Rig;
use crate::check::checks;

checks![each_method_in_both_directions, the_least_of_each_kind_of_row];

fn check<T: Ranked + Debug>(
    rig: &Rig,
    jobs: &Algorithms,
    (name, pattern): Pattern,
    (rows, row_len, k): (usize, usize, usize),
    direction: Direction,
) -> Result<()> {
    let (device, rng) = (jobs.device(), &mut rig.rng());
    let items =
        Vec::from_iter((0..rows * row_len).map(|index| T::from_f32(pattern(rng, index % row_len))));
    let input = Guarded::holding(device, k % 2, &items)?;
    let (mut values, mut indices) =
        (Guarded::new(device, 1, rows * k)?, Guarded::new(device, 0, rows * k)?);
    let mut memory = Guarded::new(device, 1, scratch::top_k(rows, row_len, k))?;
    jobs.top_k_by_into(
        input.view(),
        row_len,
        k,
        direction,
        values.view_mut(),
        indices.view_mut(),
        memory.view_mut(),
    )?;
    memory.check()?;

    let best = |row: &[T]| {
        let mut order = Vec::from_iter(row.iter().copied().zip(0_u32..));
        order.sort_by(|a, b| {
            let (a, b) = if direction == Ascending { (a.0, b.0) } else { (b.0, a.0) };
            a.partial_cmp(&b).unwrap_or_else(|| a.to_f32().is_nan().cmp(&b.to_f32().is_nan()))
        });
        order.into_iter().take(k)
    };
    let (best_values, best_indices): (Vec<T>, Vec<u32>) =
        items.chunks(row_len).flat_map(best).unzip();
    let what = format!("{rows} rows of {row_len} ({name}), with k = {k}, {direction:?}");
    same_bits(indices.read()?, best_indices, &what)?;
    same_bits(values.read()?, best_values, &what)
}

/// A sift, one of a row in parts, picks with each size of team, and sorts of short and of long rows.
fn each_method_in_both_directions(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    let mut shapes = vec![
        (2, 50, 50),
        (1, 17_000, 8),
        (1, 300, 257),
        (1, 4096, 1088),
        (1, 2177, 2177),
        (1, 4500, 1025),
    ];
    if !rig.is_simulated() {
        shapes.extend([
            (300, 4095, 544),
            (300, 4096, 1089),
            (300, 4096, 2176),
            (9, 128_256, 1024),
            (9, 128_256, 50_000),
        ]);
    }
    for (shape, directions) in
        shapes.into_iter().zip([[Ascending, Descending], [Descending, Ascending]].iter().cycle())
    {
        for &direction in &directions[..rig.scaled(2, 1)] {
            check::<F16>(rig, &jobs, RANDOM, shape, direction)?;
        }
        check::<f32>(rig, &jobs, RANDOM, shape, directions[1])?;
    }
    Ok(())
}

fn the_least_of_each_kind_of_row(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    // NaN is now the worst item, so a tile of them must not raise the bar above infinity.
    let late: Pattern =
        ("NaN, and then infinity", |_, index| if index < 4200 { f32::NAN } else { f32::INFINITY });
    let shapes = [(2, 9000, 100), (2, 4000, 700), (2, 30_000, 1000), (2, 5000, 3000)];
    for pattern in PATTERNS.into_iter().chain([late]) {
        for &(rows, row_len, k) in &shapes[..rig.scaled(4, 2)] {
            let shape = (rig.scaled(rows, 1), row_len, k);
            check::<f32>(rig, &jobs, pattern, shape, Ascending)?;
            if !rig.is_simulated() {
                check::<F16>(rig, &jobs, pattern, shape, Ascending)?;
                check::<F16>(rig, &jobs, pattern, shape, Descending)?;
            }
        }
    }
    Ok(())
}
