//! `st.async` and `red.async`: one value sent to another block, with its bytes counted there.

use ptxkit_macros::{instruction, isa_link};

use super::reduction::Pair;
use super::{ClusterReduction, Mbarrier};
use crate::types::Modifier;
use crate::types::arch::{Sm90, Target};
use crate::types::space::{Ptr, SharedCluster};

/// A scalar of 4 or 8 bytes, which [`st_async`] sends.
#[diagnostic::on_unimplemented(message = "`st.async` sends numbers of 4 or 8 bytes, not `{Self}`")]
pub trait AsyncWord: Modifier {}

impl AsyncWord for u32 {}
impl AsyncWord for i32 {}
impl AsyncWord for f32 {}
impl AsyncWord for u64 {}
impl AsyncWord for i64 {}
impl AsyncWord for f64 {}

/// Starts a store to a block of the cluster. When it ends, `barrier` counts its bytes.
///
/// # Safety
/// The cluster has several blocks. `to` is aligned to its size and writable. `barrier` is in the
/// same block, which keeps running, and [its rules](Mbarrier#rules) hold. Earlier accesses to `to`
/// are ordered before this call, and there is no other until a wait has shown the store complete.
#[instruction(
    "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes{T:.b32|.b64} [{to}], {value}, \
     [{barrier}];",
    writes,
    sm = 90,
    ptx = 8.1
)]
pub unsafe fn st_async<T: AsyncWord>(
    to: Ptr<SharedCluster, T>,
    value: T,
    barrier: Ptr<SharedCluster, Mbarrier>,
);

/// [`st_async`] for two words, or for four of 4 bytes.
///
/// # Safety
/// As for `st_async`: `to` is aligned to the size of the whole array.
#[instruction(
    "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes{N:2=.v2|4=.v4}{T:.b32|.b64} \
     [{to}], {values}, [{barrier}];",
    writes,
    sm = 90,
    ptx = 8.1,
    except = "N:4 T:.b64"
)]
pub unsafe fn st_async_vector<T: AsyncWord, const N: usize>(
    to: Ptr<SharedCluster, [T; N]>,
    values: [T; N],
    barrier: Ptr<SharedCluster, Mbarrier>,
);

#[instruction(
    "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes\
     {F:.add.u32|.add.s32|.min.u32|.min.s32|.max.u32|.max.s32|.inc.u32|.dec.u32\
     |.and.b32|.or.b32|.xor.b32|.add.u64} [{to}], {value}, [{barrier}];",
    writes,
    sm = 90,
    ptx = 8.1
)]
unsafe fn reduce<F: Modifier>(
    to: Ptr<SharedCluster, u8>,
    value: F,
    barrier: Ptr<SharedCluster, Mbarrier>,
);

/// [`st_async`] that combines `value` with the one that is there, as a relaxed atomic.
///
/// # Safety
/// As for `st_async`, and `to` is not in the caller's block. Other such reductions may touch it
/// meanwhile.
///
/// # PTX
/// `red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.op.type`. Needs sm_90
/// and PTX 8.1.
#[doc(alias = "red.async")]
#[isa_link]
#[inline(always)]
pub unsafe fn red_async<Op: ClusterReduction<T>, T: Modifier>(
    to: Ptr<SharedCluster, T>,
    value: T,
    barrier: Ptr<SharedCluster, Mbarrier>,
) where
    for<'gate> Target: Sm90,
{
    // SAFETY: the caller's promise.
    unsafe { reduce(to.cast(), Pair::<Op, T>::of(value), barrier) }
}
