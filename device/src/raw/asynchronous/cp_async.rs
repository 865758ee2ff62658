//! `cp.async`: small copies from global to shared memory, and their groups.

use ptxkit_macros::{instruction, isa_link};

use super::Mbarrier;
use crate::types::arch::{Sm80, Target};
use crate::types::hints::CacheHint;
use crate::types::space::{Generic, GlobalMemory, Ptr, SharedCta, Space};
use crate::types::{Modifier, tags};

/// The size of a [`cp_async`], and the caches that keep its source.
pub trait CopyKind: Modifier {}

tags! {
    /// 4 bytes, cached at every level.
    Ca4 = ["ca4"];
    /// 8 bytes, cached at every level.
    Ca8 = ["ca8"];
    /// 16 bytes, cached at every level.
    Ca16 = ["ca16"];
    /// 16 bytes, cached in L2 alone. PTX has no smaller `.cg`.
    Cg16 = ["cg16"];
}

impl CopyKind for Ca4 {}
impl CopyKind for Ca8 {}
impl CopyKind for Ca16 {}
impl CopyKind for Cg16 {}

/// A way to address the block's own shared memory: [`SharedCta`] or [`Generic`].
pub trait BlockAddress: Space {}

impl BlockAddress for SharedCta {}
impl BlockAddress for Generic {}

const fn check_prefetch(bytes: u32) {
    assert!(matches!(bytes, 0 | 64 | 128 | 256), "L2 prefetches 0, 64, 128 or 256 bytes");
}

/// `to`, in a form that ptxas must keep in a register of each thread if there is a policy.
///
/// For an sm_90 card, even from older PTX, ptxas 13.0 emits an illegal instruction if it has such an
/// address wholly or partly in a uniform register. It cannot tell that these masks share no bit.
#[inline(always)]
fn per_thread<H, T>(to: Ptr<SharedCta, T>) -> Ptr<SharedCta, T> {
    if size_of::<H>() == 0 {
        return to;
    }
    Ptr::from_addr(to.addr() | crate::raw::lanemask_eq() & crate::raw::lanemask_lt())
}

#[instruction(
    "cp.async{K:ca4,ca8,ca16=.ca|cg16=.cg}.shared.global{H:|.L2::cache_hint}\
     {PREFETCH:0=|64=.L2::64B|128=.L2::128B|256=.L2::256B} [{to}], [{from}], {K:ca4=4|ca8=8|ca16,cg16=16}\
     {H:=|*=, {hint as b64}};",
    writes,
    sm = 80
)]
unsafe fn copy_whole<K: CopyKind, const PREFETCH: u32, H: CacheHint, T>(
    to: Ptr<SharedCta, T>,
    from: Ptr<GlobalMemory, T>,
    hint: H,
);

/// Starts a copy. L2 fetches `PREFETCH` bytes around the source: 64, 128, 256, or 0 for no hint.
///
/// # Safety
/// Both addresses are aligned to the copy's size, `from` is readable and `to` is writable. Earlier
/// accesses that conflict are ordered before this call. Until a wait has shown the copy complete,
/// nothing touches `to` or writes `from`.
///
/// # PTX
/// `cp.async{.ca|.cg}.shared.global{.L2::cache_hint}{.L2::prefetch} [to], [from], size`.
/// Needs sm_80.
#[doc(alias = "__pipeline_memcpy_async")]
#[doc(alias = "cp.async")]
#[isa_link]
#[inline(always)]
pub unsafe fn cp_async<K: CopyKind, const PREFETCH: u32, H: CacheHint, T>(
    to: Ptr<SharedCta, T>,
    from: Ptr<GlobalMemory, T>,
    hint: H,
) where
    for<'gate> Target: Sm80,
{
    const { check_prefetch(PREFETCH) }
    // SAFETY: the caller's promise.
    unsafe { copy_whole::<K, PREFETCH, H, T>(per_thread::<H, T>(to), from, hint) }
}

#[instruction(
    "cp.async{K:ca4,ca8,ca16=.ca|cg16=.cg}.shared.global{H:|.L2::cache_hint}\
     {PREFETCH:0=|64=.L2::64B|128=.L2::128B|256=.L2::256B} [{to}], [{from}], {K:ca4=4|ca8=8|ca16,cg16=16}, \
     {source_bytes}{H:=|*=, {hint as b64}};",
    writes,
    sm = 80
)]
unsafe fn copy_some<K: CopyKind, const PREFETCH: u32, H: CacheHint, T>(
    to: Ptr<SharedCta, T>,
    from: Ptr<GlobalMemory, T>,
    source_bytes: u32,
    hint: H,
);

