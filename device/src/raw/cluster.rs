//! `mapa`, `getctarank` and `barrier.cluster`.

use ptxkit_macros::instruction;

use super::Alignment;
use crate::types::StoreSemantics;
use crate::types::space::{Generic, Ptr, SharedCluster};

/// The same place in the shared memory of the block `rank` of this cluster.
///
/// # Safety
/// `address` is in this cluster's shared memory, and `rank` is below the cluster's size.
#[instruction("mapa.shared::cluster.u32 {0}, {address}, {rank};", pure, sm = 90)]
pub unsafe fn mapa<T>(address: Ptr<SharedCluster, T>, rank: u32) -> Ptr<SharedCluster, T>;

/// [`mapa`] for a generic address.
///
/// # Safety
/// As for [`mapa`].
#[doc(alias = "__cluster_map_shared_rank")]
#[instruction("mapa.u64 {0}, {address}, {rank};", pure, sm = 90)]
pub unsafe fn mapa_generic<T>(address: Ptr<Generic, T>, rank: u32) -> Ptr<Generic, T>;

/// The rank of the block whose shared memory holds `address`.
///
/// # Safety
/// `address` is in this cluster's shared memory.
#[instruction("getctarank.shared::cluster.u32 {0}, {address};", pure, sm = 90)]
pub unsafe fn getctarank<T>(address: Ptr<SharedCluster, T>) -> u32;

/// [`getctarank`] for a generic address.
///
/// # Safety
/// As for [`getctarank`].
#[doc(alias = "__cluster_query_shared_rank")]
#[instruction("getctarank.u64 {0}, {address};", pure, sm = 90)]
pub unsafe fn getctarank_generic<T>(address: Ptr<Generic, T>) -> u32;

/// Counts the caller at the cluster's barrier. With `Release` it also publishes the caller's writes.
///
/// # Safety
/// The caller has waited since it last arrived, and the rest of its warp arrives too, or exits.
/// What [`Aligned`](super::Aligned) promises holds, if `A` is that.
#[instruction(
    "barrier.cluster.arrive{O:.release|.relaxed}{A:|.aligned};",
    orders,
    convergent,
    sm = 90
)]
pub unsafe fn barrier_cluster_arrive<O: StoreSemantics, A: Alignment>();

/// Waits until every thread of the cluster has arrived or exited, and acquires what they published.
///
/// # Safety
/// The caller has arrived since it last waited, and the rest of its warp waits too, or exits.
/// What [`Aligned`](super::Aligned) promises holds, if `A` is that.
#[instruction("barrier.cluster.wait.acquire{A:|.aligned};", orders, convergent, sm = 90)]
pub unsafe fn barrier_cluster_wait<A: Alignment>();

/// [`barrier_cluster_arrive`] with `Release`, which this spelling leaves implied.
///
/// # Safety
/// As for `barrier_cluster_arrive`.
#[instruction("barrier.cluster.arrive{A:|.aligned};", orders, convergent, sm = 90)]
pub unsafe fn barrier_cluster_arrive_implied<A: Alignment>();

/// [`barrier_cluster_wait`], in the spelling that leaves `.acquire` implied.
///
/// # Safety
/// As for `barrier_cluster_wait`.
#[instruction("barrier.cluster.wait{A:|.aligned};", orders, convergent, sm = 90)]
pub unsafe fn barrier_cluster_wait_implied<A: Alignment>();
