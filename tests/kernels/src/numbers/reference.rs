//! The elementary functions in `f64`, by plain Taylor series. They share nothing with ptxkit's, and
//! a check compares them with the host's library.

use core::f64::consts::{FRAC_PI_4, LN_2, LOG2_E, SQRT_2, TAU};

/// e^x - 1, for `x` within ±0.35.
#[inline(always)]
fn small_exp_m1(x: f64) -> f64 {
    (1..14).rev().fold(0.0, |tail, term| x * (1.0 / f64::from(term)) * (1.0 + tail))
}

#[inline(always)]
pub fn exp2(power: f64) -> f64 {
    let power = power.clamp(-1000.0, 1000.0);
    let whole = if power.is_nan() { 0 } else { (power + 1024.5) as i32 - 1024 };
    let scale = f64::from_bits(((whole + 1023) as u64) << 52);
    (1.0 + small_exp_m1((power - f64::from(whole)) * LN_2)) * scale
}

#[inline(always)]
pub fn exp(power: f64) -> f64 {
    exp2(power * LOG2_E)
}

#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let twice = 2.0 * x.abs();
    let excess = if twice < 0.35 { small_exp_m1(twice) } else { exp(twice) - 1.0 };
    (excess / (excess + 2.0)).copysign(x)
}

/// `x` came from an `f32`, so it is not subnormal.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    if x == 0.0 {
        return f64::NEG_INFINITY;
    } else if x < 0.0 {
        return f64::NAN;
    } else if !x.is_finite() {
        return x;
    }
    let whole = ((x * SQRT_2).to_bits() >> 52) as i32 - 1023;
    let near_one = x * f64::from_bits(((1023 - whole) as u64) << 52);
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let series =
        (0..11).rev().fold(0.0, |tail, k| 2.0 / f64::from(2 * k + 1) + ratio * ratio * tail);
    f64::from(whole) * LN_2 + ratio * series
}

/// The sine of `x` plus so many quarter turns.
#[inline(always)]
pub fn sine(x: f32, quarters: u32) -> f64 {
    /// 1/2π, times 2^256.
    const TURNS: [u128; 2] =
        [0x28be_60db_9391_054a_7f09_d5f4_7d4d_3770, 0x36d8_a566_4f10_e410_7f94_58ea_f7ae_f158];
    const WORD: f64 = 18_446_744_073_709_551_616.0;
    let (quarters, rest) = if !x.is_finite() {
        (0, f64::NAN)
    } else if f64::from(x.abs()) < FRAC_PI_4 {
        (quarters, f64::from(x))
    } else {
        let exponent = (x.abs().to_bits() >> 23) as i32 - 150;
        let per_unit = match exponent.unsigned_abs() {
            shift if exponent > 0 => TURNS[0] << shift | TURNS[1] >> (128 - shift),
            shift => TURNS[0] >> shift,
        };
        let turn = per_unit.wrapping_mul((x.to_bits() % (1 << 23) + (1 << 23)).into());
        let turn = if x < 0.0 { turn.wrapping_neg() } else { turn };
        let whole = turn.wrapping_add(1 << 125) >> 126;
        let rest = turn.wrapping_sub(whole << 126);
        let rest = ((rest >> 64) as i64 as f64 + rest as u64 as f64 / WORD) / WORD;
        (quarters + whole as u32, rest * TAU)
    };
    let series = |first: i32| {
        let factors = (0..8).rev().map(|k| 1.0 / f64::from((first + 2 * k) * (first + 2 * k + 1)));
        factors.fold(1.0, |tail, factor| 1.0 - rest * rest * factor * tail)
    };
    let magnitude = if quarters % 2 == 0 { rest * series(2) } else { series(1) };
    if quarters % 4 < 2 { magnitude } else { -magnitude }
}
