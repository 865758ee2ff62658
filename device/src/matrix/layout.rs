//! Which lane has which item, and how to reach the items without leaving the registers.

use core::slice;

use crate::lane;
use crate::mem::Plain;

/// The row and column of the caller's item `index`, in a matrix of `rows` rows of which each lane
/// has runs of `run` items.
#[inline(always)]
pub fn position(rows: usize, run: usize, index: usize) -> [u32; 2] {
    let block = index / run;
    let down = rows / 8;
    let first = [block % down * 8, block / down * 4 * run + index % run];
    [first[0] as u32 + lane::id() / 4, first[1] as u32 + lane::id() % 4 * run as u32]
}

#[inline(always)]
pub fn zeroed<R: Plain>() -> R {
    // SAFETY: any bits are a `Plain` value.
    unsafe { core::mem::zeroed() }
}

/// # Safety
/// Any bits are a `T`. `R` has no padding, and is aligned for `T`.
#[inline(always)]
pub unsafe fn items<R: Plain, T>(registers: &R) -> &[T] {
    // SAFETY: the caller's promise.
    unsafe {
        slice::from_raw_parts((&raw const *registers).cast(), size_of::<R>() / size_of::<T>())
    }
}

/// # Safety
/// As for [`items`], and `T` has no padding.
#[inline(always)]
pub unsafe fn items_mut<R: Plain, T>(registers: &mut R) -> &mut [T] {
    let len = size_of::<R>() / size_of::<T>();
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut((&raw mut *registers).cast(), len) }
}
