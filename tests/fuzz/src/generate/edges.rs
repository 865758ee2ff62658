//! Random values, most of them near where arithmetic changes its behaviour.

use fastrand::Rng;

use super::draft::pick;
use super::scalar::{F32, Kind, Scalar};

/// The bits of a value. A NaN is always quiet, since `min` and `max` may treat the others otherwise.
pub fn value(rng: &mut Rng, scalar: Scalar) -> u128 {
    match scalar.kind {
        Kind::Unsigned | Kind::Signed => integer(rng, scalar) & scalar.mask(),
        Kind::Float if scalar == F32 => single(rng).to_bits().into(),
        Kind::Float => double(rng).to_bits().into(),
        Kind::Bool => rng.bool().into(),
        Kind::Char => character(rng).into(),
    }
}

fn integer(rng: &mut Rng, scalar: Scalar) -> u128 {
    let power = 1_u128 << rng.u32(..scalar.bits);
    let magnitude = match rng.u32(..8) {
        0 => rng.u128(..3),
        1 => rng.u128(..=130),
        2 => (1 << (scalar.bits - 1)) - rng.u128(..3),
        3 => power - 1 + rng.u128(..3),
        // At and just past the middle between two floats.
        4 => {
            power | power >> pick(rng, &[24, 53]) | power >> pick(rng, &[0, 23, 52]) | rng.u128(..2)
        }
        5 | 6 => rng.u128(..power),
        _ => rng.u128(..),
    };
    if rng.u32(..3) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

macro_rules! float {
    ($name:ident, $ty:ident, $random_bits:ident, $also:expr) => {
        fn $name(rng: &mut Rng) -> $ty {
            let special = [0.0, 1.0, $ty::MIN_POSITIVE, $ty::MAX, $ty::INFINITY, $ty::NAN];
            let magnitude = match rng.u32(..8) {
                0 | 1 => pick(rng, &special),
                // The limits of the integers.
                2 => (1_u128 << pick(rng, &[6, 7, 14, 15, 30, 31, 62, 63, 126, 127])) as $ty * 2.0,
                3 => $ty::from(rng.u16(..800)) / pick(rng, &[1.0, 2.0, 10.0]),
                4 => $ty::from_bits(rng.$random_bits(..) >> rng.u32(8..32)),
                5 => $ty::from_bits(rng.$random_bits(..$ty::INFINITY.to_bits())),
                6 => (rng.u128(..) >> rng.u32(..128)) as $ty,
                _ => $also(rng),
            };
            let near = match rng.u32(..6) {
                0 => magnitude.next_down(),
                1 => magnitude.next_up(),
                _ => magnitude,
            };
            if rng.u32(..3) == 0 { -near } else { near }
        }
    };
}

float!(single, f32, u32, |rng: &mut Rng| rng.f32() * 100.0);
float!(double, f64, u64, between_two_singles);

fn between_two_singles(rng: &mut Rng) -> f64 {
    let lower = f32::from_bits(rng.u32(..f32::MAX.to_bits()));
    f64::from(lower).midpoint(lower.next_up().into())
}

fn character(rng: &mut Rng) -> char {
    let ends_of_encodings = ['\0', '\x7f', '\u{80}', '\u{7ff}', '\u{800}', '\u{ffff}', '\u{10000}'];
    match rng.u32(..6) {
        0 => pick(rng, &ends_of_encodings),
        1 => pick(rng, &[' ', '\n', ',', '-', 'a', 'é', 'ß', '€', '😀', '\u{d7ff}', char::MAX]),
        2 => rng.char(..),
        3 => rng.char('\0'..='\x7f'),
        _ => rng.alphanumeric(),
    }
}
