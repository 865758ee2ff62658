//! `doctor`. It installs nothing.

use anyhow::{Context, Result};
use ptxkit_build::toolchain;
use ptxkit_host::{Error, driver};

/// Prints one part, and says whether it was found.
fn show(part: &str, needed_for: &str, found: Result<String>) -> bool {
    match &found {
        Ok(what) => println!("found    {part}: {what}"),
        Err(why) => {
            println!("missing  {part}, which {needed_for}");
            why.to_string()
                .lines()
                .filter(|line| !line.is_empty())
                .for_each(|line| println!("{:11}{line}", ""));
        }
    }
    found.is_ok()
}

fn rustc() -> Result<String> {
    Ok(toolchain::untested_rustc()?.map_or_else(toolchain::rustc_version, Ok)?)
}

fn rust_src() -> Result<String> {
    Ok(toolchain::find_rust_src()?.display().to_string())
}

fn cuda() -> Result<String> {
    let cuda = toolchain::find_cuda()?;
    Ok(format!("{} in {}", cuda.version()?, cuda.root().display()))
}

fn ptxas() -> Result<String> {
    let ptxas =
        toolchain::find_ptxas()?.context("install the CUDA toolkit, or set PTXKIT_PTXAS")?;
    Ok(ptxas.display().to_string())
}

fn reason(error: Error) -> anyhow::Error {
    match error {
        Error::NoGpu(why) => anyhow::Error::msg(why),
        other => other.into(),
    }
}

fn driver() -> Result<String> {
    let (major, minor) = driver::version().map_err(|error| {
        anyhow::anyhow!(
            "{}.\nInstall it from your distribution, or from nvidia.com/drivers.",
            reason(error)
        )
    })?;
    Ok(format!("for CUDA up to {major}.{minor}"))
}

fn cards() -> Result<String> {
    let describe = |(number, card): (usize, driver::Card)| {
        format!("{number} is {} (sm_{})", card.name, card.sm)
    };
    Ok(Vec::from_iter(driver::cards().map_err(reason)?.into_iter().enumerate().map(describe))
        .join(", "))
}

pub fn run() -> Result<()> {
    let can_build = show("rustc", "everything needs", rustc())
        & show("rust-src", "building kernels needs", rust_src());
    show("ptxas", "embeds machine code, so that a program starts sooner", ptxas());
    show("CUDA toolkit", "only `cust`, and the checks in ptxkit's checkout, need", cuda());
    show("NVIDIA driver", "running on a card needs", driver());
    show("card", "the simulator can stand in for", cards());

    if let Ok(cache) = toolchain::cache_dir() {
        println!("\nWhat ptxkit installs or compiles for all projects is in {}.", cache.display());
    }
    if let Ok(cuda) = toolchain::find_cuda() {
        println!("To build with `cust`, set CUDA_LIBRARY_PATH to {}.", cuda.root().display());
    }
    anyhow::ensure!(can_build, "kernels cannot be built yet: run the command above");
    Ok(())
}
