//! What orders bulk and tensor copies: their groups, and the proxy fences.

use crate::arch::{Sm90, Target};
use crate::raw;
use crate::space::{self, SharedCta};

/// Makes a group of the caller's bulk and tensor stores that are in none yet:
/// `cp.async.bulk.commit_group`.
#[doc(alias = "tma_store_arrive")]
#[inline(always)]
pub fn commit()
where
    for<'gate> Target: Sm90,
{
    raw::cp_async_bulk_commit_group();
}

/// Waits for all of the caller's groups but the latest `PENDING`, and sees what they wrote:
/// `cp.async.bulk.wait_group`.
#[inline(always)]
pub fn wait_for_all_but<const PENDING: u32>()
where
    for<'gate> Target: Sm90,
{
    raw::cp_async_bulk_wait_group::<PENDING>();
}

/// Like [`wait_for_all_but`], but waits only until the groups have read their shared memory:
/// `cp.async.bulk.wait_group.read`. That memory may then be written again, and the block may end.
#[doc(alias = "tma_store_wait")]
#[inline(always)]
pub fn wait_read_for_all_but<const PENDING: u32>()
where
    for<'gate> Target: Sm90,
{
    raw::cp_async_bulk_wait_group_read::<PENDING>();
}

/// Orders the caller's reads and writes of the block's shared memory before later bulk copies,
/// tensor copies and `wgmma`: `fence.proxy.async.shared::cta`.
#[doc(alias("fence.proxy.async", "tma_store_fence", "fence_proxy_async_shared_cta"))]
#[inline(always)]
pub fn fence_shared()
where
    for<'gate> Target: Sm90,
{
    raw::fence_proxy_async::<SharedCta>();
}

/// Orders the caller's reads and writes of global memory before later bulk and tensor copies:
/// `fence.proxy.async.global`.
#[inline(always)]
pub fn fence_global()
where
    for<'gate> Target: Sm90,
{
    raw::fence_proxy_async::<space::GlobalMemory>();
}
