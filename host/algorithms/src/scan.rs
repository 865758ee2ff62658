use ptxkit::mem::Plain;
use ptxkit::operator::Sum;
use ptxkit::primitives::LookBack;
use ptxkit_algorithms_device::scan::{SMALL_TILE, TILE, exclusive_scan, exclusive_scan_of_few};
use ptxkit_host::{Buffer, Error, Launch, RawSlice, View, ViewMut};
use ptxkit_jobs::Fold;
use ptxkit_jobs::scan::{Scan, ScanArguments};
use ptxkit_jobs::step::{Source, SourceArguments, Step};

use crate::algorithms::{grid, start_of};
use crate::carver::{cast, nothing, raw};
use crate::kernels::Wanted;
use crate::{Algorithms, Split, scratch};

/// Whether the result for an item includes that item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// It does.
    Inclusive,
    /// It does not, so the first result of each row or segment is the operator's identity.
    Exclusive,
}

/// The bytes of the look-back's state, and of the survey.
pub(crate) fn part_bytes<T: Plain, Op: Fold<T>>(len: usize, split: Split<'_>) -> [usize; 2] {
    match split {
        Split::Whole => [8 * Scan::<T, Op, 0>::state_words(len), 0],
        _ => [
            8 * Scan::<T, Op, 1>::state_words(len),
            8 * split.survey_words(len, Scan::<T, Op, 1>::TILE),
        ],
    }
}

/// Up to this length, `exclusive_scan` has too few tiles to fill a large card.
const FEW: usize = 1 << 21;

/// The bytes of `exclusive_scan`'s state, for tiles of either size.
pub(crate) fn word_state_bytes(len: usize) -> usize {
    8 * LookBack::<u32>::words(len.div_ceil(SMALL_TILE))
}

/// The items are either `constant` or `changing`, and as many as the results.
struct Job<'a, T: Plain, Op: Fold<T>> {
    len: usize,
    items: SourceArguments<RawSlice<T>, RawSlice<T>>,
    results: RawSlice<Op::Output>,
    split: Split<'a>,
    prefix: Prefix,
}

