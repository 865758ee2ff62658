//! What a block computes together.
//!
//! Each warp combines its own values and leaves the result in shared memory. After a barrier, each
//! thread folds those in order.

use super::Block;
use crate::arch::{Sm70, Target};
use crate::lane;
use crate::mem::{Shared, check_portable};
use crate::operator::Operator;
use crate::raw::{self, NonAligned};
use crate::sealed::Internal;
use crate::warp::{Group, Shuffle, Warp, scan};

/// Aligned, so that ptxas reads several warps' results at once.
#[repr(C, align(16))]
struct Partials<T>([T; 32]);

/// Scratch memory for collectives on `T`. Its users take turns, by a barrier at the end of each.
#[inline(always)]
fn own_scratch<T>() -> Shared<[T; 32]> {
    // SAFETY: the array is the struct's only field.
    unsafe { Shared::from_ptr(crate::shared!(Partials<T>).as_ptr().cast()) }
}

/// The same for the one value of `once`. Warps may make that call at different places, so the memory
/// must depend on `T` alone.
#[inline(always)]
fn own_slot<T>() -> Shared<T> {
    crate::shared!(T)
}

/// What a thread learns from [`Block::scan`]. The parts that it does not use cost nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scan<T> {
    /// The combined values of the lower ranks. It is `None` for rank 0.
    pub exclusive: Option<T>,
    /// The same, and the caller's value.
    pub inclusive: T,
    /// The combined values of the whole block.
    pub total: T,
}

