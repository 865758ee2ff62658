//! Bad input on the host and on the device, and the jobs in a graph.

use anyhow::{Result, bail, ensure};
use ptxkit_algorithms::Direction::{Ascending, Descending};
use ptxkit_algorithms::Prefix::Inclusive;
use ptxkit_algorithms::Split::{Rows, Whole};
use ptxkit_algorithms::{Between, Even, Flags, Max, Sum, scratch};
use ptxkit_host::{Device, Error};

use super::super::Guarded;
use super::load;
use crate::Rig;
use crate::check::checks;
use crate::compare::refused;

checks![bad_input_is_named, bad_offsets_set_a_status, every_job_in_a_graph];

fn bad_input_is_named(rig: &Rig) -> Result<()> {
    const LEN: usize = 1 << 16;
    let jobs = load(rig)?;
    let (floats, words, bytes) =
        (rig.zeroed::<f32>(LEN)?, rig.zeroed::<u32>(LEN)?, rig.zeroed::<u8>(LEN)?);
    refused(jobs.reduce(&floats, Whole, Max), "no kernel is loaded for `Reduce<f32, ")?;
    refused(jobs.argsort(&bytes, Whole, Ascending), "`SortPairs<u8, u32>`: list that in")?;
    refused(jobs.reduce(&floats, Rows(1000), Sum), "not whole rows of 1000")?;
    refused(jobs.scan(&floats, Rows(0), Sum, Inclusive), "not whole rows of 0")?;
    refused(jobs.reduce(&floats, words.slice(..1), Sum), "1 offsets make no segment")?;
    refused(jobs.sort_keys(&floats, Whole, Ascending.bits(0..8)), "some bits of a float")?;
    refused(jobs.sort_keys(&words, Whole, Ascending.bits(8..33)), "pass a part of 0..32")?;
    refused(jobs.sort_keys(&words, Whole, Ascending.bits(8..8)), "are none")?;
    refused(
        jobs.sort_by_key(&words, bytes.slice(1..), Whole, Ascending),
        "65536 keys and 65535 values",
    )?;
    refused(jobs.select(&words, Flags(bytes.slice(1..))), "65536 items and 65535 flags")?;
    refused(jobs.histogram(&bytes, Even { start: 0, width: 0 }, 4), "must be positive")?;
    refused(
        jobs.histogram(&floats, Even { start: 0.0, width: f32::NAN }, 4),
        "finite and positive",
    )?;
    refused(jobs.top_k_by(&floats, 16, 17, Ascending), "a row has only 16")?;
    let stranger = Device::simulator(Default::default()).zeroed::<f32>(4)?;
    refused(jobs.sort_keys(&stranger, Whole, Ascending), "`keys` is a buffer of another `Device`")?;

    let mut output = Guarded::<f32>::new(&rig.device, 0, LEN)?;
    let mut memory = rig.output::<u8>(scratch::sort_keys::<f32>(LEN, Whole))?;
    let short = memory.slice_mut(1..);
    refused(
        jobs.sort_keys_into(&floats, Whole, Ascending, output.view_mut(), short),
        "`scratch::sort_keys`",
    )?;
    let short = memory.slice_mut(..8);
    refused(
        jobs.scan_into(&floats, Whole, Sum, Inclusive, output.view_mut(), short),
        "`scratch::scan`",
    )?;
    let mut all = output.view_mut();
    refused(
        jobs.reduce_into(&floats, Rows(2), Sum, all.slice_mut(..9), &mut memory),
        "`results` has 9",
    )?;
    output.len = 0;
    output.check()
}

