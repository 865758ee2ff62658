//! `cp.async.bulk` and `cp.reduce.async.bulk`: copies of whole runs of bytes.

use ptxkit_macros::{instruction, isa_link};

use super::reduction::Pair;
use super::{BulkReduction, ClusterReduction, Mbarrier};
use crate::raw::SharedSpace;
use crate::types::Modifier;
use crate::types::arch::{Sm90, Target};
use crate::types::hints::CacheHint;
use crate::types::space::{GlobalMemory, Ptr, SharedCluster, SharedCta};

/// Starts a copy from global to shared memory. When it ends, `barrier` counts its bytes.
///
/// # Safety
/// - Both addresses and `bytes` are multiples of 16, `from` is readable and `to` is writable.
/// - `barrier` is in the same block as `to`, and [its rules](Mbarrier#rules) hold.
/// - Earlier accesses that conflict, on either side, are ordered before this call. Those that were
///   not made through the asynchronous proxy, reads of `to` among them, have a
///   [`fence_proxy_async`](crate::raw::fence_proxy_async) between.
/// - Until a wait has shown the copy complete, nothing touches `to` or writes `from`, and the blocks
///   whose memory it uses keep running.
#[doc(alias = "memcpy_async_tx")]
#[instruction(
    "cp.async.bulk{A:.shared=.shared::cta|.shared::cluster}.global.mbarrier::complete_tx::bytes\
     {H:|.L2::cache_hint} [{to}], [{from}], {bytes}, [{barrier}]{H:=|*=, {hint as b64}};",
    writes,
    sm = 90,
    ptx = 8.6 if "A:.shared"
)]
pub unsafe fn cp_async_bulk<A: SharedSpace, H: CacheHint, T>(
    to: Ptr<A, T>,
    from: Ptr<GlobalMemory, T>,
    bytes: u32,
    barrier: Ptr<A, Mbarrier>,
    hint: H,
);

/// [`cp_async_bulk`] to each block whose rank is a set bit of `blocks`, at the places that `to` and
/// `barrier` have in their own. Only sm_90a promises that it is fast.
///
/// # Safety
/// As for `cp_async_bulk`, in each of those blocks, which all exist.
#[instruction(
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster\
     {H:|.L2::cache_hint} [{to}], [{from}], {bytes}, [{barrier}], {blocks}{H:=|*=, {hint as b64}};",
    writes,
    sm = 90
)]
pub unsafe fn cp_async_bulk_multicast<H: CacheHint, T>(
    to: Ptr<SharedCluster, T>,
    from: Ptr<GlobalMemory, T>,
    bytes: u32,
    barrier: Ptr<SharedCluster, Mbarrier>,
    blocks: u16,
    hint: H,
);

/// Starts a copy from the caller's shared memory to another block's.
///
/// # Safety
/// As for [`cp_async_bulk`], and `to` is not in the caller's block.
#[instruction(
    "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [{to}], [{from}], \
     {bytes}, [{barrier}];",
    writes,
    sm = 90
)]
pub unsafe fn cp_async_bulk_to_cluster<T>(
    to: Ptr<SharedCluster, T>,
    from: Ptr<SharedCta, T>,
    bytes: u32,
    barrier: Ptr<SharedCluster, Mbarrier>,
);

/// Starts a copy from shared to global memory, which joins the caller's next bulk group.
///
/// # Safety
/// As for [`cp_async_bulk`], with no barrier. [`cp_async_bulk_wait_group_read`] is enough to free
/// `from`.
#[instruction(
    "cp.async.bulk.global.shared::cta.bulk_group{H:|.L2::cache_hint} [{to}], [{from}], {bytes}\
     {H:=|*=, {hint as b64}};",
    writes,
    sm = 90
)]
pub unsafe fn cp_async_bulk_to_global<H: CacheHint, T>(
    to: Ptr<GlobalMemory, T>,
    from: Ptr<SharedCta, T>,
    bytes: u32,
    hint: H,
);

