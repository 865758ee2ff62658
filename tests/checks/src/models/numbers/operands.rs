//! Operands that find faults in arithmetic: the edges of each type, and values that nearly tie,
//! cancel or overflow.

use fastrand::Rng;
use ptxkit_alu::Type::{self, *};

/// The fields of one floating-point element.
#[derive(Clone, Copy)]
pub struct Layout {
    pub exponent: u32,
    pub fraction: u32,
}

impl Layout {
    pub fn of(ty: Type) -> Option<Self> {
        let (exponent, fraction) = match ty {
            F16 | F16x2 => (5, 10),
            Bf16 | Bf16x2 => (8, 7),
            F32 | Tf32 => (8, 23),
            F64 => (11, 52),
            E4m3x2 => (4, 3),
            E5m2x2 => (5, 2),
            _ => return None,
        };
        Some(Self { exponent, fraction })
    }

    pub fn bits(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    pub fn infinity(self) -> u64 {
        ones(self.exponent) << self.fraction
    }

    /// The nearest power of two that the format has.
    fn power(self, exponent: i32) -> u64 {
        ((exponent + self.bias()).clamp(0, 2 * self.bias()) as u64) << self.fraction
    }

    fn edges(self) -> Vec<u64> {
        let normal = 1 << self.fraction;
        let one = self.power(0);
        let infinity = self.infinity();
        let half = normal / 2;
        let tiny = [0, 1, half, normal - 1, normal, normal + 1];
        let near_one =
            [self.power(-1), one - 1, one, one + 1, one + half, self.power(1) + half / 2];
        let limits = [7, 15, 16, 31, 32, 63, 64].map(|exponent| self.power(exponent));
        let huge = [infinity - 1, infinity, infinity + 1, infinity + half, infinity + normal - 1];
        let magnitudes = [&tiny[..], &near_one, &limits, &huge].concat();
        magnitudes.iter().flat_map(|&value| [value, value | 1 << (self.bits() - 1)]).collect()
    }

    fn random(self, rng: &mut Rng) -> u64 {
        // Where some other type runs out of range or of precision.
        const LANDMARKS: [i32; 18] =
            [-149, -133, -126, -63, -24, -16, -14, -9, -6, 0, 8, 15, 23, 31, 52, 63, 127, 1023];
        let power = match rng.u8(..4) {
            0 => return rng.u64(..) & ones(self.bits()),
            1 => self.power(LANDMARKS[rng.usize(..LANDMARKS.len())] + rng.i32(-2..=1)),
            2 => self.power(rng.i32(-2..=2) + [-1, 0, 1][rng.usize(..3)] * self.bias()),
            _ => self.power(rng.i32(-12..=12)),
        };
        u64::from(rng.bool()) << (self.bits() - 1) | power | near_tie(rng, self.fraction)
    }
}

pub fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// Random bits that often end in a run of zeros or of ones, or just off one.
fn near_tie(rng: &mut Rng, bits: u32) -> u64 {
    let short = rng.u64(..) << rng.u32(..=bits.min(63));
    short.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]) & ones(bits)
}

/// The layout of one element of a packed type, or else the whole.
fn element_bits(ty: Type) -> u32 {
    match ty {
        U16x2 | S16x2 => 16,
        _ => Layout::of(ty).map_or(ty.bits(), Layout::bits),
    }
}

fn element_edges(ty: Type) -> Vec<u64> {
    let bits = element_bits(ty);
    match Layout::of(ty) {
        Some(layout) => layout.edges(),
        None if ty == Pred => vec![0, 1],
        None => {
            let small = [0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 0x8000];
            let large =
                [1 << 23, 1 << 24, 1 << 31, 1 << 32, 0x807f_ff00_807f_ff00, 1 << (bits - 1)];
            let both = small.iter().chain(&large).flat_map(|&value: &u64| [value, !value]);
            both.map(|value| value & ones(bits)).collect()
        }
    }
}

fn random_element(rng: &mut Rng, ty: Type) -> u64 {
    let bits = element_bits(ty);
    let value = match (Layout::of(ty), rng.u8(..5)) {
        (Some(layout), _) => layout.random(rng),
        (None, 0) => rng.u64(..70),
        (None, 1) => near_tie(rng, bits) >> rng.u32(..bits),
        (None, 2) => !(near_tie(rng, bits) >> rng.u32(..bits)),
        (None, 3) => u64::from_le_bytes([(); 8].map(|()| [0, 1, 0x7f, 0x80, 0xff][rng.usize(..5)])),
        (None, _) => rng.u64(..),
    };
    value & ones(bits)
}

/// `count` rows with a value of each type. With room for them, every pair of edges of the first two
/// operands is there.
pub fn rows(rng: &mut Rng, types: &[Type], count: usize) -> Vec<Vec<u64>> {
    let edges: Vec<Vec<u64>> = types.iter().map(|&ty| element_edges(ty)).collect();
    let pairs: usize = edges.iter().take(2).map(Vec::len).product();
    let row = |index: usize| {
        let mut row = Vec::<u64>::new();
        let mut digits = index;
        for (position, (&ty, edges)) in types.iter().zip(&edges).enumerate() {
            let bits = element_bits(ty);
            let mut element = |is_lowest: bool| match rng.u8(..8) {
                _ if is_lowest && position < 2 && index < pairs && 2 * pairs <= count => {
                    edges[digits % edges.len()]
                }
                0..=1 => edges[rng.usize(..edges.len())],
                // Close to the first operand, or to its negative.
                2 if position > 0 && types[0] == ty => {
                    (row[0].wrapping_add_signed(rng.i64(-1..=1))
                        ^ u64::from(rng.bool()) << (bits - 1))
                        & ones(bits)
                }
                _ => random_element(rng, ty),
            };
            let value = (0..ty.bits() / bits).map(|at| element(at == 0) << (at * bits)).sum();
            row.push(value);
            digits /= edges.len();
        }
        row
    };
    (0..count).map(row).collect()
}
