//! Counts the items in each bin. A block counts in shared memory, with a copy of the bins for each lane if
//! there is room, so that its speed does not depend on the data.

use core::mem::transmute_copy;

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::math::{Bf16, F16, Float};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::runs::{run_len, visit_share};
use crate::step::{Step, to_read};

/// Which bin of a histogram an item belongs to. The value goes to the kernel.
///
/// ```
/// use ptxkit::prelude::*;
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// pub struct Magnitude;
///
/// impl ptxkit_jobs::Binning<u32> for Magnitude {
///     fn bin(self, item: u32) -> Option<u32> {
///         item.checked_ilog2()
///     }
/// }
///
/// ptxkit_jobs::instances!(pub JOBS: Histogram<u32, Magnitude>);
/// ```
pub trait Binning<T>: Plain {
    /// An item with no bin, or with one past the last, is not counted. For items of one byte, this is asked
    /// once for each value that a block has seen.
    fn bin(self, item: T) -> Option<u32>;

    /// Why this value is unfit, if it is. The host then refuses the job.
    fn fault(self) -> Option<&'static str> {
        None
    }
}

/// Bins of one width, side by side. An item's bin is `(item - start) / width`, rounded down. That is exact for
/// integers. For floats both steps round, in `f32` if the type is narrower, and NaN has no bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Even<T> {
    /// The least item of the first bin.
    pub start: T,
    /// It must be positive.
    pub width: T,
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Binning<$ty> for Even<$ty> {
            #[inline(always)]
            fn bin(self, item: $ty) -> Option<u32> {
                let bin = item.abs_diff(self.start) / self.width.abs_diff(0).max(1);
                u32::try_from(u64::try_from(bin).ok()?).ok().filter(|_| item >= self.start)
            }

            fn fault(self) -> Option<&'static str> {
                (self.width < 1).then_some("the width of a bin must be positive")
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize);

macro_rules! floats {
    ($($ty:ty: $widen:expr;)*) => {$(
        impl Binning<$ty> for Even<$ty> {
            #[inline(always)]
            fn bin(self, item: $ty) -> Option<u32> {
                let bin = ($widen(item) - $widen(self.start)) / $widen(self.width);
                (item >= self.start && bin < 4_294_967_296.0).then_some(bin as u32)
            }

            fn fault(self) -> Option<&'static str> {
                let (start, width) = ($widen(self.start), $widen(self.width));
                (!(start.is_finite() && width.is_finite() && width > 0.0))
                    .then_some("bins need a finite start, and a width that is finite and positive")
            }
        }
    )*};
}

floats! {
    f32: Float::to_f32;
    F16: Float::to_f32;
    Bf16: Float::to_f32;
    f64: core::convert::identity::<f64>;
}

pub const THREADS: u32 = 512;
/// 64 KiB.
const MAX_COUNTERS: usize = 16384;

/// Adds to `counts`. It takes any number of blocks, each of which gets fewer than 2³² items.
///
/// # Safety
/// The dynamic shared memory is [`shared_bytes`](Self::shared_bytes). The kernel before this one may write
/// `counts`, but not the items.
#[derive(Fields)]
pub struct Histogram<T: Plain, B: Binning<T>> {
    pub items: ReadOnly<[T]>,
    pub binning: B,
    pub counts: Global<[Atomic<usize, Gpu>]>,
}

impl<T: Plain, B: Binning<T>> Histogram<T, B> {
    /// A byte is counted by its value, and binned only at the end.
    const IS_BYTE: bool = size_of::<T>() == 1;

    /// How many things a block counts, and in how many copies. With none, it adds to global memory directly.
    #[inline(always)]
    fn slots_and_copies(bins: usize) -> (u32, u32) {
        let slots = if Self::IS_BYTE { 256 } else { bins.clamp(1, 2 * MAX_COUNTERS) as u32 };
        (slots, (MAX_COUNTERS as u32 / slots).checked_ilog2().map_or(0, |log| 1 << log.min(5)))
    }

    pub fn shared_bytes(bins: usize) -> u32 {
        let (slots, copies) = Self::slots_and_copies(bins);
        4 * slots * copies
    }

    #[inline(always)]
    fn add(&self, bin: Option<u32>, count: u32) {
        if let Some(total) = bin.and_then(|bin| self.counts.get(bin)) {
            total.store_add(count as usize, Relaxed);
        }
    }
}

impl<T: Plain, B: Binning<T>> Step for Histogram<T, B> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 3;
    const RUNS: usize = 4;
    const RUN: usize = run_len::<T>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let (slots, copies) = Self::slots_and_copies(self.counts.len());
        // SAFETY: the launch's promise. Each slot is tested against their number, and any byte is an item.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            if copies == 0 {
                wait_for_previous_kernel();
                let indices = block.grid_stride(self.items.len());
                return indices
                    .for_each(|index| self.add(self.binning.bin(self.items.at(index)), 1));
            }
            let counters = block.dynamic_shared::<Atomic<u32, Cta>>().subslice(..slots * copies);
            block.stride(counters.len()).for_each(|index| counters.at(index).store(0, Relaxed));
            block.sync();

            let copy = block.rank() & (copies - 1);
            visit_share::<T, N, RUN>(
                to_read(self.items),
                (block.global_index(), block.global_size()),
                #[inline(always)]
                |item, _| {
                    let slot = match Self::IS_BYTE {
                        true => transmute_copy::<T, u8>(&item).into(),
                        false => self.binning.bin(item).unwrap_or(u32::MAX),
                    };
                    if slot < slots {
                        counters.get_unchecked(slot * copies + copy).store_add(1, Relaxed);
                    }
                },
            );
            block.sync();

            wait_for_previous_kernel();
            for slot in block.stride(slots as usize).map(|slot| slot as u32) {
                // Neighbours start at different copies, or they would all read one bank.
                let read = |turn: u32| {
                    counters.at(slot * copies + ((copy + turn) & (copies - 1))).load(Relaxed)
                };
                match (0..copies).map(read).sum() {
                    0 => {}
                    count if Self::IS_BYTE => {
                        self.add(self.binning.bin(transmute_copy(&(slot as u8))), count)
                    }
                    count => self.add(Some(slot), count),
                }
            }
        }
    }
}
