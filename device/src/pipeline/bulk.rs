//! Bulk copies: one thread has the hardware move a whole array or slice. They need sm_90.
//!
//! A copy into shared memory completes on a barrier, through a [`Signal`]. A copy into global memory
//! completes in a group: the thread that started it [commits](commit), and then [waits](wait_for_all_but).
//!
//! # Rules
//! These are the safety contract of every bulk copy and every tensor copy. The simulator checks
//! each.
//!
//! - The source and the destination are aligned to 16 bytes. To align an array in shared memory,
//!   wrap it in a [`Tile`](crate::tensor::Tile). A source that is a Rust reference points into
//!   global memory.
//! - The [`Signal`] belongs to a barrier in the same block as the destination, and that barrier's
//!   current phase expects the bytes of the copy.
//! - Every earlier write to the source, and every earlier read or write of the destination, is
//!   [ordered](crate::mem#ordered-accesses) before the call.
//! - A barrier alone does not order an ordinary access before a copy, because copies reach memory
//!   by another path, which PTX calls the async proxy. So the thread that made such an access calls
//!   [`fence_shared`] or [`fence_global`] after it, and before the barrier or the arrival. Accesses
//!   by bulk copies, tensor copies and `wgmma` need no such fence.
//! - Until a wait has shown that the copy is complete, no thread reads or writes the destination,
//!   and none writes the source. No block exits while the copy is using its shared memory.
//!
//! ```
//! # use ptxkit_examples::simulate;
//! use ptxkit::pipeline::{Mbarrier, bulk};
//! use ptxkit::prelude::*;
//! use ptxkit::tensor::Tile;
//!
//! #[kernel(min_sm = 90)]
//! fn square_in_bulk(block: Block<32>, data: Global<[u32; 32]>) {
//!     let staged = shared!(Tile<[u32; 32]>).array();
//!     // SAFETY: a buffer and a tile are aligned. The threads touch the tile only after the load's wait.
//!     // The fence and the barrier order their writes before the store, which is waited for.
//!     unsafe {
//!         let mut barrier = shared!(Mbarrier).init(block, 1);
//!         if block.rank() == 0 {
//!             bulk::load(staged, data, barrier.arrive_expecting(staged));
//!         }
//!         barrier.wait();
//!         let own = staged.at(block.rank());
//!         own.write(own.read().pow(2));
//!         bulk::fence_shared();
//!         block.sync();
//!         if block.rank() == 0 {
//!             bulk::store(data, staged);
//!             bulk::commit();
//!             bulk::wait_for_all_but::<0>();
//!         }
//!     }
//! }
//!
//! let mut data = [3; 32];
//! simulate(square_in_bulk, 1, (&mut data,));
//! assert_eq!(data, [9; 32]);
//! ```

use super::{Run, Signal, Source};
use crate::arch::{Sm90, Target};
use crate::cache::{CacheHint, EvictNormal, Hints};
use crate::mem::{ClusterShared, Global, Ref, Sequence, Shared};
use crate::raw::{self, BulkReduction, ClusterReduction, SharedSpace};
use crate::space::{Ptr, SharedCluster};
use crate::types::Modifier;

pub use super::bulk_group::{
    commit, fence_global, fence_shared, wait_for_all_but, wait_read_for_all_but,
};
pub use crate::deprecated::bulk::*;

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
    unsafe { load_with(to, from, signal, Hints::new()) }
}

/// [`load`] with the L2 policy of `hints`: `.L2::cache_hint`. A bulk copy has no other hint.
///
/// # Safety
/// As for [`load`].
#[inline(always)]
#[track_caller]
pub unsafe fn load_with<A: SharedSpace, T: Run + ?Sized>(
    to: Ref<A, T>,
    from: impl Source<T>,
    signal: Signal<A>,
    hints: Hints<EvictNormal, impl CacheHint>,
) where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    let (from, bytes) = from.span();
    // The cluster's space holds the block's, and unlike it needs no newer PTX than sm_90 does.
    let bytes = size(to, bytes);
    let to = Ptr::from_addr(to.as_ptr().addr());
    // SAFETY: the caller's promise.
    unsafe { raw::cp_async_bulk(to, from, bytes, signal.in_cluster(), hints.policy) }
}

/// [`load`] into each block whose rank is a set bit of `blocks`, at the places that `to` and `signal`
/// have in the caller's: `.multicast::cluster`. It is fast only on sm_90a.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::pipeline::{Mbarrier, bulk};
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 90)]
/// fn one_load_for_two(block: Block<1>, cluster: Cluster<2>, input: &[Packed<u32>]) {
///     let inbox = shared!(Packed<u32>);
///     // SAFETY: both blocks expect the bytes before the copy starts, read only after their waits, and
///     // keep running until both have their data.
///     unsafe {
///         let mut barrier = shared!(Mbarrier).init_in_cluster(block, 1);
///         let signal = barrier.arrive_expecting(inbox);
///         cluster.sync();
///         if cluster.rank() == 0 {
///             bulk::multicast(inbox, &input[0], signal, 0b11);
///         }
///         barrier.wait();
///         assert_eq!(*inbox.read(), [7; 4]);
///         cluster.sync();
///     }
/// }
///
/// simulate(one_load_for_two, 2, (&[Packed::splat(7)],));
/// ```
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
    unsafe { multicast_with(to, from, signal, blocks, Hints::new()) }
}

