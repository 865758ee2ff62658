//! What generated kernels call, on the GPU and on the host alike.
//!
//! On the host it also holds a model of `ptxkit`, and the reference program uses it under that name.

#![cfg_attr(target_arch = "nvptx64", no_std)]

mod bits;
mod calls;
mod log;
#[cfg(not(target_arch = "nvptx64"))]
mod model;
mod text;

pub use bits::{Bits, Canonical, digest, read};
pub use calls::{call_dynamic, call_twice};
pub use log::{Guard, Log};
#[cfg(not(target_arch = "nvptx64"))]
pub use model::{launch, matrix, operator, prelude, raw, shared_at_caller};
pub use text::Text;