/// Collectives. They need sm_70, and work in blocks of any size. Every thread makes each call, and
/// none may have exited. Values are in the order of [`rank`](Self::rank).
///
/// The safe ones declare their own shared memory, 32 values for each type, and wait at the block's
/// barrier twice. The `_in` ones take the memory and wait once; they also work with Rust-CUDA.
#[ptxkit_macros::gate_methods]
impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z>
where
    for<'gate> Target: Sm70,
{
    /// [`sync`](Self::sync), and the number of threads that vote `true`: `barrier.red.popc`.
    #[doc(alias = "__syncthreads_count")]
    #[inline(always)]
    pub fn sync_count(self, vote: bool) -> u32 {
        // SAFETY: the launch promises that the whole block gets here.
        unsafe { raw::barrier_red_popc_all::<NonAligned, 0>(vote) }
    }

    /// [`sync`](Self::sync), and whether every thread votes `true`: `barrier.red.and`.
    #[doc(alias = "__syncthreads_and")]
    #[inline(always)]
    pub fn sync_all(self, vote: bool) -> bool {
        // SAFETY: as in `sync_count`.
        unsafe { raw::barrier_red_all::<raw::And, NonAligned, 0>(vote) }
    }

    /// [`sync`](Self::sync), and whether some thread votes `true`: `barrier.red.or`.
    #[doc(alias = "__syncthreads_or")]
    #[inline(always)]
    pub fn sync_any(self, vote: bool) -> bool {
        // SAFETY: as in `sync_count`.
        unsafe { raw::barrier_red_all::<raw::Or, NonAligned, 0>(vote) }
    }

    /// Runs `work` on rank 0 alone, and gives every thread its result.
    ///
    /// It does not compile for a `T` that holds a reference, or the token of a group or a warpgroup:
    /// those are true only in the thread that made them. Pass a pointer or an index instead.
    #[inline(always)]
    pub fn once<T: Copy>(self, work: impl FnOnce() -> T) -> T {
        const { check_portable::<T>() }
        let slot = own_slot::<T>();
        // SAFETY: one barrier parts the write from the reads, and one those from the next write.
        unsafe {
            if self.rank() == 0 {
                slot.write(work());
            }
            self.lanes().sync();
            self.sync();
            self.then_sync(slot.read())
        }
    }

    /// The value of rank 0. It takes the types that [`once`](Self::once) does.
    #[inline(always)]
    pub fn broadcast<T: Copy>(self, value: T) -> T {
        const { check_portable::<T>() }
        self.once(|| value)
    }

    /// Combines all threads' values, and gives each the result.
    ///
    /// ```
    /// use ptxkit::prelude::*;
    ///
    /// fn centred(block: Block, value: f32) -> f32 {
    ///     value - block.reduce(value, Sum) / block.size() as f32
    /// }
    /// ```
    #[doc(alias = "BlockReduce")]
    #[inline(always)]
    pub fn reduce<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> T {
        // SAFETY: see `own_scratch`.
        self.then_sync(unsafe { self.reduce_in(own_scratch::<T>().as_slice(), value, operator) })
    }

    /// Combines the values of the lower ranks, with and without the caller's, and those of all.
    #[doc(alias("BlockScan", "inclusive_scan", "exclusive_scan", "ExclusiveSum"))]
    #[inline(always)]
    pub fn scan<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> Scan<T> {
        // SAFETY: see `own_scratch`.
        self.then_sync(unsafe { self.scan_in(own_scratch::<T>().as_slice(), value, operator) })
    }

    /// [`reduce`](Self::reduce) in the caller's memory.
    ///
    /// # Panics
    /// If `scratch` has less than one item for each warp.
    ///
    /// # Safety
    /// All threads pass the same `scratch`. A barrier parts this call from its every other use,
    /// before and after.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn reduce_in<T: Shuffle>(
        self,
        scratch: Shared<[T]>,
        value: T,
        operator: impl Operator<T>,
    ) -> T {
        let short = match self.whole_warp() {
            Some(warp) => scan::short_reduction(warp, value, operator),
            None => scan::short_reduction(self.lanes(), value, operator),
        };
        // Every lane has the result of a short reduction, and lane 0 is the cheapest to test for.
        let (of_warp, holder) = match short {
            Some(total) => (total, 0),
            None => (self.scan_warp(value, operator), self.last_lane()),
        };
        // SAFETY: the caller's promise.
        unsafe { self.fold_warps(scratch, of_warp, holder, operator) }.1
    }

    /// [`scan`](Self::scan) in the caller's memory.
    ///
    /// # Panics
    /// If `scratch` has less than one item for each warp.
    ///
    /// # Safety
    /// As for [`reduce_in`](Self::reduce_in).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn scan_in<T: Shuffle>(
        self,
        scratch: Shared<[T]>,
        value: T,
        operator: impl Operator<T>,
    ) -> Scan<T> {
        let in_warp = self.scan_warp(value, operator);
        // SAFETY: the caller's promise.
        let (lower_warps, total) =
            unsafe { self.fold_warps(scratch, in_warp, self.last_lane(), operator) };
        let inclusive =
            if self.warp_index() == 0 { in_warp } else { operator.combine(lower_warps, in_warp) };
        let lower = operator.undo(inclusive, value, Internal).unwrap_or_else(
            #[inline(always)]
            || scan::from_below(self.lanes(), inclusive).unwrap_or(lower_warps),
        );
        Scan { exclusive: (self.rank() != 0).then_some(lower), inclusive, total }
    }

    #[inline(always)]
    fn then_sync<T>(self, result: T) -> T {
        self.sync();
        result
    }

    /// The warp, if the type says that all are whole.
    #[inline(always)]
    fn whole_warp(self) -> Option<Warp> {
        Self::SIZE.filter(|size| size % lane::COUNT == 0).and_then(|_| self.lanes().as_warp())
    }

    #[inline(always)]
    fn scan_warp<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> T {
        scan::without_gaps(self.lanes(), value, operator)
    }

    #[inline(always)]
    fn last_lane(self) -> u32 {
        self.lanes().size() - 1
    }

    /// Combines what each warp's lane `holder` gives: for the warps below the caller's, if there are
    /// any, and for all.
    ///
    /// # Safety
    /// As for [`reduce_in`](Self::reduce_in).
    #[inline(always)]
    #[track_caller]
    unsafe fn fold_warps<T: Shuffle>(
        self,
        scratch: Shared<[T]>,
        of_warp: T,
        holder: u32,
        operator: impl Operator<T>,
    ) -> (T, T) {
        let warps = self.warp_count();
        // Kept whole, it is an address with no further instruction.
        let own = raw::opaque::opaque(self.warp_index());
        // SAFETY: no block has more than 1024 threads.
        unsafe { core::hint::assert_unchecked(warps <= 32) };
        assert!(warps as usize <= scratch.len(), "the scratch memory needs one item for each warp");
        // SAFETY: one lane writes each warp's item, and the barrier comes before the reads.
        unsafe {
            if self.rank() % lane::COUNT == holder {
                scratch.get_unchecked(own).write(of_warp);
            }
            self.sync();
            let mut total = scratch.get_unchecked(0).read();
            let mut lower = total;
            for warp in 1..warps {
                lower = if warp == own { total } else { lower };
                total = operator.combine(total, scratch.get_unchecked(warp).read());
            }
            (lower, total)
        }
    }
}
