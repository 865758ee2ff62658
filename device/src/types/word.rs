//! The values that one load or store moves.

use core::mem::MaybeUninit;

use super::{Bf16, Bf16x2, F16, F16x2, Modifier, Plain};

/// A value that one `ld` or `st` moves.
pub trait Word: Modifier {}

/// A [`Word`] that is moved in one piece, so that the access can be atomic.
pub trait Scalar: Word + Plain {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl Word for $ty {}
        impl Scalar for $ty {}
    )*};
}

scalars!(u8 i8 u16 i16 u32 i32 f32 u64 i64 f64 usize isize u128 i128 F16 Bf16 F16x2 Bf16x2);

/// Four 32-bit words, aligned so that one instruction moves them.
///
/// It is the raw layer's name for `.v4.b32`. The typed layer has [`Packed`](crate::mem::Packed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ptxkit_macros::Plain)]
#[repr(C, align(16))]
pub struct V4(pub [u32; 4]);

impl Modifier for V4 {
    const SPELLINGS: &'static [&'static str] = &[".v4.b32"];
}

impl Word for V4 {}

impl<T: Word> Modifier for MaybeUninit<T> {
    const SPELLINGS: &'static [&'static str] = T::SPELLINGS;
    const BIT_TYPE: Option<&'static str> = T::BIT_TYPE;
}

impl<T: Word> Word for MaybeUninit<T> {}
