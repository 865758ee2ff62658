//! Items that only the tensor cores have.

use core::num::Saturating;

use crate::types::Modifier;

macro_rules! packed_items {
    ($($(#[$doc:meta])* $name:ident $spelling:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ptxkit_macros::Plain)]
        #[repr(transparent)]
        pub struct $name(pub u8);

        impl Modifier for $name {
            const SPELLINGS: &'static [&'static str] = &[$spelling];
        }
    )*};
}

packed_items! {
    /// Two signed 4-bit integers, the first in the lowest bits.
    ///
    /// It is one item of a matrix, so a factor's `K` counts bytes.
    ///
    /// ```
    /// use ptxkit::matrix::{Accumulator, Fragment, I4x2};
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel(min_sm = 80)]
    /// fn signed_nibbles(block: Block<32>) {
    ///     // −1 and 2, times 3 and 4.
    ///     let a = Fragment::<_, 8, 16>::from_fn(|_| I4x2(0x2f));
    ///     let b = Fragment::<_, 8, 16>::from_fn(|_| I4x2(0x43));
    ///     let sums = block.warp().mma(a, b, Accumulator::<i32, 8, 8>::zeroed());
    ///     sums.for_each(|_, sum| assert_eq!(sum, 16 * (-3 + 8)));
    /// }
    ///
    /// ptxkit_examples::simulate(signed_nibbles, 1, ());
    /// ```
    I4x2 ".s4";
    /// Two unsigned 4-bit integers, the first in the lowest bits.
    ///
    /// It is one item of a matrix, so a factor's `K` counts bytes.
    ///
    /// ```
    /// use ptxkit::matrix::{Accumulator, Fragment, U4x2};
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel(min_sm = 80)]
    /// fn unsigned_nibbles(block: Block<32>) {
    ///     // 15 and 2, times 3 and 4.
    ///     let a = Fragment::<_, 8, 16>::from_fn(|_| U4x2(0x2f));
    ///     let b = Fragment::<_, 8, 16>::from_fn(|_| U4x2(0x43));
    ///     let sums = block.warp().mma(a, b, Accumulator::<i32, 8, 8>::zeroed());
    ///     sums.for_each(|_, sum| assert_eq!(sum, 16 * (45 + 8)));
    /// }
    ///
    /// ptxkit_examples::simulate(unsigned_nibbles, 1, ());
    /// ```
    U4x2 ".u4";
    /// Eight single bits, the first in the lowest.
    ///
    /// It is one item of a matrix, so a factor's `K` counts bytes.
    ///
    /// ```
    /// use ptxkit::matrix::{Accumulator, B1x8, Fragment};
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel(min_sm = 80)]
    /// fn common_bits(block: Block<32>) {
    ///     let a = Fragment::<_, 8, 16>::from_fn(|_| B1x8(0b1110));
    ///     let b = Fragment::<_, 8, 16>::from_fn(|_| B1x8(0b0011));
    ///     let sums = block.warp().mma(a, b, Accumulator::<i32, 8, 8>::zeroed());
    ///     sums.for_each(|_, sum| assert_eq!(sum, 16));
    /// }
    ///
    /// ptxkit_examples::simulate(common_bits, 1, ());
    /// ```
    B1x8 ".b1";
}

/// A sum of [`B1x8`] products that counts the bits which differ: `.xor.popc`. An `i32` counts those
/// that are set in both.
///
/// ```
/// use ptxkit::matrix::{Accumulator, B1x8, Fragment, Hamming};
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn distances(block: Block<32>) {
///     let a = Fragment::<_, 8, 16>::from_fn(|_| B1x8(0b1110));
///     let b = Fragment::<_, 8, 16>::from_fn(|_| B1x8(0b0011));
///     let sums = block.warp().mma(a, b, Accumulator::<Hamming, 8, 8>::zeroed());
///     sums.for_each(|_, Hamming(distance)| assert_eq!(distance, 16 * 3));
/// }
///
/// ptxkit_examples::simulate(distances, 1, ());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ptxkit_macros::Plain)]
#[repr(transparent)]
pub struct Hamming(pub i32);

impl Modifier for Hamming {
    const SPELLINGS: &'static [&'static str] = &[".xor"];
}

impl Modifier for Saturating<i32> {
    const SPELLINGS: &'static [&'static str] = &[".satfinite.s32"];
}
