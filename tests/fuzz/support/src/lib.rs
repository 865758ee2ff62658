//! What generated kernels call, on the GPU and on the host alike.

#![no_std]

mod bits;
mod calls;
mod log;
mod text;

pub use bits::{Bits, Canonical, digest, read};
pub use calls::{call_dynamic, call_twice};
pub use log::{Guard, Log};
pub use text::Text;
