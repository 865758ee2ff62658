//! The types of a matrix's items. An `f64` holds any of their values exactly.

use std::sync::LazyLock;

use crate::decode::{Decoded, Decoder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Integer { bits: usize, is_signed: bool },
    E4m3,
    E5m2,
    F16,
    Bf16,
    Tf32,
    F32,
    F64,
}

static ROUND_TO_F16: LazyLock<ptxkit_alu::Operation> =
    LazyLock::new(|| ptxkit_alu::decode("cvt.rn.f16.f64").expect("PTX has this conversion"));

/// The value of a float laid out as in IEEE 754, taking every exponent to be finite.
fn finite(bits: u64, exponent_bits: u32, fraction_bits: u32) -> f64 {
    let exponent = bits >> fraction_bits & ((1 << exponent_bits) - 1);
    let significand = bits & ((1 << fraction_bits) - 1) | u64::from(exponent != 0) << fraction_bits;
    let bias = (1 << (exponent_bits - 1)) - 1;
    let scale = f64::from_bits((1023 + exponent.max(1) - bias - u64::from(fraction_bits)) << 52);
    let magnitude = significand as f64 * scale;
    if bits >> (exponent_bits + fraction_bits) & 1 == 0 { magnitude } else { -magnitude }
}

impl Item {
    pub const S32: Self = Self::Integer { bits: 32, is_signed: true };
    pub const B1: Self = Self::Integer { bits: 1, is_signed: false };

    /// Takes the first of the opcode's types.
    pub fn take(decoder: &mut Decoder) -> Decoded<Self> {
        let integer = |bits, is_signed| Self::Integer { bits, is_signed };
        decoder.require_choice(&[
            ("b1", Self::B1),
            ("u4", integer(4, false)),
            ("s4", integer(4, true)),
            ("u8", integer(8, false)),
            ("s8", integer(8, true)),
            ("s32", Self::S32),
            ("e4m3", Self::E4m3),
            ("e5m2", Self::E5m2),
            ("f16", Self::F16),
            ("bf16", Self::Bf16),
            ("tf32", Self::Tf32),
            ("f32", Self::F32),
            ("f64", Self::F64),
        ])
    }

    pub fn bits(self) -> usize {
        match self {
            Self::Integer { bits, .. } => bits,
            Self::E4m3 | Self::E5m2 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::Tf32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// That of the smallest normal number.
    pub fn least_exponent(self) -> i32 {
        match self {
            Self::E4m3 => -6,
            Self::E5m2 | Self::F16 => -14,
            _ => -126,
        }
    }

    pub fn nearest(self, value: f64) -> f64 {
        self.value(self.round([value; 32], false)[0])
    }

    /// Whether the tensor cores add products of `a` and `b` to sums of this type.
    pub fn sums(self, a: Self, b: Self) -> bool {
        match (a, b) {
            (Self::Integer { bits, .. }, Self::Integer { .. }) => {
                self == Self::S32 && bits == b.bits() && bits < 32
            }
            (Self::E4m3 | Self::E5m2, Self::E4m3 | Self::E5m2) | (Self::F16, Self::F16) => {
                matches!(self, Self::F16 | Self::F32)
            }
            (Self::Bf16, Self::Bf16) | (Self::Tf32, Self::Tf32) => self == Self::F32,
            _ => [self, a, b] == [Self::F64; 3],
        }
    }

    /// The value of an item whose other bits are zero.
    #[inline]
    pub fn value(self, raw: u64) -> f64 {
        let single = |raw: u64| f64::from(f32::from_bits(raw as u32));
        match self {
            Self::Integer { bits, is_signed: true } => {
                ((raw << (64 - bits)) as i64 >> (64 - bits)) as f64
            }
            Self::Integer { .. } => raw as f64,
            Self::E4m3 if raw & 0x7f == 0x7f => f64::NAN,
            Self::E4m3 => finite(raw, 4, 3),
            Self::E5m2 => Self::F16.value(raw << 8),
            Self::F16 if raw & 0x7c00 == 0x7c00 => {
                single(raw >> 15 << 31 | 0xff << 23 | raw & 0x3ff)
            }
            Self::F16 => finite(raw, 5, 10),
            Self::Bf16 => single(raw << 16),
            Self::Tf32 => single(raw & !0x1fff),
            Self::F32 => single(raw),
            Self::F64 => f64::from_bits(raw),
        }
    }

    /// The bits of a warp's sums. An integer wraps unless it `saturates`.
    pub fn round(self, sums: [f64; 32], saturates: bool) -> [u64; 32] {
        match self {
            Self::F64 => sums.map(f64::to_bits),
            Self::F32 => sums
                .map(|sum| if sum.is_nan() { 0x7fff_ffff } else { (sum as f32).to_bits().into() }),
            Self::F16 => {
                let mut rounded = [[0; 32]];
                ROUND_TO_F16.run(&[&sums.map(f64::to_bits)], &mut rounded, u32::MAX);
                std::array::from_fn(
                    |lane| if sums[lane].is_nan() { 0x7fff } else { rounded[0][lane] },
                )
            }
            _ if saturates => sums.map(|sum| (sum as i32).cast_unsigned().into()),
            _ => sums.map(|sum| (sum as i64 as u32).into()),
        }
    }
}
