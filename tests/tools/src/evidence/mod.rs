//! Works out how each instruction is tested, by looking for the device crate's forms in the PTX of
//! the check kernels, and those kernels in the records of runs.
//!
//! `cargo xtask evidence` rewrites docs/instructions.md, and lists what no kernel has.

mod declared;
mod kernels;
mod launches;
mod page;
mod required;
mod shape;

pub use declared::{Function, declared};
pub use kernels::Found;
pub use launches::{Contents, Launched, Place};
pub use page::{page, unused};
pub use required::absent;

/// The page, from the root of the workspace.
pub const PAGE: &str = "docs/instructions.md";
