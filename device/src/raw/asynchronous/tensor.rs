//! `cp.async.bulk.tensor` and `cp.reduce.async.bulk.tensor`, in tile mode.

use ptxkit_macros::instruction;

use super::{Mbarrier, TensorDescriptor};
use crate::raw::SharedSpace;
use crate::types::hints::CacheHint;
use crate::types::space::{Generic, Ptr, SharedCluster, SharedCta};
use crate::types::{And, Dec, Inc, Max, Min, Modifier, Or, Sum, Xor};

/// An operation of [`cp_reduce_async_bulk_tensor`].
pub trait TensorOperation: Modifier {}

impl TensorOperation for Sum {}
impl TensorOperation for Min {}
impl TensorOperation for Max {}
impl TensorOperation for Inc {}
impl TensorOperation for Dec {}
impl TensorOperation for And {}
impl TensorOperation for Or {}
impl TensorOperation for Xor {}

/// Starts a copy of the box whose first element is at `corner`, innermost coordinate first. When it
/// ends, `barrier` counts the whole box's bytes, with those outside the tensor.
///
/// # Safety
/// `map` is a descriptor of rank `N` in a kernel's parameter, or in global memory and
/// [acquired](super::fence_proxy_tensormap_acquire). `corner[0]` elements make a multiple of 16
/// bytes, and `to` is aligned to 128. The rest is as for [`cp_async_bulk`](super::cp_async_bulk).
#[instruction(
    "cp.async.bulk.tensor{N:1=.1d|2=.2d|3=.3d|4=.4d|5=.5d}{A:.shared=.shared::cta|.shared::cluster}\
     .global.tile.mbarrier::complete_tx::bytes{H:|.L2::cache_hint} [{to}], [{map}, {corner}], \
     [{barrier}]{H:=|*=, {hint as b64}};",
    writes,
    sm = 90,
    ptx = 8.6 if "A:.shared"
)]
pub unsafe fn cp_async_bulk_tensor<const N: usize, A: SharedSpace, H: CacheHint, T>(
    to: Ptr<A, T>,
    map: Ptr<Generic, TensorDescriptor>,
    corner: [i32; N],
    barrier: Ptr<A, Mbarrier>,
    hint: H,
);

/// [`cp_async_bulk_tensor`] to several blocks, as in
/// [`cp_async_bulk_multicast`](super::cp_async_bulk_multicast).
///
/// # Safety
/// As for both of those.
#[instruction(
    "cp.async.bulk.tensor{N:1=.1d|2=.2d|3=.3d|4=.4d|5=.5d}.shared::cluster.global.tile\
     .mbarrier::complete_tx::bytes.multicast::cluster{H:|.L2::cache_hint} [{to}], \
     [{map}, {corner}], [{barrier}], {blocks}{H:=|*=, {hint as b64}};",
    writes,
    sm = 90
)]
pub unsafe fn cp_async_bulk_tensor_multicast<const N: usize, H: CacheHint, T>(
    to: Ptr<SharedCluster, T>,
    map: Ptr<Generic, TensorDescriptor>,
    corner: [i32; N],
    barrier: Ptr<SharedCluster, Mbarrier>,
    blocks: u16,
    hint: H,
);

/// Starts a copy of a box to the tensor, which joins the caller's next bulk group. Elements outside
/// the tensor are left out, but for those that share 16 bytes with the end of a row.
///
/// # Safety
/// `map`, `corner` and the alignment are as for [`cp_async_bulk_tensor`], and no coordinate is
/// negative. The rest is as for [`cp_async_bulk_to_global`](super::cp_async_bulk_to_global).
#[instruction(
    "cp.async.bulk.tensor{N:1=.1d|2=.2d|3=.3d|4=.4d|5=.5d}.global.shared::cta.tile.bulk_group\
     {H:|.L2::cache_hint} [{map}, {corner}], [{from}]{H:=|*=, {hint as b64}};",
    writes,
    sm = 90
)]
pub unsafe fn cp_async_bulk_tensor_to_global<const N: usize, H: CacheHint, T>(
    map: Ptr<Generic, TensorDescriptor>,
    corner: [i32; N],
    from: Ptr<SharedCta, T>,
    hint: H,
);

/// [`cp_async_bulk_tensor_to_global`] that combines each element with the one that is there, as a
/// relaxed atomic of the GPU's scope.
///
/// # Safety
/// As for `cp_async_bulk_tensor_to_global`, but other such reductions may touch the tensor
/// meanwhile. `Op` is a [`TensorReduction`](super::TensorReduction) of the map's elements.
#[instruction(
    "cp.reduce.async.bulk.tensor{N:1=.1d|2=.2d|3=.3d|4=.4d|5=.5d}.global.shared::cta\
     {Op:.add|.min|.max|.inc|.dec|.and|.or|.xor}.tile.bulk_group{H:|.L2::cache_hint} \
     [{map}, {corner}], [{from}]{H:=|*=, {hint as b64}};",
    writes,
    sm = 90
)]
pub unsafe fn cp_reduce_async_bulk_tensor<const N: usize, Op: TensorOperation, H: CacheHint, T>(
    map: Ptr<Generic, TensorDescriptor>,
    corner: [i32; N],
    from: Ptr<SharedCta, T>,
    hint: H,
);

/// Asks L2 to fetch a box.
///
/// # Safety
/// `map` and `corner` are as for [`cp_async_bulk_tensor`].
#[instruction(
    "cp.async.bulk.prefetch.tensor{N:1=.1d|2=.2d|3=.3d|4=.4d|5=.5d}.L2.global.tile\
     {H:|.L2::cache_hint} [{map}, {corner}]{H:=|*=, {hint as b64}};",
    orders,
    sm = 90
)]
pub unsafe fn cp_async_bulk_prefetch_tensor<const N: usize, H: CacheHint>(
    map: Ptr<Generic, TensorDescriptor>,
    corner: [i32; N],
    hint: H,
);

/// Asks for a descriptor to be fetched ahead of the copies that use it.
///
/// # Safety
/// `map` is a descriptor in a kernel's parameter or in global memory.
#[doc(alias = "prefetch_tma_descriptor")]
#[instruction("prefetch.tensormap [{map}];", orders, sm = 90)]
pub unsafe fn prefetch_tensormap(map: Ptr<Generic, TensorDescriptor>);
