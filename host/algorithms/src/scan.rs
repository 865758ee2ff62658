use ptxkit::primitives::LookBack;
use ptxkit_algorithms_device::scan::{TILE, exclusive_scan};
use ptxkit_host::{Buffer, Error, Launch, View, ViewMut};

use crate::algorithms::{grid, start_of};
use crate::carver::{Carver, cast};
use crate::{Algorithms, scratch};

pub(crate) fn state_words(len: usize) -> usize {
    LookBack::<u32>::words(len.div_ceil(TILE))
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
        let carver = Carver::new(scratch.into(), scratch::exclusive_scan(len), "exclusive_scan")?;
        let launch = Launch::blocks(grid(len.div_ceil(TILE), "tiles")?).dependent();
        if len == 0 {
            return Ok(());
        }
        let [mut state] = carver.parts::<u64, 1>([state_words(len)]);
        self.clear(cast(&mut state))?;
        // SAFETY: there is a block for each tile, and the state is for as many and has been cleared.
        unsafe {
            self.stream.launch(
                &self.module,
                exclusive_scan,
                launch,
                (input, sums, cast::<_, u64>(&mut state)),
            )
        }
    }
}
