//! Which kernels a run of the checks launched. docs/instructions.md is made from such records.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// One run's launches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The device and the build.
    pub source: String,
    /// The kernels that were launched by checks that did not fail.
    pub kernels: BTreeSet<String>,
}

impl Record {
    /// Reads the file that `--record` wrote.
    pub fn read(file: &Path) -> Result<Self> {
        let wrong = || format!("{} is not a file that `--record` wrote", file.display());
        serde_json::from_slice(&fs::read(file).with_context(wrong)?).with_context(wrong)
    }

    pub(crate) fn write(&self, file: &Path) -> Result<()> {
        fs::write(file, serde_json::to_string_pretty(self)?)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}
