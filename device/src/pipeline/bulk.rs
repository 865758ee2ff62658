//! Bulk copies: one thread has the hardware move a whole array or slice. They need sm_90.
//!
//! A copy into shared memory completes on a barrier, through a [`Signal`]. A copy into global memory
//! completes in a group: the thread that started it [commits](commit), and then [waits](wait).
//!
//! # Rules
//! These hold for tensor copies too. The simulator checks each.
//!
//! - Both sides are aligned to 16 bytes, and a source reference is into global memory. A
//!   [`Tile`](crate::tensor::Tile) aligns an array in shared memory.
//! - A signal is of the destination's block, and its phase expects the bytes.
//! - Earlier accesses that conflict are ordered before the call: writes of the source, and both
//!   reads and writes of the destination. Unless such an access was itself made by a bulk copy, a
//!   tensor copy or `wgmma`, that takes a [`fence_shared`] or a [`fence_global`] too. Put it in the
//!   thread that made the access, before the barrier or the arrival that orders it.
//! - Until a wait has shown the copy complete, nothing touches its destination or writes its source,
//!   and the blocks whose shared memory it uses keep running.

use super::{Run, Signal, Source};
use crate::arch::{Sm90, Target};
use crate::cache::{CacheHint, NoPolicy};
use crate::mem::{ClusterShared, Global, Ref, Sequence, Shared};
use crate::raw::support::Modifier;
use crate::raw::{self, BulkReduction, ClusterReduction, SharedSpace};
use crate::space::{Ptr, SharedCluster};

pub use super::bulk_group::{commit, fence_global, fence_shared, wait, wait_read};

/// Each public function makes this check itself, so that the error shows its caller.
const fn check_size<T: Run + ?Sized>() {
    let is_whole = !matches!(T::SIZE, Some(size) if size % 16 != 0);
    assert!(is_whole, "a bulk copy moves a multiple of 16 bytes");
}

/// The size of a copy between `shared` and a side of `other` bytes.
#[inline(always)]
#[track_caller]
fn size<A: SharedSpace, T: Run + ?Sized>(shared: Ref<A, T>, other: usize) -> u32 {
    assert!(T::bytes(shared) == other, "the two sides of a bulk copy differ in length");
    assert!(other.is_multiple_of(16), "a bulk copy moves a multiple of 16 bytes");
    other as u32
}

/// Copies that carry the L2 cache policy `H`: `.L2::cache_hint`.
#[derive(Clone, Copy, Debug)]
pub struct Hinted<H>(pub H);

#[ptxkit_macros::gate_methods]
impl<H: CacheHint> Hinted<H>
where
    for<'gate> Target: Sm90,
{
    /// [`load`] with this hint.
    ///
    /// # Safety
    /// As for `load`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load<A: SharedSpace, T: Run + ?Sized>(
        self,
        to: Ref<A, T>,
        from: impl Source<T>,
        signal: Signal<A>,
    ) {
        const { check_size::<T>() }
        let (from, bytes) = from.span();
        // The cluster's space holds the block's, and unlike it needs no newer PTX than sm_90 does.
        let (bytes, to) = (size(to, bytes), Ptr::from_addr(to.as_ptr().addr()));
        // SAFETY: the caller's promise.
        unsafe { raw::cp_async_bulk(to, from, bytes, signal.in_cluster(), self.0) }
    }

    /// [`multicast`] with this hint.
    ///
    /// # Safety
    /// As for `multicast`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn multicast<T: Run + ?Sized>(
        self,
        to: Shared<T>,
        from: impl Source<T>,
        signal: Signal,
        blocks: u16,
    ) {
        const { check_size::<T>() }
        let (from, bytes) = from.span();
        let (bytes, to) = (size(to, bytes), to.in_cluster().as_ptr().cast());
        // SAFETY: the caller's promise.
        unsafe {
            raw::cp_async_bulk_multicast(to, from, bytes, signal.in_cluster(), blocks, self.0)
        }
    }

    /// [`store`] with this hint.
    ///
    /// # Safety
    /// As for `store`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store<T: Run + ?Sized>(self, to: Global<T>, from: Shared<T>) {
        const { check_size::<T>() }
        let bytes = size(from, T::bytes(to));
        // SAFETY: the caller's promise.
        unsafe { raw::cp_async_bulk_to_global(to.as_ptr(), from.as_ptr(), bytes, self.0) }
    }

    /// [`reduce`] with this hint.
    ///
    /// # Safety
    /// As for `reduce`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn reduce<T, Op>(self, to: Global<T>, from: Shared<T>, operation: Op)
    where
        T: Run + Sequence<Item: Modifier> + ?Sized,
        Op: BulkReduction<T::Item>,
    {
        const { check_size::<T>() }
        let _ = operation;
        let bytes = size(from, T::bytes(to));
        let (to, from) = (to.as_ptr().cast(), from.as_ptr().cast());
        // SAFETY: the caller's promise.
        unsafe { raw::cp_reduce_async_bulk_to_global::<Op, H, T::Item>(to, from, bytes, self.0) }
    }

    /// [`prefetch`] with this hint.
    ///
    /// # Safety
    /// As for `prefetch`.
    #[inline(always)]
    pub unsafe fn prefetch<T: Run + ?Sized>(self, from: impl Source<T>) {
        let (from, bytes) = from.span();
        // SAFETY: the caller's promise.
        unsafe { raw::cp_async_bulk_prefetch(from, bytes as u32 & !15, self.0) }
    }
}

