//! Tensor cores.

mod item;
mod mma;
mod transfer;
mod warpgroup;
mod wgmma;

use crate::Check;

pub fn all() -> Vec<Check> {
    [transfer::CHECKS, mma::CHECKS, wgmma::CHECKS, warpgroup::CHECKS].concat()
}
