//! Runs the examples in the documentation.
//!
//! Built for the GPU, this crate is every kernel in those examples. Built for the host, it gives the
//! doctests that one PTX module, on the simulator. So a kernel's name must be unique among the examples.

#![cfg_attr(target_arch = "nvptx64", no_std)]

#[cfg(target_arch = "nvptx64")]
#[allow(missing_docs, unused, reason = "each example's host side has been left out")]
#[allow(clippy::undocumented_unsafe_blocks, reason = "and so have its comments")]
mod examples {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

#[cfg(doctest)]
mod pages {
    include!(concat!(env!("OUT_DIR"), "/pages.rs"));
}

#[cfg(not(target_arch = "nvptx64"))]
mod module;
#[cfg(not(target_arch = "nvptx64"))]
mod simulate;

#[cfg(not(target_arch = "nvptx64"))]
pub use module::{kernels, module, ptx};
#[cfg(not(target_arch = "nvptx64"))]
pub use simulate::{run, simulate};
