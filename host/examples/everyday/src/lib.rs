//! Four kernels that people ship, with no `unsafe`.
//!
//! `cargo xtask verify everyday::` checks them. `cargo xtask bench kernel` times each beside the same
//! kernel in CUDA C++, and in unsafe Rust.

#![no_std]
#![forbid(unsafe_code)]

pub mod compact;
pub mod q4_matvec;
pub mod rmsnorm;
pub mod softmax;
