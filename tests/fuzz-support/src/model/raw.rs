//! The raw barriers of a whole block. Both are safe here, and `unsafe` only as ptxkit's are.

use crate::model::block::gather;

/// Every barrier of the model checks that all threads reach the same one.
#[derive(Debug)]
pub struct Aligned;

/// # Safety
/// The whole block makes this call.
#[track_caller]
pub unsafe fn barrier_sync_all<Alignment, const ID: u32>() {
    gather(0);
}

/// # Safety
/// The whole block makes this call.
#[track_caller]
pub unsafe fn barrier_red_popc_all<Alignment, const ID: u32>(vote: bool) -> u32 {
    gather(vote.into()).iter().sum()
}
