//! Inputs that several groups of checks use.

use fastrand::Rng;
use ptxkit::mem::Plain;

use crate::Rig;

/// A value with random bits. A float in it may be NaN.
pub fn random_bits<T: Plain>(rng: &mut Rng) -> T {
    let mut bytes = vec![0; size_of::<T>()];
    rng.fill(&mut bytes);
    // SAFETY: there are enough bytes, and any are valid.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}

/// Sets of lanes: the edge cases, and then dense, even and sparse ones. None is empty.
pub fn lane_masks(rng: &mut Rng, count: usize) -> Vec<u32> {
    let edges = [u32::MAX, 1, 1 << 31, 0b1111, 0xffff, 0xffff_0000, 0x5555_5555, 0xffff_fffe];
    let random = (0..).map(|index| match (index % 3, rng.u32(..), rng.u32(..)) {
        (0, a, b) => a | b,
        (1, a, _) => a,
        (_, a, b) => a & b,
    });
    edges.into_iter().chain(random).filter(|&mask| mask != 0).take(count).collect()
}

/// Whether a mask holds this lane. It holds none above 31.
pub fn has(mask: u32, lane: u32) -> bool {
    lane < 32 && mask >> lane & 1 == 1
}

/// The mask of the lanes that pass a test.
pub fn lanes_where(test: impl Fn(u32) -> bool) -> u32 {
    (0..32).filter(|&lane| test(lane)).map(|lane| 1 << lane).sum()
}

/// What a kernel computes while it makes others wait.
pub fn dawdle(value: u32, rounds: u32) -> u32 {
    (0..rounds).fold(value, |value, _| (value ^ value >> 7).wrapping_mul(0x9e37_79b1))
}

/// The position with this number in a shape, x varying fastest.
pub fn position(number: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [number % x, number / x % y, number / (x * y)]
}

/// Random words, the same on every run.
pub fn words(rig: &Rig, len: usize) -> Vec<u32> {
    let mut rng = rig.rng();
    (0..len).map(|_| rng.u32(..)).collect()
}
