//! Four bytes in one register.
//!
//! Cards since Kepler emulate most of PTX's SIMD video instructions, in 20 to 40 of their own. So
//! these work on the low seven bits of each byte, where no carry reaches a neighbour, and then put
//! the top bits right.

use core::ops::{BitAnd, BitOr, BitXor, Not};

use super::packs;
use crate::raw::{self, DotOperand};
use crate::types::bits_type;
use crate::warp::Shuffle;

/// The top bit of each byte.
const TOPS: u32 = 0x8080_8080;

// The operands in a truth table of `lop3`. It is used where LLVM's own form takes one more step.
const A: u8 = 0xf0;
const B: u8 = 0xcc;
const C: u8 = 0xaa;

bits_type! {
    /// Four `u8` in one register. Each method works byte by byte, on every architecture and the host.
    ///
    /// ```
    /// use ptxkit::math::{I8x4, U8x4};
    ///
    /// let nibbles = U8x4::from_bits(0x4f3e_2d1c) & U8x4::splat(0x0f);
    /// let weights = nibbles.cast_signed().wrapping_sub(I8x4::splat(8));
    /// assert_eq!(weights.to_array(), [4, 5, 6, 7]);
    /// assert_eq!(weights.dot(I8x4::from_array([1, -1, 2, 0]), 100), 111);
    /// ```
    #[derive(Eq, Shuffle)]
    #[doc(alias = "uchar4")]
    U8x4(u32) = ".b32" in ".b32"
}

bits_type! {
    /// Four `i8` in one register. See [`U8x4`].
    ///
    /// ```
    /// use ptxkit::math::I8x4;
    ///
    /// let sums = I8x4::from_array([100, -100, 1, 2]).saturating_add(I8x4::splat(50));
    /// assert_eq!(sums.to_array(), [127, -50, 51, 52]);
    /// ```
    #[derive(Eq, Shuffle)]
    #[doc(alias = "char4")]
    I8x4(u32) = ".b32" in ".b32"
}

packs!(U8x4, [u8; 4]);
packs!(I8x4, [i8; 4]);

/// [`U8x4`] or [`I8x4`].
pub trait Bytes: Copy + crate::types::sealed::Sealed {
    /// `u32` or `i32`, with the sign of the bytes.
    type Word;

    /// The bits, as the [raw layer](raw::dp4a) takes them.
    fn to_word(self) -> Self::Word;
}

/// Which bytes passed a comparison. Each byte of its bits is 0xff or 0.
///
/// ```
/// use ptxkit::math::U8x4;
///
/// let bytes = U8x4::from_array([1, 200, 3, 90]);
/// let is_small = bytes.simd_lt(U8x4::splat(10));
/// assert_eq!(is_small.to_bits(), 0x00ff_00ff);
/// assert_eq!(U8x4::select(is_small, U8x4::splat(0), bytes).to_array(), [0, 200, 0, 90]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteMask(u32);

impl ByteMask {
    /// The bytes whose top bits are set in `word`: `prmt`.
    #[inline(always)]
    fn from_tops(word: u32) -> Self {
        Self(raw::prmt::<raw::Nibbles>(word, 0, 0xba98))
    }

    #[inline(always)]
    fn choose(self, if_set: u32, if_clear: u32) -> u32 {
        if_set & self.0 | if_clear & !self.0
    }

    /// 0xff in each byte that passed, and 0 in the others.
    #[inline(always)]
    pub const fn to_bits(self) -> u32 {
        self.0
    }
}

impl Not for ByteMask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The bits that at least two of the three have.
#[inline(always)]
fn majority(a: u32, b: u32, c: u32) -> u32 {
    a & b | (a | b) & c
}

/// The sums of the low seven bits. Each top bit is the carry out of them.
#[inline(always)]
fn low_sums(a: u32, b: u32) -> u32 {
    (a & !TOPS) + (b & !TOPS)
}

/// The differences of the low seven bits. Each top bit is set if they did not borrow.
#[inline(always)]
fn low_differences(a: u32, b: u32) -> u32 {
    (a | TOPS) - (b & !TOPS)
}

