//! The order of floats, as unsigned integers.

use ptxkit::math::{Bf16, F16, Float};
use ptxkit::prelude::*;

const SIGN: u32 = 1 << 31;

/// What top-k takes: `f32`, `F16` or `Bf16`.
pub trait Ranked: Float + Plain + sealed::Ranked {
    /// The bits in which the keys of such items can differ.
    #[doc(hidden)]
    const KEY_BITS: core::ops::Range<u32>;
}

mod sealed {
    pub trait Ranked {}
}

macro_rules! ranked {
    ($($ty:ty: $bits:expr),*) => {$(
        impl Ranked for $ty {
            const KEY_BITS: core::ops::Range<u32> = $bits;
        }

        impl sealed::Ranked for $ty {}
    )*};
}

ranked!(f32: 0..32, F16: 13..32, Bf16: 16..32);

/// The least items are the greatest of their negations. NaN stays above infinity, so it is then the worst.
#[derive(Clone, Copy, Plain)]
#[repr(transparent)]
pub struct Direction(u32);

impl Direction {
    pub const GREATEST: Self = Self(0);
    pub const LEAST: Self = Self(SIGN);

    /// The item as an `f32`, such that a better number is greater.
    #[inline(always)]
    pub(super) fn facing<T: Ranked>(self, item: T) -> f32 {
        f32::from_bits(item.to_f32().to_bits() ^ self.0)
    }

    /// No item loses to this.
    #[inline(always)]
    pub(super) fn worst<T: Ranked>(self) -> T {
        T::from_f32(if self.0 == 0 { f32::NEG_INFINITY } else { f32::NAN })
    }

    /// Better values have greater keys. The two zeros share one, and so do all NaNs.
    #[inline(always)]
    pub(super) fn key_of(self, value: f32) -> u32 {
        let bits = (value + 0.0).to_bits();
        match value.is_nan() {
            true => (!self.0.cast_signed() >> 31).cast_unsigned(),
            false => bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | SIGN),
        }
    }

    /// The item of `row` that has this score, with its own bits, and its index.
    #[inline(always)]
    pub(super) fn item_in<T: Ranked>(self, row: ReadOnly<[T]>, score: Score) -> (T, u32) {
        let (value, index) = item_of(score);
        let is_exact = value != 0.0 && !value.is_nan();
        (if is_exact { T::from_f32(self.facing(value)) } else { row.at(index) }, index)
    }
}

/// A float with this key. A key that no float has gives a zero or a NaN.
#[inline(always)]
pub fn value_of(key: u32) -> f32 {
    f32::from_bits(key ^ ((!key.cast_signed() >> 31).cast_unsigned() | SIGN))
}

/// An item of a row, as cheap to write as possible: its bits above its index.
#[derive(Clone, Copy)]
pub struct Candidate(u64);

/// An item of a row, such that a better one is greater and no two are equal: its key above the
/// complement of its index.
pub type Score = u64;

impl Candidate {
    #[inline(always)]
    pub fn new(value: f32, index: u32) -> Self {
        Self(u64::from(value.to_bits()) << 32 | u64::from(index))
    }

    #[inline(always)]
    pub fn score(self, direction: Direction) -> Score {
        u64::from(direction.key_of(f32::from_bits((self.0 >> 32) as u32))) << 32
            | u64::from(!(self.0 as u32))
    }
}

/// The value, but for the sign of a zero and the bits of a NaN, and the index.
#[inline(always)]
pub fn item_of(score: Score) -> (f32, u32) {
    (value_of((score >> 32) as u32), !(score as u32))
}
