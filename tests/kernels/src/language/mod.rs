//! Kernels of ordinary Rust: `core`, other `no_std` crates, and the shapes of code that a compiler
//! can break.

#![allow(clippy::undocumented_unsafe_blocks)]

// Rust-CUDA refuses some of these, and drops the orderings of the rest.
#[cfg(not(target_feature = "compute_50"))]
pub mod atomics;
pub mod calls;
pub mod convergence;
pub mod crates;
pub mod floats;
pub mod integers;
pub mod resources;
pub mod slices;
pub mod text;
