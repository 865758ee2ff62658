//! The tensor cores' instructions. All are [aligned](super#aligned-instructions).

mod descriptor;
mod extent;
mod items;
mod mma;
mod mma_sparse;
mod movement;
mod registers;
mod wgmma;
mod wgmma_sparse;

pub use descriptor::*;
pub use items::*;
pub use mma::*;
pub use mma_sparse::*;
pub use movement::*;
pub use registers::*;
pub use wgmma::*;
pub use wgmma_sparse::*;
