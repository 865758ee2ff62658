//! Another block's barrier, and values sent to that block.

use super::{Mbarrier, PhaseBarrier, Signal};
use crate::arch::{Sm90, Target};
use crate::cluster::Cluster;
use crate::mem::ClusterShared;
use crate::order::Release;
use crate::raw::{self, AsyncWord, ClusterReduction};
use crate::scope;
use crate::space::{Ptr, SharedCluster};
use crate::types::Modifier;

impl PhaseBarrier<scope::ClusterScope>
where
    for<'gate> Target: Sm90,
{
    /// This barrier's counterpart in the block `rank`: `mapa`. Needs sm_90.
    ///
    /// # Panics
    /// If there is no such block.
    #[inline(always)]
    #[track_caller]
    pub fn peer<const X: u32, const Y: u32, const Z: u32>(
        &self,
        cluster: Cluster<X, Y, Z>,
        rank: u32,
    ) -> PeerBarrier {
        assert!(rank < cluster.size(), "the cluster has no block of this rank");
        // SAFETY: the rank was just checked.
        PeerBarrier(unsafe { raw::mapa(Ptr::from_addr(self.barrier.addr()), rank) })
    }
}

/// A [`PhaseBarrier`] of some block of the cluster. Only that block can wait at it. Needs sm_90.
///
/// ```
/// use ptxkit::pipeline::Mbarrier;
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 90)]
/// pub fn swap(block: Block<1>, cluster: Cluster<2>, values: Global<[u32]>) {
///     let (inbox, other) = (shared!(u32), cluster.rank() ^ 1);
///     let value = values.at(block.index().x);
///     // SAFETY: each block expects one value, and stays until the other has had its own.
///     unsafe {
///         let mut barrier = shared!(Mbarrier).init_in_cluster(block, 1);
///         let _ = barrier.arrive_expecting(inbox);
///         cluster.map(inbox, other).send(value.read(), barrier.peer(cluster, other).signal());
///         barrier.wait();
///         value.write(inbox.read());
///         cluster.sync();
///     }
/// }
///
/// # use ptxkit_examples::simulate;
/// let mut values = [10, 20];
/// simulate(swap, 2, (&mut values,));
/// assert_eq!(values, [20, 10]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PeerBarrier(Ptr<SharedCluster, Mbarrier>)
where
    for<'gate> Target: Sm90;

impl PeerBarrier
where
    for<'gate> Target: Sm90,
{
    /// Arrives once, and publishes the caller's writes to the cluster: `mbarrier.arrive`.
    #[inline(always)]
    pub fn arrive(self) {
        // SAFETY: the promises of `init_in_cluster`.
        unsafe { raw::mbarrier_arrive_scoped::<Release, scope::ClusterScope, _>(self.0, 1) }
    }

    /// What a copy into that block takes. The block itself must expect the bytes.
    #[inline(always)]
    pub fn signal(self) -> Signal<SharedCluster> {
        Signal(self.0)
    }
}

impl<T: AsyncWord> ClusterShared<T>
where
    for<'gate> Target: Sm90,
{
    /// Starts writing a value to another block, where `signal` counts its bytes: `st.async`. Unlike a
    /// write and an arrival, it needs no fence. Needs sm_90.
    ///
    /// # Safety
    /// The cluster has more than one block. `signal` belongs to a barrier in the block that holds
    /// this memory, and that barrier's phase expects the bytes of the value. Every other access to
    /// this memory is ordered before this call, or comes after a wait for that phase.
    #[doc(alias = "st.async")]
    #[inline(always)]
    pub unsafe fn send(self, value: T, signal: Signal<SharedCluster>) {
        // SAFETY: the caller's promise.
        unsafe { raw::st_async(self.as_ptr(), value, signal.0) }
    }
}

impl<T: Modifier> ClusterShared<T>
where
    for<'gate> Target: Sm90,
{
    /// [`send`](Self::send) that combines the value with the one that is there, atomically:
    /// `red.async`. Needs sm_90.
    ///
    /// # Safety
    /// As for `send`, and the memory is not in the caller's block. Other reductions may touch it
    /// meanwhile.
    #[doc(alias = "red.async")]
    #[inline(always)]
    pub unsafe fn send_reduce<Op: ClusterReduction<T>>(
        self,
        value: T,
        operation: Op,
        signal: Signal<SharedCluster>,
    ) {
        let _ = operation;
        // SAFETY: the caller's promise.
        unsafe { raw::red_async::<Op, T>(self.as_ptr(), value, signal.0) }
    }
}