/// [`cp_async`] that reads only `source_bytes`, and fills the rest of `to` with zeros.
///
/// # Safety
/// As for `cp_async`, and `source_bytes` is at most the copy's size. Only those need be readable.
///
/// # PTX
/// `cp.async{.ca|.cg}.shared.global{.L2::cache_hint}{.L2::prefetch} [to], [from], size, source_bytes`.
/// Needs sm_80.
#[doc(alias = "cp.async")]
#[isa_link]
#[inline(always)]
pub unsafe fn cp_async_src_size<K: CopyKind, const PREFETCH: u32, H: CacheHint, T>(
    to: Ptr<SharedCta, T>,
    from: Ptr<GlobalMemory, T>,
    source_bytes: u32,
    hint: H,
) where
    for<'gate> Target: Sm80,
{
    const { check_prefetch(PREFETCH) }
    // SAFETY: the caller's promise.
    unsafe { copy_some::<K, PREFETCH, H, T>(per_thread::<H, T>(to), from, source_bytes, hint) }
}

#[instruction(
    "cp.async{K:ca4,ca8,ca16=.ca|cg16=.cg}.shared.global{H:|.L2::cache_hint}\
     {PREFETCH:0=|64=.L2::64B|128=.L2::128B|256=.L2::256B} [{to}], [{from}], {K:ca4=4|ca8=8|ca16,cg16=16}, \
     {ignore}{H:=|*=, {hint as b64}};",
    writes,
    sm = 80,
    ptx = 7.5
)]
unsafe fn copy_unless<K: CopyKind, const PREFETCH: u32, H: CacheHint, T>(
    to: Ptr<SharedCta, T>,
    from: Ptr<GlobalMemory, T>,
    ignore: bool,
    hint: H,
);

/// [`cp_async`] that, if `ignore` holds, reads nothing and writes zeros.
///
/// # Safety
/// As for `cp_async`. If `ignore` holds, `from` need not be readable.
///
/// # PTX
/// `cp.async{.ca|.cg}.shared.global{.L2::cache_hint}{.L2::prefetch} [to], [from], size, ignore`.
/// Needs sm_80 and PTX 7.5.
#[doc(alias = "cp.async")]
#[isa_link]
#[inline(always)]
pub unsafe fn cp_async_ignore_src<K: CopyKind, const PREFETCH: u32, H: CacheHint, T>(
    to: Ptr<SharedCta, T>,
    from: Ptr<GlobalMemory, T>,
    ignore: bool,
    hint: H,
) where
    for<'gate> Target: Sm80,
{
    const { check_prefetch(PREFETCH) }
    // SAFETY: the caller's promise.
    unsafe { copy_unless::<K, PREFETCH, H, T>(per_thread::<H, T>(to), from, ignore, hint) }
}

/// Makes a group of the caller's [`cp_async`] copies that are in none yet. It may be empty.
#[doc(alias = "__pipeline_commit")]
#[instruction("cp.async.commit_group;", orders, sm = 80)]
pub fn cp_async_commit_group();

/// Waits for all of the caller's groups but the latest `PENDING`, and sees what they wrote.
#[doc(alias = "__pipeline_wait_prior")]
#[instruction("cp.async.wait_group {PENDING};", orders, sm = 80)]
pub fn cp_async_wait_group<const PENDING: u32>();

/// Commits a group, and waits for every group.
#[instruction("cp.async.wait_all;", orders, sm = 80)]
pub fn cp_async_wait_all();

/// Keeps the barrier's phase from completing before the caller's earlier [`cp_async`] copies have.
/// It does not count as an arrival.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[doc(alias = "__pipeline_arrive_on")]
#[instruction("cp.async.mbarrier.arrive{A:|.shared}.b64 [{barrier}];", orders, sm = 80)]
pub unsafe fn cp_async_mbarrier_arrive<A: BlockAddress>(barrier: Ptr<A, Mbarrier>);

/// Arrives once at the barrier when the caller's earlier [`cp_async`] copies have completed. It
/// publishes those copies, and not the caller's other writes.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[instruction("cp.async.mbarrier.arrive.noinc{A:|.shared}.b64 [{barrier}];", orders, sm = 80)]
pub unsafe fn cp_async_mbarrier_arrive_noinc<A: BlockAddress>(barrier: Ptr<A, Mbarrier>);
