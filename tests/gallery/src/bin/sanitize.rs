//! Runs the gallery on a card, plainly and under each tool of compute-sanitizer. Faults that could
//! hang the card are left out. Status 1 means that a twin went wrong, or was reported.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ptxkit_gallery::sanitizer::{OUTCOME, RIGHT, Results, TOOLS, outcomes};
use ptxkit_gallery::{Kernel, Marks, cases};
use ptxkit_host::{Device, Error};

const PTX: &str = "gallery.ptx";
const KINDS: &str = "kinds.txt";
/// Workers for each tool. One that runs many kernels saves the seconds that a start takes.
const WORKERS: usize = 3;

/// Compares compute-sanitizer with the simulator on the gallery
#[derive(Parser)]
enum Task {
    /// Put the kernels and this program into a folder, which then needs no Rust
    Bundle { folder: PathBuf },
    /// Run a bundle, print the table, and leave each tool's log in the folder
    Run { folder: PathBuf },
    /// Print the table again, from the logs of a run
    Table { folder: PathBuf },
    /// Launch kernels, up to the first that spoils the context
    #[command(hide = true)]
    Work { folder: PathBuf, kernels: Vec<String> },
}

fn bundle(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(PTX), ptxkit_gallery::build()?)?;
    let kinds = cases().map(|case| Ok(Marks::of(case)?.kind + "\n"));
    fs::write(folder.join(KINDS), kinds.collect::<Result<String>>()?)?;
    let program = env::current_exe()?;
    let copy = folder.join("sanitize");
    ensure!(copy.canonicalize().ok() != Some(program.clone()), "choose another folder");
    fs::copy(program, copy)?;
    Ok(())
}

fn work(folder: &Path, names: &[String]) -> Result<()> {
    let device = Device::new()?;
    device.set_time_limit(Some(Duration::from_secs(10)));
    let module = device.load(fs::read_to_string(folder.join(PTX))?.as_str())?;
    for name in names {
        let kernel = Kernel::all_that_end().find(|kernel| kernel.name() == *name);
        let kernel =
            kernel.with_context(|| format!("`{name}` is no kernel that is sure to end"))?;
        // SAFETY: this process does nothing else.
        let result = unsafe { kernel.run(&module) };
        let outcome = match result {
            Ok(ref output) if *output == kernel.expected() => RIGHT,
            Ok(_) => "wrong result",
            Err(Error::TimeLimit(_)) => "timed out",
            Err(ref error) if error.is_kernel_failure() => "crash",
            Err(error) => return Err(error.into()),
        };
        println!("{OUTCOME}{name} {outcome}");
        if result.is_err() {
            break;
        }
    }
    Ok(())
}

/// Starts workers until each of `kernels` has run, and gives all that they printed.
fn supervise(folder: &Path, tool: Option<&str>, mut kernels: &[String]) -> Result<String> {
    let program = env::current_exe()?;
    let mut logs = String::new();
    while !kernels.is_empty() {
        let mut command =
            Command::new(tool.map_or(program.as_path(), |_| "compute-sanitizer".as_ref()));
        if let Some(tool) = tool {
            command
                .args(["--tool", tool, "--print-limit=0", "--show-backtrace=device"])
                .arg(&program);
        }
        let output = command.arg("work").arg(folder).args(kernels).output();
        let output = output.context("cannot start a worker; is compute-sanitizer in PATH?")?;
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let finished = outcomes(&log).count();
        ensure!(finished > 0, "a worker for {tool:?} did not finish `{}`:\n{log}", kernels[0]);
        kernels = &kernels[finished..];
        logs += &log;
    }
    Ok(logs)
}

/// Each tool, and then none.
fn tools() -> impl Iterator<Item = Option<&'static str>> {
    TOOLS.map(Some).into_iter().chain([None])
}

fn log_path(folder: &Path, tool: Option<&str>) -> PathBuf {
    folder.join(format!("{}.log", tool.unwrap_or("plain")))
}

fn run(folder: &Path) -> Result<()> {
    ensure!(folder.join(PTX).is_file(), "{} is no bundle: make it first", folder.display());
    let names: Vec<_> = Kernel::all_that_end().map(Kernel::name).collect();
    thread::scope(|scope| {
        let start = |tool| {
            let shares = names.chunks(names.len().div_ceil(WORKERS));
            let workers = shares.map(|share| scope.spawn(move || supervise(folder, tool, share)));
            (tool, workers.collect::<Vec<_>>())
        };
        for (tool, workers) in tools().map(start).collect::<Vec<_>>() {
            let logs = workers.into_iter().map(|worker| worker.join().expect("no worker panics"));
            fs::write(log_path(folder, tool), logs.collect::<Result<String>>()?)?;
        }
        Ok(())
    })
}

fn table(folder: &Path) -> Result<bool> {
    let read = |path: PathBuf| fs::read_to_string(&path).with_context(|| format!("no {path:?}"));
    let kinds = read(folder.join(KINDS))?;
    let mut results = Results::default();
    for tool in tools() {
        results.read(tool, &read(log_path(folder, tool))?);
    }
    println!("{}", results.table(kinds.lines()));
    let bad_twins = results.bad_twins();
    println!("{} of {} twins are wrong or reported", bad_twins.len(), cases().count());
    bad_twins.iter().for_each(|twin| println!("  {twin}"));
    Ok(bad_twins.is_empty())
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Bundle { folder } => bundle(&folder).map(|()| true),
        Task::Run { folder } => run(&folder).and_then(|()| table(&folder)),
        Task::Table { folder } => table(&folder),
        Task::Work { folder, kernels } => work(&folder, &kernels).map(|()| true),
    };
    passed.map(|passed| u8::from(!passed).into()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        2.into()
    })
}
