//! `ptxkit run`: the simulator serves a program as its CUDA driver.
//!
//! The program loads a small library in the place of `libcuda`, which passes each call to this process. Each
//! file with a table of `FUNCTIONS` has one chapter of the driver API.

mod call;
mod card;
mod client;
mod context;
mod copy;
mod device;
mod graph;
mod launch;
mod memory;
mod module;
mod panic;
mod process;
#[path = "../../library/protocol.rs"]
mod protocol;
mod server;
mod status;
mod stream;
#[path = "../../library/symbols.rs"]
mod symbols;
mod tensor_map;
mod work;

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use self::card::Card;
use self::process::Rules;
use crate::checking::Checking;
use crate::report::{Report, say};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcuda.so.1"));

#[derive(clap::Args)]
#[command(after_help = "\
The program may use the driver API through any binding, with modules of PTX text. The CUDA runtime and the
libraries on it do not run. The status is 1 if there was a finding, and else the program's own.")]
pub struct Options {
    /// The card to play: 75, 80, 86, 89, 90, 100 or 120
    #[arg(long, value_name = "N", default_value = "90", value_parser = Card::named)]
    sm: &'static Card,
    /// Let calls succeed after a finding that the program can survive
    #[arg(long)]
    keep_going: bool,
    /// Do not count a trap or a panic as a finding, for tests that expect one. Calls still fail
    #[arg(long)]
    allow_traps: bool,
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten, next_help_heading = "Checking")]
    checking: Checking,
}

fn install(folder: &Path) -> std::io::Result<UnixListener> {
    fs::write(folder.join("libcuda.so.1"), LIBRARY)?;
    symlink("libcuda.so.1", folder.join("libcuda.so"))?;
    UnixListener::bind(folder.join("socket"))
}

fn run_program(command: &[OsString], folder: &Path) -> Result<ExitStatus> {
    let mut program = Command::new(&command[0]);
    program.args(&command[1..]).env(protocol::VARIABLE, folder.join("socket"));
    // The first is for the loader, and the second for a linker.
    for variable in ["LD_LIBRARY_PATH", "LIBRARY_PATH"] {
        let others = env::var_os(variable).filter(|paths| !paths.is_empty());
        let paths = [folder.to_owned()].into_iter().chain(others.iter().flat_map(env::split_paths));
        program.env(variable, env::join_paths(paths)?);
    }
    // The program gets to end in its own way, and the folder is then removed.
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGTERM])?;
    let mut child =
        program.spawn().with_context(|| format!("cannot start {}", command[0].display()))?;
    let id = rustix::process::Pid::from_child(&child);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for signal in signals
            .wait()
            .filter(|&signal| signal != SIGCHLD)
            .filter_map(rustix::process::Signal::from_named_raw)
        {
            rustix::process::kill_process(id, signal)?;
        }
    }
}

pub fn run(
    Options { sm: card, keep_going, allow_traps, command, checking }: Options,
) -> Result<ExitCode> {
    let folder = tempfile::Builder::new()
        .prefix("ptxkit-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let listener = install(folder.path()).with_context(|| {
        format!("cannot use {}: set TMPDIR to a folder with a short path", folder.path().display())
    })?;
    let report = Report::new(&checking, &[])?;
    let rules = Arc::new(Rules { card, keep_going, allow_traps, checking, report });
    let served = Arc::clone(&rules);
    thread::spawn(move || server::serve(&listener, &served));

    let status = run_program(&command, folder.path())?;
    let Rules { report, checking, .. } = &*rules;
    let (launches, findings) = report.finish()?;
    let verdict = match (launches, findings) {
        (0, 0) => "the program launched no kernel through the driver API".to_owned(),
        (_, 0) => format!("launches: {launches}; no finding {}", checking.describe()),
        _ => format!("launches: {launches}; findings: {findings}"),
    };
    say(&format!("ptxkit: simulated an sm_{} card, and used no GPU; {verdict}", card.sm));
    let own = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(2);
    Ok(ExitCode::from(if findings > 0 { 1 } else { own as u8 }))
}
