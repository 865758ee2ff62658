//! Streams, events, pinned and pooled memory, and graphs.

#[cfg(feature = "gpu")]
mod foreign;
mod pipeline;

use anyhow::{Context, Result, ensure};
use ptxkit_check_kernels::streams::{slow_step, spills, step};
use ptxkit_host::{Argument, Error, Launch, Stream};

use crate::check::checks;
use crate::compare::same_items;
use crate::{Check, Rig, Verdict};

checks![
    pooled_memory_outlives_its_work,
    a_graph_keeps_what_it_uses,
    streams_run_side_by_side,
    resources
];

pub fn all() -> Vec<Check> {
    #[cfg(feature = "gpu")]
    return [pipeline::CHECKS, CHECKS, foreign::CHECKS].concat();
    #[cfg(not(feature = "gpu"))]
    [pipeline::CHECKS, CHECKS].concat()
}

/// On a card about half a millisecond, which is far longer than the host takes to queue something.
fn slow_cycles(rig: &Rig) -> u64 {
    rig.scaled(1 << 20, 1)
}

fn words(rig: &Rig, len: usize) -> Vec<u32> {
    let mut rng = rig.rng();
    (0..len).map(|_| rng.u32(..)).collect()
}

const LEN: usize = 1000;

type Words = ptxkit::mem::Global<[u32]>;

/// Queues [`slow_step`] over [`LEN`] items.
fn queue_step(
    rig: &Rig,
    stream: &Stream,
    key: u32,
    from: impl Argument<Words>,
    to: impl Argument<Words>,
) -> Result<(), Error> {
    let module = rig.module(slow_step().name())?;
    // SAFETY: the grid has one dimension, and the callers keep other crates' buffers until they have waited.
    unsafe {
        stream.launch(module, slow_step, Launch::threads(LEN), (slow_cycles(rig), key, from, to))
    }
}

fn same_steps(found: &[u32], input: &[u32], keys: &[u32]) -> Result<()> {
    let model = input.iter().map(|&item| keys.iter().copied().fold(item, step));
    same_items(found, model, |index| format!("item {index}"))
}

/// The stream that made a buffer asks for memory again as soon as it is dropped, and would overwrite it.
fn pooled_memory_outlives_its_work(rig: &Rig) -> Result<()> {
    let input = words(rig, LEN);
    let source = rig.upload(&input)?;
    let mut output = rig.output(LEN)?;
    let [maker, user] = [rig.device.new_stream()?, rig.device.new_stream()?];
    for key in 0..8 {
        let mut pooled = maker.alloc(LEN)?;
        maker.copy(&mut pooled, &source)?;
        user.wait(&maker.record()?)?;
        queue_step(rig, &user, key, &mut pooled, &mut output)?;
        let used = user.record()?;
        drop(pooled);
        maker.fill_bytes(&mut maker.alloc::<u32>(LEN)?, 0)?;
        ensure!(
            key == 0 || !rig.device.is_gpu() || !used.is_done()?,
            "dropping the buffer has waited"
        );
        same_steps(&output.to_vec()?, &input, &[key])?;
    }
    Ok(())
}

fn a_graph_keeps_what_it_uses(rig: &Rig) -> Result<()> {
    let input = words(rig, LEN);
    let mut source = rig.upload(&input)?;
    let mut output = rig.output(LEN)?;
    let graph = rig.device.capture(|[stream]| {
        let module = rig.device.load(rig.ptx(slow_step().name())?)?;
        let mut between = stream.alloc(LEN)?;
        // SAFETY: the grid has one dimension.
        unsafe {
            stream.launch(
                &module,
                slow_step,
                Launch::threads(LEN),
                (1, 1, &mut source, &mut between),
            )?
        };
        // The graph has no use for this one, so it is freed during the capture.
        drop(rig.upload(&input)?);
        queue_step(rig, stream, 2, &mut between, &mut output)
    })?;
    drop(source);
    let _successors = [rig.zeroed::<u32>(LEN)?, rig.zeroed(LEN)?];
    // SAFETY: nothing has borrowed the output, and only the graph has the other buffers.
    unsafe { graph.replay(&rig.device.new_stream()?)? };
    drop(graph);
    same_steps(&output.to_vec()?, &input, &[1, 2])
}

fn streams_run_side_by_side(rig: &Rig) -> Result<Verdict> {
    if !rig.device.is_gpu() {
        return Ok(Verdict::Skipped("the simulator runs one kernel at a time".to_owned()));
    }
    let mut memory = rig.zeroed::<u32>(4 * LEN)?;
    let streams = [rig.device.new_stream()?, rig.device.new_stream()?];
    let (front, back) = memory.as_view_mut().split_at_mut(2 * LEN);
    let mut times = Vec::new();
    for (stream, half) in streams.iter().zip([front, back]) {
        let (mut from, mut to) = half.split_at_mut(LEN);
        let start = stream.record_timed()?;
        (0..8).try_for_each(|key| {
            queue_step(rig, stream, key, from.slice_mut(..), to.slice_mut(..))
        })?;
        times.push((start, stream.record_timed()?));
    }
    let alone = times[0].1.since(&times[0].0)?;
    let both = times[1].1.since(&times[0].0)?;
    // No card's clock runs at 4 GHz.
    ensure!(
        alone.as_nanos() > u128::from(16 * slow_cycles(rig) / 4),
        "eight kernels took only {alone:?}"
    );
    let text = format!("one stream took {alone:.1?}, and both {both:.1?}");
    Ok(if both < alone * 3 / 2 { Verdict::Passed(text) } else { Verdict::Inconclusive(text) })
}

fn resources(rig: &Rig) -> Result<Verdict> {
    let module = rig.module(spills().name())?;
    let launch = Launch::blocks(1).dynamic_shared(60 << 10);
    let Some(hungry) = module.resources(spills().name(), launch)? else {
        ensure!(!rig.device.is_gpu(), "a card gave no figures");
        return Ok(Verdict::Skipped("the simulator has no registers to count".to_owned()));
    };
    let light = module.resources(slow_step().name(), Launch::blocks(1))?.context("no figures")?;
    ensure!(
        hungry.registers == 24
            && hungry.local_bytes > 0
            && hungry.spill_bytes != Some(0)
            && hungry.shared_bytes == 61 << 10
            && (1..=3).contains(&hungry.resident_blocks)
            && hungry.occupancy <= 0.5,
        "`spills` has {hungry}"
    );
    ensure!(
        (light.local_bytes, light.spill_bytes, light.shared_bytes, light.occupancy)
            == (0, Some(0), 0, 1.0),
        "`slow_step` has {light}"
    );
    ensure!(light.resident_clusters.is_none(), "a launch without clusters has some");
    if rig.device.sm() == 90 {
        // Each block takes a multiprocessor.
        let pairs = Launch::blocks(2).cluster(2).dynamic_shared(128 << 10);
        let found =
            module.resources(slow_step().name(), pairs)?.and_then(|it| it.resident_clusters);
        let most = rig.device.multiprocessors() / 2;
        ensure!(
            found.is_some_and(|it| it > most / 2 && it <= most),
            "the card holds {found:?} pairs"
        );
    }
    Ok(Verdict::Passed(hungry.to_string()))
}
