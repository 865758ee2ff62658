//! Selections, partitions and runs.

use std::fmt::Debug;

use anyhow::Result;
use ptxkit::mem::Plain;
use ptxkit_algorithms::{Algorithms, Between, Flags, Keep, scratch};
use ptxkit_check_kernels::jobs::DeeperThan;

use super::super::{Guarded, lengths};
use super::{load, random_map, same_bits};
use crate::Rig;
use crate::check::checks;

checks![by_predicates_and_flags, runs];

/// Around a warp's stretch, a tile, and a group of tiles. Each comes with a number from 0 to 256.
fn cases(rig: &Rig) -> Vec<(usize, u32)> {
    let lens = lengths(1024, rig.scaled(&[1, 8, 256, 264, 1100], &[1, 8]));
    lens.into_iter().zip([128, 256, 128, 0, 3, 253].into_iter().cycle()).collect()
}

/// Checks that `output` starts with these items, and is untouched after them.
fn starts_with<T: Plain + Debug>(mut output: Guarded<T>, model: Vec<T>, what: &str) -> Result<()> {
    output.len = model.len();
    same_bits(output.read()?, model, what)
}

fn check<T: Plain + Debug>(
    jobs: &Algorithms,
    items: &[T],
    keep: impl Keep<T>,
    is_kept: impl Fn(usize) -> bool,
) -> Result<()> {
    let (device, len) = (jobs.device(), items.len());
    let part = |wanted: bool| {
        Vec::from_iter((0..len).filter(|&at| is_kept(at) == wanted).map(|at| items[at]))
    };
    let input = Guarded::holding(device, len % 3, items)?;
    let (mut kept, mut others) = (Guarded::new(device, 1, len)?, Guarded::new(device, 0, len)?);
    let (mut count, mut memory) =
        (Guarded::new(device, 0, 1)?, Guarded::new(device, 1, scratch::select::<T>(len))?);
    jobs.partition_into(
        input.view(),
        keep,
        kept.view_mut(),
        others.view_mut(),
        count.view_mut(),
        memory.view_mut(),
    )?;
    memory.check()?;
    same_bits(count.read()?, [part(true).len()], "the count")?;
    starts_with(kept, part(true), &format!("those kept of {len}"))?;
    starts_with(others, part(false), &format!("the others of {len}"))?;
    same_bits(
        jobs.select(input.view(), keep)?.view()?.to_vec()?,
        part(true),
        &format!("those selected of {len}"),
    )
}

fn by_predicates_and_flags(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    for (len, share) in cases(rig) {
        // They are so few that many equal a bound.
        let words = Vec::from_iter((0..len).map(|_| rng.u32(1..=256)));
        check(&jobs, &words, Between { least: 1, most: share }, |at| words[at] <= share)?;
        let flags =
            Vec::from_iter((0..len).map(|_| if rng.u32(..256) < share { rng.u8(1..) } else { 0 }));
        check(&jobs, &words, Flags(rig.upload(&flags)?.as_view()), |at| flags[at] != 0)?;
        let maps = Vec::from_iter((0..len).map(|_| random_map(rng)));
        check(&jobs, &maps, DeeperThan(share as u8), |at| maps[at].depth > share as u8)?;
    }
    Ok(())
}

fn runs(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    for (len, share) in cases(rig).into_iter().chain([(rig.scaled(3_000_000, 25_000), 0)]) {
        let mut items = vec![0_u8; len];
        for at in 1..len {
            // With a share of 0, some runs cross several tiles.
            let changes = rng.u32(..256) < share || rng.u32(..12_000) == 0;
            items[at] = if changes { rng.u8(..) } else { items[at - 1] };
        }
        let model = || items.chunk_by(u8::eq);
        let (device, input) = (jobs.device(), rig.upload(&items)?);
        let (mut firsts, mut lens) = (Guarded::new(device, 1, len)?, Guarded::new(device, 0, len)?);
        let (mut count, mut memory) =
            (rig.output(1)?, Guarded::new(device, 1, scratch::unique::<u8>(len))?);
        jobs.run_lengths_into(
            &input,
            firsts.view_mut(),
            lens.view_mut(),
            &mut count,
            memory.view_mut(),
        )?;
        memory.check()?;
        same_bits(count.to_vec()?, [model().count()], "the count")?;
        starts_with(firsts, model().map(|run| run[0]).collect(), &format!("the runs of {len}"))?;
        starts_with(
            lens,
            model().map(<[u8]>::len).collect(),
            &format!("the lengths of the runs of {len}"),
        )?;
        same_bits(
            jobs.unique(&input)?.view()?.to_vec()?,
            model().map(|run| run[0]),
            "the unique items",
        )?;
    }
    Ok(())
}
