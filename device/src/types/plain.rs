//! Data that the host and the GPU can share.

use core::marker::PhantomData;

/// A type that has the same layout on the host and the GPU, and for which any bits are a value.
///
/// Kernels take these by value, and buffers hold them. Integers, floats, thin raw pointers and
/// arrays of these have it, and `#[repr(C)]` structs derive it. Padding is allowed.
///
/// ```
/// use ptxkit::prelude::*;
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// struct Particle {
///     kind: u8,
///     position: [f32; 3],
/// }
///
/// assert!(Particle::is_data(0) && !Particle::is_data(1));
/// ```
///
/// # Safety
/// The layout is the same on every 64-bit target, any bits in the data bytes are a valid value, and
/// the two items tell the truth.
#[doc(alias("DeviceCopy", "Pod"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shared between the host and the GPU",
    note = "use integers, floats, arrays, or a `#[repr(C)]` struct with `#[derive(Plain)]`"
)]
pub unsafe trait Plain: Copy + 'static {
    /// Whether some byte belongs to no field.
    const HAS_PADDING: bool;

    /// For arrays, however deeply nested, the size of the innermost. Else 0.
    #[doc(hidden)]
    const ROW_BYTES: usize = 0;

    /// Whether the byte at `offset`, which is below the type's size, belongs to a field.
    fn is_data(offset: usize) -> bool;
}

/// Whether `offset` is a data byte of the field that starts at `start`.
pub fn is_data_of_field<Field: Plain>(offset: usize, start: usize) -> bool {
    (start..start + size_of::<Field>()).contains(&offset) && Field::is_data(offset - start)
}

macro_rules! without_padding {
    ($($(<$generic:ident>)? ($ty:ty))*) => {$(
        // SAFETY: a primitive with no invalid values.
        unsafe impl $(<$generic: 'static>)? Plain for $ty {
            const HAS_PADDING: bool = false;

            fn is_data(_: usize) -> bool {
                true
            }
        }
    )*};
}

without_padding! {
    (u8) (u16) (u32) (u64) (u128) (usize) (i8) (i16) (i32) (i64) (i128) (isize) (f32) (f64)
    <T> (*const T) <T> (*mut T) <T> (PhantomData<T>)
}

// SAFETY: an array is its items, with nothing between them.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const ROW_BYTES: usize = if T::ROW_BYTES == 0 { size_of::<Self>() } else { T::ROW_BYTES };
    const HAS_PADDING: bool = T::HAS_PADDING;

    fn is_data(offset: usize) -> bool {
        T::is_data(offset % size_of::<T>())
    }
}
