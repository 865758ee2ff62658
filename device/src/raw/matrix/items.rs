//! Items that only the tensor cores have.

use core::num::Saturating;

use crate::types::Modifier;

macro_rules! packed_items {
    ($($(#[$doc:meta])* $name:ident $spelling:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// It is one item of a matrix, so a factor's `K` counts bytes. The lowest bits come first.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ptxkit_macros::Plain)]
        #[repr(transparent)]
        pub struct $name(pub u8);

        impl Modifier for $name {
            const SPELLINGS: &'static [&'static str] = &[$spelling];
        }
    )*};
}

packed_items! {
    /// Two signed 4-bit integers.
    I4x2 ".s4";
    /// Two unsigned 4-bit integers.
    U4x2 ".u4";
    /// Eight single bits.
    B1x8 ".b1";
}

/// A sum of [`B1x8`] products that counts the bits which differ: `.xor.popc`. An `i32` counts those
/// that are set in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ptxkit_macros::Plain)]
#[repr(transparent)]
pub struct Hamming(pub i32);

impl Modifier for Hamming {
    const SPELLINGS: &'static [&'static str] = &[".xor"];
}

impl Modifier for Saturating<i32> {
    const SPELLINGS: &'static [&'static str] = &[".satfinite.s32"];
}
