//! Slices that are read side by side.

use super::chunks::{Chunk, item_of, load_chunk, per_chunk};
use crate::mem::{Plain, ReadOnly};
use crate::types::sealed::Sealed;

/// What [`Out::map`](super::Out) reads: a `ReadOnly` slice, a tuple of up to four `Inputs`, or `()`.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Inputs: Sealed + Copy {
    /// One item of each slice, in the same arrangement.
    type Items;
    #[doc(hidden)]
    type Chunks: Copy;
    #[doc(hidden)]
    const SLICES: usize;

    /// Whether each slice has at least this many items.
    #[doc(hidden)]
    fn cover(self, len: usize) -> bool;

    /// Whether chunks that start at this index hold as many items as those of `T`, and are aligned.
    #[doc(hidden)]
    fn line_up<T: Plain>(self, index: usize) -> bool;

    /// # Safety
    /// The index is in bounds.
    #[doc(hidden)]
    unsafe fn items(self, index: usize) -> Self::Items;

    /// # Safety
    /// They are in bounds, and line up.
    #[doc(hidden)]
    unsafe fn chunks(self, index: usize) -> Self::Chunks;

    /// # Safety
    /// A chunk has that item.
    #[doc(hidden)]
    unsafe fn pick(chunks: Self::Chunks, offset: usize) -> Self::Items;
}

impl<T: Plain> Sealed for ReadOnly<[T]> {}

// SAFETY: see the trait.
unsafe impl<U: Plain> Inputs for ReadOnly<[U]> {
    type Items = U;
    type Chunks = Chunk;
    const SLICES: usize = 1;

    #[inline(always)]
    fn cover(self, len: usize) -> bool {
        len <= self.len()
    }

    #[inline(always)]
    fn line_up<T: Plain>(self, index: usize) -> bool {
        per_chunk::<U>() == per_chunk::<T>()
            && self.as_ptr().wrapping_add(index).get().addr().is_multiple_of(16)
    }

    #[inline(always)]
    unsafe fn items(self, index: usize) -> U {
        // SAFETY: the caller's promise.
        unsafe { self.get_unchecked(index) }
    }

    #[inline(always)]
    unsafe fn chunks(self, index: usize) -> Chunk {
        // SAFETY: the caller's promise.
        unsafe { load_chunk(self, index) }
    }

    #[inline(always)]
    unsafe fn pick(chunk: Chunk, offset: usize) -> U {
        // SAFETY: the caller's promise.
        unsafe { item_of(&chunk, offset) }
    }
}

macro_rules! tuples {
    ($(($($name:ident $field:tt),*))*) => {$(
        impl<$($name: Inputs),*> Sealed for ($($name,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "a tuple may be empty")]
        // SAFETY: see the trait. Each function passes the caller's promise on.
        unsafe impl<$($name: Inputs),*> Inputs for ($($name,)*) {
            type Items = ($($name::Items,)*);
            type Chunks = ($($name::Chunks,)*);
            const SLICES: usize = 0 $(+ $name::SLICES)*;

            #[inline(always)]
            fn cover(self, len: usize) -> bool {
                true $(& self.$field.cover(len))*
            }

            #[inline(always)]
            fn line_up<T: Plain>(self, index: usize) -> bool {
                true $(& self.$field.line_up::<T>(index))*
            }

            #[inline(always)]
            unsafe fn items(self, index: usize) -> Self::Items {
                // SAFETY: as above.
                unsafe { ($(self.$field.items(index),)*) }
            }

            #[inline(always)]
            unsafe fn chunks(self, index: usize) -> Self::Chunks {
                // SAFETY: as above.
                unsafe { ($(self.$field.chunks(index),)*) }
            }

            #[inline(always)]
            unsafe fn pick(chunks: Self::Chunks, offset: usize) -> Self::Items {
                // SAFETY: as above.
                unsafe { ($($name::pick(chunks.$field, offset),)*) }
            }
        }
    )*};
}

tuples!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
