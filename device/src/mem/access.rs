//! Ordinary reads and writes through a [`Ref`].

use super::Ref;
use super::words::{self, gather, scatter, with_widest_word};
use crate::raw;
use crate::space::Space;
use crate::space::address::Address;

impl<A: Space, T: Copy> Ref<A, T> {
    /// Reads the value: `ld`, up to 16 bytes at a time as its alignment allows.
    ///
    /// # Safety
    /// The memory holds a valid `T`. Each write to it by another thread is
    /// [ordered](crate::mem#ordered-accesses) before or after this read, by a barrier or by a
    /// release and an acquire.
    #[inline(always)]
    pub unsafe fn read(self) -> T {
        // SAFETY: a `Ref` is aligned and readable; the rest is the caller's promise.
        unsafe {
            match self.as_ptr().address.native() {
                Some(pointer) => words::read_native(pointer.cast::<T>()),
                None => {
                    with_widest_word!(T, W => gather::<A, T, W>(self.as_ptr(), |at| raw::ld(at)))
                }
            }
        }
    }

    /// Writes the value: `st`, up to 16 bytes at a time as its alignment allows.
    ///
    /// In global memory, if two branches write to the same place, the compiler may split a wide
    /// store so that both can share part of it. `write_with` always makes the widest store.
    ///
    /// # Safety
    /// Each read or write of this memory by another thread is
    /// [ordered](crate::mem#ordered-accesses) before or after this write, by a barrier or by a
    /// release and an acquire.
    #[inline(always)]
    pub unsafe fn write(self, value: T) {
        // SAFETY: a `Ref` is aligned and writable; the rest is the caller's promise.
        unsafe {
            match self.as_ptr().address.native() {
                Some(pointer) => words::write_native(pointer.cast::<T>(), value),
                None => with_widest_word!(T, W => {
                    scatter::<A, T, W>(self.as_ptr(), value, |at, word| raw::st(at, word))
                }),
            }
        }
    }
}
