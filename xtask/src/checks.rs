//! `test-gpu`, `verify` and `ptx`.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use anyhow::{Result, ensure};
use ptxkit_build::Arch;
use ptxkit_test_tools::bundle::{self, ARCHS, Bundle, Options};
use ptxkit_test_tools::protocol::Job;
use ptxkit_test_tools::{Supervisor, driver, kernels};

use crate::project::{self, Program, SourceLines};

/// Writes the kernels that the checks whose names contain `filter` need, and gives the files.
pub fn write_ptx(
    arch: Arch,
    folder: &Path,
    filter: Option<&str>,
    lines: SourceLines,
) -> Result<Vec<PathBuf>> {
    project::make_folder(folder)?;
    let write = |module| project::write_kernels(module, arch, folder, lines);
    kernels::modules(arch.sm(), filter.unwrap_or_default()).map(write).collect()
}

/// Builds the worker while `kernels` runs, since a kernel crate's build uses one core.
fn build_beside<T>(worker: Program, kernels: impl FnOnce() -> Result<T>) -> Result<(PathBuf, T)> {
    thread::scope(|scope| {
        let worker = scope.spawn(|| worker.build());
        let built = kernels()?;
        Ok((worker.join().unwrap_or_else(|panic| resume_unwind(panic))?, built))
    })
}

/// Refuses a folder of another compiler's PTX that lacks a module. Gives the architectures that it has.
fn require_files<'a>(folder: &Path, archs: &[&'a str], options: &Options) -> Result<Vec<&'a str>> {
    let filter = options.selection.kernel_filter().unwrap_or_default();
    let mut complete = Vec::new();
    let mut lacking = Vec::new();
    for &arch in archs {
        let mut missing = Vec::new();
        for module in kernels::modules(arch.parse::<Arch>()?.sm(), filter) {
            if module != kernels::DEBUG_PANICS
                && kernels::read(folder, module.name, arch)?.is_none()
            {
                missing.push(kernels::file_name(module.name, arch));
            }
        }
        if missing.is_empty() { complete.push(arch) } else { lacking.extend(missing) }
    }
    ensure!(
        !complete.is_empty(),
        "{} lacks {}: build them, or choose other checks or another `--arch`",
        folder.display(),
        lacking.join(", ")
    );
    Ok(complete)
}

fn copy_ptx(from: &Path, to: &Path, options: &Options) -> Result<()> {
    project::make_folder(to)?;
    let archs = options.arch.as_deref().map_or(ARCHS.to_vec(), |arch| vec![arch]);
    for arch in require_files(from, &archs, options)? {
        for module in kernels::all() {
            if let Some(ptx) = kernels::read(from, module.name, arch)? {
                project::write_text(
                    &ptx,
                    &to.join(kernels::file_name(module.name, arch)),
                    SourceLines::Drop,
                )?;
            }
        }
    }
    Ok(())
}

/// Builds what a run needs, and gives the worker and the folder of kernels.
fn prepare(worker: Program, arch: &str, options: &Options) -> Result<(PathBuf, PathBuf)> {
    if let Some(folder) = &options.ptx {
        require_files(folder, &[arch], options)?;
        return Ok((worker.build()?, folder.clone()));
    }
    let folder = project::scratch("checks")?;
    let (worker, _) = build_beside(worker, || {
        write_ptx(arch.parse()?, &folder, options.selection.kernel_filter(), SourceLines::Keep)
    })?;
    Ok((worker, folder))
}

pub fn on_gpu(options: Options) -> Result<bool> {
    let arch = options.arch_for_card()?;
    let (worker, ptx) = prepare(Program::GPU_WORKER, &arch, &options)?;
    bundle::run_on_gpu(&worker, &ptx, arch, options)
}

pub fn bundle(options: &Options, folder: PathBuf) -> Result<()> {
    let (worker, ()) = build_beside(Program::GPU_WORKER, || {
        if let Some(from) = &options.ptx {
            return copy_ptx(from, &folder, options);
        }
        for arch in ARCHS {
            write_ptx(
                arch.parse()?,
                &folder,
                options.selection.kernel_filter(),
                SourceLines::Drop,
            )?;
        }
        Ok(())
    })?;
    kernels::remove_repeats(&folder)?;
    let bundle = Bundle(folder);
    project::copy(&worker, &bundle.worker())?;
    project::copy(&Program::RUNNER.build()?, &bundle.runner())?;
    bundle.save_defaults(options)?;
    println!("Copy {} to a machine with a card, and start `run` in it.", bundle.0.display());
    Ok(())
}

pub fn verify(options: Options, seed: Option<u64>) -> Result<bool> {
    match (seed, driver::find_card()) {
        (Some(seed), _) => println!("Using the simulator, with seed {seed}."),
        (None, Err(why)) => println!("Using the simulator, since {why}."),
        (None, Ok(card)) if card.sm < 80 => {
            println!("Using the simulator, since {} is older than sm_80.", card.name);
        }
        (None, Ok(card)) => {
            println!("Using the GPU, {}.", card.name);
            return on_gpu(options);
        }
    }
    let arch = options.arch.clone().unwrap_or_else(|| Arch::SM_90A.to_string());
    let (worker, ptx) = prepare(Program::SIMULATOR_WORKER, &arch, &options)?;
    let Options { selection, record, .. } = options;
    let job = Job { ptx, arch, seed: seed.unwrap_or(0), cuda: None, done: 0, selection };
    Supervisor { worker, job, patience: Duration::from_secs(600), record }.run(&mut io::stdout())
}
