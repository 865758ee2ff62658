//! What a block computes together.
//!
//! Each warp combines its own values and leaves the result in shared memory. After a barrier, each
//! thread folds those in order.

use super::Block;
use crate::arch::{Sm70, Target};
use crate::lane;
use crate::mem::shared::library_shared;
use crate::mem::{Shared, check_portable};
use crate::operator::Operator;
use crate::raw::{self, NonAligned};
use crate::types::sealed::Internal;
use crate::warp::{Group, Scan, Shuffle, Warp, scan};

/// Aligned, so that ptxas reads several warps' results at once.
#[repr(C, align(16))]
struct Partials<T>([T; 32]);

/// Scratch memory for collectives on `T`. Each of them ends with a barrier, so the next can reuse it.
#[inline(always)]
fn own_scratch<T>() -> Shared<[T; 32]> {
    // SAFETY: the array is the struct's only field.
    unsafe { Shared::from_ptr(library_shared::<Partials<T>, _, 0>(|| ()).as_ptr().cast()) }
}

/// The same for the one value of `once`. Warps may make that call at different places, so the memory
/// must depend on `T` alone.
#[inline(always)]
fn own_slot<T>() -> Shared<T> {
    library_shared::<T, _, 0>(|| ())
}

/// Collectives. They need sm_70, and work in blocks of any size. Every thread makes each call, and
/// none may have exited. Values are in the order of [`rank`](Self::rank).
///
/// The safe ones declare their own shared memory, 32 values for each type, and wait at the block's
/// barrier twice. The `_in` ones take the memory and wait once; they also work with `cuda_builder` alone.
#[ptxkit_macros::gate_methods]
impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z>
where
    for<'gate> Target: Sm70,
{
    /// [`sync`](Self::sync), and the number of threads that vote `true`: `barrier.red.popc`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn sync_count_example(block: Block<64>) {
    /// // In a kernel with `block: Block<64>`:
    /// assert_eq!(block.sync_count(block.rank() < 5), 5);
    /// assert!(block.sync_any(block.rank() == 63));
    /// assert!(!block.sync_all(block.rank() != 63));
    /// # }
    /// # ptxkit_examples::simulate(sync_count_example, 1, ());
    /// ```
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
        unsafe { raw::barrier_red_all::<crate::operator::And, NonAligned, 0>(vote) }
    }

    /// [`sync`](Self::sync), and whether some thread votes `true`: `barrier.red.or`.
    #[doc(alias = "__syncthreads_or")]
    #[inline(always)]
    pub fn sync_any(self, vote: bool) -> bool {
        // SAFETY: as in `sync_count`.
        unsafe { raw::barrier_red_all::<crate::operator::Or, NonAligned, 0>(vote) }
    }

    /// Runs `work` on rank 0 alone, and gives every thread its result.
    ///
    /// It does not compile for a `T` that holds a reference, or the token of a group or a warpgroup:
    /// those are true only in the thread that made them. Pass a pointer or an index instead.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// /// Each block takes one ticket, and all of its threads learn the number.
    /// #[kernel]
    /// fn take_a_ticket(block: Block<64>, tickets: Global<Atomic<u32, Gpu>>) {
    ///     let ticket = block.once(|| tickets.fetch_add(1, Relaxed));
    ///     assert_eq!(ticket, block.broadcast(ticket));
    /// }
    ///
    /// let mut tickets = 0;
    /// simulate(take_a_ticket, 3, (&mut tickets,));
    /// assert_eq!(tickets, 3);
    /// ```
    #[inline(always)]
    pub fn once<T: Copy>(self, work: impl FnOnce() -> T) -> T {
        const { check_portable::<T>() }
        let slot = own_slot::<T>();
        // SAFETY: the first barrier orders the write before the reads, and the second orders the reads
        // before the next call's write.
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
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn block_reduce_example(block: Block<100>) {
    /// // In a kernel with `block: Block<100>`:
    /// let mean = block.reduce(block.rank() as f32, Sum) / block.size() as f32;
    /// assert_eq!(mean, 49.5);
    /// # }
    /// # ptxkit_examples::simulate(block_reduce_example, 1, ());
    /// ```
    #[doc(alias = "BlockReduce")]
    #[inline(always)]
    pub fn reduce<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> T {
        // SAFETY: see `own_scratch`.
        self.then_sync(unsafe { self.reduce_in(own_scratch::<T>().as_slice(), value, operator) })
    }

    /// Combines the values of the lower ranks, with and without the caller's, and those of all.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn block_scan_example(block: Block<100>) {
    /// // In a kernel with `block: Block<100>`:
    /// // Each thread has two items to write, and learns where its own start.
    /// let places = block.scan(2, Sum);
    /// assert_eq!(places.exclusive.unwrap_or(0), 2 * block.rank());
    /// assert_eq!(places.total, 200);
    /// # }
    /// # ptxkit_examples::simulate(block_scan_example, 1, ());
    /// ```
    #[doc(alias("BlockScan", "inclusive_scan", "exclusive_scan", "ExclusiveSum"))]
    #[inline(always)]
    pub fn scan<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> Scan<T> {
        // SAFETY: see `own_scratch`.
        self.then_sync(unsafe { self.scan_in(own_scratch::<T>().as_slice(), value, operator) })
    }

    /// [`reduce`](Self::reduce) in the caller's memory.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn reduce_in_example(block: Block<64>) {
    /// // In a kernel with `block: Block<64>`:
    /// let scratch = shared!([u32; 2]).as_slice();
    /// // SAFETY: all threads pass this memory, and nothing else uses it.
    /// assert_eq!(unsafe { block.reduce_in(scratch, block.rank(), Max) }, 63);
    /// # }
    /// # ptxkit_examples::simulate(reduce_in_example, 1, ());
    /// ```
    ///
    /// # Panics
    /// If `scratch` has less than one item for each warp.
    ///
    /// # Safety
    /// All threads of the block pass the same `scratch`. This call writes and reads it, so the
    /// block must pass a barrier, such as [`sync`](Self::sync), between any earlier use of that
    /// memory and this call, and again between this call and any later use.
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
        let (_, total) = unsafe { self.fold_warps(scratch, of_warp, holder, operator) };
        raw::proof::scratch_free();
        total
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
        raw::proof::scratch_free();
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
        // If LLVM saw that this is `rank / 32`, it would merge that shift with the scaling of the address
        // below, and the merged form takes more instructions.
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
            raw::proof::scratch_busy();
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
