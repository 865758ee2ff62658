//! What the bits of a matrix's items mean, by the name of their type in the kernels.

use fastrand::Rng;
use half::{bf16, f16};

pub fn bits(item: &str) -> usize {
    match item {
        "B1" => 1,
        "i8" | "u8" | "E4M3" | "E5M2" | "I4x2" | "U4x2" | "B1x8" => 8,
        "F16" | "Bf16" => 16,
        "f64" => 64,
        _ => 32,
    }
}

pub fn is_integer(item: &str) -> bool {
    matches!(item, "B1" | "i8" | "u8" | "i32" | "Sat" | "I4x2" | "U4x2" | "B1x8" | "Hamming")
}

/// The value of the low bits of `word`.
pub fn value(item: &str, word: u64) -> f64 {
    match item {
        "B1" => (word & 1) as f64,
        "i8" => (word as i8).into(),
        "u8" | "I4x2" | "U4x2" | "B1x8" => (word as u8).into(),
        "i32" | "Sat" | "Hamming" => (word as i32).into(),
        "E4M3" if word & 0x7f == 0x7f => f64::NAN,
        // As a half with the same fields, whose bias is 8 more.
        "E4M3" => value("F16", (word & 0x80) << 8 | (word & 0x7f) << 7) * 256.0,
        "E5M2" => value("F16", word << 8),
        "F16" => f16::from_bits(word as u16).into(),
        "Bf16" => bf16::from_bits(word as u16).into(),
        "Tf32" => value("f32", word >> 13 << 13),
        "f32" => f32::from_bits(word as u32).into(),
        _ => f64::from_bits(word),
    }
}

/// The bits of a number that the type holds exactly.
pub fn exactly(item: &str, number: f64) -> u64 {
    let word = match item {
        "i32" | "Sat" => (number as i32).cast_unsigned().into(),
        "F16" => f16::from_f64(number).to_bits().into(),
        "Bf16" => bf16::from_f64(number).to_bits().into(),
        "Tf32" | "f32" => (number as f32).to_bits().into(),
        "f64" => number.to_bits(),
        _ => (0..256).find(|&word| value(item, word) == number).unwrap_or_default(),
    };
    assert_eq!(value(item, word), number, "{item} does not hold it");
    word
}

/// Any bits.
pub fn any(item: &str, rng: &mut Rng) -> u64 {
    rng.u64(..) >> (64 - bits(item))
}

/// An item of which sums of hundreds of products are exact in any order, even in `F16`.
pub fn exact(item: &str, rng: &mut Rng) -> u64 {
    match item {
        _ if is_integer(item) => any(item, rng),
        // The tensor cores must ignore the low bits.
        "Tf32" => exact("f32", rng) | rng.u64(..1 << 13),
        _ => exactly(item, rng.i32(-3..=3).into()),
    }
}

/// What an accumulator holds of a sum that is exact, if it is not an integer's.
pub fn kept(item: &str, sum: f64) -> f64 {
    match item {
        "i32" | "Hamming" => (sum as i64 as i32).into(),
        "Sat" => sum.clamp(i32::MIN.into(), i32::MAX.into()),
        _ => sum,
    }
}

/// Adds the product of two items to `sum`, with the types of D, A and B.
pub fn add_product([d, a, b]: [&str; 3], sum: f64, [x, y]: [u64; 2]) -> f64 {
    let nibble = |item: &str, word: u64| {
        if item == "I4x2" { f64::from((word << 4) as i8 >> 4) } else { (word & 15) as f64 }
    };
    match a {
        "B1x8" => sum + f64::from(if d == "Hamming" { x ^ y } else { x & y }.count_ones()),
        "I4x2" | "U4x2" => {
            sum + nibble(a, x) * nibble(b, y) + nibble(a, x >> 4) * nibble(b, y >> 4)
        }
        _ => value(a, x).mul_add(value(b, y), sum),
    }
}
