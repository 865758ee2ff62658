//! A folder that runs the checks on a card, with no Rust and no CUDA toolkit.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};

use crate::Supervisor;
use crate::driver::{self, Card};
use crate::protocol::{Job, Selection};

/// The architectures that the checks run for.
pub const ARCHS: [&str; 3] = ["sm_80", "sm_90", "sm_90a"];

/// The options of `cargo xtask test-gpu`, and of a bundle's `run`.
#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// The build to run [default: the card's own]
    #[arg(long, value_parser = ARCHS)]
    pub arch: Option<String>,
    /// Take the kernels from this folder, where another compiler has put the files that `ptx` writes
    #[arg(long, value_name = "DIR")]
    #[serde(skip)]
    pub ptx: Option<PathBuf>,
    /// Write the names of the kernels that were launched to this file
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub selection: Selection,
}

impl Options {
    /// Finds the card, and gives the architecture to run on it.
    pub fn arch_for_card(&self) -> Result<String> {
        let card = driver::find_card().map_err(|why| {
            anyhow!("there is no GPU to test: {why}.\n`cargo xtask verify` runs the same checks on the simulator.")
        })?;
        choose_arch(self.arch.as_deref(), &card)
    }
}

/// The best of [`ARCHS`] for a card of sm_80 or later.
pub fn own_arch(sm: u32) -> &'static str {
    match sm {
        90 => "sm_90a",
        91.. => "sm_90",
        _ => "sm_80",
    }
}

fn choose_arch(wanted: Option<&str>, Card { name, sm, .. }: &Card) -> Result<String> {
    ensure!(*sm >= 80, "the checks need sm_80 or later, and {name} is sm_{sm}");
    let own = own_arch(*sm);
    let arch = wanted.unwrap_or(own);
    let runs = arch == "sm_80" || arch == own || *sm == 90;
    ensure!(runs, "{name} is sm_{sm}, and cannot run {arch}: use `--arch {own}`");
    Ok(arch.to_owned())
}

/// Where each part of a bundle is.
#[derive(Clone, Debug)]
pub struct Bundle(pub PathBuf);

impl Bundle {
    /// The program that users start.
    pub fn runner(&self) -> PathBuf {
        self.0.join("run")
    }

    /// The program that is linked to CUDA.
    pub fn worker(&self) -> PathBuf {
        self.0.join("check-gpu")
    }

    /// The options that the bundle was made with, which `run` uses where it is given none.
    pub fn defaults(&self) -> PathBuf {
        self.0.join("options.json")
    }

    /// Records the [defaults](Self::defaults).
    pub fn save_defaults(&self, options: &Options) -> Result<()> {
        Ok(fs::write(self.defaults(), serde_json::to_string(options)?)?)
    }

    /// Runs the checks, and says whether none failed.
    pub fn run(&self, mut options: Options) -> Result<bool> {
        let incomplete =
            || format!("{} is not a whole bundle: copy all of its files", self.0.display());
        let text = fs::read_to_string(self.defaults()).with_context(incomplete)?;
        let defaults: Options = serde_json::from_str(&text).with_context(incomplete)?;
        options.arch = options.arch.or(defaults.arch);
        options.selection.filter = options.selection.filter.or(defaults.selection.filter);
        options.selection.drill |= defaults.selection.drill;
        options.selection.soak = options.selection.soak.or(defaults.selection.soak);
        let arch = options.arch_for_card()?;
        let ptx = options.ptx.clone().unwrap_or_else(|| self.0.clone());
        run_on_gpu(&self.worker(), &ptx, arch, options)
    }
}

/// Runs the checks with this worker and this folder of PTX, and says whether none failed.
pub fn run_on_gpu(worker: &Path, ptx: &Path, arch: String, options: Options) -> Result<bool> {
    let Options { selection, record, .. } = options;
    let cuda = Some(driver::find_card()?.cuda);
    let job = Job { ptx: ptx.to_owned(), arch, seed: 0, cuda, done: 0, selection };
    let patience = Duration::from_secs(180);
    Supervisor { worker: worker.to_owned(), job, patience, record }.run(&mut io::stdout())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_runs_only_what_it_has() {
        let choose =
            |wanted, sm| choose_arch(wanted, &Card { name: "card".into(), sm, cuda: 0 }).ok();
        assert_eq!(choose(None, 75), None);
        assert_eq!(choose(None, 86).unwrap(), "sm_80");
        assert_eq!(choose(Some("sm_90"), 89), None);
        assert_eq!(choose(Some("sm_80"), 90).unwrap(), "sm_80");
        assert_eq!(choose(None, 90).unwrap(), "sm_90a");
        assert_eq!(choose(Some("sm_90a"), 120), None);
        assert_eq!(choose(None, 120).unwrap(), "sm_90");
    }
}
