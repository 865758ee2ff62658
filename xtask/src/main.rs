//! `cargo xtask …`. Status 0 is a pass, 1 a failed check or a finding, and 2 bad input or a missing
//! prerequisite.

mod bench;
mod checks;
mod evidence;
mod fuzz;
mod lint;
mod parity;
mod project;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use ptxkit_build::Arch;
use ptxkit_test_tools::bundle::Options;

use project::{Program, SourceLines};

/// Builds, checks and measures ptxkit
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the checks on a real card
    TestGpu {
        #[command(flatten)]
        options: Options,
        /// Run nothing, and put everything into this folder; its `run` needs no Rust
        #[arg(long, value_name = "DIR")]
        bundle: Option<PathBuf>,
    },
    /// Run the checks on a GPU if there is one, and else on the simulator
    Verify {
        #[command(flatten)]
        options: Options,
        /// Use the simulator, with this schedule
        #[arg(long)]
        seed: Option<u64>,
    },
    /// Generate kernels from seeds, and compare their PTX with the same Rust on the host
    Fuzz(fuzz::Options),
    /// Compare the SASS of each intrinsic with that of its CUDA C++ twin
    Parity {
        /// Show only the rows whose names contain this
        filter: Option<String>,
        /// Take the Rust side from this folder, where another compiler has put it
        #[arg(long, value_name = "DIR")]
        ptx: Option<PathBuf>,
    },
    /// Write the PTX of every check kernel
    Ptx {
        /// The architecture, such as sm_90
        #[arg(long)]
        arch: Arch,
        /// The folder to write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Run one kernel of a PTX file on the simulator
    #[command(disable_help_flag = true)]
    Sim {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Run one kernel of a PTX file on a GPU
    #[command(disable_help_flag = true)]
    Launch {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Run a program with the simulator as its CUDA driver
    #[command(disable_help_flag = true)]
    Run {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Time our kernels beside their peers, on a GPU
    Bench {
        #[command(flatten)]
        options: ptxkit_test_tools::bench::Options,
        /// Run nothing, and put everything into this folder; its `run` needs no Rust
        #[arg(long, value_name = "DIR")]
        bundle: Option<PathBuf>,
    },
    /// Rewrite docs/instructions.md, and list what the check kernels lack
    Evidence(evidence::Options),
    /// Show what was found, and how to get what is missing
    Doctor,
    /// Run clippy on the code that only the GPU has, for stock rustc and for Rust-CUDA
    Lint,
}

/// Runs a subcommand of `ptxkit`.
fn forward(subcommand: &str, arguments: &[OsString]) -> Result<ExitCode> {
    let status = std::process::Command::new(Program::CLI.build()?)
        .arg(subcommand)
        .args(arguments)
        .status()?;
    let code = status.code().with_context(|| format!("`{subcommand}` ended with {status}"))?;
    Ok(ExitCode::from(code as u8))
}

fn main() -> ExitCode {
    let fail = |error: anyhow::Error| ptxkit_test_tools::exit_code(Err(error));
    ptxkit_test_tools::exit_code(match Task::parse() {
        Task::TestGpu { options, bundle: None } => checks::on_gpu(options),
        Task::TestGpu { options, bundle: Some(folder) } => {
            checks::bundle(&options, folder).map(|()| true)
        }
        Task::Verify { options, seed } => checks::verify(options, seed),
        Task::Fuzz(options) => fuzz::run(options),
        Task::Parity { filter, ptx } => {
            parity::run(filter.as_deref().unwrap_or_default(), ptx.as_deref())
        }
        Task::Ptx { arch, out } => {
            checks::write_ptx(arch, &out, None, SourceLines::Keep).map(|files| {
                files.iter().for_each(|file| println!("Wrote {}", file.display()));
                true
            })
        }
        Task::Sim { arguments } => {
            return forward("sim", &arguments).unwrap_or_else(fail);
        }
        Task::Launch { arguments } => return forward("launch", &arguments).unwrap_or_else(fail),
        Task::Run { arguments } => return forward("run", &arguments).unwrap_or_else(fail),
        Task::Bench { options, bundle } => {
            return bench::run(&options, bundle).unwrap_or_else(fail);
        }
        Task::Evidence(options) => evidence::run(options),
        Task::Doctor => return forward("doctor", &[]).unwrap_or_else(fail),
        Task::Lint => lint::run(),
    })
}
