//! A folder that runs the benchmarks, with no Rust and no CUDA toolkit.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, ensure};

use crate::driver;
use crate::kernels::{ALGORITHMS, ATTENTION, EVERYDAY, FULL_GEMM, JOBS, Module, SAFE};

/// The program in such a folder that is linked to CUDA.
pub const WORKER: &str = "bench-gpu";

/// The files in it that make attention a PyTorch operator.
pub const OPERATOR: [&str; 2] = ["attention.py", "libptxkit_pytorch.so"];

/// The options of `cargo xtask bench`, and of its bundle's `run`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Run only the cases whose names contain this
    pub filter: Option<String>,
    /// Also write the results to this file, separated by tabs
    #[arg(long, value_name = "FILE")]
    pub tsv: Option<PathBuf>,
}

/// Cases that share their kernels and their peers.
#[derive(Clone, Copy, Debug)]
pub struct Suite {
    /// Its peers are in `tests/bench/peers/NAME.cu`, if they need compiling.
    pub name: &'static str,
    /// Its kernels.
    pub module: Module,
    /// How the names of its cases begin.
    stems: &'static [&'static str],
}

const SUITES: [Suite; 6] = [
    Suite { name: "everyday", module: EVERYDAY, stems: &["kernel"] },
    Suite { name: "safe", module: SAFE, stems: &["kernel"] },
    Suite {
        name: "algorithms",
        module: ALGORITHMS,
        stems: &["sum", "reduce", "scan", "sort", "select", "histogram", "topk"],
    },
    Suite { name: "gemm", module: FULL_GEMM, stems: &["gemm"] },
    Suite { name: "attention", module: ATTENTION, stems: &["attention", "decode"] },
    Suite { name: "host", module: ALGORITHMS, stems: &["host"] },
];

impl Suite {
    /// Its own module, and any that it loads beside that.
    pub fn modules(self) -> impl Iterator<Item = Module> {
        [self.module].into_iter().chain((self.name == "algorithms").then_some(JOBS))
    }
}

impl Options {
    /// The suites that the filter begins with, or else all.
    pub fn suites(&self) -> Vec<Suite> {
        let filter = self.filter.as_deref().unwrap_or_default();
        let is_named = |suite: &Suite| suite.stems.iter().any(|stem| filter.starts_with(stem));
        let named: Vec<Suite> = SUITES.into_iter().filter(is_named).collect();
        if named.is_empty() { SUITES.to_vec() } else { named }
    }

    /// Runs the benchmarks in `folder`.
    pub fn run(&self, folder: &Path) -> Result<ExitCode> {
        require_card()?;
        let mut worker = Command::new(folder.join(WORKER));
        worker.args(self.tsv.iter().flat_map(|file| ["--tsv".as_ref(), file.as_os_str()]));
        let status = worker.arg("--").args(&self.filter).status();
        let status =
            status.with_context(|| format!("{} is not a whole bundle", folder.display()))?;
        Ok(ExitCode::from(
            status.code().with_context(|| format!("the benchmarks ended with {status}"))? as u8,
        ))
    }
}

/// Fails unless there is a card that the benchmarks run on.
pub fn require_card() -> Result<()> {
    let card = driver::find_card().map_err(|why| {
        anyhow!("there is no GPU to measure: {why}.\n`cargo xtask bench --bundle DIR` builds for another machine.")
    })?;
    ensure!(
        card.sm >= 80,
        "the benchmarks need sm_80 or later, and {} is sm_{}",
        card.name,
        card.sm
    );
    Ok(())
}
