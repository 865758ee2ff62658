//! Reductions and boxes of tensors, on bytes, as the ISA describes them.

use fastrand::Rng;
use half::{bf16, f16};

/// The bytes of a type, by its name in Rust.
pub fn size_of_type(name: &str) -> usize {
    name.trim_start_matches(char::is_alphabetic).parse::<usize>().expect("a width") / 8
}

fn is_float(name: &str) -> bool {
    name.starts_with(['f', 'F', 'B'])
}

fn decode(name: &str, bits: u64) -> f64 {
    match name {
        "F16" => f16::from_bits(bits as u16).to_f64(),
        "Bf16" => bf16::from_bits(bits as u16).to_f64(),
        "f32" => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// A sum of two narrower floats is exact enough in `f64` to be rounded twice.
fn encode(name: &str, value: f64) -> u64 {
    match name {
        "F16" => f16::from_f32(value as f32).to_bits().into(),
        "Bf16" => bf16::from_f32(value as f32).to_bits().into(),
        "f32" => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// `len` bytes of items that tell the operations apart: floats of both signs, some 16-bit ones
/// subnormal, and integers that are often small enough for `Inc` and `Dec` to wrap.
pub fn items(rng: &mut Rng, name: &str, len: usize) -> Vec<u8> {
    let size = size_of_type(name);
    let mut item = || match (is_float(name), rng.u8(..4)) {
        (true, 0) if size == 2 => rng.u64(1..100),
        (true, _) => encode(name, (rng.f64() - 0.5) * 100.0),
        (false, 0 | 1) => rng.u64(..4),
        (false, _) => rng.u64(..),
    };
    (0..len / size).flat_map(|_| item().to_le_bytes().into_iter().take(size)).collect()
}

/// Combines each item of `operands` into `targets`.
pub fn reduce(operation: &str, name: &str, targets: &mut [u8], operands: &[u8]) {
    let size = size_of_type(name);
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let is_below = |a: u64, b: u64| match name {
        _ if is_float(name) => decode(name, a) < decode(name, b),
        "i32" => (a as i32) < b as i32,
        "i64" => (a as i64) < b as i64,
        _ => a < b,
    };
    for (target, operand) in targets.chunks_mut(size).zip(operands.chunks(size)) {
        let old = bits(target);
        let new = bits(operand);
        let result = match operation {
            "Sum" if is_float(name) => encode(name, decode(name, old) + decode(name, new)),
            "Sum" => old.wrapping_add(new),
            "Min" | "Max" if is_below(old, new) == (operation == "Min") => old,
            "Min" | "Max" => new,
            "Inc" if old >= new => 0,
            "Inc" => old + 1,
            "Dec" if old == 0 || old > new => new,
            "Dec" => old - 1,
            "And" => old & new,
            "Or" => old | new,
            "Xor" => old ^ new,
            other => unreachable!("there is no operation {other}"),
        };
        target.copy_from_slice(&result.to_le_bytes()[..size]);
    }
}

/// The ISA's tables: for each 128-byte line of a pattern, which chunk lies at each place.
fn pattern(swizzle: u32) -> &'static [[usize; 8]] {
    const LINES: [[usize; 8]; 8] = [
        [0, 1, 2, 3, 4, 5, 6, 7],
        [1, 0, 3, 2, 5, 4, 7, 6],
        [2, 3, 0, 1, 6, 7, 4, 5],
        [3, 2, 1, 0, 7, 6, 5, 4],
        [4, 5, 6, 7, 0, 1, 2, 3],
        [5, 4, 7, 6, 1, 0, 3, 2],
        [6, 7, 4, 5, 2, 3, 0, 1],
        [7, 6, 5, 4, 3, 2, 1, 0],
    ];
    &LINES[..(swizzle as usize / 16).max(1)]
}

/// One box of one tensor. Everything is outermost first, and counts elements.
#[derive(Clone, Debug)]
pub struct Case {
    pub element: &'static str,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    pub tile: Vec<usize>,
    pub steps: Vec<usize>,
    pub corner: Vec<i32>,
    pub swizzle: u32,
    pub fills_with_nan: bool,
    /// The tile's first 128-byte line in shared memory.
    pub line: usize,
}

impl Case {
    /// A padded tensor with a ragged last extent, and a box that often hangs over its edges.
    pub fn random(rng: &mut Rng, element: &'static str, rank: usize, is_load: bool) -> Self {
        let per_chunk = 16 / size_of_type(element);
        let swizzle = [0, 32, 64, 128][rng.usize(..4)];
        let chunks = if swizzle == 0 { rng.usize(1..=5) } else { swizzle as usize / 16 };
        let longest = [0, 0, 20, 6, 4, 3][rank];
        let mut tile: Vec<usize> = (1..rank).map(|_| rng.usize(2..=longest)).collect();
        let mut steps: Vec<usize> = (1..rank).map(|_| [1, 1, 1, 2, 3][rng.usize(..5)]).collect();
        tile.push(chunks * per_chunk);
        steps.push(1);
        let shape: Vec<usize> = (0..rank)
            .map(|axis| tile[axis] * steps[axis])
            .map(|span| rng.usize(span.div_ceil(2) + 1..=span + 3))
            .collect();
        let mut strides = vec![1; rank];
        for axis in (0..rank - 1).rev() {
            let dense = (strides[axis + 1] * shape[axis + 1]).next_multiple_of(per_chunk);
            strides[axis] = dense + rng.usize(..2) * per_chunk;
        }
        let mut corner: Vec<i32> = (0..rank).map(|_| rng.i32(-i32::from(is_load)..=1)).collect();
        corner[rank - 1] *= per_chunk as i32 * i32::from(chunks > 1);
        let fills_with_nan = is_load && is_float(element) && rng.bool();
        Self {
            element,
            shape,
            strides,
            tile,
            steps,
            corner,
            swizzle,
            fills_with_nan,
            line: rng.usize(..8),
        }
    }

    /// With room after the last element, so that a store which strays shows.
    pub fn tensor_bytes(&self) -> usize {
        (self.shape[0] * self.strides[0] * size_of_type(self.element)).next_multiple_of(16) + 64
    }

    pub fn tile_bytes(&self) -> usize {
        self.tile.iter().product::<usize>() * size_of_type(self.element)
    }

    /// For each element as it lies in shared memory, its offset in the tensor if it is inside.
    pub fn offsets(&self) -> impl Iterator<Item = Option<usize>> {
        let size = size_of_type(self.element);
        let pattern = pattern(self.swizzle);
        (0..self.tile_bytes()).step_by(size).map(move |byte| {
            let chunk = pattern[(self.line + byte / 128) % pattern.len()][byte % 128 / 16];
            let mut rest = (byte / 128 * 128 + chunk * 16 + byte % 16) / size;
            let mut offset = 0;
            for axis in (0..self.tile.len()).rev() {
                let along = (rest % self.tile[axis] * self.steps[axis]) as i32 + self.corner[axis];
                let along = usize::try_from(along).ok().filter(|&it| it < self.shape[axis])?;
                (rest, offset) = (rest / self.tile[axis], offset + along * self.strides[axis]);
            }
            Some(offset * size)
        })
    }

    /// What a load puts in shared memory. The ISA does not say which NaN; this is Hopper's.
    pub fn loaded(&self, tensor: &[u8]) -> Vec<u8> {
        let fill = if self.fills_with_nan { [0xf7, 0x7f].repeat(4) } else { vec![0; 8] };
        let size = size_of_type(self.element);
        self.offsets()
            .flat_map(|offset| offset.map_or(&fill[..size], |at| &tensor[at..at + size]))
            .copied()
            .collect()
    }
}
