use std::fmt::Debug;

use anyhow::{Context, Result};
use ptxkit::launch::Instance;
use ptxkit::operator::Operator;
use ptxkit::prelude::{Max, Plain, Shuffle, Sum};
use ptxkit_check_kernels::collectives::block as kernels;
use ptxkit_check_kernels::support::affine::{Affine, Compose};
use ptxkit_host::Launch;

use super::Model;
use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};

checks![
    of_any_size,
    of_a_fixed_size,
    votes_at_barriers,
    once_in_two_places,
    warpgroup_index_after_returns
];

fn scans<
    Op: Model<T> + Operator<T> + Default,
    T: Plain + Shuffle + PartialEq + Debug,
    const N: u32,
>(
    rig: &Rig,
    size: u32,
) -> Result<()>
where
    kernels::block_scans<Op, T, N>: Instance,
{
    let mut rng = rig.rng();
    let none = Op::input(&mut rng);
    let rounds = rig.scaled(8, 2);
    let input: Vec<T> = (0..rounds * size).map(|_| Op::input(&mut rng)).collect();
    let mut out = rig.output(input.len())?;
    rig.launch(
        kernels::block_scans::<Op, T, N>,
        Launch::blocks(1).block(size),
        (none, &rig.upload(&input)?, &mut out),
    )?;
    let mut model = Vec::new();
    for round in input.chunks(size as usize) {
        let total = round.iter().copied().reduce(Op::apply).unwrap_or(none);
        let mut lower = None;
        for &value in round {
            let inclusive = lower.map_or(value, |lower| Op::apply(lower, value));
            model.push([
                total,
                lower.replace(inclusive).unwrap_or(none),
                inclusive,
                total,
                round[0],
            ]);
        }
    }
    same_items(&out.to_vec()?, model, |index| format!("item {index}"))
        .with_context(|| format!("{:?} with {size} threads", kernels::block_scans::<Op, T, N>()))
}

fn of_any_size(rig: &Rig) -> Result<()> {
    for size in (1..=33).chain([48, 63, 64, 65, 500, 1023, 1024]) {
        scans::<Sum, u32, 0>(rig, size)?;
        scans::<Max, i32, 0>(rig, size)?;
        scans::<Sum, f32, 0>(rig, size)?;
        scans::<Compose, Affine, 0>(rig, size)?;
    }
    Ok(())
}

fn of_a_fixed_size(rig: &Rig) -> Result<()> {
    scans::<Sum, u32, 48>(rig, 48)?;
    scans::<Compose, Affine, 48>(rig, 48)?;
    scans::<Sum, u32, 256>(rig, 256)?;
    scans::<Sum, f32, 256>(rig, 256)?;
    scans::<Compose, Affine, 256>(rig, 256)
}

fn votes_at_barriers(rig: &Rig) -> Result<()> {
    let patterns: [fn(u32) -> bool; 6] =
        [|_| false, |_| true, |t| t < 64, |t| t == 127, |t| t != 5, |t| t % 3 == 0];
    let votes: Vec<u8> =
        patterns.iter().flat_map(|pattern| (0..128).map(|thread| pattern(thread).into())).collect();
    let mut out = rig.output(votes.len())?;
    rig.launch(
        kernels::barrier_votes,
        Launch::threads(votes.len()),
        (&rig.upload(&votes)?, &mut out),
    )?;
    same_per_thread(&out.to_vec()?, |thread| {
        [128, 128, 64, 64].map(|size| {
            let count: u32 = (0..size)
                .map(|place| u32::from(votes[(thread / size * size + place) as usize]))
                .sum();
            [count, (count == size).into(), (count > 0).into()]
        })
    })
}

fn once_in_two_places(rig: &Rig) -> Result<()> {
    let mut words = rig.upload(&Vec::from_iter(100..164))?;
    let mut out = rig.output(64)?;
    rig.launch(kernels::once_in_two_places, Launch::blocks(1), (&mut words, &mut out))?;
    same_per_thread(&out.to_vec()?, |_| [100, 100, 7])
}

fn warpgroup_index_after_returns(rig: &Rig) -> Result<()> {
    for first in [0, 1, 31] {
        let mut out = rig.zeroed(384)?;
        rig.launch(kernels::warpgroup_indices, Launch::blocks(1), (first, &mut out))?;
        same_per_thread(
            &out.to_vec()?,
            |rank| if rank % 32 < first { 0 } else { 10 + rank / 128 },
        )?;
    }
    Ok(())
}
