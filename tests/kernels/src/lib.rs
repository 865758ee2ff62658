//! The device side of the checks. Each family has a namesake in `tests/checks/src/models`.
//!
//! A feature selects the kernels of one PTX module. So a run builds and loads only what it needs, and
//! an instruction that is too new for a driver keeps only its own module from loading.

#![no_std]
#![cfg_attr(all(target_arch = "nvptx64", feature = "language"), feature(asm_experimental_arch))]
#![allow(missing_docs, reason = "the checks that launch these say what they show")]

#[cfg(feature = "asynchronous")]
pub mod asynchronous;
#[cfg(feature = "atomics")]
pub mod atomics;
#[cfg(feature = "core")]
pub mod barrier;
#[cfg(feature = "core")]
pub mod bits;
#[cfg(feature = "blocks")]
pub mod blocks;
#[cfg(feature = "numbers")]
pub mod cache;
#[cfg(feature = "core")]
pub mod cluster;
#[cfg(feature = "collectives")]
pub mod collectives;
#[cfg(feature = "asynchronous")]
pub mod control;
#[cfg(feature = "debug_panics")]
pub mod debug_panics;
#[cfg(feature = "core")]
pub mod discard;
#[cfg(feature = "core")]
pub mod fence;
#[cfg(feature = "formatting")]
pub mod formatting;
#[cfg(feature = "jobs")]
pub mod jobs;
#[cfg(feature = "language")]
pub mod language;
#[cfg(feature = "core")]
pub mod launch;
#[cfg(feature = "load")]
pub mod load;
#[cfg(feature = "matrix")]
pub mod matrix;
#[cfg(feature = "core")]
pub mod memory;
#[cfg(feature = "numbers")]
pub mod numbers;
#[cfg(feature = "old_names")]
pub mod old_names;
#[cfg(feature = "parity")]
pub mod parity;
#[cfg(feature = "products")]
pub mod products;
pub mod registers;
#[cfg(feature = "safe")]
pub mod safe;
#[cfg(feature = "core")]
pub mod shuffle;
#[cfg(feature = "core")]
pub mod streams;
pub mod support;
#[cfg(feature = "core")]
pub mod vote;
