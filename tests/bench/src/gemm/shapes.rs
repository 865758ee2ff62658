//! The products that are timed, as M × N × K.

use anyhow::{Result, ensure};
use fastrand::Rng;

pub type Shape = [usize; 3];

/// No matrix of any case has more items.
pub const MAX_ITEMS: usize = 1 << 29;
/// Nor more rows or columns.
pub const MAX_EXTENT: usize = 1 << 20;

#[rustfmt::skip]
pub const SWEEP: &[Shape] = &[
    // Large and square.
    [2048, 2048, 2048], [4096, 4096, 4096], [8192, 8192, 8192], [8192, 14336, 4096],
    [128, 128, 128], [512, 512, 512], [1024, 1024, 1024], [1536, 1536, 1536], [3072, 3072, 3072],
    // Llama 3 8B: queries with keys and values, output, gate with up, down, and the vocabulary.
    [1, 6144, 4096], [1, 4096, 4096], [1, 14336, 4096], [1, 4096, 14336], [1, 128256, 4096],
    [16, 6144, 4096], [16, 28672, 4096], [32, 4096, 14336], [64, 14336, 4096],
    [128, 4096, 4096], [128, 28672, 4096], [256, 4096, 14336], [512, 6144, 4096], [2048, 4096, 14336],
    // Llama 3 70B, Qwen 2.5 7B and DeepSeek V3.
    [8, 10240, 8192], [192, 8192, 28672], [1024, 10240, 8192],
    [4, 37888, 3584], [384, 3584, 18944], [48, 7168, 2048], [4096, 1536, 7168], [4096, 256, 7168],
    // GPT-2 and BERT.
    [1, 50257, 768], [1024, 50257, 768], [8192, 2304, 768], [8192, 768, 3072], [384, 1024, 4096],
    // Ragged, or a bad fit for a round of tiles.
    [2304, 2048, 8192], [1000, 1000, 1000], [777, 3000, 5000], [4100, 4104, 4104], [333, 1111, 2222], [5000, 136, 9000],
    // Long along one axis or two.
    [256, 256, 65536], [128, 128, 65536], [1024, 1024, 65536], [65536, 128, 128], [65536, 4096, 128],
    [65536, 128, 4096], [65536, 1024, 1024], [128, 65536, 128], [512, 65536, 512], [1, 128, 65536],
];

/// These are also timed with a B that is not in L2, as a model's weights are not.
pub const COLD: &[Shape] =
    &[[1, 4096, 4096], [16, 6144, 4096], [48, 7168, 2048], [128, 4096, 4096], [384, 1024, 4096]];

/// Shapes whose extents are spread evenly over the powers of two. Every other one is a multiple of 128 along N and K.
pub fn random(seed: u64, count: usize) -> Vec<Shape> {
    let mut rng = Rng::with_seed(seed);
    let mut shapes = Vec::new();
    while shapes.len() < count {
        let mut extent = |least: f64, step: usize| {
            ((least + rng.f64() * (16.0 - least)).exp2() as usize).next_multiple_of(step)
        };
        let step = [128, 8][shapes.len() % 2];
        let shape @ [m, n, k] = [extent(0.0, 1), extent(7.0, step), extent(7.0, step)];
        if fitting(shape).is_ok() && m * n * k <= 1 << 38 {
            shapes.push(shape);
        }
    }
    shapes
}

/// The shapes of a list such as `1x4096x4096,300x200x100`, if it is one.
pub fn parse(list: &str) -> Option<Vec<Shape>> {
    let extents = |shape: &str| -> Option<Vec<usize>> {
        shape.split('x').map(|extent| extent.parse().ok()).collect()
    };
    list.split(',').map(|shape| extents(shape)?.try_into().ok()).collect()
}

/// The shape, unless the benchmark's buffers cannot hold it.
pub fn fitting(shape @ [m, n, k]: Shape) -> Result<Shape> {
    ensure!(
        shape.iter().all(|extent| (1..=MAX_EXTENT).contains(extent))
            && (m * n).max(m * k).max(n * k) <= MAX_ITEMS,
        "cannot time {m}x{n}x{k}: keep each extent from 1 to {MAX_EXTENT}, and each matrix to {MAX_ITEMS} items"
    );
    Ok(shape)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_may_name_shapes() {
        assert_eq!(parse("1x2x3,40x50x60"), Some(vec![[1, 2, 3], [40, 50, 60]]));
        for part in ["", "4096", "16x14336", "1x2x", "1x2x3x4", "1x2x3,"] {
            assert_eq!(parse(part), None);
        }
        assert!(SWEEP.iter().all(|&shape| fitting(shape).is_ok()));
        for shape in [[0, 1, 1], [1 << 15, 1, 1 << 15], [usize::MAX; 3]] {
            assert!(fitting(shape).is_err());
        }
    }
}
