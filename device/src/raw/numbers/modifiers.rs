//! The modifiers that several instructions share.

use crate::types::{Modifier, holds, tags};

/// One of the four roundings of IEEE 754: [`Rn`], [`Rz`], [`Rm`] or [`Rp`].
pub trait Rounding: Modifier {}

/// What becomes of subnormal operands and results: [`Ftz`] or [`NoFtz`].
pub trait Subnormals: Modifier {}

/// A relation between two numbers. None holds if either is a NaN.
pub trait Comparison: Modifier {}

tags! {
    /// To the nearest value, and on a tie to the even one.
    Rn = [".rn"];
    /// To the nearest value, and on a tie away from zero. Only [`cvt_tf32`](super::cvt_tf32) has it.
    Rna = [".rna"];
    /// Towards zero.
    Rz = [".rz"];
    /// Towards minus infinity.
    Rm = [".rm"];
    /// Towards plus infinity.
    Rp = [".rp"];

    /// Subnormal operands and results become zeros of the same sign.
    Ftz = [".ftz"];
    /// Subnormal numbers are kept. An approximation takes a few more instructions for it.
    NoFtz = [""];

    /// The result is not clamped.
    Unclamped = [""];
    /// A negative result becomes 0.
    Relu = [".relu"];
    /// An integer result stops at the ends of its type's range.
    Sat = [".sat"];
    /// The largest finite value takes the place of an infinity.
    SatFinite = [".satfinite"];
    /// Both [`Relu`] and [`SatFinite`].
    ReluSatFinite = [".relu.satfinite"];

    /// `a == b`.
    Equal = [".eq"];
    /// `a < b || a > b`.
    NotEqual = [".ne"];
    /// `a < b`.
    Less = [".lt"];
    /// `a <= b`.
    LessOrEqual = [".le"];
    /// `a > b`.
    Greater = [".gt"];
    /// `a >= b`.
    GreaterOrEqual = [".ge"];
}

holds!(Rounding: Rn, Rz, Rm, Rp);
holds!(Subnormals: Ftz, NoFtz);
holds!(Comparison: Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual);