fn bad_offsets_set_a_status(rig: &Rig) -> Result<()> {
    const LEN: usize = 9000;
    let jobs = load(rig)?;
    let (floats, halves) = (rig.upload(&[1.0_f32; LEN])?, rig.zeroed::<u16>(LEN)?);
    let end = LEN as u64;
    let cases = [
        [1, 5, end],
        [0, 5, end - 1],
        [0, 5, end + 1],
        [0, end + 1, end],
        [0, u64::MAX, end],
        [0, 1 << 32, end],
    ];
    let mut output = Guarded::<f32>::new(&rig.device, 0, LEN)?;
    let mut moved = Guarded::<u16>::new(&rig.device, 0, LEN)?;
    for (turn, offsets) in cases.iter().enumerate() {
        let offsets = rig.upload(offsets)?;
        let mut memory = rig.output::<u8>(scratch::sort_by_key::<f32, u16>(LEN, &offsets))?;
        for job in 0..3 {
            let (to, beside) = (output.view_mut(), moved.view_mut());
            match job {
                0 => jobs.reduce_into(&floats, &offsets, Sum, to, &mut memory)?,
                1 => jobs.scan_into(&floats, &offsets, Sum, Inclusive, to, &mut memory)?,
                _ => jobs.sort_by_key_into(
                    &floats,
                    &halves,
                    &offsets,
                    Ascending,
                    to,
                    beside,
                    &mut memory,
                )?,
            }
            // Freeing a buffer waits too, and must not swallow the status.
            drop(rig.device.alloc::<u8>(1)?);
            let stream = rig.device.main_stream();
            let outcome = match turn % 4 {
                0 => rig.device.synchronize(),
                1 => stream.synchronize(),
                2 => stream.record()?.synchronize(),
                _ => floats.to_vec().map(drop),
            };
            match outcome {
                Err(Error::BadData(why)) if why.contains("offsets do not rise") => {
                    rig.device.synchronize()?
                }
                other => bail!("job {job} with the offsets {:?} gives {other:?}", cases[turn]),
            }
        }
    }
    (output.len, moved.len) = (0, 0);
    output.check().and(moved.check())?;
    ensure!(jobs.reduce(&floats, &rig.upload(&[0, 5, end])?, Sum)?.to_vec()? == [5.0, 8995.0]);
    Ok(())
}

/// The graph is replayed with other offsets, so nothing in it may depend on their values.
fn every_job_in_a_graph(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    let (input, mut offsets) =
        (rig.upload(&[3.0_f32, 1.0, 2.0, 5.0])?, rig.upload(&[0_u32, 0, 4])?);
    let (mut floats, mut counts) = (rig.output::<f32>(7)?, rig.output::<u64>(2)?);
    let (mut kept, mut count, mut memory) =
        (rig.output::<u32>(4)?, rig.output(1)?, rig.output::<u8>(1 << 12)?);
    let graph = rig.device.capture(|[stream]| {
        let jobs = jobs.on(stream);
        let (sorted, indices) = jobs.argsort(&input, &offsets, Descending)?;
        jobs.scan_into(&sorted, &offsets, Sum, Inclusive, floats.slice_mut(..4), &mut memory)?;
        jobs.reduce_into(&sorted, &offsets, Sum, floats.slice_mut(4..6), &mut memory)?;
        stream.copy(floats.slice_mut(6..), &jobs.top_k_by(&sorted, 4, 1, Ascending)?.0)?;
        jobs.select_into(
            &indices,
            Between { least: 1, most: 2 },
            &mut kept,
            &mut count,
            &mut memory,
        )?;
        jobs.histogram_into(&sorted, Even { start: 0.0, width: 4.0 }, &mut counts)
    })?;
    offsets.as_view_mut().copy_from_host(&[0, 3, 4])?;
    // SAFETY: nothing has borrowed the buffers, and the jobs take any items and offsets.
    unsafe { graph.replay(&rig.device.main_stream()) }?;
    ensure!(floats.to_vec()? == [3.0, 5.0, 6.0, 5.0, 6.0, 5.0, 1.0] && counts.to_vec()? == [3, 1]);
    ensure!(count.to_vec()? == [2] && kept.slice(..2).to_vec()? == [2, 1]);
    Ok(())
}
