//! The worker of `cargo xtask bench`. docs/performance.md has the method.

mod algorithms;
mod attention;
mod bench;
mod clock;
mod everyday;
mod gemm;
mod host;
mod pytorch;
mod safe;
mod table;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use ptxkit_test_tools::bench::Options;

use bench::Bench;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Print the milliseconds of this process's first sum, and do nothing else
    #[arg(long, hide = true)]
    first_sum: Option<host::Code>,
}

fn run(options: Options) -> Result<bool> {
    let suites = options.suites();
    let mut is_right = true;
    let bench = Bench::open(options)?;
    for suite in suites.into_iter().filter(|suite| bench.has(*suite)) {
        let run = match suite.name {
            "everyday" => everyday::run,
            "algorithms" => algorithms::run,
            "attention" => attention::run,
            "safe" => safe::run,
            "host" => host::run,
            _ => gemm::run,
        };
        if let Err(error) = run(&bench, &bench.ptx(suite)?) {
            eprintln!("error: the {} cases failed: {error:#}", suite.name);
            is_right = false;
        }
    }
    ensure!(
        !is_right || bench.has_rows(),
        "no case in this build matches the filter; try `kernel`, `sort` or `gemm`"
    );
    Ok(is_right)
}

fn main() -> ExitCode {
    let Arguments { options, first_sum } = Arguments::parse();
    ptxkit_test_tools::exit_code(first_sum.map_or_else(|| run(options), host::first_sum))
}
