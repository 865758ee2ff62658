//! Compiles a crate of `ptxkit` kernels to PTX, with stock rustc and no CUDA.
//!
//! Make the kernel crate a dependency of the host crate, and give the host crate this `build.rs`:
//!
//! ```no_run
//! ptxkit_build::Builder::new("my-kernels").embed();
//! ```
//!
//! `ptxkit_host::include_kernels!("my-kernels")` then holds its PTX for sm_80 and sm_90, with machine code if
//! ptxas is installed. `include_ptx!` gives the PTX alone.

mod arch;
mod backend;
mod builder;
mod builds;
mod cargo;
mod check;
mod diagnostics;
mod error;
mod features;
mod finish;
mod included;
mod llvm;
mod outer;
mod outline;
mod outputs;
mod packaged;
mod problem;
mod progress;
mod project;
mod rust_cuda;
mod script;
mod spread;
mod sysroot;
pub mod toolchain;
mod unmended;

pub use arch::Arch;
pub use builder::{Builder, Ptx};
pub use error::Error;
