use ptxkit::mem::Plain;
use ptxkit_algorithms_device::sum::{MAX_PARTS, TILE, sum_of_parts, sum_parts};
use ptxkit_host::{Buffer, Error, Launch, View, ViewMut};

use crate::algorithms::start_of;
use crate::carver::cast;
use crate::{Algorithms, scratch};

/// Up to this many tiles, one block is done before a second kernel could start.
const TILES_OF_ONE_BLOCK: usize = 2;

/// How many there are in scratch memory; none if one block does the job.
pub(crate) fn partial_sums(len: usize) -> usize {
    match len.div_ceil(TILE) {
        ..=TILES_OF_ONE_BLOCK => 0,
        tiles => tiles.min(MAX_PARTS),
    }
}

/// What [`Algorithms::sum`] adds: `u32` or `f32`.
///
/// ```
/// # #[cfg(feature = "embed")] {
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
/// assert_eq!(algorithms.sum(&device.upload(&[u32::MAX, 3])?)?.to_vec()?, [2]);
/// assert_eq!(algorithms.sum(&device.upload(&[0.5_f32, 3.0])?)?.to_vec()?, [3.5]);
/// # }
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub trait Summand: Plain + sealed::Kernels {}

mod sealed {
    use ptxkit::launch::Kernel;
    use ptxkit::mem::{Global, Plain, ReadOnly};

    pub type Parts<T> = Kernel<(ReadOnly<[T]>, Global<[T]>)>;
    pub type OfParts<T> = Kernel<(Global<[T]>, Global<T>)>;

    /// Other crates can call a supertrait's functions, so these only name kernels.
    pub trait Kernels: Plain {
        fn parts() -> Parts<Self>;
        fn of_parts() -> OfParts<Self>;
    }
}

macro_rules! summands {
    ($($ty:ty)*) => {$(
        impl Summand for $ty {}

        impl sealed::Kernels for $ty {
            fn parts() -> sealed::Parts<Self> {
                sum_parts::<$ty>()
            }

            fn of_parts() -> sealed::OfParts<Self> {
                sum_of_parts::<$ty>()
            }
        }
    )*};
}

summands!(u32 f32);

impl Algorithms {
    /// The sum of all items, in a buffer of one. That of no items is 0.
    ///
    /// Integers wrap. Floats are added in an order that depends only on the length and on the
    /// address modulo 16, so every run gives the same bits.
    #[doc(alias("DeviceReduce", "reduce"))]
    pub fn sum<'a, T: Summand>(&self, input: impl Into<View<'a, T>>) -> Result<Buffer<T>, Error> {
        let input = input.into();
        let mut total = self.alloc(1)?;
        let bytes = scratch::sum(input.len());
        self.with_scratch(bytes, |scratch| self.sum_into(input, &mut total, scratch))?;
        Ok(total)
    }

    /// [`sum`](Self::sum) in the caller's memory, with [`scratch::sum`] bytes of scratch.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let input = device.upload(&[1_u32, 2, 3])?;
    /// let mut totals = device.zeroed(2)?;
    /// let mut scratch = device.alloc(ptxkit_algorithms::scratch::sum(input.len()))?;
    /// algorithms.sum_into(&input, totals.slice_mut(1..), &mut scratch)?;
    /// assert_eq!(totals.to_vec()?, [0, 6]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    pub fn sum_into<'a, T: Summand>(
        &self,
        input: impl Into<View<'a, T>>,
        total: impl Into<ViewMut<'a, T>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let input = input.into();
        let total = start_of(total, 1, "total")?;
        let blocks = partial_sums(input.len());
        let [mut parts] = self.carve(scratch, [blocks * size_of::<T>()], "sum")?;
        let one = Launch::blocks(1);
        // SAFETY: each block has a part, and there are at most `MAX_PARTS`.
        unsafe {
            if blocks == 0 {
                return self.stream.launch(&self.module, T::parts, one, (input, total));
            }
            let all = Launch::blocks(blocks as u32);
            self.stream.launch(&self.module, T::parts, all, (input, cast::<_, T>(&mut parts)))?;
            self.stream.launch(
                &self.module,
                T::of_parts,
                one.dependent(),
                (cast::<_, T>(&mut parts), total),
            )
        }
    }
}
