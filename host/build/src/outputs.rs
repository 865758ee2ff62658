//! Finds the files that rustc wrote for the kernel crate, and reads what they were made from.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::error::At;

/// The kernel crate's static library.
pub struct Library {
    /// Cargo's copy, which has the same name in every configuration.
    copy: PathBuf,
    /// Its name holds cargo's hash of the configuration, and so do the files beside it. With a path
    /// of our own in `--emit`, a build that cargo thinks fresh would leave stale PTX there.
    pub original: PathBuf,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Library {
    /// `files` are those that cargo reported for `package`.
    pub fn among(files: &[PathBuf], package: &str) -> Result<Self, Error> {
        let lost = || Error::Command {
            command: "cargo rustc".to_owned(),
            output: format!(
                "ptxkit does not know where this cargo keeps the original of {files:?}"
            ),
        };
        let is_library =
            |path: &PathBuf| path.extension().is_some_and(|extension| extension == "a");
        let copy = files.iter().find(|path| is_library(path)).ok_or_else(lost)?.clone();
        let bytes = fs::read(&copy).at(&copy)?;

        let in_new_layout = entries(&copy.with_file_name("build").join(package));
        let folders =
            in_new_layout.map(|unit| unit.join("out")).chain([copy.with_file_name("deps")]);
        for path in folders.flat_map(|folder| entries(&folder)).filter(is_library) {
            if path.metadata().at(&path)?.len() == bytes.len() as u64
                && fs::read(&path).at(&path)? == bytes
            {
                return Ok(Self { copy, original: path });
            }
        }
        Err(lost())
    }

    /// `libname-hash.a` has `name-hash.<extension>` beside it.
    pub fn beside(&self, extension: &str) -> PathBuf {
        let stem = self.original.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.strip_prefix("lib").unwrap_or(&stem);
        self.original.with_file_name(format!("{stem}.{extension}"))
    }

    /// The source files of the crate and of its path dependencies.
    pub fn sources(&self) -> Result<Vec<PathBuf>, Error> {
        sources_of(&self.copy)
    }

    /// The environment variables that the crate reads with `env!`.
    pub fn variables(&self) -> Result<Vec<String>, Error> {
        let dep_info = self.beside("d");
        let text = fs::read_to_string(&dep_info).at(&dep_info)?;
        let entries = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
        Ok(entries.flat_map(|entry| entry.split('=').next()).map(str::to_owned).collect())
    }
}

/// The source files of something that cargo has built.
pub fn sources_of(artifact: &Path) -> Result<Vec<PathBuf>, Error> {
    let dep_info = artifact.with_extension("d");
    Ok(prerequisites(&fs::read_to_string(&dep_info).at(&dep_info)?))
}

/// The files after the colon of a Makefile rule, in which cargo escapes only spaces.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.replace("\\ ", "\0");
    let files = rule.lines().next().unwrap_or_default().split(' ').skip(1);
    files.map(|file| file.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_keeps_spaces_and_colons_in_paths() {
        let files = prerequisites("/my\\ a:\\ b/libk.a: /my\\ a:\\ b/lib.rs /c,d.rs\n");
        assert_eq!(files, [Path::new("/my a: b/lib.rs"), Path::new("/c,d.rs")]);
    }
}
