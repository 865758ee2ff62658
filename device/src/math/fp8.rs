//! The 8-bit floats. They are for storage and the tensor cores, and have no arithmetic.

use super::soft::Format;
use super::{E4M3, E4M3x2, E5M2, E5M2x2, F16x2, packs, widens_to_f32};
#[cfg(target_arch = "nvptx64")]
#[allow(unused_imports, reason = "older cards have no such conversions")]
use crate::raw::{self, Unclamped};

macro_rules! eight_bit_floats {
    ($($name:ident, $pair:ident: $format:expr;)*) => {$(
        widens_to_f32!($name);
        packs!($pair, [$name; 2]);

        impl $name {
            /// The largest finite value.
            pub const MAX: Self = Self::from_f32_const(f32::INFINITY);

            /// The nearest finite value, and on a tie the even one: `cvt.rn.satfinite` from sm_89.
            /// A NaN stays a NaN.
            #[doc(alias = "__nv_cvt_float_to_fp8")]
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                $pair::from_f32s([value, 0.0]).to_array()[0]
            }

            /// [`from_f32`](Self::from_f32) for constants. At run time it is slower.
            #[inline(always)]
            pub const fn from_f32_const(value: f32) -> Self {
                Self($format.narrow(value) as u8)
            }

            /// The same value: from sm_89, `cvt` to f16 and then to `f32`.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                $pair(self.0.into()).to_f32s()[0]
            }

            /// Whether this is a NaN.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                $format.is_nan(self.0 as u32)
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl $pair {
            /// Rounds both to the nearest finite value: `cvt.rn.satfinite` from sm_89.
            #[doc(alias = "__nv_cvt_float2_to_fp8x2")]
            #[inline(always)]
            pub fn from_f32s([low, high]: [f32; 2]) -> Self {
                native!(
                    89 => raw::cvt_fp8x2_f32::<Unclamped, _>(high, low),
                    else Self::from_array([$name::from_f32_const(low), $name::from_f32_const(high)])
                )
            }

            /// Rounds both to the nearest finite value: `cvt.rn.satfinite` from sm_89.
            #[doc(alias = "__nv_cvt_halfraw2_to_fp8x2")]
            #[inline(always)]
            pub fn from_f16x2(pair: F16x2) -> Self {
                native!(
                    89 => raw::cvt_fp8x2_f16x2::<Unclamped, _>(pair),
                    else Self::from_f32s(pair.to_f32s())
                )
            }

            /// The same values: from sm_89, `cvt` to f16 and then to `f32`.
            #[inline(always)]
            pub fn to_f32s(self) -> [f32; 2] {
                native!(89 => self.to_f16x2().to_f32s(), else {
                    let [low, high] = self.0.to_le_bytes();
                    [$format.widen(low.into()), $format.widen(high.into())]
                })
            }

            /// The same values: `cvt.rn.f16x2` from sm_89.
            #[doc(alias = "__nv_cvt_fp8x2_to_halfraw2")]
            #[inline(always)]
            pub fn to_f16x2(self) -> F16x2 {
                native!(
                    89 => raw::cvt_f16x2_fp8x2::<Unclamped, _>(self),
                    else F16x2::from_f32s(self.to_f32s())
                )
            }
        }
    )*};
}

eight_bit_floats! {
    E4M3, E4M3x2: Format::E4M3;
    E5M2, E5M2x2: Format::E5M2;
}
