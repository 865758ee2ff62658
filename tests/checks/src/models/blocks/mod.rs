//! The building blocks of the algorithms.

mod grid;
mod groups;
mod radix;
mod tiles;

use fastrand::Rng;
use ptxkit_check_kernels::support::affine::Affine;

use crate::Check;

pub fn all() -> Vec<Check> {
    [groups::CHECKS, tiles::CHECKS, radix::CHECKS, grid::CHECKS].concat()
}

/// An odd factor loses nothing of what came before.
fn random_affine(rng: &mut Rng) -> Affine {
    [rng.u32(..) | 1, rng.u32(..)]
}

/// The function that applies these in turn, found from what it does to 0 and 1.
fn composed(functions: impl IntoIterator<Item = Affine>) -> Affine {
    let apply =
        |points: [u32; 2], [a, b]: Affine| points.map(|x| x.wrapping_mul(a).wrapping_add(b));
    let [at_zero, at_one] = functions.into_iter().fold([0, 1], apply);
    [at_one.wrapping_sub(at_zero), at_zero]
}
