//! Runs the checks in a child process, and reports them.
//!
//! A trap ends a process's use of the GPU, a stuck kernel ends only with its process, and a program
//! that is linked to CUDA cannot start without a driver. So this side never links to CUDA, and
//! starts a new worker whenever one is lost.

pub mod bench;
pub mod bundle;
pub mod driver;
pub mod kernels;
pub mod protocol;
pub mod record;
mod report;
mod supervisor;
#[cfg(feature = "with-cuda")]
pub mod with_cuda;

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
