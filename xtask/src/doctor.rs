//! `doctor`. It installs nothing.

use anyhow::Result;
use ptxkit_build::toolchain;
use ptxkit_test_tools::driver::{self, Driver};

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

fn driver() -> Result<String> {
    let driver = Driver::find().map_err(|why| {
        anyhow::anyhow!("{why}. Install it from your distribution, or from nvidia.com/drivers.")
    })?;
    Ok(format!("for CUDA up to {}", driver.version()?))
}

pub fn run() -> Result<bool> {
    let card = driver::find_card().map(|card| format!("{} (sm_{})", card.name, card.sm));
    let can_build = show("rustc", "everything needs", rustc())
        & show("rust-src", "building kernels needs", rust_src());
    show("CUDA toolkit", "`test-gpu`, `launch` and `parity` need", cuda());
    show("NVIDIA driver", "running on a card needs", driver());
    let has_card = show("card", "`test-gpu` and `launch` need", card);

    let device = if has_card { "the card" } else { "the simulator" };
    println!("\n`cargo xtask verify` will use {device}.");
    if let Ok(cache) = toolchain::cache_dir() {
        println!("What ptxkit installs or compiles for all projects is in {}.", cache.display());
    }
    if let Ok(cuda) = toolchain::find_cuda() {
        let root = cuda.root().display();
        println!("For `cargo … --features gpu`, set CUDA_LIBRARY_PATH to {root}.");
    }
    anyhow::ensure!(
        can_build,
        "kernels cannot be built yet: run the command above, or `cargo xtask verify`, which tries it"
    );
    Ok(true)
}
