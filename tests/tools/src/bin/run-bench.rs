//! The `run` of a bundle of benchmarks.

use std::process::ExitCode;

use clap::Parser;
use ptxkit_test_tools::bench::Options;

/// Times ptxkit's kernels beside their peers, on this machine's GPU
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Arguments { options } = Arguments::parse();
    let folder = std::env::current_exe().map(|program| program.with_file_name(""));
    let outcome = folder.map_err(Into::into).and_then(|folder| options.run(&folder));
    outcome.unwrap_or_else(|error| ptxkit_test_tools::exit_code(Err(error)))
}
