//! The `run` of a bundle. It starts itself as the worker, again after each fault.

use std::process::ExitCode;
use std::time::Duration;
use std::{env, io};

use anyhow::Result;
use clap::Parser;
use ptxkit_test_tools::Supervisor;
use ptxkit_test_tools::protocol::{Job, Selection};

/// Runs the generated kernels of this folder on this machine's GPU
#[derive(Parser)]
struct Arguments {}

fn supervise() -> Result<bool> {
    let worker = env::current_exe()?;
    let job = Job {
        ptx: worker.with_file_name(""),
        arch: "the architectures shown".to_owned(),
        seed: 0,
        cuda: None,
        done: 0,
        selection: Selection::default(),
    };
    // This also bounds the driver's compilation of a module, which has no limit of its own.
    let patience = Duration::from_secs(180);
    Supervisor { worker, job, patience, record: None }.run(&mut io::stdout())
}

fn main() -> ExitCode {
    if let Ok(job) = Job::try_parse() {
        ptxkit_fuzz::bundle::work(&job);
        return ExitCode::SUCCESS;
    }
    let Arguments {} = Arguments::parse();
    ptxkit_test_tools::exit_code(supervise())
}
