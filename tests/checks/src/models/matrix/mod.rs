//! Tensor cores.

mod attention;
pub(super) mod item;
mod mma;
mod tiles;
mod transfer;
mod warpgroup;
mod wgmma;

use crate::Check;

pub fn all() -> Vec<Check> {
    [
        transfer::CHECKS,
        mma::CHECKS,
        tiles::CHECKS,
        wgmma::CHECKS,
        warpgroup::CHECKS,
        attention::CHECKS,
    ]
    .concat()
}
