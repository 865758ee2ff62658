//! Division by a number that is known before the launch.

/// A divisor that the host has prepared, so that the GPU divides by it with a product and a shift. Its own
/// division takes about twenty instructions, most of which wait for the one before.
///
/// ```
/// use ptxkit::math::Divisor;
///
/// let seven = Divisor::new(7).unwrap();
/// assert_eq!(seven.div_rem(100), (14, 2));
/// assert_eq!(Divisor::new(0), None);
/// ```
#[doc(alias("FastDivmod", "fast_mod_div"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, ptxkit_macros::Plain)]
#[repr(C)]
pub struct Divisor {
    value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// There is none for 0, or above 2³¹.
    #[inline]
    pub const fn new(value: u32) -> Option<Self> {
        if value == 0 || value > 1 << 31 {
            return None;
        }
        // The reciprocal is rounded up by less than 2^-shift, which no dividend below 2³¹ can turn into 1 / value.
        let shift = 31 + value.next_power_of_two().trailing_zeros();
        Some(Self { value, multiplier: (1_u64 << shift).div_ceil(value as u64) as u32, shift })
    }

    /// The number.
    #[inline(always)]
    pub const fn get(self) -> u32 {
        self.value
    }

    /// The quotient and the remainder of a `dividend` below 2³¹. For a larger one they may be wrong.
    #[inline(always)]
    pub const fn div_rem(self, dividend: u32) -> (u32, u32) {
        let quotient = (dividend as u64 * self.multiplier as u64).wrapping_shr(self.shift) as u32;
        (quotient, dividend.wrapping_sub(quotient.wrapping_mul(self.value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_division_around_each_edge() {
        const MOST: u32 = (1 << 31) - 1;
        let near_powers =
            (1..=31).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
        for value in (1..2000).chain(near_powers).filter(|&value| value <= 1 << 31) {
            let last = MOST / value * value;
            for dividend in [0, value - 1, value.min(MOST), last.saturating_sub(1), last, MOST] {
                assert_eq!(
                    Divisor::new(value).unwrap().div_rem(dividend),
                    (dividend / value, dividend % value)
                );
            }
        }
        assert_eq!(Divisor::new((1 << 31) + 1), None);
    }
}
