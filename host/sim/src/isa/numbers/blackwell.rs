//! The ordinary arithmetic of sm_100 and sm_120, as the ISA gives it. No card has checked these.

use ptxkit_alu::Operation;
use ptxkit_ptx::syntax::Scalar;

use super::composed;
use crate::decode::{Decoded, Decoder};
use crate::lanes::Lanes;

const F32: Scalar = Scalar { name: "f32", bits: 32 };
const B16: Scalar = Scalar { name: "b16", bits: 16 };
const B8: Scalar = Scalar { name: "b8", bits: 8 };
const SIGN: u64 = 1 << 31;

fn run(operation: Operation, sources: &[Lanes]) -> Lanes {
    let mut result = [[0; 32]];
    operation.run(&Vec::from_iter(sources), &mut result, u32::MAX);
    result[0]
}

fn joined(high: Lanes, low: Lanes, bits: u32) -> Lanes {
    std::array::from_fn(|lane| high[lane] << bits | low[lane])
}

/// The values of a format of 4 or 6 bits that are not negative, in order. It has no infinity and no NaN.
#[derive(Clone)]
struct Tiny {
    values: Vec<f32>,
    /// The bits that each of a pair takes.
    room: u32,
}

impl Tiny {
    fn named(name: &str) -> Option<Self> {
        let (exponent_bits, fraction_bits, room) = match name {
            "e2m1x2" => (2, 1, 4),
            "e2m3x2" => (2, 3, 8),
            "e3m2x2" => (3, 2, 8),
            _ => return None,
        };
        let bias = (1 << (exponent_bits - 1)) - 1;
        let value = |code: i32| {
            let binade = (code >> fraction_bits).max(1);
            (code - ((binade - 1) << fraction_bits)) as f32
                * 2_f32.powi(binade - bias - fraction_bits)
        };
        Some(Self { values: (0..1 << (exponent_bits + fraction_bits)).map(value).collect(), room })
    }

    fn pair(&self) -> Scalar {
        if self.room == 4 { B8 } else { B16 }
    }

    fn round(&self, single: u64, is_relu: bool) -> u64 {
        let value = f32::from_bits(single as u32);
        let is_past = |(code, pair): &(usize, &[f32])| {
            let middle = (pair[0] + pair[1]) / 2.0;
            value.is_nan() || value.abs() > middle || value.abs() == middle && code % 2 == 1
        };
        let code = self.values.windows(2).enumerate().take_while(is_past).count();
        match value.is_sign_negative() && !value.is_nan() {
            true if is_relu => 0,
            is_negative => (code + usize::from(is_negative) * self.values.len()) as u64,
        }
    }

    fn widen(&self, code: u64) -> u64 {
        let len = self.values.len() as u64;
        u64::from(self.values[(code % len) as usize].to_bits()) | (code / len % 2 * SIGN)
    }
}

/// To a power of two with a bias of 127, of which 255 is NaN.
fn to_scale(single: u64, rounds_up: bool, saturates: bool) -> u64 {
    let magnitude = single & (SIGN - 1);
    let (exponent, fraction) = (magnitude >> 23, magnitude & 0x7f_ffff);
    // The smallest scale is half of the smallest normal `f32`.
    let is_above = fraction > if exponent == 0 { 1 << 22 } else { 0 };
    match magnitude > 0x7f80_0000 {
        true => 255,
        false => (exponent + u64::from(rounds_up && is_above)).min(255 - u64::from(saturates)),
    }
}