#[instruction(
    "cp.reduce.async.bulk.global.shared::cta.bulk_group{H:|.L2::cache_hint}\
     {F:.add.u32|.add.s32|.add.u64|.add.f32|.add.f64|.add.noftz.f16|.add.noftz.bf16\
     |.min.u32|.min.s32|.min.u64|.min.s64|.min.f16|.min.bf16\
     |.max.u32|.max.s32|.max.u64|.max.s64|.max.f16|.max.bf16\
     |.inc.u32|.dec.u32|.and.b32|.and.b64|.or.b32|.or.b64|.xor.b32|.xor.b64} \
     [{to}], [{from}], {bytes}{H:=|*=, {hint as b64}};",
    writes,
    sm = 90
)]
unsafe fn reduce_to_global<F: Modifier, H: CacheHint, T>(
    to: Ptr<GlobalMemory, T>,
    from: Ptr<SharedCta, T>,
    bytes: u32,
    hint: H,
);

/// [`cp_async_bulk_to_global`] that combines each item with the one that is there, as a relaxed
/// atomic of the GPU's scope.
///
/// # Safety
/// As for `cp_async_bulk_to_global`, but other such reductions may touch `to` meanwhile.
///
/// # PTX
/// `cp.reduce.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}.op.type`. Needs sm_90.
#[doc(alias = "cp.reduce.async.bulk")]
#[isa_link]
#[inline(always)]
pub unsafe fn cp_reduce_async_bulk_to_global<Op: BulkReduction<T>, H: CacheHint, T: Modifier>(
    to: Ptr<GlobalMemory, T>,
    from: Ptr<SharedCta, T>,
    bytes: u32,
    hint: H,
) where
    for<'gate> Target: Sm90,
{
    // SAFETY: the caller's promise.
    unsafe { reduce_to_global::<Pair<Op, T>, H, T>(to, from, bytes, hint) }
}

#[instruction(
    "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes\
     {F:.add.u32|.add.s32|.add.u64|.min.u32|.min.s32|.max.u32|.max.s32|.inc.u32|.dec.u32\
     |.and.b32|.or.b32|.xor.b32} [{to}], [{from}], {bytes}, [{barrier}];",
    writes,
    sm = 90
)]
unsafe fn reduce_to_cluster<F: Modifier, T>(
    to: Ptr<SharedCluster, T>,
    from: Ptr<SharedCta, T>,
    bytes: u32,
    barrier: Ptr<SharedCluster, Mbarrier>,
);

/// [`cp_async_bulk_to_cluster`] that combines each item with the one that is there, as a relaxed
/// atomic.
///
/// # Safety
/// As for `cp_async_bulk_to_cluster`, but other such reductions may touch `to` meanwhile.
///
/// # PTX
/// `cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.op.type`. Needs
/// sm_90.
#[doc(alias = "cp.reduce.async.bulk")]
#[isa_link]
#[inline(always)]
pub unsafe fn cp_reduce_async_bulk_to_cluster<Op: ClusterReduction<T>, T: Modifier>(
    to: Ptr<SharedCluster, T>,
    from: Ptr<SharedCta, T>,
    bytes: u32,
    barrier: Ptr<SharedCluster, Mbarrier>,
) where
    for<'gate> Target: Sm90,
{
    // SAFETY: the caller's promise.
    unsafe { reduce_to_cluster::<Pair<Op, T>, T>(to, from, bytes, barrier) }
}

/// Asks L2 to fetch a run of bytes.
///
/// # Safety
/// `from` and `bytes` are multiples of 16, and the memory is readable.
#[instruction(
    "cp.async.bulk.prefetch.L2.global{H:|.L2::cache_hint} [{from}], {bytes}{H:=|*=, {hint as b64}};",
    volatile,
    sm = 90
)]
pub unsafe fn cp_async_bulk_prefetch<H: CacheHint, T>(
    from: Ptr<GlobalMemory, T>,
    bytes: u32,
    hint: H,
);

/// Makes a group of the caller's bulk and tensor stores that are in none yet. It may be empty.
#[instruction("cp.async.bulk.commit_group;", orders, sm = 90)]
pub fn cp_async_bulk_commit_group();

/// Waits for all of the caller's bulk groups but the latest `PENDING`, and sees what they wrote.
#[instruction("cp.async.bulk.wait_group {PENDING};", orders, sm = 90)]
pub fn cp_async_bulk_wait_group<const PENDING: u32>();

/// [`cp_async_bulk_wait_group`] that waits only until the groups have read their sources.
#[instruction("cp.async.bulk.wait_group.read {PENDING};", orders, sm = 90)]
pub fn cp_async_bulk_wait_group_read<const PENDING: u32>();
