//! `evidence`: rewrites docs/instructions.md, and lists what the check kernels lack.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ptxkit_build::Arch;
use ptxkit_test_tools::evidence::{Contents, Found, PAGE, Place, absent, declared, page, unused};
use ptxkit_test_tools::kernels::{self, Module};
use ptxkit_test_tools::record::Record;
use ptxkit_test_tools::workspace::root;

#[derive(clap::Args)]
pub struct Options {
    /// Build only the modules whose names contain one of these, and leave the page alone
    filters: Vec<String>,
    /// For any other architecture, list only the required forms that are absent
    #[arg(long, default_value = "sm_90a")]
    arch: Arch,
    /// What `cargo xtask test-gpu --record` wrote, for the kernels as they are now
    #[arg(long, value_name = "FILE", conflicts_with_all = ["filters", "arch"])]
    gpu: Option<PathBuf>,
    /// The same from `cargo xtask verify` on the simulator
    #[arg(long, value_name = "FILE", conflicts_with_all = ["filters", "arch"])]
    simulator: Option<PathBuf>,
}

pub fn run(Options { filters, arch, gpu, simulator }: Options) -> Result<bool> {
    let mut modules: Vec<Module> = kernels::modules(arch.sm(), "").collect();
    modules.retain(|Module { name, .. }| {
        filters.is_empty() || filters.iter().any(|part| name.contains(part))
    });
    ensure!(!modules.is_empty(), "no module has one of {filters:?} in its name");
    let mut found = Found::default();
    for module in modules {
        eprintln!("Building {} for {arch}", module.name);
        found.add(module, arch)?;
    }
    let mut gaps: Vec<String> =
        absent(&found, arch).iter().map(|form| format!("required: {form}")).collect();
    if arch == Arch::SM_90A {
        let functions = declared()?;
        gaps.extend(unused(&functions, &found).iter().map(|line| format!("in no kernel: {line}")));
        if filters.is_empty() {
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
