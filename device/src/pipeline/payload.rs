//! What copies move: how many bytes, and from where.

use core::mem::offset_of;

use crate::mem::{Global, Packed, Plain, Pointee, Ref, Width};
use crate::raw::V4;
use crate::space::{self, Ptr, Space};
use crate::tensor::{Swizzle, TensorElement, Tile};

/// A type whose bytes a barrier can expect: numbers, arrays, [`Tile`]s and tuples of these.
///
/// Implement it for a struct of your own with the number of bytes that your copies bring.
///
/// ```
/// use ptxkit::pipeline::Payload;
/// use ptxkit::tensor::Tile;
///
/// type Stage = (Tile<[u32; 4]>, [u64; 2]);
/// assert_eq!(Stage::BYTES, 32);
/// assert!(size_of::<Stage>() > 32);
/// ```
#[diagnostic::on_unimplemented(
    message = "it is not known how many bytes of copies fill a `{Self}`",
    note = "use numbers, arrays, tiles or tuples, or implement `Payload`"
)]
pub trait Payload {
    /// The bytes of the copies that fill one. The padding between a tuple's fields, and after a
    /// tile, is not among them.
    const BYTES: u32;
}

impl<T: TensorElement> Payload for T {
    const BYTES: u32 = size_of::<T>() as u32;
}

impl<T: Plain, W: Width> Payload for Packed<T, W> {
    const BYTES: u32 = size_of::<Self>() as u32;
}

impl Payload for V4 {
    const BYTES: u32 = 16;
}

impl<T: Payload, const N: usize> Payload for [T; N] {
    const BYTES: u32 = T::BYTES * N as u32;
}

impl<A, S: Swizzle> Payload for Tile<A, S> {
    const BYTES: u32 = size_of::<A>() as u32;
}

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Payload),*> Payload for ($($field,)*) {
            const BYTES: u32 = 0 $(+ $field::BYTES)*;
        }

        impl<In: Space, $($field),*> Ref<In, ($($field,)*)> {
            /// The tuple's fields. This also shares out dynamic shared memory among several types.
            #[inline(always)]
            pub fn fields(self) -> ($(Ref<In, $field>,)*) {
                let start = self.as_ptr().cast::<u8>();
                tuples!(@fields start, ($($field,)*), $($index)*)
            }
        }
    )*};
    (@fields $start:ident, $whole:ty, $($index:tt)*) => {
        // SAFETY: each field is an aligned part of the tuple.
        unsafe { ($(Ref::from_ptr($start.wrapping_add(offset_of!($whole, $index)).cast()),)*) }
    };
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Global memory that a copy can read: a `&T` into a kernel's argument, or a [`Global<T>`].
pub trait Source<T: Pointee + ?Sized>: sealed::Source<T> + Copy {
    /// Where it starts, and its size in bytes.
    #[doc(hidden)]
    fn span(self) -> (Ptr<space::GlobalMemory, u8>, usize);
}

mod sealed {
    pub trait Source<T: ?Sized> {}
    impl<T: ?Sized> Source<T> for &T {}
    impl<T: super::Pointee + ?Sized> Source<T> for super::Global<T> {}
}

impl<T: Pointee + ?Sized> Source<T> for &T {
    #[inline(always)]
    fn span(self) -> (Ptr<space::GlobalMemory, u8>, usize) {
        (Ptr::new(core::ptr::from_ref(self).cast::<u8>().cast_mut()), size_of_val(self))
    }
}

impl<T: Run + ?Sized> Source<T> for Global<T> {
    #[inline(always)]
    fn span(self) -> (Ptr<space::GlobalMemory, u8>, usize) {
        (self.as_ptr().cast(), T::bytes(self))
    }
}

/// What a bulk copy moves: a sized value or a slice, as one run of bytes.
pub trait Run: Pointee {
    #[doc(hidden)]
    const SIZE: Option<usize>;

    #[doc(hidden)]
    fn bytes<A: Space>(place: Ref<A, Self>) -> usize;
}

impl<T> Run for T {
    const SIZE: Option<usize> = Some(size_of::<T>());

    #[inline(always)]
    fn bytes<A: Space>(_: Ref<A, T>) -> usize {
        size_of::<T>()
    }
}

impl<T> Run for [T] {
    const SIZE: Option<usize> = None;

    #[inline(always)]
    fn bytes<A: Space>(place: Ref<A, [T]>) -> usize {
        place.len() * size_of::<T>()
    }
}
