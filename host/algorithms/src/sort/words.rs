//! The sorts of `u32`, whose kernels are always there.

use ptxkit::mem::Packed;
use ptxkit_algorithms_device::sort::{
    DIGITS, HISTOGRAM_SHARED_BYTES, HISTOGRAM_TILE, KEY_TILE, PAIR_TILE, PASS_SHARED_BYTES, PASSES,
    SMALL_PAIR_TILE, sort_few_pairs_pass, sort_histogram, sort_keys_pass, sort_pairs_pass,
};
use ptxkit_host::{Buffer, Error, Launch, View, ViewMut};

use super::check_lengths;
use super::run::MAX_HISTOGRAM_BLOCKS;
use crate::algorithms::start_of;
use crate::carver::{Memory, cast};
use crate::{Algorithms, scratch};

/// Where each digit of each pass starts, and then how many tiles each pass has claimed.
const COUNTERS: usize = PASSES * DIGITS + PASSES;

/// Up to this many pairs, all small tiles run at once on a large card.
const FEW_PAIRS: usize = 256 * SMALL_PAIR_TILE;

/// The sizes of one sort.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    len: usize,
    tiles: usize,
    values: usize,
}

impl Plan {
    pub(crate) fn of_keys(len: usize) -> Self {
        Self { len, tiles: len.div_ceil(KEY_TILE), values: 0 }
    }

    pub(crate) fn of_pairs(len: usize) -> Self {
        let tile = if len <= FEW_PAIRS { SMALL_PAIR_TILE } else { PAIR_TILE };
        Self { len, tiles: len.div_ceil(tile), values: len }
    }

    /// The bytes of the counters, of this pass's progress and the next's, and of the spare keys and values.
    pub(crate) fn part_bytes(self) -> [usize; 5] {
        // What is enough for some pairs is enough for fewer.
        let progress = self.tiles.max(self.values.min(FEW_PAIRS) / SMALL_PAIR_TILE) * DIGITS;
        [COUNTERS, progress, progress, self.len, self.values].map(|words| words.saturating_mul(4))
    }
}

/// The keys or the values: from `input` they go to `spare`, to `output`, and to each once more.
struct Column<'a> {
    input: View<'a, u32>,
    spare: ViewMut<'a, u32>,
    output: ViewMut<'a, u32>,
}

impl Column<'_> {
    /// The source and the target of a pass.
    fn ends(&mut self, pass: usize) -> (ViewMut<'_, u32>, ViewMut<'_, u32>) {
        let Self { input, spare, output } = self;
        // SAFETY: a pass only reads its source.
        let input = unsafe { ViewMut::from_raw(input.device(), input.address(), input.len()) };
        match pass {
            0 => (input, spare.slice_mut(..)),
            2 => (output.slice_mut(..), spare.slice_mut(..)),
            _ => (spare.slice_mut(..), output.slice_mut(..)),
        }
    }
}

