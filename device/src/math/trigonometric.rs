//! The sine and the cosine.

use core::f32::consts::FRAC_2_PI;

use super::fma;
use super::polynomial::{ROUNDER, horner};

/// An angle as a whole number of quarter turns, of which two bits count, and a rest within ±π/4.
#[derive(Clone, Copy)]
struct Reduced {
    quarters: u32,
    rest: f32,
}

impl Reduced {
    #[inline(always)]
    fn new(radians: f32) -> Self {
        /// Up to here, three floats hold enough of π/2.
        const LIMIT: f32 = 100_000.0;
        /// They add up to π/2. All are positive, which keeps the sign of -0.
        const QUARTER: [f32; 3] = [f32::from_bits(0x3fc9_0fda), 7.549_789_4e-8, 5.390_302_5e-15];
        if radians.abs() > LIMIT {
            return Self::from_huge(radians);
        }
        let rounded = fma(radians, FRAC_2_PI, ROUNDER);
        let count = rounded - ROUNDER;
        let rest = fma(count, -QUARTER[1], fma(count, -QUARTER[0], radians));
        Self { quarters: rounded.to_bits(), rest: fma(count, -QUARTER[2], rest) }
    }

    /// Payne and Hanek's method. Of the bits of 2/π, those above a window that depends on the
    /// exponent add only whole turns, and those below it are too small to matter. So the significand
    /// is multiplied by 96 bits, and no array is needed.
    #[inline(always)]
    fn from_huge(radians: f32) -> Self {
        /// The bits of 2/π. The zeros before them let every exponent be an index.
        static BITS: [u32; 12] = [
            0,
            0,
            0,
            0,
            0,
            0xa2f9_836e,
            0x4e44_1529,
            0xfc27_57d1,
            0xf534_ddc0,
            0xdb62_9599,
            0x3c43_9041,
            0xfe51_63ab,
        ];
        const RADIANS_PER_UNIT: f64 = core::f64::consts::FRAC_PI_2 / (1_u128 << 64) as f64;

        let start = (radians.to_bits() >> 23 & 0xff) + 8;
        let window = |word: usize| {
            let word = start as usize / 32 + word;
            (u64::from(BITS[word]) << 32 | u64::from(BITS[word + 1])) << (start % 32) >> 32
        };
        let significand = u64::from(radians.to_bits() & 0x7f_ffff | 0x80_0000);
        // The angle's share of a turn, in units of 2^-64.
        let turn = ((significand * window(0)) << 32)
            .wrapping_add(significand * window(1) + ((significand * window(2)) >> 32));
        let turn = if radians < 0.0 { turn.wrapping_neg() } else { turn };
        let rest = ((turn << 2).cast_signed() as f64 * RADIANS_PER_UNIT) as f32;
        // Multiplying by 0 makes a NaN of an infinity.
        Self { quarters: (turn.wrapping_add(1 << 61) >> 62) as u32, rest: fma(radians, 0.0, rest) }
    }

    /// The sine of the angle that is `more` quarter turns further on.
    #[inline(always)]
    fn sine(self, more: u32) -> f32 {
        const SINE: [f32; 3] = [-1.666_665_5e-1, 8.332_194e-3, -1.951_846e-4];
        const COSINE: [f32; 5] = [1.0, -0.5, 4.166_664_6e-2, -1.388_730_1e-3, 2.443_067e-5];
        let quarters = self.quarters.wrapping_add(more);
        let square = self.rest * self.rest;
        // Adding 0 keeps the sign of -0 through the last step.
        let sine = fma(fma(self.rest, square, 0.0), horner(square, SINE), self.rest);
        let cosine = horner(square, COSINE);
        let magnitude = if quarters & 1 == 0 { sine } else { cosine };
        f32::from_bits(magnitude.to_bits() ^ quarters << 30 & 1 << 31)
    }
}

/// The sine, within 2 ulp for every argument, with no local memory. It gives the same bits on every
/// architecture and on the host.
///
/// ```
/// assert_eq!(ptxkit::math::sin(f32::MAX), -0.5218765);
/// ```
#[doc(alias = "sinf")]
#[inline(always)]
pub fn sin(radians: f32) -> f32 {
    Reduced::new(radians).sine(0)
}

/// The cosine, within 2 ulp for every argument, with no local memory. It gives the same bits on
/// every architecture and on the host.
#[doc(alias = "cosf")]
#[inline(always)]
pub fn cos(radians: f32) -> f32 {
    Reduced::new(radians).sine(1)
}

/// [`sin`] and [`cos`], for little more than the cost of one.
#[doc(alias = "sincosf")]
#[inline(always)]
pub fn sin_cos(radians: f32) -> (f32, f32) {
    let angle = Reduced::new(radians);
    (angle.sine(0), angle.sine(1))
}
