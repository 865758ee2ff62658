//! The jobs on other streams, and in a graph.

use anyhow::Result;
use ptxkit_algorithms::Algorithms;
use ptxkit_host::{Buffer, Error, Pinned, Stream};

use super::load;
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![on_two_streams_and_in_a_graph];

const K: usize = 5;

/// Leaves the scan of the sorted keys, their sum, and the places of the best scores.
fn queue(
    jobs: &Algorithms,
    [first, second]: &[Stream; 2],
    (keys, scores): (&Buffer<u32>, &Buffer<f32>),
    results: &mut Pinned<u32>,
) -> Result<(), Error> {
    let len = keys.len();
    let sorted = jobs.on(first).sort(keys)?;
    second.wait(&first.record()?)?;
    first.copy(results.slice_mut(..len), &jobs.on(first).exclusive_scan(&sorted)?)?;
    second.copy(results.slice_mut(len..=len), &jobs.on(second).sum(&sorted)?)?;
    second.copy(results.slice_mut(len + 1..), &jobs.on(second).top_k(scores, len, K)?.1)
}

fn model(keys: &[u32], scores: &[f32]) -> Vec<u32> {
    let mut sorted = keys.to_vec();
    sorted.sort_unstable();
    let mut sums = vec![0_u32];
    sorted.iter().for_each(|&key| sums.push(sums[sums.len() - 1].wrapping_add(key)));
    let mut places = Vec::from_iter(0..scores.len() as u32);
    places.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
    [&sums, &places[..K]].concat()
}

fn on_two_streams_and_in_a_graph(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    let len = rig.scaled(500_001, 20_001);
    let mut rng = rig.rng();
    let mut keys = rig.output(len)?;
    let mut scores = rig.output(len)?;
    let mut results = rig.device.pinned(len + 1 + K)?;
    let streams = [rig.device.new_stream()?, rig.device.new_stream()?];
    let graph =
        rig.device.capture(|streams| queue(&jobs, streams, (&keys, &scores), &mut results))?;
    for round in 0..rig.scaled(6, 3) {
        let new_keys: Vec<u32> = (0..len).map(|_| rng.u32(..)).collect();
        let new_scores: Vec<f32> = (0..len).map(|_| rng.f32()).collect();
        keys.as_view_mut().copy_from_host(&new_keys)?;
        scores.as_view_mut().copy_from_host(&new_scores)?;
        match round % 3 {
            0 => queue(&jobs, &streams, (&keys, &scores), &mut results)?,
            // SAFETY: nothing has borrowed the buffers, and the jobs take any items.
            _ => unsafe { graph.replay(&streams[0])? },
        }
        let describe = |index| format!("round {round}, item {index}");
        same_items(&results.read(..)?, model(&new_keys, &new_scores), describe)?;
    }
    Ok(())
}
