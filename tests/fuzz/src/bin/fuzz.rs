//! The worker of `cargo xtask fuzz`. It is apart so that xtask need not build the simulator.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ptxkit_build::Arch;
use ptxkit_fuzz::Campaign;
use ptxkit_fuzz::bundle::Bundle;

/// Checks the seeds from FIRST to just before END; `cargo xtask fuzz` starts it
#[derive(Parser)]
struct Arguments {
    checkout: PathBuf,
    scratch: PathBuf,
    first: u64,
    end: u64,
    #[arg(long)]
    arch: Option<Arch>,
    #[arg(long)]
    bundle: Option<PathBuf>,
    #[arg(long)]
    safe: bool,
}

fn main() -> ExitCode {
    let Arguments { checkout, scratch, first, end, arch, bundle, safe } = Arguments::parse();
    let campaign =
        Campaign { checkout, scratch, seeds: first..end, arch, bundle: bundle.map(Bundle) };
    if safe {
        let tally = campaign.run_safe().inspect(|tally| println!("{tally}"));
        return ptxkit_test_tools::exit_code(tally.map(|tally| tally.is_clean()));
    }
    let summary = campaign.run().inspect(|summary| println!("{summary}"));
    ptxkit_test_tools::exit_code(summary.map(|summary| summary.is_clean()))
}
