//! `fence` and `membar`.

use ptxkit_macros::instruction;

use crate::types::Modifier;
use crate::types::arch::{Sm90, Target};
use crate::types::order::{AcqRel, Acquire, Release, SeqCst};
use crate::types::scope::{MembarLevel, Scope};
use crate::types::space::Space;

/// The strength of a [`fence`]: [`AcqRel`], [`SeqCst`] for `.sc`, and from sm_90 [`Acquire`] or
/// [`Release`] alone.
pub trait FenceSemantics: Modifier {}

impl FenceSemantics for AcqRel {}
impl FenceSemantics for SeqCst {}
impl FenceSemantics for Acquire where for<'gate> Target: Sm90 {}
impl FenceSemantics for Release where for<'gate> Target: Sm90 {}

/// Orders the caller's memory accesses, as seen from the scope `S`.
#[instruction(
    "fence{O:.acq_rel|.sc|.acquire|.release}{S:.cta|.cluster|.gpu|.sys};",
    orders,
    sm = 70,
    ptx = 8.6 if "O:.acquire|.release"
)]
pub fn fence<O: FenceSemantics, S: Scope>();

/// The fence of older architectures. From sm_70 on it is `fence.sc`.
#[doc(alias("__threadfence", "__threadfence_block", "__threadfence_system"))]
#[instruction("membar{S:.cta|.gl|.sys};", orders)]
pub fn membar<S: MembarLevel>();

/// A releasing [`fence`] for the cluster that orders only accesses to the block's shared memory.
#[instruction("fence.release.sync_restrict::shared::cta.cluster;", orders, sm = 90, ptx = 8.6)]
pub fn fence_release_sync_restrict();

/// An acquiring [`fence`] for the cluster that orders only accesses to its shared memory.
#[instruction("fence.acquire.sync_restrict::shared::cluster.cluster;", orders, sm = 90, ptx = 8.6)]
pub fn fence_acquire_sync_restrict();

/// A releasing [`fence`] for the cluster that orders only the caller's
/// [`mbarrier_init`](super::mbarrier_init)s.
#[instruction("fence.mbarrier_init.release.cluster;", orders, sm = 90)]
pub fn fence_mbarrier_init();

/// Orders accesses that reach the same memory through different virtual addresses.
#[instruction("fence.proxy.alias;", orders, sm = 70, ptx = 7.5)]
pub fn fence_proxy_alias();

/// Orders ordinary accesses to the space `A` with those of bulk copies, tensor copies and `wgmma`.
/// [`Generic`](crate::space::Generic) stands for every space.
#[instruction(
    "fence.proxy.async{A:|.global|.shared=.shared::cta|.shared::cluster};",
    orders,
    sm = 90
)]
pub fn fence_proxy_async<A: Space>();

/// [`fence_release_sync_restrict`], from ordinary accesses to those of the asynchronous proxy.
#[instruction(
    "fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;",
    orders,
    sm = 90,
    ptx = 8.6
)]
pub fn fence_proxy_async_release_sync_restrict();

/// [`fence_acquire_sync_restrict`], from ordinary accesses to those of the asynchronous proxy.
#[instruction(
    "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;",
    orders,
    sm = 90,
    ptx = 8.6
)]
pub fn fence_proxy_async_acquire_sync_restrict();
