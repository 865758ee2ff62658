//! Kernels of ordinary Rust: `core`, other `no_std` crates, and the shapes of code that a compiler
//! can break.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]
#![allow(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod atomics;
pub mod calls;
pub mod convergence;
pub mod crates;
pub mod floats;
pub mod integers;
pub mod resources;
pub mod slices;
pub mod text;
