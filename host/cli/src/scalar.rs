//! From `TYPE:VALUE` to the bytes of a parameter.

use half::{bf16, f16};

/// A number with no sign: decimal, or after `0x` or `0b`.
pub fn magnitude(text: &str) -> Option<u128> {
    let (radix, digits) = radix(text);
    let digits = digits.replace('_', "");
    // `from_str_radix` would take a sign here.
    u128::from_str_radix(&digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn radix(text: &str) -> (u32, &str) {
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text),
    }
}

pub fn parse(kind: &str, text: &str) -> Result<Vec<u8>, String> {
    match kind {
        "bytes" => return hex_bytes(text).ok_or("expected two hex digits for each byte".into()),
        "bool" => return boolean(text),
        "usize" => return parse("u64", text),
        "isize" => return parse("i64", text),
        _ => {}
    }
    let family = kind.trim_end_matches(|last: char| last.is_ascii_digit());
    let width = kind[family.len()..].parse().unwrap_or(0);
    let is_integer_width = matches!(width, 8 | 16 | 32 | 64 | 128);
    // `b` and `s` are PTX's spellings.
    let bits = match (family, width) {
        ("u" | "b", _) if is_integer_width => unsigned(text, width)?,
        ("i" | "s", _) if is_integer_width => signed(text, width)?,
        ("f", 16 | 32 | 64) | ("bf", 16) if radix(text).0 != 10 => unsigned(text, width)?,
        ("f", 16 | 32 | 64) | ("bf", 16) => float(kind, text)?,
        _ => {
            return Err(format!(
                "unknown kind {kind:?}: expected in, out, uninit, inout, ptr, struct, u8 to u128, i8 to i128, f16, \
                 bf16, f32, f64, bool or bytes"
            ));
        }
    };
    Ok(bits.to_le_bytes()[..width as usize / 8].to_vec())
}

fn boolean(text: &str) -> Result<Vec<u8>, String> {
    match text {
        "false" | "0" => Ok(vec![0]),
        "true" | "1" => Ok(vec![1]),
        _ => Err("expected true or false".to_owned()),
    }
}

fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let digits: Option<Vec<u32>> = text.chars().map(|digit| digit.to_digit(16)).collect();
    let digits = digits?;
    let (pairs, odd) = digits.as_chunks();
    odd.is_empty().then(|| pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}

fn unsigned(text: &str, width: u32) -> Result<u128, String> {
    let most = u128::MAX >> (128 - width);
    magnitude(text.strip_prefix('+').unwrap_or(text))
        .filter(|&value| value <= most)
        .ok_or_else(|| format!("expected a whole number from 0 to {most} ({most:#x})"))
}

fn signed(text: &str, width: u32) -> Result<u128, String> {
    let bound = 1 << (width - 1);
    let value = match text.strip_prefix('-') {
        Some(digits) => magnitude(digits).filter(|&value| value <= bound).map(u128::wrapping_neg),
        None => unsigned(text, width).ok().filter(|&value| value < bound || radix(text).0 != 10),
    };
    value.ok_or_else(|| format!("expected a whole number from -{bound} to {}", bound - 1))
}

fn float(kind: &str, text: &str) -> Result<u128, String> {
    let expected = |_| "expected a number such as 0.5, -1e9, inf or nan, or its bits after 0x";
    let (double, single): (f64, f32) =
        (text.parse().map_err(expected)?, text.parse().map_err(expected)?);
    let (bits, is_infinite) = match kind {
        "f64" => (double.to_bits().into(), double.is_infinite()),
        "f32" => (single.to_bits().into(), single.is_infinite()),
        "f16" => {
            let value = f16::from_f32(rounded_to_odd(double));
            (value.to_bits().into(), value.is_infinite())
        }
        _ => {
            let value = bf16::from_f32(rounded_to_odd(double));
            (value.to_bits().into(), value.is_infinite())
        }
    };
    if is_infinite && text.contains(|letter: char| letter.is_ascii_digit()) {
        return Err(format!("it is too large for {kind}; for infinity write {kind}:inf"));
    }
    Ok(bits)
}

/// `half` narrows an `f64` in two steps, which can round twice. After this it cannot.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let went_up = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(went_up)) | 1)
}