impl Algorithms {
    /// For each item, the wrapping sum of those before it.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let counts = device.upload(&[3, 1, 2])?;
    /// assert_eq!(algorithms.exclusive_scan(&counts)?.to_vec()?, [0, 3, 4]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("DeviceScan", "ExclusiveSum", "prefix_sum"))]
    pub fn exclusive_scan<'a>(
        &self,
        input: impl Into<View<'a, u32>>,
    ) -> Result<Buffer<u32>, Error> {
        let input = input.into();
        let mut sums = self.alloc(input.len())?;
        let bytes = scratch::exclusive_scan(input.len());
        self.with_scratch(bytes, |scratch| self.exclusive_scan_into(input, &mut sums, scratch))?;
        Ok(sums)
    }

    /// [`exclusive_scan`](Self::exclusive_scan) in the caller's memory, with
    /// [`scratch::exclusive_scan`] bytes of scratch.
    pub fn exclusive_scan_into<'a>(
        &self,
        input: impl Into<View<'a, u32>>,
        sums: impl Into<ViewMut<'a, u32>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let input = input.into();
        let len = input.len();
        let sums = start_of(sums, input.len(), "sums")?;
        let [mut state] = self.carve(scratch, [word_state_bytes(len)], "exclusive_scan")?;
        let (kernel, tile_len) = if len <= FEW {
            (exclusive_scan_of_few(), SMALL_TILE)
        } else {
            (exclusive_scan(), TILE)
        };
        let launch = self.scan_launch::<Scan<u32, Sum, 0>>(len.div_ceil(tile_len))?;
        if len == 0 {
            return Ok(());
        }
        self.clear(cast(&mut state))?;
        // SAFETY: the state is for as many tiles or more, and has been cleared.
        unsafe {
            self.stream.launch(
                &self.module,
                || kernel,
                launch,
                (input, sums, cast::<_, u64>(&mut state)),
            )
        }
    }

    /// For each item, the [`Sum`], [`Max`](crate::Max) or other [`Fold`] of the items of its row or segment up
    /// to it.
    ///
    /// The order of the operations depends only on the positions, so sums of floats have the same bits on every
    /// run. That order is a tree, so they can fall by a rounding error where no item is negative.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// use ptxkit_algorithms::{Max, Prefix};
    ///
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let (items, offsets) = (device.upload(&[3, 1, -4, -2, -3])?, device.upload(&[0_u32, 2, 5])?);
    /// let so_far = algorithms.scan(&items, &offsets, Max, Prefix::Inclusive)?;
    /// assert_eq!(so_far.to_vec()?, [3, 3, -4, -2, -2]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("InclusiveSum", "cumsum", "cummax", "segmented_scan"))]
    pub fn scan<'a, T: Plain, Op: Fold<T>>(
        &self,
        input: impl Into<View<'a, T>>,
        split: impl Into<Split<'a>>,
        operator: Op,
        prefix: Prefix,
    ) -> Result<Buffer<Op::Output>, Error> {
        let (input, split) = (input.into(), split.into());
        let mut results = self.alloc(input.len())?;
        let bytes = scratch::scan::<T, Op>(input.len(), split);
        self.with_scratch(bytes, |scratch| {
            self.scan_into(input, split, operator, prefix, &mut results, scratch)
        })?;
        Ok(results)
    }

    /// [`scan`](Self::scan) in the caller's memory, with [`scratch::scan`] bytes of scratch.
    pub fn scan_into<'a, T: Plain, Op: Fold<T>>(
        &self,
        input: impl Into<View<'a, T>>,
        split: impl Into<Split<'a>>,
        _operator: Op,
        prefix: Prefix,
        results: impl Into<ViewMut<'a, Op::Output>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let (input, split) = (input.into(), split.into());
        let items = SourceArguments { constant: self.own(input, "input")?, changing: nothing() };
        let (len, results) = (input.len(), self.output(results, input.len(), "results")?);
        self.run_scan(Job::<T, Op> { len, items, results, split, prefix }, scratch.into())
    }

    /// [`scan`](Self::scan) that replaces the items with their results.
    pub fn scan_in_place<'a, T: Plain, Op: Fold<T, Output = T>>(
        &self,
        items: impl Into<ViewMut<'a, T>>,
        split: impl Into<Split<'a>>,
        operator: Op,
        prefix: Prefix,
    ) -> Result<(), Error> {
        let (items, split) = (items.into(), split.into());
        let bytes = scratch::scan::<T, Op>(items.as_view().len(), split);
        self.with_scratch(bytes, |scratch| {
            self.scan_in_place_into(items, split, operator, prefix, scratch)
        })
    }

    /// [`scan_in_place`](Self::scan_in_place) with [`scratch::scan`] bytes of the caller's scratch memory.
    pub fn scan_in_place_into<'a, T: Plain, Op: Fold<T, Output = T>>(
        &self,
        items: impl Into<ViewMut<'a, T>>,
        split: impl Into<Split<'a>>,
        _operator: Op,
        prefix: Prefix,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let (items, split) = (items.into(), split.into());
        let (len, results) = (items.as_view().len(), self.own(items.as_view(), "items")?);
        let items = SourceArguments { constant: nothing(), changing: results };
        self.run_scan(Job::<T, Op> { len, items, results, split, prefix }, scratch.into())
    }

    /// A block that stays takes its next tile sooner than a new one would.
    fn scan_launch<S: Step>(&self, tiles: usize) -> Result<Launch, Error> {
        let resident = S::MIN_BLOCKS * self.device().multiprocessors();
        Ok(Launch::blocks(grid(tiles, "tiles")?.min(resident)).dependent())
    }

    fn run_scan<T: Plain, Op: Fold<T>>(
        &self,
        job: Job<'_, T, Op>,
        scratch: ViewMut<'_, u8>,
    ) -> Result<(), Error> {
        match job.split {
            Split::Whole => self.launch_scan::<T, Op, 0>(job, scratch),
            _ => self.launch_scan::<T, Op, 1>(job, scratch),
        }
    }

    fn launch_scan<T: Plain, Op: Fold<T>, const FLAGS: usize>(
        &self,
        Job { len, items, results, split, prefix }: Job<'_, T, Op>,
        scratch: ViewMut<'_, u8>,
    ) -> Result<(), Error> {
        let (count, tile_len) = (split.check(len)?, Scan::<T, Op, FLAGS>::TILE);
        let [mut state, mut survey] =
            self.carve(scratch, part_bytes::<T, Op>(len, split), "scan")?;
        let step = self.find::<Scan<T, Op, FLAGS>>(Wanted::of::<T, Op>("Scan", "scan"))?;
        let launch = self.scan_launch::<Scan<T, Op, FLAGS>>(len.div_ceil(tile_len))?;
        if count == 0 {
            return Ok(());
        }
        let segments = self.survey(split, len, tile_len, &mut survey)?.argument();
        self.clear(cast(&mut state))?;
        let (items, is_exclusive) = (Source::<T>::argument(items), prefix == Prefix::Exclusive);
        let arguments =
            ScanArguments { items, segments, results, is_exclusive, state: raw::<u64>(&state) };
        // SAFETY: the survey and the clearing come first.
        unsafe { step.launch(launch, Scan::<T, Op, FLAGS>::argument(arguments)) }
    }
}
