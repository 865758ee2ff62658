//! A number to any power.

use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::exponential::exp2_of_sum;
use super::polynomial::horner;
use super::{fma, trunc};

/// A sum and its rounding error. `large` is 0, or at least as large as `small`.
#[inline(always)]
fn exact_sum(large: f32, small: f32) -> (f32, f32) {
    let sum = large + small;
    (sum, large - sum + small)
}

/// The product of two numbers that each have a high and a low part.
#[inline(always)]
fn product((a, a_low): (f32, f32), (b, b_low): (f32, f32)) -> (f32, f32) {
    let high = a * b;
    (high, fma(a_low, b, fma(a, b_low, fma(a, b, -high))))
}

/// The logarithm of a positive, finite number, in two parts. An exponent multiplies its error.
#[inline(always)]
fn wide_log2(value: f32) -> (f32, f32) {
    const UNIT: f32 = (1 << 23) as f32;
    const THIRD: (f32, f32) = (1.0 / 3.0, -9.934_108e-9);
    const TWICE_LOG2_E: (f32, f32) = (2.0 * LOG2_E, 3.851_926e-8);
    let (value, offset) =
        if value < f32::MIN_POSITIVE { (value * UNIT, -23.0) } else { (value, 0.0) };
    let exponent = value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) & !0 << 23;
    let near_one = f32::from_bits(value.to_bits().wrapping_sub(exponent));

    // ln(m) / 2 = s + s³/3 + s⁵/5 + ..., where s = (m - 1) / (m + 1).
    let (above, below) = (near_one - 1.0, near_one + 1.0);
    let reciprocal = below.recip();
    let s = above * reciprocal;
    let s_low = fma(-s, near_one - (below - 1.0), fma(-s, below, above)) * reciprocal;
    let square = product((s, s_low), (s, s_low));
    let later = square.0 * horner(square.0, [1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0]);
    let (factor, factor_low) = exact_sum(THIRD.0, later);
    let tail = product(product(square, (s, s_low)), (factor, factor_low + THIRD.1));
    let (half, half_low) = exact_sum(s, tail.0);

    let (fraction, fraction_low) = product((half, half_low + (s_low + tail.1)), TWICE_LOG2_E);
    let (high, low) = exact_sum(fma(exponent.cast_signed() as f32, UNIT.recip(), offset), fraction);
    (high, low + fraction_low)
}

/// `base` to the power of `exponent`, to within 2 ulp. Zeros, infinities, NaNs and negative bases give what
/// they do in `f32::powf`. The host gives the same bits.
///
/// ```
/// use ptxkit::math;
///
/// assert_eq!(math::powf(-2.0, 3.0), -8.0);
/// assert!((math::powf(10_000.0, -0.25) - 0.1).abs() < 1e-7);
/// assert!(math::powf(-2.0, 0.5).is_nan());
/// ```
#[doc(alias = "pow")]
#[inline(always)]
pub fn powf(base: f32, exponent: f32) -> f32 {
    let size = base.abs();
    let is_ordinary = size > 0.0 && size < f32::INFINITY;
    let logarithm = match is_ordinary {
        true => wide_log2(size),
        false => (if size == 0.0 { f32::NEG_INFINITY } else { size }, 0.0),
    };
    let (high, low) = product(logarithm, (exponent, 0.0));
    let is_whole = trunc(exponent) == exponent;
    let is_odd = is_whole && trunc(0.5 * exponent) != 0.5 * exponent;
    if exponent == 0.0 || base == 1.0 || base == -1.0 && exponent.is_infinite() {
        1.0
    } else if is_ordinary && base < 0.0 && !is_whole {
        f32::NAN
    } else {
        exp2_of_sum(high, low).copysign(if is_odd { base } else { 1.0 })
    }
}
