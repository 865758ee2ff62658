//! Keys, as unsigned integers in the same order.

use core::ops::{BitAnd, BitXor, Not, Range, Shr};

use ptxkit::math::{Bf16, F16};
use ptxkit::prelude::*;

/// How the bits of a key are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// As an unsigned integer.
    Unsigned,
    /// As an integer in two's complement.
    Signed,
    /// As a float of IEEE 754. −0 is less than +0, and all NaNs are greater than infinity.
    Float {
        /// The bits of the stored fraction.
        fraction_bits: u32,
    },
}

/// What can be sorted: integers and floats of 8 to 64 bits, and your own types that wrap one.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit_jobs::{KeyKind, SortKey};
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(transparent)]
/// pub struct Nanoseconds(i64);
///
/// impl SortKey for Nanoseconds {
///     type Bits = u64;
///     const KIND: KeyKind = KeyKind::Signed;
/// }
///
/// ptxkit_jobs::instances!(pub JOBS: Sort<Nanoseconds>);
/// ```
pub trait SortKey: Plain {
    /// The unsigned integer with the same size and alignment.
    type Bits: Bits;
    /// How those bits are ordered.
    const KIND: KeyKind;
}

macro_rules! keys {
    ($($bits:ident: $signed:ident $(, $float:ident $fraction:literal)*;)*) => {$(
        keys!(@ $bits: $bits, KeyKind::Unsigned);
        keys!(@ $bits: $signed, KeyKind::Signed);
        $(keys!(@ $bits: $float, KeyKind::Float { fraction_bits: $fraction });)*
    )*};
    (@ $bits:ident: $key:ident, $kind:expr) => {
        impl SortKey for $key {
            type Bits = $bits;
            const KIND: KeyKind = $kind;
        }
    };
}

keys! {
    u8: i8;
    u16: i16, F16 10, Bf16 7;
    u32: i32, f32 23;
    u64: i64, f64 52;
}
keys!(@ u64: usize, KeyKind::Unsigned);
keys!(@ u64: isize, KeyKind::Signed);

/// `u8`, `u16`, `u32` or `u64`.
pub trait Bits: sealed::Bits {}

pub(super) mod sealed {
    use super::*;

    pub trait Bits:
        Plain
        + Shuffle
        + Ord
        + Into<u64>
        + Not<Output = Self>
        + BitAnd<Output = Self>
        + BitXor<Output = Self>
        + Shr<u32, Output = Self>
    {
        const ONES: Self;
        /// A key above an index of 16 bits.
        type Entry: super::super::merge::Entry;

        fn truncate(bits: u64) -> Self;
        /// The top bit, in every bit.
        fn sign(self) -> Self;
        fn entry(self, index: u32) -> Self::Entry;
    }
}

macro_rules! bits {
    ($($ty:ident in $entry:ident),*) => {$(
        impl Bits for $ty {}

        impl sealed::Bits for $ty {
            const ONES: Self = !0;
            type Entry = $entry;

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn sign(self) -> Self {
                (self.cast_signed() >> (Self::BITS - 1)).cast_unsigned()
            }

            #[inline(always)]
            fn entry(self, index: u32) -> $entry {
                $entry::from(self) << ($entry::BITS / 2) | $entry::from(index)
            }
        }
    )*};
}

bits!(u8 in u32, u16 in u32, u32 in u64, u64 in u128);

/// A one-to-one map from the bits of keys to integers that ascend in the wanted order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Coding<B> {
    flip: B,
    /// More bits to flip, which never include the sign.
    if_negative: B,
    /// It carries the NaNs that have a sign around to the other end.
    turn: B,
}

impl<B: Bits> Coding<B> {
    #[inline(always)]
    pub fn new(kind: KeyKind, is_descending: bool) -> Self {
        let magnitude: u64 = (B::ONES >> 1).into();
        let (flip, if_negative, nans) = match kind {
            KeyKind::Unsigned => (0, 0, 0),
            KeyKind::Signed => (!magnitude, 0, 0),
            KeyKind::Float { fraction_bits } => {
                (!magnitude, magnitude, !(u64::MAX << fraction_bits))
            }
        };
        let (flip, turn) = if is_descending { (!flip, nans) } else { (flip, nans.wrapping_neg()) };
        Self {
            flip: B::truncate(flip),
            if_negative: B::truncate(if_negative),
            turn: B::truncate(turn),
        }
    }

    /// These bits of a key, which are at least one.
    pub fn mask(bits: Range<u32>) -> B {
        B::truncate(u64::MAX >> (64 - bits.len()) << bits.start)
    }

    /// It changes nothing.
    #[inline(always)]
    pub fn none() -> Self {
        Self::new(KeyKind::Unsigned, false)
    }

    #[inline(always)]
    pub(crate) fn encode(self, key: B) -> B {
        let flipped = key ^ self.flip ^ (key.sign() & self.if_negative);
        B::truncate(flipped.into().wrapping_add(self.turn.into()))
    }

    #[inline(always)]
    pub(crate) fn decode(self, code: B) -> B {
        let key = B::truncate(code.into().wrapping_sub(self.turn.into())) ^ self.flip;
        key ^ (key.sign() & self.if_negative)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_float_has_its_place() {
        for is_descending in [false, true] {
            let coding = Coding::<u16>::new(F16::KIND, is_descending);
            let key = |rank: u16| coding.decode(if is_descending { !rank } else { rank });
            assert!((0..=u16::MAX).all(|code| coding.encode(coding.decode(code)) == code));
            for rank in 1..=u16::MAX {
                let [a, b] = [rank - 1, rank].map(|rank| F16::from_bits(key(rank)).to_f32());
                assert!(b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt(), "{a} before {b}");
            }
        }
    }
}
