//! `prefetch` and `applypriority`.

use ptxkit_macros::instruction;

use crate::types::hints::{EvictLast, EvictNormal, Level};
use crate::types::space::{Generic, GlobalMemory, Ptr, Space};
use crate::types::{Modifier, holds};

/// A space that has a cache: [`Generic`] or [`GlobalMemory`].
#[diagnostic::on_unimplemented(message = "no cache holds the space `{Self}`")]
pub trait CachedSpace: Space {}

/// A priority that a prefetch can give: [`EvictLast`] or [`EvictNormal`].
#[diagnostic::on_unimplemented(
    message = "a prefetch gives `EvictLast` or `EvictNormal`, not `{Self}`"
)]
pub trait PrefetchPriority: Modifier {}

holds!(CachedSpace: Generic, GlobalMemory);
holds!(PrefetchPriority: EvictLast, EvictNormal);

/// Starts to bring the line with this address into the cache `L`. For shared memory it does nothing.
///
/// # Safety
/// `address` is in allocated memory of the space `A`.
#[instruction("prefetch{A:|.global}{L:.L1|.L2} [{address}];", volatile)]
pub unsafe fn prefetch<L: Level, A: CachedSpace>(address: Ptr<A, u8>);

/// Starts to bring the line with this address into the L2 cache, with the priority `P`.
///
/// # Safety
/// `address` is in allocated global memory.
#[instruction(
    "prefetch.global{P:.L2::evict_last|.L2::evict_normal} [{address}];",
    volatile,
    sm = 80
)]
pub unsafe fn prefetch_global_l2<P: PrefetchPriority>(address: Ptr<GlobalMemory, u8>);

/// Starts to bring the line with this address into the uniform cache.
///
/// # Safety
/// `address` is in allocated memory.
#[instruction("prefetchu.L1 [{address}];", volatile)]
pub unsafe fn prefetchu(address: Ptr<Generic, u8>);

/// Gives one 128-byte line in the L2 cache its normal priority back.
///
/// # Safety
/// `line` is aligned to 128 bytes, and those bytes are allocated global memory.
#[instruction("applypriority.global.L2::evict_normal [{line}], 128;", volatile, sm = 80)]
pub unsafe fn applypriority(line: Ptr<GlobalMemory, u8>);
