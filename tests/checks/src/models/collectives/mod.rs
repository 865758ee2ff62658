//! Reductions, scans and matches, against folds in the order of the threads.

mod block;
mod views;
mod warp;

use std::fmt::Debug;

use fastrand::Rng;
use ptxkit::mem::Plain;
use ptxkit::operator::{Max, Sum};
use ptxkit_check_kernels::support::affine::{Affine, Compose};

use crate::Check;

pub fn all() -> Vec<Check> {
    [warp::CHECKS, block::CHECKS, views::CHECKS].concat()
}

/// What an operator means for `T`, and inputs that would show a stray or a missing lane.
trait Model<T: Plain + PartialEq + Debug> {
    fn input(rng: &mut Rng) -> T;
    fn apply(earlier: T, later: T) -> T;
}

impl Model<u32> for Sum {
    fn input(rng: &mut Rng) -> u32 {
        rng.u32(..)
    }

    fn apply(earlier: u32, later: u32) -> u32 {
        earlier.wrapping_add(later)
    }
}

/// All are negative, since an absent lane reads as 0 on a card.
impl Model<i32> for Max {
    fn input(rng: &mut Rng) -> i32 {
        rng.i32(..0)
    }

    fn apply(earlier: i32, later: i32) -> i32 {
        earlier.max(later)
    }
}

/// These sums are exact in any order.
impl Model<f32> for Sum {
    fn input(rng: &mut Rng) -> f32 {
        rng.i32(-4000..4000) as f32 / 4.0
    }

    fn apply(earlier: f32, later: f32) -> f32 {
        earlier + later
    }
}

impl Model<Affine> for Compose {
    fn input(rng: &mut Rng) -> Affine {
        [rng.u32(..) | 1, rng.u32(..)]
    }

    fn apply([a, b]: Affine, [c, d]: Affine) -> Affine {
        let both = |x: u32| c.wrapping_mul(a.wrapping_mul(x).wrapping_add(b)).wrapping_add(d);
        [both(1).wrapping_sub(both(0)), both(0)]
    }
}
