use ptxkit::mem::Plain;
use ptxkit_host::{Buffer, Error, Launch, View, ViewMut};
use ptxkit_jobs::Binning;
use ptxkit_jobs::histogram::{Histogram, HistogramArguments};
use ptxkit_jobs::step::Step;

use crate::Algorithms;
use crate::carver::cast;
use crate::kernels::Wanted;

/// A block ends with a global atomic for each bin, which must be worth it.
const MIN_BLOCK_BYTES: usize = 1 << 15;
/// A block's counters have 32 bits.
const MAX_BLOCK_ITEMS: usize = 1 << 31;

impl Algorithms {
    /// How many items fall into each of `bins` bins. `binning` is [`Even`](crate::Even), or any other
    /// [`Binning`]. Items outside all bins are not counted.
    ///
    /// It is fastest with up to 512 bins, and much slower with more than 16384.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// use ptxkit_algorithms::Even;
    ///
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let items = device.upload(&[-10, -1, 0, 19, 20])?;
    /// let counts = algorithms.histogram(&items, Even { start: -10, width: 10 }, 3)?;
    /// assert_eq!(counts.to_vec()?, [2, 1, 1]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("DeviceHistogram", "HistogramEven", "bincount", "histc"))]
    pub fn histogram<'a, T: Plain>(
        &self,
        input: impl Into<View<'a, T>>,
        binning: impl Binning<T>,
        bins: usize,
    ) -> Result<Buffer<u64>, Error> {
        let mut counts = self.alloc(bins)?;
        self.histogram_into(input.into(), binning, &mut counts)?;
        Ok(counts)
    }

    /// [`histogram`](Self::histogram) with a bin for each item of `counts`. It needs no scratch memory.
    pub fn histogram_into<'a, T: Plain, B: Binning<T>>(
        &self,
        input: impl Into<View<'a, T>>,
        binning: B,
        counts: impl Into<ViewMut<'a, u64>>,
    ) -> Result<(), Error> {
        let (input, mut counts) = (input.into(), counts.into());
        let (len, items) = (input.len(), self.own(input, "input")?);
        if let Some(why) = binning.fault() {
            return Err(Error::Launch(why.to_owned()));
        }
        let step = self.find::<Histogram<T, B>>(Wanted::of::<T, B>("Histogram", "histogram"))?;
        let resident = Histogram::<T, B>::MIN_BLOCKS * self.device().multiprocessors();
        let blocks = (len * size_of::<T>()).div_ceil(MIN_BLOCK_BYTES).min(resident as usize);
        let launch = Launch::blocks(blocks.max(len.div_ceil(MAX_BLOCK_ITEMS)) as u32)
            .dynamic_shared(Histogram::<T, B>::shared_bytes(counts.as_view().len()));
        if counts.as_view().is_empty() {
            return Ok(());
        }
        self.clear(counts.slice_mut(..))?;
        let arguments =
            HistogramArguments { items, binning, counts: cast::<_, usize>(&mut counts) };
        // SAFETY: the kernel before it only clears the counts.
        unsafe { step.launch(launch.dependent(), Histogram::<T, B>::argument(arguments)) }
    }
}
