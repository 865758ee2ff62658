//! One function for each PTX instruction, named after its mnemonic.
//!
//! Modifiers are type parameters, immediates are const generics, and operands are in PTX's order.
//! The [PTX ISA](https://docs.nvidia.com/cuda/parallel-thread-execution/) defines what each does.
//!
//! ```
//! use ptxkit::raw::{self, Bfly};
//!
//! /// # Safety
//! /// All 32 lanes of the warp make this call.
//! unsafe fn from_neighbour(value: u32) -> u32 {
//!     // SAFETY: the caller's promise.
//!     unsafe { raw::shfl_sync::<Bfly>(value, 1, 0x1f, u32::MAX) }
//! }
//! ```
//!
//! # Aligned instructions
//! An `.aligned` instruction must be reached by a whole warp at one place in the PTX, or the card
//! may hang. rustc does not know that of `asm!`, so `ptxkit-build` tells LLVM, and refuses PTX in which
//! one call stands in both arms of a branch. With Rust-CUDA nothing forbids such a copy: prefer the
//! other forms there, and run aligned ones in the simulator, which reports it.

mod address;
mod arithmetic;
mod asynchronous;
mod atom;
mod barrier;
mod bits;
mod cached;
mod cluster;
mod control;
mod discard;
mod fence;
mod ld_st;
pub(crate) mod marker;
mod matrix;
pub(crate) mod opaque;
mod redux;
mod shfl;
mod sreg;
pub(crate) mod support;
mod vote;

pub use address::*;
pub use arithmetic::*;
pub use asynchronous::*;
pub use atom::*;
pub use barrier::*;
pub use bits::*;
pub use cached::*;
pub use cluster::*;
pub use control::*;
pub use discard::*;
pub use fence::*;
pub use ld_st::*;
pub use matrix::*;
pub use redux::*;
pub use shfl::*;
pub use sreg::*;
pub use vote::*;
