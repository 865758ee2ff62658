//! The 16-bit floats, and their conversions.

use super::soft::Format;
use super::{Bf16, F16, widens_to_f32};
#[cfg(target_arch = "nvptx64")]
use crate::raw::{self, Rn};

macro_rules! halves {
    ($($name:ident: $format:expr, $digits:literal, $min_positive:literal;)*) => {$(
        widens_to_f32!($name);

        impl $name {
            /// +0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self::from_f32_const(1.0);
            /// The distance from 1 to the next larger value.
            pub const EPSILON: Self = Self::from_f32_const(2.0 / (1 << $digits) as f32);
            /// The smallest positive normal value.
            pub const MIN_POSITIVE: Self = Self($min_positive);
            /// The largest finite value.
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            /// The most negative finite value.
            pub const MIN: Self = Self(Self::NEG_INFINITY.0 - 1);
            /// +∞.
            pub const INFINITY: Self = Self::from_f32_const(f32::INFINITY);
            /// −∞.
            pub const NEG_INFINITY: Self = Self::from_f32_const(f32::NEG_INFINITY);
            /// The NaN that the card's arithmetic gives.
            pub const NAN: Self = Self::from_f32_const(f32::NAN);

            /// [`from_f32`](Self::from_f32) for constants. At run time it is slower.
            #[inline(always)]
            pub const fn from_f32_const(value: f32) -> Self {
                Self($format.narrow(value) as u16)
            }

            /// Whether this is a NaN.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                $format.is_nan(self.0 as u32)
            }

            /// Whether this is neither infinite nor a NaN.
            #[inline(always)]
            pub const fn is_finite(self) -> bool {
                self.0 & Self::INFINITY.0 != Self::INFINITY.0
            }
        }
    )*};
}

halves! {
    F16: Format::F16, 11, 0x0400;
    Bf16: Format::BF16, 8, 0x0080;
}

impl F16 {
    /// The nearest value, and on a tie the even one: `cvt.rn.f16.f32`.
    #[doc(alias("__float2half", "__float2half_rn"))]
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        native!(raw::cvt::<Rn, _, _>(value), else Self::from_f32_const(value))
    }

    /// The nearest value, rounded once: `cvt.rn.f16.f64`.
    #[doc(alias = "__double2half")]
    #[inline(always)]
    pub fn from_f64(value: f64) -> Self {
        native!(raw::cvt::<Rn, _, _>(value), else Self::from_f32(super::soft::round_to_odd(value)))
    }

    /// The same value: `cvt.f32.f16`.
    #[doc(alias = "__half2float")]
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        native!(raw::cvt_f32_f16(self), else Format::F16.widen(self.0.into()))
    }
}

impl Bf16 {
    /// The nearest value, and on a tie the even one: `cvt.rn.bf16.f32` from sm_80.
    #[doc(alias("__float2bfloat16", "__float2bfloat16_rn"))]
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        native!(80 => raw::cvt::<Rn, _, _>(value), else Self::from_f32_const(value))
    }

    /// The nearest value, rounded once: `cvt.rn.bf16.f64` from sm_90.
    #[doc(alias = "__double2bfloat16")]
    #[inline(always)]
    pub fn from_f64(value: f64) -> Self {
        native!(90 => raw::cvt::<Rn, _, _>(value), else Self::from_f32(super::soft::round_to_odd(value)))
    }

    /// The same value: `mov.b32`, with zeros in the lower half.
    #[doc(alias = "__bfloat162float")]
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        // A shift would take two instructions for the upper half of a register.
        f32::from_bits(native!(raw::mov_b32([0, self.0]), else u32::from(self.0) << 16))
    }
}