macro_rules! bitwise {
    ($name:ident: $($operator:ident $method:ident),*) => {$(
        impl $operator for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

bitwise!(ByteMask: BitAnd bitand, BitOr bitor);

/// `$flip` makes the top bits order as unsigned ones do.
macro_rules! bytes {
    ($($name:ident: $word:ty, flip $flip:expr;)*) => {$(
        bitwise!($name: BitAnd bitand, BitOr bitor, BitXor bitxor);

        impl crate::types::sealed::Sealed for $name {}

        impl Bytes for $name {
            type Word = $word;

            #[inline(always)]
            fn to_word(self) -> $word {
                self.0 as $word
            }
        }

        impl $name {
            /// `sum` plus the four products, wrapping: `dp4a`. The sum is a `u32` if both sides
            /// are unsigned, and else an `i32`.
            #[doc(alias("dp4a", "__dp4a"))]
            #[inline(always)]
            pub fn dot<Other: Bytes>(
                self,
                other: Other,
                sum: <$word as DotOperand<Other::Word>>::Sum,
            ) -> <$word as DotOperand<Other::Word>>::Sum
            where
                $word: DotOperand<Other::Word>,
                Other::Word: raw::Word32,
            {
                raw::dp4a(self.to_word(), other.to_word(), sum)
            }

            /// The sums, wrapping.
            #[doc(alias = "__vadd4")]
            #[inline(always)]
            #[must_use]
            pub fn wrapping_add(self, other: Self) -> Self {
                Self(low_sums(self.0, other.0) ^ (self.0 ^ other.0) & TOPS)
            }

            /// The differences, wrapping.
            #[doc(alias = "__vsub4")]
            #[inline(always)]
            #[must_use]
            pub fn wrapping_sub(self, other: Self) -> Self {
                Self(low_differences(self.0, other.0) ^ (self.0 ^ !other.0) & TOPS)
            }

            /// The distances: `vabsdiff4`, which cards do have.
            #[doc(alias("__vabsdiffu4", "__vabsdiffs4"))]
            #[inline(always)]
            pub fn abs_diff(self, other: Self) -> U8x4 {
                U8x4(raw::vabsdiff4(self.0 ^ $flip & TOPS, other.0 ^ $flip & TOPS))
            }

            /// `sum` plus the four distances, wrapping: `vabsdiff4.add`.
            #[doc(alias("__vsadu4", "__vsads4", "sad"))]
            #[inline(always)]
            pub fn sum_abs_diff(self, other: Self, sum: u32) -> u32 {
                raw::vabsdiff4_add(self.0 ^ $flip & TOPS, other.0 ^ $flip & TOPS, sum)
            }

            /// Where the bytes are equal.
            #[doc(alias("__vcmpeq4", "__vcmpne4"))]
            #[inline(always)]
            pub fn simd_eq(self, other: Self) -> ByteMask {
                let unlike = raw::lop3::<{ (A ^ B) & C }>(self.0, other.0, !TOPS) + !TOPS;
                ByteMask::from_tops(raw::lop3::<{ !(A ^ B | C) }>(self.0, other.0, unlike))
            }

            /// Where this side's bytes are less. Swap the sides, or use `!`, for the other orders.
            #[doc(alias("__vcmpltu4", "__vcmplts4", "__vcmpgtu4", "__vcmpgts4"))]
            #[inline(always)]
            pub fn simd_lt(self, other: Self) -> ByteMask {
                let borrows = !low_differences(self.0, other.0);
                ByteMask::from_tops(majority(!self.0 ^ $flip, other.0 ^ $flip, borrows))
            }

            /// The lesser of each two.
            #[doc(alias("__vminu4", "__vmins4"))]
            #[inline(always)]
            #[must_use]
            pub fn simd_min(self, other: Self) -> Self {
                Self::select(self.simd_lt(other), self, other)
            }

            /// The greater of each two.
            #[doc(alias("__vmaxu4", "__vmaxs4"))]
            #[inline(always)]
            #[must_use]
            pub fn simd_max(self, other: Self) -> Self {
                Self::select(self.simd_lt(other), other, self)
            }

            /// The bytes of `if_set` where `mask` holds, and those of `if_clear` elsewhere.
            #[inline(always)]
            pub fn select(mask: ByteMask, if_set: Self, if_clear: Self) -> Self {
                Self(mask.choose(if_set.0, if_clear.0))
            }

            /// Picks four of eight bytes: `prmt`. This side's are 0 to 3, and `other`'s are 4 to 7.
            /// Only three bits of an index count.
            ///
            /// ```
            /// use ptxkit::math::U8x4;
            ///
            /// let low = U8x4::from_array([10, 11, 12, 13]);
            /// let high = U8x4::from_array([14, 15, 16, 17]);
            /// assert_eq!(low.permute(high, [7, 0, 0, 4]).to_array(), [17, 10, 10, 14]);
            /// ```
            #[doc(alias("__byte_perm", "prmt"))]
            #[inline(always)]
            #[must_use]
            pub fn permute(self, other: Self, indices: [u8; 4]) -> Self {
                let nibble = |place: usize| u32::from(indices[place] & 7) << (4 * place);
                let selector = nibble(0) | nibble(1) | nibble(2) | nibble(3);
                Self(raw::prmt::<raw::Nibbles>(self.0, other.0, selector))
            }
        }
    )*};
}

bytes! {
    U8x4: u32, flip 0;
    I8x4: i32, flip u32::MAX;
}

impl U8x4 {
    /// The same bits.
    #[inline(always)]
    pub const fn cast_signed(self) -> I8x4 {
        I8x4(self.0)
    }

    /// The sums, stopping at 255.
    #[doc(alias = "__vaddus4")]
    #[inline(always)]
    #[must_use]
    pub fn saturating_add(self, other: Self) -> Self {
        let sums = low_sums(self.0, other.0);
        let overflows = ByteMask::from_tops(majority(self.0, other.0, sums));
        Self(sums | (self.0 | other.0) & TOPS | overflows.0)
    }

    /// The differences, stopping at 0.
    #[doc(alias = "__vsubus4")]
    #[inline(always)]
    #[must_use]
    pub fn saturating_sub(self, other: Self) -> Self {
        let tops = raw::lop3::<{ (A ^ !B) & C }>(self.0, other.0, TOPS);
        Self((low_differences(self.0, other.0) ^ tops) & !self.simd_lt(other).0)
    }

    /// The averages, with halves rounded up.
    #[doc(alias = "__vavgu4")]
    #[inline(always)]
    #[must_use]
    pub fn average(self, other: Self) -> Self {
        Self((self.0 | other.0) - (raw::lop3::<{ (A ^ B) & C }>(self.0, other.0, !TOPS << 1) >> 1))
    }
}

impl I8x4 {
    /// The same bits.
    #[inline(always)]
    pub const fn cast_unsigned(self) -> U8x4 {
        U8x4(self.0)
    }

    /// `wrapped`, but the end of the range on this value's side where `overflows` has a top bit.
    #[inline(always)]
    fn saturate(self, wrapped: u32, overflows: u32) -> Self {
        Self(ByteMask::from_tops(overflows).choose(ByteMask::from_tops(self.0).0 ^ !TOPS, wrapped))
    }

    /// The sums, stopping at -128 and 127.
    #[doc(alias = "__vaddss4")]
    #[inline(always)]
    #[must_use]
    pub fn saturating_add(self, other: Self) -> Self {
        let sums = self.wrapping_add(other).0;
        self.saturate(sums, !(self.0 ^ other.0) & (self.0 ^ sums))
    }

    /// The differences, stopping at -128 and 127.
    #[doc(alias = "__vsubss4")]
    #[inline(always)]
    #[must_use]
    pub fn saturating_sub(self, other: Self) -> Self {
        let differences = self.wrapping_sub(other).0;
        self.saturate(differences, (self.0 ^ other.0) & (self.0 ^ differences))
    }
}
