//! What reaches the driver, and in which order. A card hides most faults in that, since its driver often
//! waits of its own accord. So each test runs itself again, with a stand-in for the driver.

#![cfg(target_os = "linux")]

mod opening;
mod queueing;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

use ptxkit_host::Error;

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake-driver");
    fs::create_dir_all(&folder).unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "tests/driver/fake_libcuda.rs", "-o"]);
    assert!(rustc.arg(folder.join("libcuda.so.1")).status().unwrap().success());
    folder
});

/// Runs `program` in a child process with these variables, and gives the driver's calls and what the
/// program has printed with [`say`]. In the child, only that one of a test's programs runs.
#[track_caller]
fn transcript(
    variables: &[(&str, &str)],
    program: impl FnOnce() -> Result<(), Error>,
) -> Option<String> {
    let key = format!("{} {variables:?}", std::panic::Location::caller());
    if let Ok(chosen) = env::var("FAKE_PROGRAM") {
        if chosen == key {
            program().unwrap_or_else(say);
        }
        return None;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", "--quiet", thread::current().name().unwrap()]);
    child.env("FAKE_PROGRAM", key).env("LD_LIBRARY_PATH", &*FOLDER).env_remove("PTXKIT_DEVICE");
    let output = child.envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    Some(Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("> "))).join(" "))
}

fn say(text: impl std::fmt::Display) {
    println!("> {}", text.to_string().replace('\n', " "));
}

/// Asserts that the transcript has this run of words.
#[track_caller]
fn expect(part: &str, variables: &[(&str, &str)], program: impl FnOnce() -> Result<(), Error>) {
    if let Some(text) = transcript(variables, program) {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