/// [`multicast`] with the L2 policy of `hints`.
///
/// # Safety
/// As for [`multicast`].
#[inline(always)]
#[track_caller]
pub unsafe fn multicast_with<T: Run + ?Sized>(
    to: Shared<T>,
    from: impl Source<T>,
    signal: Signal,
    blocks: u16,
    hints: Hints<EvictNormal, impl CacheHint>,
) where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    let (from, bytes) = from.span();
    let bytes = size(to, bytes);
    let to = to.in_cluster().as_ptr().cast();
    // SAFETY: the caller's promise.
    unsafe {
        raw::cp_async_bulk_multicast(to, from, bytes, signal.in_cluster(), blocks, hints.policy)
    }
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
    unsafe { store_with(to, from, Hints::new()) }
}

/// [`store`] with the L2 policy of `hints`.
///
/// # Safety
/// As for [`store`].
#[inline(always)]
#[track_caller]
pub unsafe fn store_with<T: Run + ?Sized>(
    to: Global<T>,
    from: Shared<T>,
    hints: Hints<EvictNormal, impl CacheHint>,
) where
    for<'gate> Target: Sm90,
{
    const { check_size::<T>() }
    let bytes = size(from, T::bytes(to));
    // SAFETY: the caller's promise.
    unsafe { raw::cp_async_bulk_to_global(to.as_ptr(), from.as_ptr(), bytes, hints.policy) }
}

/// [`store`] that combines each item with the one that is there, atomically: `cp.reduce.async.bulk`.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::pipeline::bulk;
/// use ptxkit::prelude::*;
/// use ptxkit::tensor::Tile;
///
/// #[kernel(min_sm = 90)]
/// fn largest_of_blocks(block: Block<1>, largest: Global<[u32; 4]>) {
///     let staged = shared!(Tile<[u32; 4]>).array();
///     // SAFETY: the fence orders the write before the copy, and the block waits until it has been read.
///     // Only reductions touch the output.
///     unsafe {
///         staged.write([block.index().x; 4]);
///         bulk::fence_shared();
///         bulk::reduce(largest, staged, Max);
///         bulk::commit();
///         bulk::wait_read_for_all_but::<0>();
///     }
/// }
///
/// let mut largest = [0, 1, 2, 3];
/// simulate(largest_of_blocks, 3, (&mut largest,));
/// assert_eq!(largest, [2, 2, 2, 3]);
/// ```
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
    unsafe { reduce_with(to, from, operation, Hints::new()) }
}

/// [`reduce`] with the L2 policy of `hints`.
///
/// # Safety
/// As for [`reduce`].
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_with<T, Op>(
    to: Global<T>,
    from: Shared<T>,
    operation: Op,
    hints: Hints<EvictNormal, impl CacheHint>,
) where
    for<'gate> Target: Sm90,
    T: Run + Sequence<Item: Modifier> + ?Sized,
    Op: BulkReduction<T::Item>,
{
    const { check_size::<T>() }
    let _ = operation;
    let bytes = size(from, T::bytes(to));
    let (to, from) = (to.as_ptr().cast(), from.as_ptr().cast());
    // SAFETY: the caller's promise.
    unsafe { raw::cp_reduce_async_bulk_to_global::<Op, _, T::Item>(to, from, bytes, hints.policy) }
}

/// Starts copying from the caller's shared memory to another block's: `cp.async.bulk`.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::pipeline::{Mbarrier, bulk};
///
/// # #[kernel] fn bulk_send_example(block: Block<1>, cluster: Cluster<2>) {
/// // In a kernel with `block: Block<1>, cluster: Cluster<2>`:
/// let outbox = shared!(Packed<u32>);
/// let inbox = shared!(Packed<u32>);
/// let other = cluster.rank() ^ 1;
/// // SAFETY: the fence orders the write before the copy. Each block expects the other's bytes, reads
/// // them after its wait, and keeps running until both copies have ended.
/// unsafe {
///     let mut barrier = shared!(Mbarrier).init_in_cluster(block, 1);
///     let _ = barrier.arrive_expecting(inbox);
///     outbox.write(Packed::splat(cluster.rank()));
///     bulk::fence_shared();
///     bulk::send(cluster.map(inbox, other), outbox, barrier.peer(cluster, other).signal());
///     barrier.wait();
///     assert_eq!(*inbox.read(), [other; 4]);
///     cluster.sync();
/// }
/// # }
/// # ptxkit_examples::simulate(bulk_send_example, 2, ());
/// ```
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
    unsafe { prefetch_with(from, Hints::new()) }
}

/// [`prefetch`] with the L2 policy of `hints`.
///
/// # Safety
/// As for [`prefetch`].
#[inline(always)]
pub unsafe fn prefetch_with<T: Run + ?Sized>(
    from: impl Source<T>,
    hints: Hints<EvictNormal, impl CacheHint>,
) where
    for<'gate> Target: Sm90,
{
    let (from, bytes) = from.span();
    // SAFETY: the caller's promise.
    unsafe { raw::cp_async_bulk_prefetch(from, bytes as u32 & !15, hints.policy) }
}
