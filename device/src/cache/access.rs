//! Reads and writes with hints.

use super::{CacheHint, Hints, L1Priority, PrefetchSize};
use crate::mem::words::{gather, scatter, with_widest_word};
use crate::mem::{Global, Index, Plain, ReadOnly};
use crate::raw;
use crate::space::{self, Ptr};

impl<E: L1Priority, H: CacheHint, P: PrefetchSize> Hints<E, H, P> {
    /// Reads through the read-only cache, or else ordinarily.
    ///
    /// # Safety
    /// As for [`Global::read_with`] or [`Global::read_constant_with`].
    #[inline(always)]
    pub(crate) unsafe fn read<T: Copy>(
        self,
        source: Ptr<space::GlobalMemory, T>,
        is_constant: bool,
    ) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            with_widest_word!(T, W => gather::<_, T, W>(source, |at| match is_constant {
                true => raw::ld_global_nc::<E, P, H, _>(at, self.policy),
                false => raw::ld_global::<E, P, H, _>(at, self.policy),
            }))
        }
    }

    /// # Safety
    /// As for [`Global::write_with`].
    #[inline(always)]
    unsafe fn write<T: Copy>(self, target: Ptr<space::GlobalMemory, T>, value: T) {
        // SAFETY: the caller's promise.
        unsafe {
            with_widest_word!(T, W => scatter::<_, T, W>(target, value, |at, word| {
                raw::st_global::<E, H, _>(at, word, self.policy);
            }))
        }
    }
}

impl<T: Copy> Global<T> {
    /// [`read`](Self::read) with hints: `ld.global`, up to 16 bytes at a time as alignment allows.
    ///
    /// # Safety
    /// As for [`read`](Self::read).
    #[inline(always)]
    pub unsafe fn read_with(
        self,
        hints: Hints<impl L1Priority, impl CacheHint, impl PrefetchSize>,
    ) -> T {
        // SAFETY: a `Ref` is aligned and readable; the rest is the caller's promise.
        unsafe { hints.read(self.as_ptr(), false) }
    }

    /// [`read_with`](Self::read_with) through the read-only cache: `ld.global.nc`.
    ///
    /// # Safety
    /// The memory holds a valid `T`, and nothing writes it while the kernel runs.
    #[doc(alias("__ldg", "ld.global.nc"))]
    #[inline(always)]
    pub unsafe fn read_constant_with(
        self,
        hints: Hints<impl L1Priority, impl CacheHint, impl PrefetchSize>,
    ) -> T {
        // SAFETY: as in `read_with`.
        unsafe { hints.read(self.as_ptr(), true) }
    }

    /// [`write`](Self::write) with hints: `st.global`, up to 16 bytes at a time as alignment allows.
    ///
    /// # Safety
    /// As for [`write`](Self::write).
    #[inline(always)]
    pub unsafe fn write_with(self, value: T, hints: Hints<impl L1Priority, impl CacheHint>) {
        // SAFETY: a `Ref` is aligned and writable; the rest is the caller's promise.
        unsafe { hints.write(self.as_ptr(), value) }
    }
}

impl<T: Plain> ReadOnly<[T]> {
    /// [`get`](Self::get) with hints: `ld.global.nc`, up to 16 bytes at a time as alignment allows.
    #[inline(always)]
    pub fn get_with(
        self,
        index: impl Index,
        hints: Hints<impl L1Priority, impl CacheHint, impl PrefetchSize>,
    ) -> Option<T> {
        if index.widen() >= self.len() {
            return None;
        }
        // SAFETY: the item is in bounds, and nothing writes it.
        Some(unsafe { hints.read(self.as_ptr().wrapping_add(index.widen()), true) })
    }
}
