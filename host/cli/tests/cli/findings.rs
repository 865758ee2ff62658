//! How findings, outcomes and counts are shown.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use crate::{FORMS, Folder};

const SWAP: &str = "swap --grid 1 --block 2 --arg in:in --arg out:8:out";

#[test]
fn the_help_line_gives_a_flag_that_works() {
    let folder = Folder::with_forms();
    let stderr = folder.sim(&format!("racy.ptx {SWAP}"), 1).stderr;
    let flag =
        stderr.split('`').find(|part| part.starts_with("--allow data-race@forms.cu:")).unwrap();
    folder.sim(&format!("racy.ptx {SWAP} {flag}"), 0);
}

#[test]
fn json_has_both_lines_and_the_counts() {
    let folder = Folder::with_forms();
    folder
        .sim(&format!("racy.ptx {SWAP} --json report --profile"), 1)
        .says("simulated profile of `swap`");
    let report: Value = serde_json::from_slice(&folder.read("report")).unwrap();
    let finding = &report["findings"][0];
    assert_eq!([&report["simulated"], &finding["kind"]], [&Value::from(true), &"data-race".into()]);
    assert_eq!([&finding["sites"][0]["line"], &finding["sites"][1]["line"]], [23, 21]);
    assert!(
        report["profile"]
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["line"] == 20 && row["sectors_fetched"] == 1)
    );
}

#[test]
fn each_distinct_output_comes_with_a_seed_that_gives_it() {
    let folder = Folder::with_forms();
    let line = "k.ptx last_block --grid 3 --block 1 --arg out:4:out";
    let stderr = folder.sim(&format!("{line} --seeds 40"), 0).says("distinct outputs: 3").stderr;
    let first = folder.words("out");
    for (index, row) in stderr.lines().filter(|row| row.contains("--hunt")).enumerate() {
        folder.sim(&format!("{line} {}", row.split_once('(').unwrap().0), 0);
        assert!(row.ends_with(&format!("{:?}", folder.words("out"))), "{row}");
        assert_eq!(folder.words("out") == first, index == 0);
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::with_forms();
    folder.write("racy.ptx", FORMS.replace("bar.sync 0;", "").replace("forms.cu", "a\x1b[2J.cu"));
    folder.write("a\x1b[2J.cu", "\x1b]0;title\x07 \u{9b}x\n".repeat(30));
    let stderr = folder.sim(&format!("racy.ptx {SWAP}"), 1).says("title").stderr;
    assert!(!stderr.contains(|letter: char| letter.is_control() && letter != '\n'), "{stderr:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_output_or_too_little_memory_is_status_2_and_leaves_nothing() {
    let folder = Folder::new();
    let mut full = Command::new(env!("CARGO_BIN_EXE_ptxkit"));
    full.args(["sim", "k.ptx", "greet", "--grid=1", "--block=1"])
        .stdout(File::create("/dev/full").unwrap());
    let mut starved = Command::new("sh");
    starved.args([
        "-c",
        "ulimit -v 900000; exec \"$0\" sim k.ptx race --grid 1 --block 1 --arg out:2000000000:out",
    ]);
    starved.arg(env!("CARGO_BIN_EXE_ptxkit"));
    for mut command in [full, starved] {
        let output = command.current_dir(folder.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
