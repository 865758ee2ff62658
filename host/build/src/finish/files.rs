//! The source files that a module's `.file` lines list.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// Ends the `.file` line of a file that is not the user's.
pub const LIBRARY: &str = " // library";

pub struct Files {
    paths: HashMap<u64, String>,
    libraries: HashSet<u64>,
}

impl Files {
    /// A file inside one of `library_folders` is not the user's.
    pub fn listed_in(lines: &[&str], library_folders: &[PathBuf]) -> Self {
        let entries = lines.iter().filter_map(|line| file_entry(line.trim()));
        let paths: HashMap<u64, String> =
            entries.map(|(number, path)| (number, unescaped(path))).collect();
        let is_library =
            |path: &str| library_folders.iter().any(|folder| Path::new(path).starts_with(folder));
        let libraries =
            paths.iter().filter(|(_, path)| is_library(path)).map(|(number, _)| *number).collect();
        Self { paths, libraries }
    }

    /// For a finished module, in which a comment says which files are not the user's.
    pub fn marked_in(lines: &[&str]) -> Self {
        let marked: Vec<&str> =
            lines.iter().filter_map(|line| line.strip_suffix(LIBRARY)).collect();
        let mut files = Self::listed_in(lines, &[]);
        let libraries = Self::listed_in(&marked, &[]);
        files.libraries.extend(libraries.paths.keys());
        files.paths.extend(libraries.paths);
        files
    }

    pub fn path(&self, number: u64) -> &str {
        self.paths.get(&number).map_or("(an unknown file)", String::as_str)
    }

    pub fn is_library(&self, number: u64) -> bool {
        self.libraries.contains(&number)
    }
}

/// The number and the path of a `.file` line, with LLVM's escapes still in it.
pub fn file_entry(text: &str) -> Option<(u64, &str)> {
    let (number, path) = text.strip_prefix(".file\t")?.split_once(" \"")?;
    Some((number.parse().ok()?, path.strip_suffix('"')?))
}

/// LLVM puts a backslash before `"` and `\`, and writes a byte that is not ASCII in octal.
fn unescaped(path: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = path.as_bytes();
    loop {
        rest = match rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                bytes.push((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'));
                after
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                bytes.push(*byte);
                after
            }
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_read_and_folders_match_whole() {
        let lines =
            ["\t.file\t1 \"/caf\\303\\251 \\\"x\\\"/a.rs\"", "\t.file\t2 \"/caf\\303\\251/b.rs\""];
        let files = Files::listed_in(&lines, &["/café".into()]);
        assert_eq!(files.path(1), "/café \"x\"/a.rs");
        assert!(!files.is_library(1) && files.is_library(2));
    }
}
