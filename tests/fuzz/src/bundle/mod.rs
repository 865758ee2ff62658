//! A folder that runs the kernels that the simulator has cleared on a card, with no Rust.
//!
//! It holds only PTX and expected outputs. Its `run` has the generator, and makes the inputs again.

mod worker;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ptxkit_build::Arch;
use serde::{Deserialize, Serialize};

use crate::batch::Cleared;
use crate::words;
use crate::workshop::write;

pub use worker::work;

/// The folder.
#[derive(Clone, Debug)]
pub struct Bundle(pub PathBuf);

/// A line of the index: one module, and its kernels in the order of their expected outputs.
#[derive(Serialize, Deserialize)]
struct Entry {
    arch: String,
    seeds: Vec<u64>,
}

impl Bundle {
    fn index(&self) -> PathBuf {
        self.0.join("index.jsonl")
    }

    fn file(&self, entry: &Entry, extension: &str) -> PathBuf {
        let first = entry.seeds.first().copied().unwrap_or_default();
        self.0.join(format!("{first}.{}.{extension}", entry.arch))
    }

    /// Starts an empty index.
    pub(crate) fn clear(&self) -> Result<()> {
        write(&self.index(), "")
    }

    pub(crate) fn add(&self, cleared: &Cleared, arch: Arch) -> Result<()> {
        let Cleared { ptx, outputs } = cleared;
        if outputs.is_empty() {
            return Ok(());
        }
        let entry =
            Entry { arch: arch.to_string(), seeds: outputs.iter().map(|one| one.0).collect() };
        let is_code = |line: &&str| line.split_whitespace().next() != Some(".loc");
        write(
            &self.file(&entry, "ptx"),
            ptx.split_inclusive('\n').filter(is_code).collect::<String>(),
        )?;
        write(
            &self.file(&entry, "expected"),
            words::to_bytes(outputs.iter().flat_map(|one| &one.1)),
        )?;
        let mut index = File::options().append(true).open(self.index())?;
        Ok(writeln!(index, "{}", serde_json::to_string(&entry)?)?)
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let text = fs::read_to_string(self.index()).with_context(|| self.incomplete())?;
        let entries = text.lines().map(serde_json::from_str).collect::<Result<_, _>>();
        entries.with_context(|| self.incomplete())
    }

    fn incomplete(&self) -> String {
        format!("{} is not a whole bundle: copy all of its files", self.0.display())
    }
}
