//! The tensor cores: matrices that a warp or a warpgroup multiplies together.
//!
//! Every product here is D += A × Bᵀ, as in a linear layer: each factor has K, the axis summed over,
//! along its rows. A factor that is stored the other way round is wrapped in [`Transposed`].
//!
//! | | one warp, from sm_75 | four warps, on sm_90a |
//! |---|---|---|
//! | product | [`Warp::mma_tiles`](crate::warp::Warp::mma_tiles), or [`mma`](crate::warp::Warp::mma) for one instruction | [`Warpgroup::mma`], which runs in the background |
//! | A | a [`Fragment`] in registers | a shared [`Tile`](crate::tensor::Tile), or a fragment |
//! | B | a [`Fragment`] | a shared tile |
//! | D | an [`Accumulator`] | an [`InFlight`], which becomes an accumulator when waited for |
//!
//! ```
//! use ptxkit::math::Bf16;
//! use ptxkit::matrix::{Accumulator, Fragment};
//! use ptxkit::prelude::*;
//! use ptxkit::tensor::{Swizzle128, Tile};
//!
//! type Rows<const COUNT: usize> = Shared<Tile<[[Bf16; 64]; COUNT], Swizzle128>>;
//!
//! /// # Safety
//! /// Both tiles are filled, and nothing is writing them.
//! unsafe fn product(warp: Warp, a: Rows<16>, b: Rows<32>) -> Accumulator<f32, 16, 32> {
//!     // SAFETY: the caller's promise.
//!     let (a, b) = unsafe { (Fragment::<_, 16, 64>::load(warp, a, [0, 0]), Fragment::load_b(warp, b, [0, 0])) };
//!     warp.mma_tiles(a, b, Accumulator::zeroed())
//! }
//! ```
//!
//! [`PerRow`] and [`PerColumn`] reduce and change sums along either axis, [`Sparse`] is an A with half its
//! items, and [`Rows`] takes results to global memory.
//!
//! # All lanes make the same call
//! These instructions are [aligned](crate::raw#aligned-instructions). It is not enough that every
//! lane makes such a call: all must make the same one, and not one in each arm of a branch. That is
//! part of what [the launch promises](crate::launch), and the simulator checks it.

mod accumulator;
mod factor;
mod fragment;
mod layout;
mod lines;
mod outbox;
mod parts;
mod product;
mod sparse;
mod transfer;
mod warpgroup;

pub use accumulator::Accumulator;
pub use factor::{Factor, SharedFactor};
pub use fragment::Fragment;
pub use lines::{PartialRows, PerColumn, PerRow};
pub use outbox::{Outbox, Rows};
pub use product::TileMma;
pub use sparse::{Kept, Sparse};
pub use transfer::{SharedMatrix, Transposed};
pub use warpgroup::{InFlight, Warpgroup};

#[doc(no_inline)]
pub use crate::raw::{B1x8, FactorItem, Hamming, I4x2, Negated, SumItem, U4x2};

/// `F16` or `Bf16`. It is the only bound that code needs to be generic over the two: it gives their
/// fragments, tiles, tensor maps, and products with `f32` sums. [`Warp::mma_tiles`](crate::warp::Warp::mma_tiles)
/// has an example.
#[diagnostic::on_unimplemented(message = "only `F16` and `Bf16` can do this, and not `{Self}`")]
pub trait Half: crate::math::Float + crate::raw::HalfItem + crate::tensor::TensorElement {}

impl Half for crate::math::F16 {}
impl Half for crate::math::Bf16 {}
