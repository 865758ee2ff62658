//! Atomic accesses to 1 or 2 bytes, made of accesses to their whole word, which leave its other bytes
//! as they are.
//!
//! They are never inlined. The simulator knows them by name, and so sees no access to those other bytes.

#![no_std]

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

/// Gives the bytes, after replacing them with what `change` makes of them.
///
/// # Safety
/// `address` must point to an aligned atomic of `bytes` bytes in global or shared memory. The whole
/// 4-byte word around it is accessed, which is sound there because both are allocated in whole
/// words.
#[inline(always)]
unsafe fn update(address: *mut u8, bytes: u32, change: impl Fn(u32) -> Option<u32>) -> u32 {
    let (shift, mask) = (address.addr() % 4 * 8, (1 << (8 * bytes)) - 1);
    // SAFETY: the caller's promise.
    let word = unsafe { AtomicU32::from_ptr(address.map_addr(|at| at & !3).cast()) };
    let changed = |old: u32| Some(old & !(mask << shift) | (change(old >> shift & mask)? & mask) << shift);
    let (Ok(old) | Err(old)) = word.try_update(Relaxed, Relaxed, changed);
    old >> shift & mask
}

macro_rules! of_size {
    ($bytes:literal $load:ident $exchange:ident) => {
        /// # Safety
        /// As for [`update`].
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $load(address: *mut u8) -> u32 {
            // SAFETY: the caller's promise.
            unsafe { update(address, $bytes, |_| None) }
        }

        /// # Safety
        /// As for [`update`].
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $exchange(address: *mut u8, expected: u32, new: u32) -> u32 {
            // SAFETY: the caller's promise.
            unsafe { update(address, $bytes, |old| (old == expected).then_some(new)) }
        }
    };
}

of_size!(1 narrow_load_1 narrow_exchange_1);
of_size!(2 narrow_load_2 narrow_exchange_2);
