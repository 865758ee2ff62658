//! Clusters: blocks that run together and reach each other's shared memory. They need sm_90.
//!
//! ```
//! use ptxkit::prelude::*;
//!
//! #[kernel(min_sm = 90)]
//! pub fn greet(block: Block<1>, cluster: Cluster<2>, out: Global<[u32]>) {
//!     let mine = shared!(u32);
//!     // SAFETY: the first barrier puts the writes before the reads, and the second keeps each
//!     // block alive until its neighbour has read.
//!     unsafe {
//!         mine.write(block.index().x);
//!         cluster.sync();
//!         out.at(block.index().x).write(cluster.map(mine, cluster.rank() ^ 1).read());
//!         cluster.sync();
//!     }
//! }
//!
//! # use ptxkit_examples::simulate;
//! let mut out = [0; 4];
//! simulate(greet, 4, (&mut out,));
//! assert_eq!(out, [1, 0, 3, 2]);
//! ```

use core::marker::PhantomData;

use crate::Dim3;
use crate::arch::{Sm90, Target};
use crate::block::{read_dim3, within};
use crate::mem::{ClusterShared, Pointee, Shared};
use crate::order::Release;
use crate::panic::assert_with_values;
use crate::raw::{self, NonAligned, StoreSemantics};
use crate::space::{Ptr, SharedCluster};

/// The cluster of the calling thread, with the shape `X` × `Y` × `Z` in blocks.
///
/// As a [kernel](macro@crate::kernel)'s parameter, `Cluster<4>` fixes the shape in the PTX. Plain
/// `Cluster` takes the shape of the launch, which by default is one block.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn cluster_example(block: Block<1>, cluster: Cluster<2>) {
/// // In a kernel with `block: Block<1>, cluster: Cluster<2>`:
/// assert_eq!(cluster.size(), 2);
/// assert_eq!(block.index().x, 2 * cluster.index().x + cluster.rank());
/// # }
/// # ptxkit_examples::simulate(cluster_example, 4, ());
/// ```
#[doc(alias = "cluster_group")]
#[derive(Clone, Copy, Debug)]
pub struct Cluster<const X: u32 = 0, const Y: u32 = 1, const Z: u32 = 1>(PhantomData<*const ()>);

#[ptxkit_macros::gate_methods]
impl Cluster
where
    for<'gate> Target: Sm90,
{
    /// The caller's cluster, whatever its shape.
    #[doc(alias = "this_cluster")]
    #[inline(always)]
    pub fn current() -> Self {
        Self(PhantomData)
    }
}

#[ptxkit_macros::gate_methods]
impl<const X: u32, const Y: u32, const Z: u32> Cluster<X, Y, Z>
where
    for<'gate> Target: Sm90,
{
    /// The shape, if the type fixes it.
    pub const SHAPE: Option<Dim3> = match (X, Y, Z) {
        (0, 1, 1) => None,
        _ => {
            let fits = matches!(X.saturating_mul(Y).saturating_mul(Z), 1..=8);
            assert!(fits, "a cluster has 1 to 8 blocks");
            Some(Dim3::new(X, Y, Z))
        }
    };

    /// The caller's cluster, if it has this shape. This serves kernels that Rust-CUDA declares.
    #[inline(always)]
    pub fn new() -> Option<Self> {
        let matches = Self::SHAPE.is_none_or(|shape| shape == read_dim3!(cluster_nctaid));
        matches.then_some(Self(PhantomData))
    }

    /// [`new`](Self::new) with no check.
    ///
    /// # Safety
    /// The caller's cluster has this shape.
    #[inline(always)]
    pub unsafe fn new_unchecked() -> Self {
        Self(PhantomData)
    }

    /// The shape of the cluster, in blocks: `%cluster_nctaid`.
    #[doc(alias("dim_blocks", "__clusterDim"))]
    #[inline(always)]
    pub fn shape(self) -> Dim3 {
        Self::SHAPE.unwrap_or_else(|| read_dim3!(cluster_nctaid))
    }

    /// The number of blocks in the cluster: `%cluster_nctarank`.
    #[doc(alias("num_blocks", "__clusterSizeInBlocks"))]
    #[inline(always)]
    pub fn size(self) -> u32 {
        if Self::SHAPE.is_some() { X * Y * Z } else { raw::cluster_nctarank() }
    }

    /// The number of the caller's block in the cluster: `%cluster_ctarank`.
    #[doc(alias("block_rank", "__clusterRelativeBlockRank"))]
    #[inline(always)]
    pub fn rank(self) -> u32 {
        let rank = raw::cluster_ctarank();
        // SAFETY: the token has the cluster's shape.
        unsafe { core::hint::assert_unchecked(rank < self.size()) };
        rank
    }

    /// The position of the caller's block in the cluster: `%cluster_ctaid`.
    #[doc(alias = "__clusterRelativeBlockIdx")]
    #[inline(always)]
    pub fn block_index(self) -> Dim3 {
        let position = read_dim3!(cluster_ctaid);
        // SAFETY: the token has the cluster's shape.
        Self::SHAPE.map_or(position, |shape| unsafe { within(position, shape) })
    }

    /// The cluster's position in the grid: `%clusterid`.
    #[doc(alias = "__clusterIdx")]
    #[inline(always)]
    pub fn index(self) -> Dim3 {
        read_dim3!(clusterid)
    }

    /// The shape of the grid, in clusters: `%nclusterid`.
    #[doc(alias = "__clusterGridDimInClusters")]
    #[inline(always)]
    pub fn grid_shape(self) -> Dim3 {
        read_dim3!(nclusterid)
    }

    /// Waits for every thread of the cluster that has not exited, and orders their memory accesses:
    /// `barrier.cluster.arrive`, then `barrier.cluster.wait`.
    #[doc(alias = "barrier.cluster")]
    #[inline(always)]
    pub fn sync(self) {
        self.arrive(Release).wait();
    }

    /// The first half of [`sync`](Self::sync), so that other work can come before the wait.
    ///
    /// With `Release`, the other threads see the caller's earlier writes after their waits; with
    /// `Relaxed` they need not. A thread must wait before it arrives again, which is one of [the
    /// promises of a launch](crate::launch).
    #[doc(alias("barrier_arrive", "__cluster_barrier_arrive"))]
    #[inline(always)]
    pub fn arrive<O: StoreSemantics>(self, order: O) -> Arrival {
        let _ = order;
        // SAFETY: the launch promises that the cluster's threads arrive and wait in turn.
        unsafe { raw::barrier_cluster_arrive::<O, NonAligned>() };
        Arrival(PhantomData)
    }

    /// The counterpart of `place` in the block `rank` of this cluster: `mapa`.
    ///
    /// # Panics
    /// If there is no such block.
    ///
    /// # Safety
    /// The block `rank` must be running whenever the result is accessed. Call [`sync`](Self::sync)
    /// before the first access, so that the block has certainly started, and again after the last
    /// access, so that it does not exit too early.
    #[doc(alias("map_shared_rank", "mapa"))]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn map<T: Pointee + ?Sized>(self, place: Shared<T>, rank: u32) -> ClusterShared<T> {
        assert_with_values!(
            rank < self.size(),
            "the cluster has no block of this rank",
            "its size is {} but the rank is {}",
            self.size(),
            rank
        );
        // SAFETY: the rank was just checked; the rest is the caller's promise.
        unsafe { self.map_unchecked(place, rank) }
    }

    /// [`map`](Self::map) with no check.
    ///
    /// # Safety
    /// As for `map`, and `rank` is below [`size`](Self::size).
    #[inline(always)]
    pub unsafe fn map_unchecked<T: Pointee + ?Sized>(
        self,
        place: Shared<T>,
        rank: u32,
    ) -> ClusterShared<T> {
        // SAFETY: every block has the same shared variables.
        unsafe { place.with_start(raw::mapa(Ptr::from_addr(place.as_ptr().addr()), rank)) }
    }

    /// The rank of the block whose shared memory `pointer` points into, if any: `getctarank`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn owner_example(block: Block<1>, cluster: Cluster<2>) {
    /// // In a kernel with `block: Block<1>, cluster: Cluster<2>`:
    /// let slot = shared!(u32);
    /// assert_eq!(slot.in_cluster().owner(), cluster.rank());
    /// assert_eq!(cluster.owner_of(slot.as_ptr().to_generic()), Some(cluster.rank()));
    /// # }
    /// # ptxkit_examples::simulate(owner_example, 2, ());
    /// ```
    #[doc(alias("query_shared_rank", "getctarank"))]
    #[inline(always)]
    pub fn owner_of<T>(self, pointer: *const T) -> Option<u32> {
        let pointer = Ptr::new(pointer.cast_mut());
        // SAFETY: `isspacep` has shown that it is in the cluster's shared memory.
        raw::isspacep::<SharedCluster, T>(pointer)
            .then(|| unsafe { raw::getctarank_generic(pointer) })
    }
}

