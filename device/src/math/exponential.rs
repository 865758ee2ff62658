//! Exponentials, and the hyperbolic tangent.

use core::f32::consts::{LN_2, LOG2_E};

use super::polynomial::{ROUNDER, horner};
use super::{fast, fma, maximum, minimum};

/// What `LN_2` lacks of ln 2.
const LN_2_TAIL: f32 = -1.904_654_2e-9;

/// [`ROUNDER`], with the exponent biases of the two factors in [`times_power_of_two`].
const BIASED_ROUNDER: f32 = ROUNDER + 2.0 * 127.0;

const EXP2_SERIES: [f32; 7] =
    [1.0, LN_2, 2.402_264_6e-1, 5.550_359_6e-2, 9.618_652e-3, 1.339_098_1e-3, 1.529_199_8e-4];

/// `value * 2^n`, where `rounded` is `n + BIASED_ROUNDER`. Two factors reach every result from 0 to
/// infinity, and only the second multiplication rounds.
#[inline(always)]
fn times_power_of_two(value: f32, rounded: f32) -> f32 {
    let half = rounded.to_bits() << 22 & f32::INFINITY.to_bits();
    value * f32::from_bits(half) * f32::from_bits((rounded.to_bits() << 23).wrapping_sub(half))
}

/// e to this power, within 1 ulp. It gives the same bits on every architecture and on the host.
///
/// ```
/// use ptxkit::math;
///
/// assert_eq!(math::exp(1.0), core::f32::consts::E);
/// assert_eq!(math::exp(f32::NEG_INFINITY), 0.0);
/// ```
#[doc(alias = "expf")]
#[inline(always)]
pub fn exp(power: f32) -> f32 {
    const SERIES: [f32; 7] =
        [1.0, 1.0, 4.999_999e-1, 1.666_652_1e-1, 4.166_89e-2, 8.368_685e-3, 1.378_866e-3];
    let power = minimum(maximum(power, -105.0), 89.0);
    let rounded = fma(power, LOG2_E, BIASED_ROUNDER);
    let twos = rounded - BIASED_ROUNDER;
    let rest = fma(twos, -LN_2_TAIL, fma(twos, -LN_2, power));
    times_power_of_two(horner(rest, SERIES), rounded)
}

/// 2 to this power, within 1 ulp, and exact for a whole number. It gives the same bits on every
/// architecture and on the host.
#[doc(alias = "exp2f")]
#[inline(always)]
pub fn exp2(power: f32) -> f32 {
    let power = minimum(maximum(power, -152.0), 128.0);
    let rounded = power + BIASED_ROUNDER;
    times_power_of_two(horner(power - (rounded - BIASED_ROUNDER), EXP2_SERIES), rounded)
}

/// 2 to the power of `high + low`, where `low` is tiny unless `high` is far out of range.
#[inline(always)]
pub(super) fn exp2_of_sum(high: f32, low: f32) -> f32 {
    let power = minimum(maximum(high, -152.0), 129.0);
    let rounded = power + BIASED_ROUNDER;
    let rest = power - (rounded - BIASED_ROUNDER) + if power == high { low } else { 0.0 };
    times_power_of_two(horner(rest, EXP2_SERIES), rounded)
}

/// The hyperbolic tangent, within 2 ulp, on every architecture.
///
/// It uses `ex2.approx` and `rcp.approx`, so the last bit may differ between a card, the simulator
/// and the host.
#[doc(alias = "tanhf")]
#[inline(always)]
pub fn tanh(value: f32) -> f32 {
    /// From here up, the subtraction from 1 hides most of the two approximations' errors.
    const SERIES_END: f32 = 0.75;
    const SERIES: [f32; 5] =
        [-3.333_309_6e-1, 1.332_696_2e-1, -5.341_460_6e-2, 1.971_780_1e-2, -4.808_642_4e-3];
    let square = value * value;
    // Adding 0 keeps the sign of -0 through the last step.
    let near_zero = fma(fma(horner(square, SERIES), square, 0.0), value, value);
    let growth = fast::exp2(value.abs() * (2.0 * LOG2_E));
    let far_out = fma(fast::recip(growth + 1.0), -2.0, 1.0).copysign(value);
    if value.abs() >= SERIES_END { far_out } else { near_zero }
}
