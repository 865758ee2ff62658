//! The `ptxkit` binary, as a user runs it.

mod arguments;
#[cfg(target_os = "linux")]
mod driver;
mod files;
mod findings;
mod launches;
mod new;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const KERNELS: &str = include_str!("kernels.ptx");
const FORMS: &str = include_str!("forms.ptx");

/// A working folder that holds `k.ptx`, and the words 1 and 2 in `in`.
struct Folder(TempDir);

struct Outcome {
    stdout: Vec<u8>,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("k.ptx", KERNELS);
        folder.write("in", [1, 0, 0, 0, 2, 0, 0, 0]);
        folder
    }

    /// Its `k.ptx` is another module, and `racy.ptx` is that without its barrier.
    fn with_forms() -> Self {
        let folder = Self::new();
        folder.write("k.ptx", FORMS);
        folder.write("racy.ptx", FORMS.replace("bar.sync 0;", ""));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn words(&self, name: &str) -> Vec<u32> {
        self.read(name).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    /// Runs `ptxkit sim`, and checks its status. In `line`, `␣` is a space within a word.
    #[track_caller]
    fn sim(&self, line: &str, status: i32) -> Outcome {
        self.run(&format!("sim {line}"), status)
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_ptxkit"))
            .current_dir(self.0.path())
            .args(line.split_whitespace().map(|word| word.replace('␣', " ")))
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{stderr}");
        Outcome { stdout: output.stdout, stderr }
    }
}

impl Outcome {
    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in:\n{}", self.stderr);
        self
    }
}
