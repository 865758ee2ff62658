//! The `run` of a bundle.

use std::process::ExitCode;

use clap::Parser;
use ptxkit_test_tools::bundle::{Bundle, Options};

/// Runs ptxkit's checks on this machine's GPU
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Arguments { options } = Arguments::parse();
    let folder = std::env::current_exe().map(|program| program.with_file_name(""));
    ptxkit_test_tools::exit_code(
        folder.map_err(Into::into).and_then(|folder| Bundle(folder).run(options)),
    )
}
