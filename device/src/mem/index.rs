//! Indexing a [`Ref`] to an array or a slice.

use super::{IndexRange, Pointee, Ref};
use crate::panic::{assert_with_values, panic_with_values};
use crate::space::Space;
use crate::types::Modifier;

/// An index: `usize`, `u32` as lanes and ranks are, or `i32` as a bare literal is.
pub trait Index: Modifier + core::fmt::Debug {
    /// A negative index becomes one that is out of bounds.
    #[doc(hidden)]
    fn widen(self) -> usize;

    /// The number of indices from this one up to `end`. If `end` is lower, no slice has that many.
    #[doc(hidden)]
    fn distance_to(self, end: Self) -> usize;
}

macro_rules! indices {
    ($($ty:ty)*) => {$(
        impl Index for $ty {
            #[inline(always)]
            fn widen(self) -> usize {
                self as usize
            }

            #[inline(always)]
            fn distance_to(self, end: Self) -> usize {
                // Subtracted in its own type, `start + 1024 - start` is a constant. A difference that
                // wraps in `usize` overflows when it is added back to the start.
                let distance = end.wrapping_sub(self) as usize;
                if size_of::<Self>() < size_of::<usize>() && end < self { usize::MAX } else { distance }
            }
        }
    )*};
}

indices!(usize u32 i32);

/// An array or a slice.
pub trait Sequence: Pointee + sealed::Sequence {
    /// The type of its items.
    type Item;

    #[doc(hidden)]
    fn count(length: Self::Length) -> usize;
}

mod sealed {
    pub trait Sequence {}
    impl<T> Sequence for [T] {}
    impl<T, const N: usize> Sequence for [T; N] {}
}

impl<T> Sequence for [T] {
    type Item = T;

    #[inline(always)]
    fn count(length: usize) -> usize {
        length
    }
}

impl<T, const N: usize> Sequence for [T; N] {
    type Item = T;

    #[inline(always)]
    fn count((): ()) -> usize {
        N
    }
}

impl<A: Space, T: Sequence + ?Sized> Ref<A, T> {
    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        T::count(self.length)
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The item at `index`.
    ///
    /// # Panics
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, index: impl Index) -> Ref<A, T::Item> {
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

    /// The item at `index`, if it is in bounds.
    #[inline(always)]
    pub fn get(self, index: impl Index) -> Option<Ref<A, T::Item>> {
        // SAFETY: only called when in bounds.
        (index.widen() < self.len()).then(|| unsafe { self.get_unchecked(index) })
    }

    /// The item at `index`, with no check.
    ///
    /// # Safety
    /// `index` is in bounds.
    #[inline(always)]
    pub unsafe fn get_unchecked(self, index: impl Index) -> Ref<A, T::Item> {
        // SAFETY: the item is part of `self`.
        unsafe { Ref::from_ptr(self.as_ptr().cast().wrapping_add(index.widen())) }
    }

    /// All items, as a slice.
    #[inline(always)]
    pub fn as_slice(self) -> Ref<A, [T::Item]> {
        // SAFETY: it is the same memory.
        unsafe { Ref::from_raw_parts(self.as_ptr().cast(), self.len()) }
    }

    /// The items before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is above the length.
    #[inline(always)]
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn split_at(self, middle: impl Index) -> (Ref<A, [T::Item]>, Ref<A, [T::Item]>) {
        let start = self.as_ptr().cast::<T::Item>();
        let middle = middle.widen();
        assert_with_values!(
            middle <= self.len(),
            "split point out of bounds",
            "the len is {} but the point is {}",
            self.len(),
            middle
        );
        // SAFETY: both are part of `self`.
        unsafe {
            let rest = Ref::from_raw_parts(start.wrapping_add(middle), self.len() - middle);
            (Ref::from_raw_parts(start, middle), rest)
        }
    }

    /// The items in `range`, as `&items[range]` gives them for a Rust slice.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn subslice_example(block: Block<1>) {
    /// // In a kernel with `block: Block<1>`:
    /// let items = shared!([u32; 8]);
    /// assert_eq!(items.subslice(2..5).len(), 3);
    /// assert_eq!(items.subslice(6..).as_ptr(), items.at(6).as_ptr());
    /// assert!(items.get_subslice(..9).is_none());
    /// # }
    /// # ptxkit_examples::simulate(subslice_example, 1, ());
    /// ```
    ///
    /// # Panics
    /// If the range ends before it starts, or past the last item.
    #[inline(always)]
    #[track_caller]
    pub fn subslice(self, range: impl IndexRange) -> Ref<A, [T::Item]> {
        match self.get_subslice(range.clone()) {
            Some(items) => items,
            None => panic_with_values!(
                "slice out of bounds",
                "the len is {} but the range is {:?}",
                self.len(),
                range
            ),
        }
    }

    /// The items in `range`, if they are all in bounds.
    ///
    /// If the range has a constant length, as `start..start + 1024` does, this one check serves a
    /// whole tile: the compiler drops the checks of the items in it.
    #[inline(always)]
    pub fn get_subslice(self, range: impl IndexRange) -> Option<Ref<A, [T::Item]>> {
        let (start, len) = range.start_and_len(self.len());
        let fits = start.checked_add(len).is_some_and(|end| end <= self.len());
        let first = self.as_ptr().cast::<T::Item>().wrapping_add(start);
        // SAFETY: the items are part of `self`.
        fits.then(|| unsafe { Ref::from_raw_parts(first, len) })
    }
}
