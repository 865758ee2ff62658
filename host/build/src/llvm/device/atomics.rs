//! `core`'s atomics, as a GPU needs them. The build compiles this for the GPU, and inlines it in the
//! place of each one.
//!
//! LLVM's own drop the ordering of an update, and fault on a thread's stack. For one or two bytes they
//! mix accesses of different sizes, which PTX does not make atomic together. So here an ordering is
//! made of fences, the stack gets ordinary accesses, and a narrow access goes to `narrow.rs`.

#![no_std]
#![feature(asm_experimental_arch, link_llvm_intrinsics)]
#![allow(internal_features)]

mod protocol;

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, fence};

use protocol::*;

const SWAP: u32 = 0;
const ADD: u32 = 1;
const SUBTRACT: u32 = 2;
const AND: u32 = 3;
const NAND: u32 = 4;
const OR: u32 = 5;
const XOR: u32 = 6;
const MAX: u32 = 7;
const MIN: u32 = 8;
const UNSIGNED_MAX: u32 = 9;
const UNSIGNED_MIN: u32 = 10;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.isspacep.local"]
    safe fn is_on_the_stack(address: *mut u8) -> bool;

    fn narrow_load_1(address: *mut u8) -> u32;
    fn narrow_load_2(address: *mut u8) -> u32;
    fn narrow_exchange_1(address: *mut u8, expected: u32, new: u32) -> u32;
    fn narrow_exchange_2(address: *mut u8, expected: u32, new: u32) -> u32;
}

#[derive(Clone, Copy)]
struct Access {
    operation: u32,
    bytes: u32,
    value: u64,
    expected: u64,
}

impl Access {
    /// What it leaves in the place of `old`, if it writes. Only the low bytes count.
    #[inline(always)]
    fn apply(self, old: u64) -> Option<u64> {
        let Self { operation, bytes, value, expected } = self;
        let signed = |bits: u64| (bits << (64 - 8 * bytes)).cast_signed();
        Some(match operation {
            LOAD => return None,
            COMPARE_EXCHANGE if old != expected => return None,
            ADD => old.wrapping_add(value),
            SUBTRACT => old.wrapping_sub(value),
            AND => old & value,
            NAND => !(old & value),
            OR => old | value,
            XOR => old ^ value,
            MAX if signed(old) > signed(value) => old,
            MIN if signed(old) < signed(value) => old,
            UNSIGNED_MAX => old.max(value),
            UNSIGNED_MIN => old.min(value),
            _ => value,
        })
    }

    /// # Safety
    /// `address` must be valid for `self.bytes` bytes that no other thread can reach, since this
    /// access is not atomic.
    #[inline(always)]
    unsafe fn ordinary(self, address: *mut u8) -> u64 {
        let mut old = 0_u64;
        let bytes = self.bytes as usize;
        // SAFETY: the caller's promise. The GPU is little-endian.
        unsafe {
            if self.operation != STORE {
                address.copy_to_nonoverlapping((&raw mut old).cast(), bytes);
            }
            if let Some(new) = self.apply(old) {
                address.copy_from_nonoverlapping((&raw const new).cast(), bytes);
            }
        }
        old
    }

    /// # Safety
    /// `address` must point to an aligned atomic of 1 or 2 bytes in global or shared memory.
    #[inline(always)]
    unsafe fn narrow(self, address: *mut u8) -> u64 {
        let load = if self.bytes == 1 { narrow_load_1 } else { narrow_load_2 };
        let exchange = if self.bytes == 1 { narrow_exchange_1 } else { narrow_exchange_2 };
        // SAFETY: the caller's promise.
        let mut old = unsafe { load(address) };
        while let Some(new) = self.apply(old.into()) {
            // SAFETY: as above.
            let found = unsafe { exchange(address, old, new as u32) };
            if core::mem::replace(&mut old, found) == found {
                break;
            }
        }
        old.into()
    }
}

/// An access to a whole word, with `order` for a load or a store.
macro_rules! whole {
    ($access:ident, $address:ident, $order:expr, $unsigned:ident, $signed:ident) => {{
        let word = $unsigned::from_ptr($address.cast());
        let value = $access.value as _;
        let signed = $signed::from_ptr($address.cast());
        u64::from(match $access.operation {
            LOAD => word.load($order),
            STORE => {
                word.store(value, $order);
                0
            }
            SWAP => word.swap(value, Relaxed),
            ADD => word.fetch_add(value, Relaxed),
            SUBTRACT => word.fetch_sub(value, Relaxed),
            AND => word.fetch_and(value, Relaxed),
            OR => word.fetch_or(value, Relaxed),
            XOR => word.fetch_xor(value, Relaxed),
            MAX => signed.fetch_max($access.value as _, Relaxed).cast_unsigned(),
            MIN => signed.fetch_min($access.value as _, Relaxed).cast_unsigned(),
            UNSIGNED_MAX => word.fetch_max(value, Relaxed),
            UNSIGNED_MIN => word.fetch_min(value, Relaxed),
            COMPARE_EXCHANGE => {
                let (Ok(old) | Err(old)) = word.compare_exchange($access.expected as _, value, Relaxed, Relaxed);
                old
            }
            // LLVM's own loop would start with a load that is not atomic.
            _ => word.update(Relaxed, Relaxed, |old| !(old & value)),
        })
    }};
}

/// Gives the value that was there. All but the last three arguments are constants.
///
/// # Safety
/// `address` must be aligned and valid for an atomic access of `bytes` bytes, as it was for the
/// atomic instruction that this call replaces.
#[unsafe(no_mangle)]
unsafe extern "C" fn atomic(operation: u32, bytes: u32, order: u32, address: *mut u8, value: u64, expected: u64) -> u64 {
    let access = Access { operation, bytes, value, expected };
    let has = |flag: u32| order & flag != 0;
    let is_fenced = has(WITH_FENCES) || bytes < 4 || !matches!(operation, LOAD | STORE);
    let own_order = match operation {
        _ if is_fenced => Relaxed,
        _ if has(SEQUENTIAL) => SeqCst,
        LOAD if has(ACQUIRE) => Acquire,
        STORE if has(RELEASE) => Release,
        _ => Relaxed,
    };
    // SAFETY: the caller's promise. No other thread reaches a stack, and the build pads statics.
    unsafe {
        if is_on_the_stack(address) {
            return access.ordinary(address);
        }
        if is_fenced && has(RELEASE) {
            if has(SEQUENTIAL) { fence(SeqCst) } else { fence(Release) }
        }
        let old = match bytes {
            4 => whole!(access, address, own_order, AtomicU32, AtomicI32),
            8 => whole!(access, address, own_order, AtomicU64, AtomicI64),
            _ => access.narrow(address),
        };
        if is_fenced && has(ACQUIRE) && operation != STORE {
            fence(Acquire);
        }
        old
    }
}

#[unsafe(no_mangle)]
extern "C" fn compiler_fence() {
    // SAFETY: it is no instruction.
    unsafe { core::arch::asm!("", options(nostack)) }
}
