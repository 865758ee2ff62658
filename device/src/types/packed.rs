//! Several items that one instruction moves.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};
use core::{fmt, slice};

use super::{Modifier, Plain, Scalar, V4, Word};

/// The size and alignment of a [`Packed`]: that of `u32`, `u64` or `u128`.
pub trait Width: Scalar {
    #[doc(hidden)]
    type Storage: Plain;
}

/// Kept as words, which are what the registers hold.
#[derive(Clone, Copy, ptxkit_macros::Plain)]
#[repr(C, align(8))]
pub struct V2([u32; 2]);

impl Width for u32 {
    type Storage = u32;
}

impl Width for u64 {
    type Storage = V2;
}

impl Width for u128 {
    type Storage = V4;
}

/// As many `T` as fill a `W`, 16 bytes by default, aligned so that one instruction moves them.
///
/// It dereferences to a slice of [`LEN`](Self::LEN) items. [`Ref::packed`](crate::mem::Ref::packed) views memory as these. It
/// can also be an [`Atomic`](crate::atomic::Atomic), such as a flag and a value in one word.
///
/// ```
/// use ptxkit::prelude::*;
///
/// let evens = Packed::<u32>::from_fn(|index| 2 * index as u32);
/// assert_eq!(*evens.map(|even| even + 1), [1, 3, 5, 7]);
/// assert_eq!(Packed::<u16, u64>::from_array([1, 2, 3, 4]).to_array(), [1, 2, 3, 4]);
/// ```
#[doc(alias("float2", "float4", "uint2", "uint4", "int4", "Vector"))]
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Packed<T: Plain, W: Width = u128>(W::Storage, PhantomData<T>);

impl<T: Plain, W: Width> Packed<T, W> {
    /// The number of items.
    pub const LEN: usize = {
        let fills = size_of::<T>() != 0 && size_of::<W>().is_multiple_of(size_of::<T>());
        assert!(
            fills && !T::HAS_PADDING,
            "a `Packed` item has no padding, and a size that divides the width"
        );
        size_of::<W>() / size_of::<T>()
    };

    /// Makes each item from its index.
    #[inline(always)]
    pub fn from_fn(mut item: impl FnMut(usize) -> T) -> Self {
        let mut packed = MaybeUninit::<Self>::uninit();
        let first = packed.as_mut_ptr().cast::<T>();
        // SAFETY: the items fill the storage exactly, and it is aligned for them.
        unsafe {
            crate::unroll!(for index in 0..16 {
                if index < Self::LEN {
                    first.add(index).write(item(index));
                }
            });
            packed.assume_init()
        }
    }

    /// Repeats one item.
    #[inline(always)]
    pub fn splat(item: T) -> Self {
        Self::from_fn(|_| item)
    }

    /// Packs an array. It does not compile unless `N` is [`LEN`](Self::LEN).
    #[inline(always)]
    pub fn from_array<const N: usize>(items: [T; N]) -> Self {
        const { assert!(N == Self::LEN, "the array must fill the `Packed` exactly") }
        Self::from_fn(|index| items[index])
    }

    /// The same memory as a slice of these, if it starts and ends at multiples of their size.
    ///
    /// It is what [`Ref::packed`](crate::mem::Ref::packed) is for a `Ref`. The module
    /// [`copy`](crate::pipeline::copy) has an example.
    #[inline(always)]
    pub fn slice_of(items: &[T]) -> Option<&[Self]> {
        let first = items.as_ptr().cast::<Self>();
        let fits = first.addr().is_multiple_of(align_of::<Self>())
            && items.len().is_multiple_of(Self::LEN);
        // SAFETY: the memory is aligned and whole. Items have no padding, so every byte is initialised.
        fits.then(|| unsafe { slice::from_raw_parts(first, items.len() / Self::LEN) })
    }

    /// The items. It does not compile unless `N` is [`LEN`](Self::LEN).
    #[inline(always)]
    pub fn to_array<const N: usize>(self) -> [T; N] {
        const { assert!(N == Self::LEN, "the array must fill the `Packed` exactly") }
        crate::unroll!(for index in 0..N {
            self[index]
        })
    }

    /// Changes each item.
    #[inline(always)]
    #[must_use]
    pub fn map(self, mut change: impl FnMut(T) -> T) -> Self {
        Self::from_fn(
            #[inline(always)]
            |index| change(self[index]),
        )
    }
}

impl<T: Plain, W: Width> Deref for Packed<T, W> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: as in `from_fn`, and any bits are a `T`.
        unsafe { slice::from_raw_parts((&raw const *self).cast(), Self::LEN) }
    }
}

impl<T: Plain, W: Width> DerefMut for Packed<T, W> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and a `T` has no padding to leave in the storage.
        unsafe { slice::from_raw_parts_mut((&raw mut *self).cast(), Self::LEN) }
    }
}

impl<T: Plain + PartialEq, W: Width> PartialEq for Packed<T, W> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Plain + fmt::Debug, W: Width> fmt::Debug for Packed<T, W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

// SAFETY: it is its storage.
unsafe impl<T: Plain, W: Width> Plain for Packed<T, W> {
    const HAS_PADDING: bool = false;

    fn is_data(_: usize) -> bool {
        true
    }
}

/// The name of a vector that `atom` has, if this is one.
const fn vector_spelling(item: &str, len: usize) -> &'static str {
    match (item.as_bytes(), len) {
        (b".f32", 2) => ".v2.f32",
        (b".f32", 4) => ".v4.f32",
        (b".f16", 2) => ".v2.f16",
        (b".f16", 4) => ".v4.f16",
        (b".f16", 8) => ".v8.f16",
        (b".f16x2", 2) => ".v2.f16x2",
        (b".f16x2", 4) => ".v4.f16x2",
        (b".bf16", 2) => ".v2.bf16",
        (b".bf16", 4) => ".v4.bf16",
        (b".bf16", 8) => ".v8.bf16",
        (b".bf16x2", 2) => ".v2.bf16x2",
        (b".bf16x2", 4) => ".v4.bf16x2",
        _ => ".packed",
    }
}

impl<T: Scalar, W: Width> Modifier for Packed<T, W> {
    const SPELLINGS: &'static [&'static str] = &[vector_spelling(T::SPELLINGS[0], Self::LEN)];
    const BIT_TYPE: Option<&'static str> = W::BIT_TYPE;
}

impl<T: Scalar, W: Width> Word for Packed<T, W> {}
impl<T: Scalar, W: Width> Scalar for Packed<T, W> {}