impl Algorithms {
    /// The keys in ascending order. There are at most [`MAX_SORT_LEN`](crate::MAX_SORT_LEN).
    #[doc(alias("DeviceRadixSort", "SortKeys"))]
    pub fn sort<'a>(&self, keys: impl Into<View<'a, u32>>) -> Result<Buffer<u32>, Error> {
        let keys = keys.into();
        check_lengths(keys.len(), keys.len())?;
        let mut sorted = self.alloc(keys.len())?;
        let bytes = scratch::sort(keys.len());
        self.with_scratch(bytes, |scratch| self.sort_into(keys, &mut sorted, scratch))?;
        Ok(sorted)
    }

    /// [`sort`](Self::sort) in the caller's memory, with [`scratch::sort`] bytes of scratch.
    pub fn sort_into<'a>(
        &self,
        keys: impl Into<View<'a, u32>>,
        sorted: impl Into<ViewMut<'a, u32>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let keys = keys.into();
        check_lengths(keys.len(), keys.len())?;
        let sorted = start_of(sorted, keys.len(), "sorted")?;
        let plan = Plan::of_keys(keys.len());
        self.run_sort(plan, (keys, sorted), None, self.carve(scratch, plan.part_bytes(), "sort")?)
    }

    /// The keys in ascending order, and their values. Equal keys keep their order. There are at most
    /// [`MAX_SORT_LEN`](crate::MAX_SORT_LEN).
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let keys = device.upload(&[5, 1, 5])?;
    /// let values = device.upload(&[10, 11, 12])?;
    /// let (keys, values) = algorithms.sort_pairs(&keys, &values)?;
    /// assert_eq!(keys.to_vec()?, [1, 5, 5]);
    /// assert_eq!(values.to_vec()?, [11, 10, 12]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("SortPairs", "sort_by_key"))]
    pub fn sort_pairs<'a>(
        &self,
        keys: impl Into<View<'a, u32>>,
        values: impl Into<View<'a, u32>>,
    ) -> Result<(Buffer<u32>, Buffer<u32>), Error> {
        let (keys, values) = (keys.into(), values.into());
        check_lengths(keys.len(), values.len())?;
        let mut sorted = (self.alloc(keys.len())?, self.alloc(keys.len())?);
        self.with_scratch(scratch::sort_pairs(keys.len()), |scratch| {
            self.sort_pairs_into(keys, values, &mut sorted.0, &mut sorted.1, scratch)
        })?;
        Ok(sorted)
    }

    /// [`sort_pairs`](Self::sort_pairs) in the caller's memory, with [`scratch::sort_pairs`] bytes
    /// of scratch.
    pub fn sort_pairs_into<'a>(
        &self,
        keys: impl Into<View<'a, u32>>,
        values: impl Into<View<'a, u32>>,
        sorted_keys: impl Into<ViewMut<'a, u32>>,
        sorted_values: impl Into<ViewMut<'a, u32>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let (keys, values) = (keys.into(), values.into());
        let len = keys.len();
        check_lengths(len, values.len())?;
        let keys = (keys, start_of(sorted_keys, len, "sorted_keys")?);
        let values = (values, start_of(sorted_values, len, "sorted_values")?);
        let plan = Plan::of_pairs(len);
        self.run_sort(
            plan,
            keys,
            Some(values),
            self.carve(scratch, plan.part_bytes(), "sort_pairs")?,
        )
    }

    fn run_sort(
        &self,
        plan: Plan,
        (input, output): (View<'_, u32>, ViewMut<'_, u32>),
        values: Option<(View<'_, u32>, ViewMut<'_, u32>)>,
        memory: Memory<'_, 5>,
    ) -> Result<(), Error> {
        if plan.len == 0 {
            return Ok(());
        }
        let [mut counters, mut progress, mut next_progress, mut spare_keys, mut spare_values] =
            memory;
        let mut keys = Column { input, spare: cast(&mut spare_keys), output };
        let mut values =
            values.map(|(input, output)| Column { input, spare: cast(&mut spare_values), output });

        self.clear(cast(&mut counters))?;
        let (mut starts, mut claimed) = cast::<_, u32>(&mut counters).split_at_mut(PASSES * DIGITS);
        let blocks = plan.len.div_ceil(HISTOGRAM_TILE).min(MAX_HISTOGRAM_BLOCKS) as u32;
        let launch = Launch::blocks(blocks).dynamic_shared(HISTOGRAM_SHARED_BYTES).dependent();
        let arguments = (input, starts.slice_mut(..), cast::<_, Packed<u32>>(&mut progress));
        // SAFETY: the kernel before it clears `starts`.
        unsafe { self.stream.launch(&self.module, sort_histogram, launch, arguments) }?;

        let launch =
            Launch::blocks(plan.tiles as u32).dynamic_shared(PASS_SHARED_BYTES).dependent();
        let for_pairs =
            if plan.len <= FEW_PAIRS { sort_few_pairs_pass() } else { sort_pairs_pass() };
        for pass in 0..PASSES {
            let (from, to) = keys.ends(pass);
            let byte = pass as u32;
            let starts = starts.slice_mut(pass * DIGITS..(pass + 1) * DIGITS);
            let claimed = claimed.slice_mut(pass..=pass);
            let (own, next) = (cast::<_, u32>(&mut progress), cast::<_, u32>(&mut next_progress));
            // SAFETY: the lengths have been checked, and the kernels before it have made the rest.
            unsafe {
                match values.as_mut().map(|values| values.ends(pass)) {
                    None => {
                        let arguments = (from, to, byte, starts, claimed, own, next);
                        self.stream.launch(&self.module, sort_keys_pass, launch, arguments)
                    }
                    Some((values, moved)) => {
                        let arguments = (from, to, values, moved, byte, starts, claimed, own, next);
                        self.stream.launch(&self.module, || for_pairs, launch, arguments)
                    }
                }
            }?;
            std::mem::swap(&mut progress, &mut next_progress);
        }
        Ok(())
    }
}
