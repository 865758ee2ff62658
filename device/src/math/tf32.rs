//! The tensor cores' 19-bit float.

use super::{Tf32, widens_to_f32};
#[cfg(target_arch = "nvptx64")]
#[allow(unused_imports, reason = "older cards have no such conversion")]
use crate::raw::{self, Rna, Unclamped};

widens_to_f32!(Tf32);

/// The bits that count.
const KEPT: u32 = !0 << 13;

impl Tf32 {
    /// The nearest value, and on a tie the one away from zero: `cvt.rna.tf32.f32` from sm_80.
    ///
    /// A NaN's payload is cut short, so a signalling one may become an infinity.
    #[doc(alias = "__float_to_tf32")]
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        native!(80 => raw::cvt_tf32::<Rna, Unclamped>(value), else {
            let half = if value.is_finite() { KEPT.wrapping_neg() / 2 } else { 0 };
            Self((value.to_bits() + half) & KEPT)
        })
    }

    /// The value that the tensor cores see.
    #[inline(always)]
    pub const fn to_f32(self) -> f32 {
        f32::from_bits(self.0 & KEPT)
    }
}

impl PartialEq for Tf32 {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}
