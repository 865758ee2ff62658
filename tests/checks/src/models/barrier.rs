//! Block and named barriers. One side of each exchange is slow, so a missing wait changes the result.

use anyhow::{Context, Result};
use ptxkit_check_kernels::barrier as kernels;
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::dawdle;

checks![
    pipelines_with_constant_ids,
    pipelines_with_run_time_ids,
    pipelines_with_raw_forms,
    every_whole_block_form,
    between_branches,
    loads_stay_on_their_side,
    run_time_ids_and_counts_are_checked,
];

/// The number of rounds, and the delay.
fn pace(rig: &Rig) -> [u32; 2] {
    rig.scaled([40, 500], [6, 3])
}

fn hash_of(thread: u32, [rounds, delay]: [u32; 2]) -> u32 {
    let is_consumer = thread / 32 % 2 == 1;
    let producer = thread / 64 * 64 + 31 - thread % 32;
    (0..rounds).filter(|_| is_consumer).fold(0, |hash, round| {
        let made = dawdle(producer + round * 1024, delay * (round % 2));
        dawdle(hash, delay * (1 - round % 2)).wrapping_add(made)
    })
}

fn pipelines_with_constant_ids(rig: &Rig) -> Result<()> {
    let mut out = rig.output(2 * 192)?;
    rig.launch(kernels::pipelines_constant, Launch::blocks(2), (pace(rig), &mut out))?;
    same_per_thread(&out.to_vec()?, |thread| hash_of(thread % 192, pace(rig)))
}

fn pipelines_with_run_time_ids(rig: &Rig) -> Result<()> {
    let mut out = rig.output(2 * 448)?;
    rig.launch(kernels::pipelines_run_time, Launch::blocks(2), (pace(rig), 64, &mut out))?;
    same_per_thread(&out.to_vec()?, |thread| hash_of(thread % 448, pace(rig)))
}

fn pipelines_with_raw_forms(rig: &Rig) -> Result<()> {
    let mut out = rig.output(2 * 256)?;
    rig.launch(kernels::pipelines_raw, Launch::blocks(2), (pace(rig), 64, &mut out))?;
    same_per_thread(&out.to_vec()?, |thread| hash_of(thread % 256, pace(rig)))
}

fn every_whole_block_form(rig: &Rig) -> Result<()> {
    let delay = rig.scaled(200, 1);
    for (size, id) in [(1, 0), (45, 15), (256, 4), (1024, 1)] {
        let mut out = rig.output(size as usize)?;
        rig.launch(
            kernels::mirror_with_each_barrier,
            Launch::blocks(1).block(size),
            (id, delay, &mut out),
        )?;
        let mut model: Vec<u32> = (0..size).collect();
        for _ in 0..5 {
            model = (0..size)
                .rev()
                .map(|from| dawdle(model[from as usize], delay * (from / 32)))
                .collect();
        }
        same_items(&out.to_vec()?, model, |thread| format!("thread {thread} of {size}"))?;
    }
    Ok(())
}

/// 1000 items for 1024 threads, so the condition splits the last warp.
fn between_branches(rig: &Rig) -> Result<()> {
    let value = |index: u32| 5000 + index * 3;
    let input = rig.upload(&(0..1000).map(value).collect::<Vec<u32>>())?;
    for kernel in
        [kernels::block_barrier_between_branches(), kernels::named_barrier_between_branches()]
    {
        let mut out = rig.output(1000)?;
        rig.launch(|| kernel, Launch::threads(1000), (&input, &mut out))?;
        same_per_thread(&out.to_vec()?, |index| value(index / 512 * 512 + index % 512 / 2))
            .context(kernel.name())?;
    }
    let mut out = rig.output(1000)?;
    rig.launch(kernels::shuffle_between_branches, Launch::threads(1000), (&input, &mut out))?;
    same_per_thread(&out.to_vec()?, |index| if index ^ 16 < 1000 { value(index ^ 16) } else { 7 })
}

fn loads_stay_on_their_side(rig: &Rig) -> Result<()> {
    let mut out = rig.output(64)?;
    rig.launch(kernels::reload_after_barrier, Launch::blocks(1), (&mut out,))?;
    same_per_thread(&out.to_vec()?, |_| [11, 22])
}

fn run_time_ids_and_counts_are_checked(rig: &Rig) -> Result<()> {
    // 45 threads are two warps.
    for (id, count, verdict) in
        [(1, 32, 0), (15, 64, 0), (0, 32, 1), (16, 32, 1), (1, 0, 2), (1, 45, 2), (1, 96, 2)]
    {
        let mut out = rig.output(45)?;
        rig.launch(kernels::barrier_verdict, Launch::blocks(1).block(45), (id, count, &mut out))?;
        same_per_thread(&out.to_vec()?, |_| verdict)
            .with_context(|| format!("id {id}, count {count}"))?;
    }
    Ok(())
}
