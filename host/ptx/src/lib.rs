//! What ptxkit's build step, launcher and simulator all know about a PTX module: its syntax, the
//! signatures of its kernels, the shape of a launch, tensor maps, and how a panic reaches the host.
//!
//! Most programs use `ptxkit-host` instead. This crate is for writing a launcher of your own.
//!
//! ```
//! use ptxkit_ptx::{LaunchShape, signatures};
//!
//! let kernels = signatures(".version 8.0 .entry scale(.param .f32 factor) .reqntid 64 { ret; }")?;
//! let factor = 2.0_f32.to_le_bytes();
//! assert!(kernels[0].check(&LaunchShape::new([8, 1, 1], [64, 1, 1]), &[&factor]).is_ok());
//! assert!(kernels[0].check(&LaunchShape::new([8, 1, 1], [32, 1, 1]), &[&factor]).is_err());
//! # Ok::<(), ptxkit_ptx::SyntaxError>(())
//! ```

pub mod limits;
#[doc(hidden)]
pub mod order;
pub mod panic;
pub mod safe;
pub mod stack;
// The tree has the shape that the simulator needs, and changes with it.
#[doc(hidden)]
pub mod syntax;

mod error;
mod launch;
mod signature;
mod spills;
mod tensor_map;
mod usage;

pub use error::{LaunchError, SyntaxError};
pub use launch::LaunchShape;
#[doc(hidden)]
pub use launch::volume;
pub use signature::{EntryParameter, Signature, signatures};
pub use spills::spills;
#[doc(hidden)]
pub use tensor_map::EncodedField;
pub use tensor_map::{TensorMapFields, TensorType};
pub use usage::Usage;
