//! Uploads one chunk while it works on a second and downloads a third, and then replays all that as a graph.

use ptxkit_host::{Buffer, Device, Error, Event, Launch, Module, Pinned, Stream, include_kernels};
use ptxkit_tour_kernels::three_streams::scale;

const CHUNK: usize = 1000;
const CHUNKS: usize = 6;

/// The room for one chunk on the device. Two of these take turns.
struct Slot {
    input: Buffer<f32>,
    output: Buffer<f32>,
}

struct Pipeline {
    module: Module,
    values: Pinned<f32>,
    results: Pinned<f32>,
    slots: [Slot; 2],
}

impl Pipeline {
    fn queue(
        &mut self,
        [upload, compute, download]: &[Stream; 3],
        factor: f32,
    ) -> Result<(), Error> {
        let mut emptied: [Option<Event>; 2] = [None, None];
        for turn in 0..CHUNKS {
            let chunk = turn * CHUNK..(turn + 1) * CHUNK;
            let Slot { input, output } = &mut self.slots[turn % 2];
            // Delete any one of the three waits, and the simulator names the two calls that then race.
            if let Some(event) = &emptied[turn % 2] {
                upload.wait(event)?;
            }
            upload.copy(&mut *input, self.values.slice(chunk.clone()))?;

            compute.wait(&upload.record()?)?;
            let arguments = (factor, &*input, &mut *output);
            // SAFETY: the grid has one dimension.
            unsafe { compute.launch(&self.module, scale, Launch::threads(CHUNK), arguments)? };

            download.wait(&compute.record()?)?;
            download.copy(self.results.slice_mut(chunk), &*output)?;
            emptied[turn % 2] = Some(download.record()?);
        }
        Ok(())
    }

    /// Reading the results waits for them.
    fn check(&self, factor: f32) -> Result<(), Error> {
        let expected = Vec::from_iter(self.values.read(..)?.iter().map(|value| factor * value));
        assert_eq!(*self.results.read(..)?, expected);
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    // The same program starts on a machine with no card, or no driver.
    let device = Device::new().or_else(|error| match error {
        Error::NoGpu(why) => {
            println!("Using the simulator, since {why}.");
            Ok(Device::simulator(Default::default()))
        }
        other => Err(other),
    })?;
    let slot =
        || Ok::<_, Error>(Slot { input: device.alloc(CHUNK)?, output: device.alloc(CHUNK)? });
    let mut pipeline = Pipeline {
        module: device.load(&include_kernels!("ptxkit-tour-kernels"))?,
        values: device.pinned(CHUNKS * CHUNK)?,
        results: device.pinned(CHUNKS * CHUNK)?,
        slots: [slot()?, slot()?],
    };
    pipeline
        .values
        .write(..)?
        .iter_mut()
        .zip(0_u16..)
        .for_each(|(value, index)| *value = index.into());

    pipeline.queue(&[device.new_stream()?, device.new_stream()?, device.new_stream()?], 2.0)?;
    pipeline.check(2.0)?;

    let stream = device.main_stream();
    let mut graph = device.capture(|streams| pipeline.queue(streams, 3.0))?;
    // SAFETY: nothing has borrowed the pipeline's memory.
    unsafe { graph.replay(&stream)? };
    pipeline.check(3.0)?;

    graph.update(|streams| pipeline.queue(streams, 4.0))?;
    // SAFETY: as above.
    let time = stream.time(|| unsafe { graph.replay(&stream) })?;
    pipeline.check(4.0)?;

    println!(
        "{CHUNKS} chunks went through three streams, and then through their graph, on {}",
        device.name()
    );
    if let Some(resources) = pipeline.module.resources(scale().name(), Launch::threads(CHUNK))? {
        println!("A replay took {time:.0?}. The kernel has {resources}.");
    }
    Ok(())
}
