//! Imports run one way: `types`, then `raw`, then the typed layer.

use std::fs;
use std::path::{Path, PathBuf};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The top-level modules that a line of code names, in a file `depth` modules below the crate's root.
fn modules_named(line: &str, depth: usize) -> Vec<String> {
    let code = line.split("//").next().unwrap().replace(&"super::".repeat(depth), "crate::");
    let first_name = |path: &str| {
        path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().to_owned()
    };
    code.split("crate::").skip(1).map(first_name).collect()
}

fn assert_imports_only(layer: &str, allowed: &[&str]) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in files(&source.join(layer)) {
        let depth =
            path.strip_prefix(&source).unwrap().iter().filter(|part| *part != "mod.rs").count();
        let text = fs::read_to_string(&path).unwrap();
        // Old names are re-exported where they used to be, and nothing here uses them.
        for line in text.lines().filter(|line| !line.starts_with("pub use crate::deprecated::")) {
            for module in modules_named(line, depth) {
                assert!(
                    allowed.contains(&module.as_str()),
                    "{} imports `{module}`: {line}",
                    path.display()
                );
            }
        }
    }
}

/// The macros of `types`, which stand at the crate's root.
const MACROS: [&str; 5] = ["unroll", "if_sm", "__private", "__first_branch", "__second_branch"];

#[test]
fn types_import_neither_layer() {
    assert_imports_only("types", &[&MACROS[..], &["types", "arch"]].concat());
}

#[test]
fn raw_imports_only_types() {
    assert_imports_only("raw", &[&MACROS[..], &["types", "raw"]].concat());
}

#[test]
fn every_way_out_of_a_layer_is_seen() {
    assert_eq!(modules_named("use crate::mem::Plain; // crate::warp", 2), ["mem"]);
    assert_eq!(modules_named("super::super::math::min(a, b)", 2), ["math"]);
    assert_eq!(modules_named("use crate::{lane, raw};", 2), [""]);
    assert!(modules_named("use super::Mbarrier;", 2).is_empty());
}
