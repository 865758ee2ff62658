//! The matrix products of `ptxkit-algorithms`, as generic code that [`instances!`] makes kernels of. It uses only
//! `ptxkit`'s typed layer.
//!
//! C = A × Bᵀ is cut into tiles, and where tiles are few, K into slices: see [`Schedule`]. [`hopper`] or
//! [`ampere`] sums each, an [`Epilogue`] finishes the sums, and [`merge`] adds up the slices.
//!
//! To fuse your own function into a product, implement [`Epilogue`] and list it in [`instances!`].

#![no_std]

pub mod ampere;
pub mod hopper;
pub mod merge;

mod epilogue;
mod instances;
mod output;
mod schedule;

#[doc(hidden)]
pub use epilogue::Place;
pub use epilogue::{Activation, Epilogue, Finish, Fused, FusedArguments};
pub use instances::{Instance, Instances, Role, Tiling};
pub use output::{Output, PartialBlock, Target};
pub use schedule::Schedule;

#[doc(hidden)]
pub use ptxkit as __ptxkit;

/// The sizes of a product, in items.
#[derive(Clone, Copy, Debug, ptxkit::mem::Plain)]
#[repr(C)]
pub struct Sizes {
    /// M, N and K.
    pub extents: [u32; 3],
    /// From one row to the next in A, B and C.
    pub strides: [usize; 3],
}

/// The products of one launch.
#[derive(Clone, Copy, Debug, ptxkit::mem::Plain)]
#[repr(C)]
pub struct Problem {
    /// Who computes what.
    pub schedule: Schedule,
    /// 1 if the kernel computes the transpose of the caller's C, and else 0. The rest of this is then of that product:
    /// its A is the caller's B, and its C is stored by columns.
    pub is_swapped: u32,
    /// The items from one product's A, B and C to the next one's. All products share a factor whose stride is 0.
    pub batch_strides: [usize; 3],
    /// Those of each product.
    pub sizes: Sizes,
}

/// How far along K one step goes, in bytes: as far as the widest swizzle.
pub const STEP_BYTES: usize = 128;
