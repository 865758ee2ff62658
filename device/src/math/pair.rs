//! Two 16-bit floats in one register.

use super::{Bf16, Bf16x2, F16, F16x2, packs};
#[cfg(target_arch = "nvptx64")]
#[allow(unused_imports, reason = "older cards have no such conversions")]
use crate::raw::{self, Rn, Unclamped};

packs!(F16x2, [F16; 2]);
packs!(Bf16x2, [Bf16; 2]);

impl F16x2 {
    /// Rounds both to nearest: `cvt.rn.f16x2.f32` from sm_80.
    #[doc(alias("__floats2half2_rn", "__float22half2_rn"))]
    #[inline(always)]
    pub fn from_f32s([low, high]: [f32; 2]) -> Self {
        native!(
            80 => raw::cvt_pair::<Rn, Unclamped, _>(high, low),
            else Self::from_array([F16::from_f32(low), F16::from_f32(high)])
        )
    }

    /// The same values: `cvt.f32.f16` twice.
    #[doc(alias = "__half22float2")]
    #[inline(always)]
    pub fn to_f32s(self) -> [f32; 2] {
        let [low, high] = self.to_array();
        [low.to_f32(), high.to_f32()]
    }
}

impl Bf16x2 {
    /// Rounds both to nearest: `cvt.rn.bf16x2.f32` from sm_80.
    #[doc(alias("__floats2bfloat162_rn", "__float22bfloat162_rn"))]
    #[inline(always)]
    pub fn from_f32s([low, high]: [f32; 2]) -> Self {
        native!(
            80 => raw::cvt_pair::<Rn, Unclamped, _>(high, low),
            else Self::from_array([Bf16::from_f32(low), Bf16::from_f32(high)])
        )
    }

    /// The same values, by a shift and a mask.
    #[doc(alias = "__bfloat1622float2")]
    #[inline(always)]
    pub const fn to_f32s(self) -> [f32; 2] {
        [f32::from_bits(self.0 << 16), f32::from_bits(self.0 & 0xffff_0000)]
    }
}