/// `None` if the instruction is none of them.
pub fn decode(decoder: &mut Decoder) -> Option<Decoded> {
    let (opcode, operands) = (decoder.opcode(), decoder.all_operands());
    let words: Vec<&str> = opcode.split('.').collect();
    let has = |word: &str| words.contains(&word);
    let without = |left_out: &str| ptxkit_alu::decode(&opcode.replace(left_out, ""));
    let is_relu = has("relu");
    let [.., before_last, last] = words[..] else { return None };
    Some(match (words[0], before_last, last) {
        ("min" | "max", _, "f32") if operands.len() == 4 => {
            let operation = without(".abs")?;
            let mask = if has("abs") { SIGN - 1 } else { u64::MAX };
            composed::emit(decoder, operands, &[F32; 4], move |sources| {
                let [a, b, c] = [0, 1, 2].map(|at| sources[at].map(|value| value & mask));
                run(operation, &[run(operation, &[a, b]), c])
            })
        }
        ("add" | "sub" | "mul" | "fma", _, "f32x2") => {
            let operation = without("x2")?;
            composed::emit(
                decoder,
                operands,
                &[Scalar::B64; 4][..=operation.sources().len()],
                move |sources| {
                    let half = |shift: u32| {
                        run(
                            operation,
                            &Vec::from_iter(sources.iter().map(|it| it.map(|pair| pair >> shift))),
                        )
                    };
                    joined(half(32), half(0), 32)
                },
            )
        }
        ("add" | "sub" | "fma", "f32", "f16" | "bf16") => {
            let operation = without(&format!(".{last}"))?;
            let widen = ptxkit_alu::decode(&format!("cvt.f32.{last}"))?;
            let types: &[Scalar] =
                if words[0] == "fma" { &[F32, B16, B16, F32] } else { &[F32, B16, F32] };
            composed::emit(decoder, operands, types, move |sources| {
                let mut wide = sources.to_vec();
                wide.iter_mut().rev().skip(1).for_each(|narrow| *narrow = run(widen, &[*narrow]));
                run(operation, &wide)
            })
        }
        ("cvt", "tf32", "f32") if has("satfinite") && !has("rna") => {
            let operation = without(".satfinite")?;
            let finite =
                |value: u64| if value & (SIGN - 1) == 0x7f80_0000 { value - 0x2000 } else { value };
            composed::emit(decoder, operands, &[Scalar::B32, F32], move |sources| {
                run(operation, sources).map(finite)
            })
        }
        ("cvt", "ue8m0x2", "f32" | "bf16x2") if has("rz") || has("rp") => {
            let (rounds_up, saturates) = (has("rp"), has("satfinite"));
            let types: &[Scalar] =
                if last == "f32" { &[B16, F32, F32] } else { &[B16, Scalar::B32] };
            composed::emit(decoder, operands, types, move |sources| {
                let singles = match *sources {
                    [pair] => [pair.map(|it| it & 0xffff_0000), pair.map(|it| it << 16)],
                    _ => [sources[0], sources[1]],
                };
                let [high, low] =
                    singles.map(|it| it.map(|single| to_scale(single, rounds_up, saturates)));
                joined(high, low, 8)
            })
        }
        ("cvt", "bf16x2", "ue8m0x2") => {
            composed::emit(decoder, operands, &[Scalar::B32, B16], |sources| {
                let widen = |scale: u64| match scale & 255 {
                    0 => 0x40,
                    255 => 0x7fff,
                    exponent => exponent << 7,
                };
                sources[0].map(|pair| widen(pair >> 8) << 16 | widen(pair))
            })
        }
        ("cvt", name, "f32") if has("rn") && has("satfinite") => {
            let tiny = Tiny::named(name)?;
            composed::emit(decoder, operands, &[tiny.pair(), F32, F32], move |sources| {
                let [high, low] =
                    [0, 1].map(|at| sources[at].map(|single| tiny.round(single, is_relu)));
                joined(high, low, tiny.room)
            })
        }
        ("cvt", "f16x2", name) => {
            let tiny = Tiny::named(name)?;
            let narrow = ptxkit_alu::decode(&opcode.replace(name, "f32"))?;
            composed::emit(decoder, operands, &[Scalar::B32, tiny.pair()], move |sources| {
                run(
                    narrow,
                    &[tiny.room, 0].map(|shift| sources[0].map(|pair| tiny.widen(pair >> shift))),
                )
            })
        }
        _ => return None,
    })
}