/// A thread's pending wait at the cluster's barrier. Dropping it waits too.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn arrival_example(block: Block<1>, cluster: Cluster<2>) {
/// // In a kernel with `block: Block<1>, cluster: Cluster<2>`:
/// let slot = shared!(u32);
/// // SAFETY: the other block reads it only after its wait.
/// unsafe { slot.write(block.index().x) };
/// let arrival = cluster.arrive(Release);
/// let other = cluster.rank() ^ 1; // Work that needs no other block goes here.
/// arrival.wait();
/// // SAFETY: the other block has written its slot, and the last barrier keeps it running.
/// assert_eq!(unsafe { cluster.map(slot, other).read() }, other);
/// cluster.sync();
/// # }
/// # ptxkit_examples::simulate(arrival_example, 2, ());
/// ```
#[derive(Debug)]
#[must_use = "dropping this waits at once; keep it, and call `wait` later"]
pub struct Arrival(PhantomData<*const ()>);

impl Arrival {
    /// Waits until the whole cluster has arrived, and sees what it published:
    /// `barrier.cluster.wait`.
    #[doc(alias("barrier_wait", "__cluster_barrier_wait"))]
    #[inline(always)]
    pub fn wait(self) {}
}

impl Drop for Arrival {
    #[inline(always)]
    fn drop(&mut self) {
        // A `Drop` cannot have the gate's bound. Below sm_90 there is no way to make an `Arrival`.
        crate::if_sm!(90 {
            // SAFETY: this thread arrived when it made `self`.
            unsafe { raw::barrier_cluster_wait::<NonAligned>() }
        });
    }
}

impl<T: Pointee + ?Sized> ClusterShared<T>
where
    for<'gate> Target: Sm90,
{
    /// The rank of the block that holds this memory: `getctarank`. Needs sm_90.
    #[doc(alias = "getctarank")]
    #[inline(always)]
    pub fn owner(self) -> u32 {
        // SAFETY: a `ClusterShared` is in the cluster's shared memory.
        unsafe { raw::getctarank(self.as_ptr()) }
    }
}

#[ptxkit_macros::gate_methods]
impl<T: Pointee + ?Sized> Shared<T>
where
    for<'gate> Target: Sm90,
{
    /// The same memory, as part of the cluster's. Needs sm_90.
    #[inline(always)]
    pub fn in_cluster(self) -> ClusterShared<T> {
        // SAFETY: a block's own shared addresses mean the same in the cluster's space.
        unsafe { self.with_start(Ptr::from_addr(self.as_ptr().addr())) }
    }
}
