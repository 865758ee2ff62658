//! `ld.global`, `ld.global.nc` and `st.global`, with hints.

use core::mem::MaybeUninit;

use ptxkit_macros::instruction;

use crate::types::hints::{CacheHint, L1Priority, PrefetchSize};
use crate::types::space::{GlobalMemory, Ptr};
use crate::types::{Modifier, V4, holds};

/// A value that one hinted access moves: a primitive number, or a [`V4`]. 128-bit integers need sm_70.
pub trait GlobalWord: Modifier {}

holds!(GlobalWord: u8, i8, u16, i16, u32, i32, f32, u64, i64, f64, usize, isize, V4);
holds!(GlobalWord: u128[Sm70], i128[Sm70]);

impl<T: crate::types::Word + GlobalWord> GlobalWord for MaybeUninit<T> {}

/// An ordinary load from global memory, with hints for the caches.
///
/// # Safety
/// `address` is aligned and readable, and no other thread's write races with this.
#[instruction(
    "ld.global{E:|.L1::evict_first|.L1::evict_last|.L1::no_allocate}{H:|.L2::cache_hint}\
     {P:|.L2::64B|.L2::128B|.L2::256B}{T:.b8|.b16|.b32|.b64|.b128|.v4.b32} {0}, [{address}]{H:=|*=, {hint as b64}};",
    reads,
    ptx = 7.4 if "E:.L1::evict_first|.L1::evict_last|.L1::no_allocate",
    ptx = 7.4 if "H:.L2::cache_hint",
    ptx = 7.4 if "P:.L2::64B|.L2::128B|.L2::256B",
    ptx = 8.3 if "T:.b128"
)]
pub unsafe fn ld_global<E: L1Priority, P: PrefetchSize, H: CacheHint, T: GlobalWord>(
    address: Ptr<GlobalMemory, T>,
    hint: H,
) -> T;

/// A load through the read-only cache, with hints.
///
/// # Safety
/// `address` is aligned and readable, and nothing writes there while the kernel runs.
#[doc(alias = "__ldg")]
#[instruction(
    "ld.global.nc{E:|.L1::evict_first|.L1::evict_last|.L1::no_allocate}{H:|.L2::cache_hint}\
     {P:|.L2::64B|.L2::128B|.L2::256B}{T:.b8|.b16|.b32|.b64|.b128|.v4.b32} {0}, [{address}]{H:=|*=, {hint as b64}};",
    reads,
    ptx = 7.4 if "E:.L1::evict_first|.L1::evict_last|.L1::no_allocate",
    ptx = 7.4 if "H:.L2::cache_hint",
    ptx = 7.4 if "P:.L2::64B|.L2::128B|.L2::256B",
    ptx = 8.3 if "T:.b128"
)]
pub unsafe fn ld_global_nc<E: L1Priority, P: PrefetchSize, H: CacheHint, T: GlobalWord>(
    address: Ptr<GlobalMemory, T>,
    hint: H,
) -> T;

/// An ordinary store to global memory, with hints for the caches.
///
/// # Safety
/// `address` is aligned and writable, and no other thread's access races with this.
#[instruction(
    "st.global{E:|.L1::evict_first|.L1::evict_last|.L1::no_allocate}{H:|.L2::cache_hint}\
     {T:.b8|.b16|.b32|.b64|.b128|.v4.b32} [{address}], {value}{H:=|*=, {hint as b64}};",
    writes,
    ptx = 7.4 if "E:.L1::evict_first|.L1::evict_last|.L1::no_allocate",
    ptx = 7.4 if "H:.L2::cache_hint",
    ptx = 8.3 if "T:.b128"
)]
pub unsafe fn st_global<E: L1Priority, H: CacheHint, T: GlobalWord>(
    address: Ptr<GlobalMemory, T>,
    value: T,
    hint: H,
);
