//! Stands in for `ptxkit`, under that name, when a generated kernel runs on the host.
//!
//! Each GPU thread is a thread of the system, and the blocks run one after another. In a collective
//! every thread hands in its value, gets those of all, and works out its own result. It has only what
//! the generator uses, and shares no code with the device crate, or it would share its faults.

mod block;
mod launch;
pub mod matrix;
mod meeting;
mod memory;
pub mod operator;
pub mod raw;
mod warp;

pub use launch::launch;
pub use memory::shared_at_caller;

/// The part of `ptxkit::prelude` that generated kernels use.
pub mod prelude {
    pub use crate::model::block::Block;
    pub use crate::model::memory::{Global, Shared};
    pub use crate::shared;
}
