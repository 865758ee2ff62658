//! A double-buffered pipeline on three streams: upload, compute and download.

use anyhow::{Result, bail, ensure};
use ptxkit_check_kernels::streams::{slow_step, step};
use ptxkit_host::sim::FindingKind;
use ptxkit_host::{Buffer, Error, Event, Launch, Pinned, Stream};

use super::{slow_cycles, words};
use crate::check::checks;
use crate::compare::same_items;
use crate::{Rig, Verdict};

checks![on_three_streams, as_a_graph, without_each_event];

const CHUNKS: usize = 7;

/// The events of a pipeline, by what they let start.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Edge {
    ComputeAfterUpload,
    DownloadAfterCompute,
    UploadAfterCompute,
    ComputeAfterDownload,
}

struct Pipeline<'a> {
    rig: &'a Rig,
    chunk: usize,
    input: Pinned<u32>,
    output: Pinned<u32>,
    slots: [(Buffer<u32>, Buffer<u32>); 2],
    omitted: Option<Edge>,
    /// Whether the kernels get bare addresses, which keeps a card from supplying a missing event.
    is_raw: bool,
}

impl<'a> Pipeline<'a> {
    fn new(rig: &'a Rig) -> Result<Self> {
        let chunk = rig.scaled(100_003, 301);
        let slot = || Ok::<_, Error>((rig.upload(&vec![0; chunk])?, rig.upload(&vec![0; chunk])?));
        let mut input = rig.device.pinned(CHUNKS * chunk)?;
        input.write(..)?.copy_from_slice(&words(rig, CHUNKS * chunk));
        let output = rig.device.pinned(CHUNKS * chunk)?;
        Ok(Self {
            rig,
            chunk,
            input,
            output,
            slots: [slot()?, slot()?],
            omitted: None,
            is_raw: false,
        })
    }

    fn queue(&mut self, [upload, compute, download]: &[Stream; 3], key: u32) -> Result<(), Error> {
        let module = self.rig.module(slow_step().name())?;
        let cycles = slow_cycles(self.rig);
        let launch = Launch::threads(self.chunk);
        let wait = |stream: &Stream, edge: Edge, event: &Option<Event>| match event {
            Some(event) if self.omitted != Some(edge) => stream.wait(event),
            _ => Ok(()),
        };
        let mut computed = [None, None];
        let mut downloaded = [None, None];
        for turn in 0..CHUNKS {
            let part = turn * self.chunk..(turn + 1) * self.chunk;
            let slot = turn % 2;
            let (from, to) = &mut self.slots[slot];

            wait(upload, Edge::UploadAfterCompute, &computed[slot])?;
            upload.copy(&mut *from, self.input.slice(part.clone()))?;

            wait(compute, Edge::ComputeAfterUpload, &Some(upload.record()?))?;
            wait(compute, Edge::ComputeAfterDownload, &downloaded[slot])?;
            let [cycle_bytes, from_at, to_at, len] =
                [cycles, from.address(), to.address(), self.chunk as u64].map(u64::to_le_bytes);
            let raw: [&[u8]; 6] = [&cycle_bytes, &key.to_le_bytes(), &from_at, &len, &to_at, &len];
            // SAFETY: the grid has one dimension. A control's race is over data alone.
            unsafe {
                match self.is_raw {
                    true => compute.launch_raw(module, slow_step().name(), launch, &raw)?,
                    false => {
                        compute.launch(module, slow_step, launch, (cycles, key, from, &mut *to))?
                    }
                }
            }
            computed[slot] = Some(compute.record()?);

            wait(download, Edge::DownloadAfterCompute, &computed[slot])?;
            download.copy(self.output.slice_mut(part), &*to)?;
            downloaded[slot] = Some(download.record()?);
        }
        Ok(())
    }

    fn run(&mut self, key: u32) -> Result<(), Error> {
        let stream = || self.rig.device.new_stream();
        self.queue(&[stream()?, stream()?, stream()?], key)
    }

    /// Nothing but reading the output makes the host wait.
    fn compare(&self, key: u32) -> Result<()> {
        let output = self.output.read(..)?;
        let model: Vec<u32> = self.input.read(..)?.iter().map(|&item| step(item, key)).collect();
        same_items(&output, model, |index| {
            format!("chunk {}, item {}", index / self.chunk, index % self.chunk)
        })
    }
}

fn on_three_streams(rig: &Rig) -> Result<()> {
    for is_raw in [false, true] {
        let mut pipeline = Pipeline { is_raw, ..Pipeline::new(rig)? };
        pipeline.run(1)?;
        pipeline.compare(1)?;
    }
    Ok(())
}

fn as_a_graph(rig: &Rig) -> Result<()> {
    let stream = rig.device.new_stream()?;
    let mut pipeline = Pipeline::new(rig)?;
    let mut graph = rig.device.capture(|streams| pipeline.queue(streams, 1))?;
    ensure!(pipeline.output.read(..)?.iter().all(|&item| item == 0), "the capture has run");
    for round in 0..3 {
        // SAFETY: nothing has borrowed the pipeline's memory.
        unsafe { graph.replay(&stream)? };
        pipeline.compare(1)?;
        pipeline.input.write(..)?.rotate_left(round + 1);
    }
    // The first of these is still running when the graph gets other buffers and another key.
    let mut other = Pipeline::new(rig)?;
    // SAFETY: as above.
    unsafe {
        graph.replay(&stream)?;
        graph.update(|streams| other.queue(streams, 2))?;
        graph.replay(&stream)?;
    }
    pipeline.compare(1)?;
    other.compare(2)
}

/// The simulator must report each. A card must be right all the same, and as a control it must be wrong
/// when the launches hide their memory.
fn without_each_event(rig: &Rig) -> Result<Verdict> {
    use Edge::*;
    let mut controls = Vec::new();
    for edge in [ComputeAfterUpload, DownloadAfterCompute, UploadAfterCompute, ComputeAfterDownload]
    {
        let pipeline =
            |is_raw| anyhow::Ok(Pipeline { omitted: Some(edge), is_raw, ..Pipeline::new(rig)? });
        let [mut live, mut captured, mut raw] =
            [pipeline(false)?, pipeline(false)?, pipeline(true)?];
        let graph = rig.device.capture(|streams| captured.queue(streams, 3));
        // SAFETY: nothing has borrowed the pipeline's memory.
        let replayed = graph.and_then(|graph| unsafe { graph.replay(&rig.device.main_stream()) });
        for outcome in [live.run(3), replayed, raw.run(3)] {
            match outcome {
                Ok(()) if rig.device.is_gpu() => {}
                Err(error)
                    if error.findings().iter().any(|it| it.kind == FindingKind::StreamRace) => {}
                other => bail!("without {edge:?}: {other:?}"),
            }
        }
        if rig.device.is_gpu() {
            live.compare(3)?;
            captured.compare(3)?;
            controls.extend(raw.compare(3).is_err().then_some(edge));
        }
    }
    Ok(match (rig.device.is_gpu(), controls.is_empty()) {
        (false, _) => ().into(),
        (true, true) => Verdict::Inconclusive("no control went wrong".to_owned()),
        (true, false) => Verdict::Passed(format!("the control went wrong without {controls:?}")),
    })
}
