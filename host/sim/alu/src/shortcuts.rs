//! The commonest conversions of 16-bit floats, rounded to the nearest. They take no NaN.
//!
//! The `half` crate has these too, but it and its dependencies would add a fifteenth to the first build of
//! every project. A test compares the two.

/// The difference between the exponent biases of `f32` and `f16`.
const REBIAS: u32 = (127 - 15) << 23;

pub fn widen_f16(bits: u16) -> f32 {
    let magnitude = u32::from(bits & 0x7fff);
    let value = match magnitude {
        0x7c00.. => f32::INFINITY,
        0x0400.. => f32::from_bits((magnitude << 13) + REBIAS),
        _ => magnitude as f32 / (1 << 24) as f32,
    };
    if bits >> 15 == 0 { value } else { -value }
}

/// Drops the low bits, with a tie going to the even side.
fn shift_rounding(bits: u32, dropped: u32) -> u32 {
    bits.wrapping_add((1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped
}

pub fn round_to_f16(value: f32) -> u16 {
    const SMALLEST_NORMAL: u32 = REBIAS + (1 << 23);
    let magnitude = match value.abs().to_bits() {
        bits @ SMALLEST_NORMAL.. => shift_rounding(bits - REBIAS, 13).min(0x7c00),
        // Between a half and one, the last place of an `f32` is that of a subnormal `f16`.
        _ => (value.abs() + 0.5).to_bits() - 0.5_f32.to_bits(),
    };
    (value.to_bits() >> 16 & 0x8000 | magnitude) as u16
}

pub fn round_to_bf16(value: f32) -> u16 {
    shift_rounding(value.to_bits(), 16) as u16
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn they_agree_with_the_half_crate_around_every_tie() {
        for bits in (0..=u16::MAX).filter(|&bits| !f16::from_bits(bits).is_nan()) {
            assert_eq!(widen_f16(bits).to_bits(), f16::from_bits(bits).to_f32().to_bits());
        }
        let near_ties = (0..1_u32 << 20).flat_map(|high| [0, 1, 0xfff].map(|low| high << 12 | low));
        for value in near_ties.map(f32::from_bits).filter(|value| !value.is_nan()) {
            assert_eq!(round_to_f16(value), f16::from_f32(value).to_bits(), "{value:e}");
            assert_eq!(round_to_bf16(value), bf16::from_f32(value).to_bits(), "{value:e}");
        }
    }
}
