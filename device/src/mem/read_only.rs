//! Global memory that nothing writes.

use core::fmt;

use super::{Global, Index, IndexRange, Packed, Plain, Pointee};
use crate::cache::Hints;
use crate::panic::assert_with_values;
use crate::space::Ptr;

/// A slice in global memory that nothing writes while the kernel runs, read with `ld.global.nc`.
///
/// As a kernel's parameter it takes the same argument as `&[T]`. Its loads may use the cache for
/// constant data, and move across stores and barriers.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// #[kernel]
/// fn sum_read_only(block: Block<32>, input: ReadOnly<[f32]>) {
///     let (head, body, tail) = input.align_to_packed();
///     let mut sum = head.get(block.rank()).unwrap_or(0.0) + tail.get(block.rank()).unwrap_or(0.0);
///     for index in block.stride(body.len()) {
///         sum += body.at(index).iter().sum::<f32>();
///     }
///     assert_eq!(block.reduce(sum, Sum), 203.0);
/// }
///
/// simulate(sum_read_only, 1, (&[1.0; 203],));
/// ```
#[doc(alias("__ldg", "__restrict__", "ld.global.nc"))]
pub struct ReadOnly<T: Pointee + ?Sized>(Global<T>);

impl<T: Plain> ReadOnly<[T]> {
    /// Views a slice, such as a parameter of a kernel that Rust-CUDA declares.
    ///
    /// # Safety
    /// It is in global memory, and nothing writes or frees it at any time while the kernel runs.
    #[inline(always)]
    pub unsafe fn new(items: &[T]) -> Self {
        // SAFETY: the caller's promise; the reference is private, and never written through.
        Self(unsafe { Global::from_raw_parts(Ptr::new(items.as_ptr().cast_mut()), items.len()) })
    }

    /// The address of the first item, for the [raw layer](crate::raw).
    #[inline(always)]
    pub fn as_ptr(self) -> Ptr<crate::space::GlobalMemory, T> {
        self.0.as_ptr()
    }

    /// The same items, to be read with ordinary loads.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        let first =
            if self.is_empty() { core::ptr::dangling() } else { self.as_ptr().get().cast_const() };
        // SAFETY: the items are there, and do not change.
        unsafe { core::slice::from_raw_parts(first, self.len()) }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Reads the item at `index`, up to 16 bytes at a time as its alignment allows.
    ///
    /// # Panics
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, index: impl Index) -> T {
        assert_with_values!(
            index.widen() < self.len(),
            "index out of bounds",
            "the len is {} but the index is {}",
            self.len(),
            index.widen()
        );
        // SAFETY: just checked.
        unsafe { self.get_unchecked(index) }
    }

    /// Reads the item at `index`, if it is in bounds.
    #[inline(always)]
    pub fn get(self, index: impl Index) -> Option<T> {
        // SAFETY: only called when in bounds.
        if index.widen() < self.len() { Some(unsafe { self.get_unchecked(index) }) } else { None }
    }

    /// Reads the item at `index`, with no check.
    ///
    /// # Safety
    /// `index` is in bounds.
    #[inline(always)]
    pub unsafe fn get_unchecked(self, index: impl Index) -> T {
        // SAFETY: the item is part of `self`.
        unsafe {
            let item = self.0.get_unchecked(index).as_ptr();
            Hints::new().read(item, true)
        }
    }

    /// The items before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is above the length.
    #[inline(always)]
    #[track_caller]
    pub fn split_at(self, middle: impl Index) -> (Self, Self) {
        let (before, rest) = self.0.split_at(middle);
        (Self(before), Self(rest))
    }

    /// The items in `range`.
    ///
    /// # Panics
    /// If the range ends before it starts, or past the last item.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn subslice(self, range: impl IndexRange) -> Self {
        Self(self.0.subslice(range))
    }

    /// The items in `range`, if they are all in bounds.
    #[inline(always)]
    pub fn get_subslice(self, range: impl IndexRange) -> Option<Self> {
        self.0.get_subslice(range).map(Self)
    }

    /// The items before the first 16-byte boundary, the whole [`Packed`] from there, and the rest.
    #[inline(always)]
    pub fn align_to_packed(self) -> (Self, ReadOnly<[Packed<T>]>, Self) {
        let (head, body, tail) = self.0.align_to_packed();
        (Self(head), ReadOnly(body), Self(tail))
    }

    /// The same memory in units of 16 bytes, if it starts and ends at multiples of 16.
    #[inline(always)]
    pub fn packed(self) -> Option<ReadOnly<[Packed<T>]>> {
        self.0.packed().map(ReadOnly)
    }
}

impl<T: Pointee + ?Sized> Clone for ReadOnly<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Pointee + ?Sized> Copy for ReadOnly<T> {}

impl<T: Pointee + ?Sized> fmt::Debug for ReadOnly<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
