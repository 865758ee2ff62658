//! Rewrites docs/instructions.md, and lists what the check kernels lack.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use ptxkit_build::Arch;
use ptxkit_evidence::{Contents, Found, PAGE, Place, absent, declared, page, root, unused};
use ptxkit_runner::record::Record;

/// Rewrites docs/instructions.md, and lists what the check kernels lack
#[derive(Parser)]
struct Options {
    /// Build only the crates of kernels whose names contain one of these, and leave the page alone
    crates: Vec<String>,
    /// For any other architecture, list only the required forms that are absent
    #[arg(long, default_value = "sm_90a")]
    arch: Arch,
    /// What `cargo xtask test-gpu --record` wrote, for the kernels as they are now
    #[arg(long, value_name = "FILE", conflicts_with_all = ["crates", "arch"])]
    gpu: Option<PathBuf>,
    /// The same from `cargo xtask verify` on the simulator
    #[arg(long, value_name = "FILE", conflicts_with_all = ["crates", "arch"])]
    simulator: Option<PathBuf>,
}

fn run(Options { crates, arch, gpu, simulator }: Options) -> Result<bool> {
    let mut packages: Vec<&str> = ptxkit_runner::kernels::packages(arch.sm(), "").collect();
    packages.retain(|name| crates.is_empty() || crates.iter().any(|part| name.contains(part)));
    ensure!(!packages.is_empty(), "no crate of kernels has one of {crates:?} in its name");
    let mut found = Found::default();
    for package in packages {
        eprintln!("Building {package} for {arch}");
        found.add(package, arch)?;
    }
    let mut gaps: Vec<String> =
        absent(&found, arch).iter().map(|form| format!("required: {form}")).collect();
    if arch == Arch::SM_90A {
        let functions = declared()?;
        gaps.extend(unused(&functions, &found).iter().map(|line| format!("in no kernel: {line}")));
        if crates.is_empty() {
            let contents = Contents::new(&functions, &found);
            for (file, place) in [(gpu, Place::Gpu), (simulator, Place::Simulator)] {
                file.iter().try_for_each(|file| contents.save(&Record::read(file)?, place))?;
                eprintln!("{place:?} has not run: {}", contents.launched(place)?.idle.join(", "));
            }
            std::fs::write(root().join(PAGE), page(&functions, &found)?)?;
            eprintln!("Wrote {PAGE}");
        }
    }
    gaps.iter().for_each(|gap| println!("{gap}"));
    Ok(gaps.is_empty())
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(is_complete) => ExitCode::from(u8::from(!is_complete)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
