//! `fuzz`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use ptxkit_test_tools::bundle::ARCHS;
use ptxkit_test_tools::workspace::root;

use crate::project::{self, Program};

#[derive(clap::Args)]
pub struct Options {
    /// The first seed
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    first: u64,
    /// How many seeds to check, with one kernel for each
    #[arg(long, value_name = "N", default_value_t = 192, value_parser = value_parser!(u64).range(1..))]
    count: u64,
    /// The architecture of all kernels [default: the seeds take turns]
    #[arg(long, value_parser = ARCHS)]
    arch: Option<String>,
    /// Also put the kernels that pass into this folder; its `run` tries them on a card, with no Rust
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// Generate safe kernels instead, and check that the simulator finds nothing in those that build
    #[arg(long, conflicts_with = "bundle")]
    safe: bool,
}

pub fn run(Options { first, count, arch, bundle, safe }: Options) -> Result<bool> {
    let end = first.checked_add(count).context("`--first` plus `--count` must be below 2^64")?;
    if let Some(folder) = &bundle {
        project::make_folder(folder)?;
        project::copy(&Program::FUZZ_RUNNER.build()?, &folder.join("run"))?;
    }
    let mut worker = Command::new(Program::FUZZ_WORKER.build()?);
    worker.args([root(), project::scratch("fuzz")?]);
    worker.args([first, end].map(|seed| seed.to_string()));
    worker.args(arch.map(|arch| format!("--arch={arch}")));
    worker.args(bundle.as_ref().map(|folder| format!("--bundle={}", folder.display())));
    worker.args(safe.then_some("--safe"));
    let status = worker.status()?;
    let Some(code @ (0 | 1)) = status.code() else {
        bail!("the checks ended early, with {status}")
    };
    if let Some(folder) = bundle {
        println!("Copy {} to a machine with a card, and start `run` in it.", folder.display());
    }
    Ok(code == 0)
}
