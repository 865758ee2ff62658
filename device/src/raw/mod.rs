//! One function for each PTX instruction, named after its mnemonic.
//!
//! Modifiers are type parameters, immediates are const generics, and operands are in PTX's order.
//! The [PTX ISA](https://docs.nvidia.com/cuda/parallel-thread-execution/) defines what each does.
//!
//! ```
//! # use ptxkit::prelude::*;
//! use ptxkit::raw::{self, Bfly};
//!
//! # #[kernel] fn raw_example(block: Block<32>) {
//! // In a kernel with `block: Block<32>`:
//! // SAFETY: all 32 lanes of the warp make this call.
//! let neighbour = unsafe { raw::shfl_sync::<Bfly>(raw::laneid(), 1, 0x1f, u32::MAX) };
//! assert_eq!(neighbour, raw::laneid() ^ 1);
//! # }
//! # ptxkit_examples::simulate(raw_example, 1, ());
//! ```
//!
//! # Aligned instructions
//! An `.aligned` instruction must be reached by a whole warp at one place in the PTX, or the card
//! may hang. rustc does not know that of `asm!`, so `ptxkit-build` tells LLVM, and refuses PTX in which
//! one call stands in both arms of a branch. With Rust-CUDA nothing forbids such a copy: prefer the
//! other forms there, and run aligned ones in the simulator, which reports it.

mod address;
mod asynchronous;
mod atomics;
mod barrier;
mod bits;
mod cache;
mod cluster;
mod collectives;
mod control;
mod discard;
mod fence;
mod matrix;
mod memory;
mod numbers;
mod registers;
mod shuffle;
mod vote;

pub(crate) mod marker;
pub(crate) mod opaque;
pub(crate) mod proof;
pub(crate) mod support;

pub use address::*;
pub use asynchronous::*;
pub use atomics::*;
pub use barrier::*;
pub use bits::*;
pub use cache::*;
pub use cluster::*;
pub use collectives::*;
pub use control::*;
pub use discard::*;
pub use fence::*;
pub use matrix::*;
pub use memory::*;
pub use numbers::*;
pub use registers::*;
pub use shuffle::*;
pub use vote::*;

pub use crate::deprecated::raw::*;
pub use crate::types::{LoadSemantics, Scalar, StoreSemantics, UpdateSemantics, V4, Word};
