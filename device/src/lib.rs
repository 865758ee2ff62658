//! GPU intrinsics for kernels written in pure Rust.
//!
//! ```
//! use ptxkit::prelude::*;
//!
//! /// Writes the sum of each run of 32 inputs.
//! #[kernel]
//! pub fn warp_sums(block: Block<256>, input: &[f32], sums: Global<[f32]>) {
//!     let warp = block.warp();
//!     let mut sum = input.get(block.global_index()).copied().unwrap_or(0.0);
//!     for distance in [16, 8, 4, 2, 1] {
//!         sum += warp.shuffle_xor(sum, distance);
//!     }
//!     if warp.is_leader() && let Some(slot) = sums.get(block.global_index() / 32) {
//!         // SAFETY: one thread writes each slot.
//!         unsafe { slot.write(sum) };
//!     }
//! }
//!
//! # use ptxkit_examples::simulate;
//! let mut sums = [0.0; 2];
//! simulate(warp_sums, 1, (&[0.5; 40], &mut sums));
//! assert_eq!(sums, [16.0, 4.0]);
//! ```
//!
//! In these examples, `simulate(kernel, blocks, arguments)` is short for uploading the arguments with
//! `ptxkit-host`, launching that many blocks on the simulator, and downloading the results. The shorter
//! examples show only the body of a kernel, which every thread runs. Both kinds run as tests.
//!
//! There are two layers. [`raw`] has one function for each PTX instruction. The other modules are
//! the typed layer, which compiles to the same code and is the one to use.
//!
//! The crate also compiles for the host, where [`macro@kernel`] leaves a typed handle for
//! `ptxkit-host`. There, a function that needs a GPU panics. An instruction that the target
//! architecture lacks is a compile error at the call: see [`arch`].
//!
//! A kernel that is written with [`safe`] needs no `unsafe`, and neither does its launch. In any other
//! kernel, safe functions are sound given what the `unsafe` launch promises: see [`launch`].

#![no_std]
// Rust-CUDA adds a second `no_std`.
#![cfg_attr(target_feature = "compute_50", allow(unused_attributes))]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, repr_simd))]
// For `mem::portable`.
#![cfg_attr(
    target_arch = "nvptx64",
    feature(auto_traits, negative_impls, specialization),
    allow(incomplete_features)
)]
#![cfg_attr(target_arch = "nvptx64", feature(link_llvm_intrinsics), allow(internal_features))]

// The derives name this crate.
extern crate self as ptxkit;

pub mod atomic;
pub mod barrier;
pub mod bits;
pub mod block;
pub mod cache;
pub mod cluster;
pub mod lane;
pub mod launch;
pub mod math;
pub mod matrix;
pub mod mem;
pub mod operator;
pub mod pipeline;
pub mod primitives;
pub mod raw;
pub mod safe;
pub mod tensor;
pub mod warp;

mod deprecated;
mod dim;
mod features;
mod panic;
mod print;
mod rolled;
mod types;

pub use dim::Dim3;
pub use rolled::rolled;
pub use types::{arch, order, scope, space};

/// Declares a kernel.
///
/// The function's name becomes the name of the PTX entry point. In Rust it becomes a
/// `const fn` that returns a [`Kernel`](launch::Kernel) handle, so that the host cannot pass a
/// wrong argument. Each parameter is a [`Parameter`](launch::Parameter), or one of two tokens that
/// the host does not pass. Tokens are recognised by these names, so do not alias them:
///
/// | token | effect |
/// |---|---|
/// | [`Block<X, Y, Z>`](block::Block) | `.reqntid`: the driver refuses any other block shape |
/// | [`Cluster<X, Y, Z>`](cluster::Cluster) | `.reqnctapercluster`: every launch uses this cluster shape |
/// | `Block`, `Cluster` | none: the launch chooses the shape |
///
/// | option | effect |
/// |---|---|
/// | `safe` | the build proves that the kernel has no race, and the host launches it with no `unsafe`: see [`safe`] |
/// | `max_threads = N` | `.maxntid`: at most N threads in a block whose shape is not fixed |
/// | `min_blocks = N` | `.minnctapersm`: few enough registers for N blocks on a multiprocessor; needs a bound on the block size |
/// | `max_registers = N` | `.maxnreg`: at most N registers for a thread |
/// | `min_sm = 90` | the kernel is left out of builds for older architectures; 70, 75, 80, 89, 90 or 90a |
/// | `instances(<f32>, <u32>)` | the generic arguments to build a generic kernel for; they are added to its name |
///
/// ```
/// use ptxkit::prelude::*;
///
/// #[kernel(max_threads = 512, min_blocks = 2)]
/// pub fn scale(block: Block, factor: f32, data: Global<[f32]>) {
///     if let Some(item) = data.get(block.global_index()) {
///         // SAFETY: in a one-dimensional launch, each thread has an item of its own.
///         unsafe { item.write(item.read() * factor) };
///     }
/// }
///
/// #[kernel(instances(<f32, 128>, <u64, 256>))]
/// pub fn fill<T: Plain, const N: u32>(block: Block<N>, value: T, data: Global<[T]>) {
///     if let Some(item) = data.get(block.global_index()) {
///         // SAFETY: as above.
///         unsafe { item.write(value) };
///     }
/// }
///
/// assert_eq!(scale().name(), "scale");
/// assert_eq!(fill::<u64, 256>().name(), "fill_u64_256");
///
/// # use ptxkit_examples::simulate;
/// let mut data = [0.0; 3];
/// simulate(fill::<f32, 128>, 1, (1.5, &mut data));
/// simulate(scale, ptxkit_host::Launch::blocks(1).block(32), (2.0, &mut data));
/// assert_eq!(data, [3.0; 3]);
/// ```
#[doc(alias("__global__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__", ".entry"))]
pub use ptxkit_macros::kernel;

/// What nearly every kernel uses.
pub mod prelude {
    pub use crate::atomic::{Atomic, fence};
    pub use crate::bits::BitField;
    pub use crate::block::Block;
    pub use crate::cluster::Cluster;
    pub use crate::lane::{self, LaneMask};
    pub use crate::mem::{ClusterShared, Global, Packed, Plain, ReadOnly, Shared};
    pub use crate::operator::{Max, Min, Sum};
    pub use crate::order::{AcqRel, Acquire, Relaxed, Release, SeqCst};
    pub use crate::scope::{self, ClusterScope, Cta, Gpu, Sys};
    pub use crate::warp::{Collectives, Group, Shuffle, Warp};
    pub use crate::{Dim3, kernel, shared, unroll};
}

/// For the macros. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::features::{Absent, CompiledWith, Probe, any_has, key};
    pub use crate::launch::support::*;
    pub use crate::mem::shared::static_shared;
    pub use crate::print::print;
    pub use crate::safe::support::*;
    pub use crate::types::plain::is_data_of_field;
    pub use crate::types::unroll::unrolled;
    pub use crate::warp::pack::{Packer, Parts, settled};
}
