//! `createpolicy`.

use ptxkit_macros::instruction;

use crate::types::hints::{L2Priority, Policy, SecondaryPriority};
use crate::types::space::{GlobalMemory, Ptr};

/// A policy that gives a random `fraction` of accesses the priority `P`, and the rest `S`.
///
/// # Safety
/// `0 < fraction <= 1`.
#[instruction(
    "createpolicy.fractional{P:.L2::evict_last|.L2::evict_normal|.L2::evict_first|.L2::evict_unchanged}\
     {S:.L2::evict_first|.L2::evict_unchanged=}.b64 {0 as b64}, {fraction};",
    pure,
    sm = 80
)]
pub unsafe fn createpolicy_fractional<P: L2Priority, S: SecondaryPriority>(fraction: f32)
-> Policy;

/// A policy that gives `primary` bytes from `start` on the priority `P`. The `total - primary`
/// bytes after those, and as many before them, get `S`.
///
/// # Safety
/// `start` is in global memory, and `primary <= total`.
#[instruction(
    "createpolicy.range.global{P:.L2::evict_last|.L2::evict_normal|.L2::evict_first|.L2::evict_unchanged}\
     {S:.L2::evict_first|.L2::evict_unchanged=}.b64 {0 as b64}, [{start}], {primary}, {total};",
    pure,
    sm = 80
)]
pub unsafe fn createpolicy_range<P: L2Priority, S: SecondaryPriority>(
    start: Ptr<GlobalMemory, u8>,
    primary: u32,
    total: u32,
) -> Policy;

/// The policy for an access property of CUDA C++.
///
/// # Safety
/// `property` holds the bits of a `cuda::access_property`.
#[instruction("createpolicy.cvt.L2.b64 {0 as b64}, {property};", pure, sm = 80)]
pub unsafe fn createpolicy_cvt(property: u64) -> Policy;
