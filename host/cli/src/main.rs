//! The `ptxkit` command. Status 0 is a pass, 1 a finding or a failed kernel, and 2 bad input or a missing
//! prerequisite.

mod argument;
mod checking;
mod doctor;
#[cfg(target_os = "linux")]
mod driver;
mod input;
mod memory;
mod names;
mod new;
mod npy;
mod options;
mod outcomes;
mod output;
mod report;
mod run;
mod scalar;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use ptxkit_host::{Device, Error};

use options::Options;
use report::say;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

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
    /// Run a program with the simulator as its CUDA driver
    #[cfg(target_os = "linux")]
    Run(driver::Options),
    /// Show what is installed, and how to get what is missing
    Doctor,
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        #[cfg(target_os = "linux")]
        Command::Run(options) => return driver::run(options),
        Command::New(options) => new::run(&options)?,
        Command::Sim(ref options) => {
            let device = Device::simulator(options.checking.settings());
            device.with_simulator(|simulator| simulator.print_to(std::io::stdout()));
            if let Some(kernel) = run::run(&device, options)? {
                say(&format!("`{kernel}`: no finding {}", options.checking.describe()));
            }
        }
        Command::Launch(ref options) => {
            let device = Device::gpu(options.card).map_err(|error| {
                anyhow::anyhow!("{error}.\n`sim` takes the same arguments, and needs no card")
            })?;
            device.set_time_limit(Some(options.time_limit));
            if let Some(kernel) = run::run(&device, options)? {
                say(&format!("`{kernel}` ran on {}", device.name()));
            }
        }
        Command::Doctor => doctor::run()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let command = Command::parse();
    // With `| head`, a kernel's printing ends the run as it would any other tool's.
    if matches!(command, Command::Sim(_) | Command::Launch(_) | Command::Doctor) {
        sigpipe::reset();
    }
    execute(command).unwrap_or_else(|error| {
        let cause = error.downcast_ref::<Error>();
        match cause {
            // The report has shown them.
            Some(Error::Findings(_)) => {
                error.chain().rev().skip(1).for_each(|context| say(&format!("note: {context}")))
            }
            _ => say(&format!("error: {error:#}")),
        }
        ExitCode::from(if cause.is_some_and(Error::is_kernel_failure) { 1 } else { 2 })
    })
}
