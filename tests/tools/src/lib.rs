//! What xtask and the test crates share: the runner of the checks, the list of their PTX modules, the
//! wrapper of ptxas, and the evidence for each instruction.
//!
//! The checks run in a child process. A trap ends a process's use of the GPU, a stuck kernel ends
//! only with its process, and a program that is linked to CUDA cannot start without a driver. So this
//! crate never links to CUDA, and starts a new worker whenever one is lost.

pub mod bench;
pub mod bundle;
pub mod driver;
#[cfg(feature = "build")]
pub mod evidence;
pub mod kernels;
pub mod protocol;
#[cfg(feature = "build")]
pub mod ptxas;
pub mod record;
mod report;
mod supervisor;
#[cfg(feature = "with-cuda")]
pub mod with_cuda;
#[cfg(feature = "build")]
pub mod workspace;

use std::process::ExitCode;

pub use supervisor::Supervisor;

/// Prints an error, and gives status 2 for it, 1 for a failure and 0 for a pass.
pub fn exit_code(passed: anyhow::Result<bool>) -> ExitCode {
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
