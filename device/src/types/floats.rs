//! The small floats, as bits with a name. `math` gives them their conversions and arithmetic.

/// Declares a type that is its bits, with the name that PTX has for it.
macro_rules! bits_type {
    ($(#[$attribute:meta])* $name:ident($bits:ty) = $spelling:literal in $bit_type:literal) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, ptxkit_macros::Plain)]
        #[repr(transparent)]
        pub struct $name(pub(crate) $bits);

        impl $name {
            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// The bits of the value.
            #[inline(always)]
            pub const fn to_bits(self) -> $bits {
                self.0
            }
        }

        impl crate::types::Modifier for $name {
            const SPELLINGS: &'static [&'static str] = &[$spelling];
            const BIT_TYPE: Option<&'static str> = Some($bit_type);
        }
    };
}

pub(crate) use bits_type;

bits_type! {
    /// IEEE 754's binary16: 5 bits of exponent and 10 of fraction. It has the layout of `half::f16`.
    ///
    /// The operators round to nearest, once each. All but `/` are one instruction on every
    /// architecture, such as `add.rn.f16`.
    ///
    /// ```
    /// use ptxkit::math::F16;
    ///
    /// const THIRD: F16 = F16::from_f32_const(1.0 / 3.0);
    /// assert_eq!(THIRD.to_bits(), 0x3555);
    /// assert_eq!((THIRD + THIRD).to_f32(), 0.66650390625);
    /// ```
    #[doc(alias("__half", "half", "f16"))]
    F16(u16) = ".f16" in ".b16"
}

bits_type! {
    /// bfloat16: the upper half of an `f32`. It has the layout of `half::bf16`.
    ///
    /// The operators round to nearest, once each. All but `/` are one instruction from sm_80:
    /// `fma.rn.bf16` there, and such as `add.rn.bf16` from sm_90.
    ///
    /// ```
    /// use ptxkit::math::Bf16;
    ///
    /// assert_eq!(Bf16::from_f32(257.0).to_f32(), 256.0);
    /// assert_eq!((Bf16::ONE + Bf16::ONE).to_bits(), 0x4000);
    /// ```
    #[doc(alias("__nv_bfloat16", "bfloat16", "bf16"))]
    Bf16(u16) = ".bf16" in ".b16"
}

bits_type! {
    /// Two [`F16`] in one register, aligned to 4 bytes. One instruction computes on both.
    ///
    /// ```
    /// use ptxkit::math::{self, F16x2};
    ///
    /// let pair = F16x2::from_f32s([1.5, -2.0]);
    /// assert_eq!(math::fma(pair, pair, pair).to_f32s(), [3.75, 2.0]);
    /// ```
    #[doc(alias("__half2", "half2", "f16x2"))]
    F16x2(u32) = ".f16x2" in ".b32"
}

bits_type! {
    /// Two [`Bf16`] in one register, aligned to 4 bytes. From sm_80, one instruction computes on both.
    ///
    /// ```
    /// use ptxkit::math::{Bf16, Bf16x2};
    ///
    /// let pair = Bf16x2::from_f32s([1.5, -2.0]) + Bf16x2::splat(Bf16::ONE);
    /// assert_eq!(pair.to_f32s(), [2.5, -1.0]);
    /// ```
    #[doc(alias("__nv_bfloat162", "bf16x2"))]
    Bf16x2(u32) = ".bf16x2" in ".b32"
}

bits_type! {
    /// An 8-bit float with 4 bits of exponent and 3 of fraction. It reaches ±448, and has no infinity.
    ///
    /// ```
    /// use ptxkit::math::E4M3;
    ///
    /// assert_eq!(E4M3::from_f32(3.3).to_f32(), 3.25);
    /// assert_eq!(E4M3::from_f32(f32::INFINITY).to_f32(), 448.0);
    /// ```
    #[doc(alias("__nv_fp8_e4m3", "fp8", "e4m3"))]
    E4M3(u8) = ".e4m3" in ".b8"
}

bits_type! {
    /// An 8-bit float with 5 bits of exponent and 2 of fraction: the upper half of an f16.
    ///
    /// ```
    /// use ptxkit::math::E5M2;
    ///
    /// assert_eq!(E5M2::from_f32(3.3).to_f32(), 3.5);
    /// assert_eq!(E5M2::MAX.to_f32(), 57344.0);
    /// ```
    #[doc(alias("__nv_fp8_e5m2", "fp8", "e5m2"))]
    E5M2(u8) = ".e5m2" in ".b8"
}

bits_type! {
    /// Two [`E4M3`], aligned to 2 bytes. One instruction converts both.
    ///
    /// ```
    /// use ptxkit::math::E4M3x2;
    ///
    /// assert_eq!(E4M3x2::from_f32s([3.3, 1000.0]).to_f32s(), [3.25, 448.0]);
    /// ```
    #[doc(alias = "__nv_fp8x2_e4m3")]
    E4M3x2(u16) = ".e4m3x2" in ".b16"
}

bits_type! {
    /// Two [`E5M2`], aligned to 2 bytes. One instruction converts both.
    ///
    /// ```
    /// use ptxkit::math::E5M2x2;
    ///
    /// assert_eq!(E5M2x2::from_f32s([3.3, 1000.0]).to_f32s(), [3.5, 1024.0]);
    /// ```
    #[doc(alias = "__nv_fp8x2_e5m2")]
    E5M2x2(u16) = ".e5m2x2" in ".b16"
}

bits_type! {
    /// An `f32` of which the tensor cores read only the top 10 fraction bits. It has no arithmetic.
    ///
    /// ```
    /// use ptxkit::math::Tf32;
    ///
    /// assert_eq!(Tf32::from_f32(2049.0).to_f32(), 2050.0);
    /// ```
    #[doc(alias = "tf32")]
    Tf32(u32) = ".tf32" in ".b32"
}
