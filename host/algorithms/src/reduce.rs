use ptxkit::mem::Plain;
use ptxkit_host::{Buffer, Error, Launch, View, ViewMut};
use ptxkit_jobs::Fold;
use ptxkit_jobs::reduce::{CHUNK, MAX_SHARE, Reduce, ReduceArguments, THREADS};
use ptxkit_jobs::step::Step;

use crate::algorithms::grid;
use crate::carver::raw;
use crate::kernels::Wanted;
use crate::{Algorithms, Split, scratch};

/// The chunks that get a launch of their own. Rows of fewer than four are done sooner without it.
fn chunks(len: usize, split: Split<'_>) -> usize {
    if split.row_len(len).unwrap_or(len) < 4 * CHUNK { 0 } else { len / CHUNK }
}

pub(crate) fn part_bytes<T: Plain, Op: Fold<T>>(len: usize, split: Split<'_>) -> [usize; 2] {
    [8 * split.survey_words(len, CHUNK), chunks(len, split) * size_of::<Op::State>()]
}

/// The threads for each segment, so that each has about one batch of loads, or a few.
fn team(typical_len: usize, count: usize, batch: usize) -> u32 {
    // A warp needs no barrier, and this many fill a large card.
    let are_warps_enough = count >= 2048 && typical_len <= 32 * MAX_SHARE;
    match typical_len / batch {
        256.. if !are_warps_enough => THREADS,
        lanes => (lanes as u32).min(32).next_power_of_two(),
    }
}

impl Algorithms {
    /// One result for each part of the input: its [`Sum`](crate::Sum), [`Min`](crate::Min),
    /// [`ArgMax`](crate::ArgMax), or any other [`Fold`]. An empty segment gets the operator's identity.
    ///
    /// The order of the operations depends only on the lengths and on the address modulo 16, so a sum of floats
    /// has the same bits on every run.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// use ptxkit_algorithms::{ArgMax, Best, Split, Sum};
    ///
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let items = device.upload(&[3, -1, 7, 2, 7, 0])?;
    /// assert_eq!(algorithms.reduce(&items, Split::Rows(3), Sum)?.to_vec()?, [9, 9]);
    /// let best = algorithms.reduce(&items, Split::Whole, ArgMax)?;
    /// assert_eq!(best.to_vec()?, [Best { index: 2, value: 7 }]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("DeviceReduce", "DeviceSegmentedReduce", "argmax", "amax"))]
    pub fn reduce<'a, T: Plain, Op: Fold<T>>(
        &self,
        input: impl Into<View<'a, T>>,
        split: impl Into<Split<'a>>,
        operator: Op,
    ) -> Result<Buffer<Op::Output>, Error> {
        let (input, split) = (input.into(), split.into());
        let mut results = self.alloc(split.check(input.len())?)?;
        let bytes = scratch::reduce::<T, Op>(input.len(), split);
        self.with_scratch(bytes, |scratch| {
            self.reduce_into(input, split, operator, &mut results, scratch)
        })?;
        Ok(results)
    }

    /// [`reduce`](Self::reduce) in the caller's memory, with [`scratch::reduce`] bytes of scratch.
    pub fn reduce_into<'a, T: Plain, Op: Fold<T>>(
        &self,
        input: impl Into<View<'a, T>>,
        split: impl Into<Split<'a>>,
        _operator: Op,
        results: impl Into<ViewMut<'a, Op::Output>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let (input, split) = (input.into(), split.into());
        let (len, items) = (input.len(), self.own(input, "input")?);
        let count = split.check(len)?;
        let results = self.output(results, count, "results")?;
        let [mut survey, states] =
            self.carve(scratch, part_bytes::<T, Op>(len, split), "reduce")?;
        let step = self.find::<Reduce<T, Op>>(Wanted::of::<T, Op>("Reduce", "reduce"))?;
        if count == 0 {
            return Ok(());
        }
        let team = team(len / count, count, Reduce::<T, Op>::RUNS * Reduce::<T, Op>::RUN);
        let for_chunks = Launch::blocks(grid(chunks(len, split), "chunks")?);
        let for_segments =
            Launch::blocks(grid(count.div_ceil((THREADS / team) as usize), "groups of segments")?);

        let segments = self.survey(split, len, CHUNK, &mut survey)?;
        let arguments = |team: u32| {
            let (segments, chunks) = (segments.argument(), raw::<Op::State>(&states));
            Reduce::<T, Op>::argument(ReduceArguments { items, segments, chunks, results, team })
        };
        // SAFETY: the survey and the chunks come first, and the step waits before it touches any memory.
        unsafe {
            step.launch(for_chunks.dependent(), arguments(0))?;
            step.launch(for_segments.dependent(), arguments(team))
        }
    }
}
