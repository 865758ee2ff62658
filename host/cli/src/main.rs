//! The `ptxkit` command. Status 0 is a pass, 1 a finding or a failed kernel, and 2 bad input or a missing
//! prerequisite.

mod argument;
mod doctor;
mod input;
mod new;
mod options;
mod output;
mod run;
mod scalar;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use ptxkit_host::{Device, Error};

use options::Options;

/// Starts a project of GPU kernels in Rust, and runs any PTX file
#[derive(Parser)]
#[command(name = "ptxkit", version)]
enum Command {
    /// Make a project with a kernel and a test
    New(new::Options),
    /// Run one kernel of a PTX file on the simulator, which reports races and misuse
    Sim(Options),
    /// Run one kernel of a PTX file on a GPU
    Launch(Options),
    /// Show what is installed, and how to get what is missing
    Doctor,
}

fn execute(command: &Command) -> Result<()> {
    match command {
        Command::New(options) => new::run(options)?,
        Command::Doctor => doctor::run()?,
        Command::Sim(options) => {
            run::run(&Device::simulator(options.settings()), options)?;
            let unchecked = if options.no_checks { "; races were not looked for" } else { "" };
            eprintln!("`{}`: no finding with seed {}{unchecked}", options.kernel, options.seed);
        }
        Command::Launch(options) => {
            let device = Device::gpu(options.card).map_err(|error| {
                anyhow::anyhow!("{error}.\n`sim` takes the same arguments, and needs no card")
            })?;
            device.set_time_limit(Some(options.time_limit));
            run::run(&device, options)?;
            eprintln!("`{}` ran on {}", options.kernel, device.name());
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    // With `| head`, a kernel's printing would otherwise end in a panic.
    sigpipe::reset();
    let Err(error) = execute(&Command::parse()) else { return ExitCode::SUCCESS };
    let cause = error.downcast_ref::<Error>();
    if let Some(findings @ Error::Findings(_)) = cause {
        eprintln!("{findings}");
        error.chain().rev().skip(1).for_each(|context| eprintln!("\nnote: {context}"));
    } else {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(if cause.is_some_and(Error::is_kernel_failure) { 1 } else { 2 })
}