/// Starts copying from global to shared memory: `cp.async.bulk`.
///
/// # Panics
/// If two slices differ in length, or are no multiple of 16 bytes. A sized type that is not does
/// not compile.
///
/// # Safety
/// [The rules](self#rules) hold.
#[doc(alias("cp.async.bulk", "memcpy_async_tx"))]
#[inline(always)]
#[track_caller]
pub unsafe fn load<A: SharedSpace, T: Run + ?Sized>(
    to: Ref<A, T>,
    from: impl Source<T>,
    signal: Signal<A>,
) where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { Hinted(NoPolicy).load(to, from, signal) }
}

/// [`load`] into each block whose rank is a set bit of `blocks`, at the places that `to` and `signal`
/// have in the caller's: `.multicast::cluster`. It is fast only on sm_90a.
///
/// # Panics
/// As [`load`] does.
///
/// # Safety
/// [The rules](self#rules) hold in each of those blocks, which all exist.
#[inline(always)]
#[track_caller]
pub unsafe fn multicast<T: Run + ?Sized>(
    to: Shared<T>,
    from: impl Source<T>,
    signal: Signal,
    blocks: u16,
) where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { Hinted(NoPolicy).multicast(to, from, signal, blocks) }
}

/// Starts copying from shared to global memory: `cp.async.bulk`. It joins the caller's next group.
///
/// # Panics
/// As [`load`] does.
///
/// # Safety
/// [The rules](self#rules) hold.
#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Run + ?Sized>(to: Global<T>, from: Shared<T>)
where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { Hinted(NoPolicy).store(to, from) }
}

/// [`store`] that combines each item with the one that is there, atomically: `cp.reduce.async.bulk`.
///
/// # Panics
/// As [`load`] does.
///
/// # Safety
/// [The rules](self#rules) hold, but other reductions may touch `to` meanwhile.
#[doc(alias = "cp.reduce.async.bulk")]
#[inline(always)]
#[track_caller]
pub unsafe fn reduce<T, Op>(to: Global<T>, from: Shared<T>, operation: Op)
where
    for<'gate> Target: Sm90,
    T: Run + Sequence<Item: Modifier> + ?Sized,
    Op: BulkReduction<T::Item>,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { Hinted(NoPolicy).reduce(to, from, operation) }
}

/// Starts copying from the caller's shared memory to another block's: `cp.async.bulk`.
///
/// # Panics
/// As [`load`] does.
///
/// # Safety
/// [The rules](self#rules) hold, and `to` is not in the caller's block.
#[inline(always)]
#[track_caller]
pub unsafe fn send<T: Run + ?Sized>(
    to: ClusterShared<T>,
    from: Shared<T>,
    signal: Signal<SharedCluster>,
) where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    let bytes = size(from, T::bytes(to));
    // SAFETY: the caller's promise.
    unsafe { raw::cp_async_bulk_to_cluster(to.as_ptr(), from.as_ptr(), bytes, signal.0) }
}

/// [`send`] that combines each item with the one that is there, atomically: `cp.reduce.async.bulk`.
///
/// # Panics
/// As [`load`] does.
///
/// # Safety
/// As for `send`, but other reductions may touch `to` meanwhile.
#[inline(always)]
#[track_caller]
pub unsafe fn send_reduce<T, Op>(
    to: ClusterShared<T>,
    from: Shared<T>,
    operation: Op,
    signal: Signal<SharedCluster>,
) where
    for<'gate> Target: Sm90,
    T: Run + Sequence<Item: Modifier> + ?Sized,
    Op: ClusterReduction<T::Item>,
{
    const { check_size::<T>() }
    let _ = operation;
    let bytes = size(from, T::bytes(to));
    let (to, from) = (to.as_ptr().cast(), from.as_ptr().cast());
    // SAFETY: the caller's promise.
    unsafe { raw::cp_reduce_async_bulk_to_cluster::<Op, T::Item>(to, from, bytes, signal.0) }
}

/// Asks L2 to fetch the whole 16-byte pieces of `from`: `cp.async.bulk.prefetch`.
///
/// # Safety
/// `from` is in global memory, and aligned to 16 bytes.
#[inline(always)]
pub unsafe fn prefetch<T: Run + ?Sized>(from: impl Source<T>)
where
    for<'gate> Target: Sm90,
{
    // SAFETY: the caller's promise.
    unsafe { Hinted(NoPolicy).prefetch(from) }
}
