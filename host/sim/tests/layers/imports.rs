//! Reads from source text which modules name which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// For each module, the others that it names.
pub type Graph = BTreeMap<String, BTreeSet<String>>;

/// The Rust files at or under a path.
pub fn files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.into()));
    }
    fs::read_dir(path).unwrap().flat_map(|entry| files(&entry.unwrap().path())).collect()
}

/// A file without its lines of comment.
pub fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// What follows each `root::` in `code`, with braces multiplied out: `a::{b, c}` is `a::b` and `a::c`.
pub fn paths(code: &str, root: &str) -> Vec<String> {
    let prefix = format!("{root}::");
    let starts = code.match_indices(&prefix).filter(|(at, _)| !code[..*at].ends_with(is_in_name));
    starts.flat_map(|(at, _)| expand(&mut &code[at + prefix.len()..])).collect()
}

/// Takes one path, or one tree of them, from the start of `rest`.
fn expand(rest: &mut &str) -> Vec<String> {
    *rest = rest.trim_start();
    let end = rest.find(|it| !is_in_name(it) && !":*".contains(it)).unwrap_or(rest.len());
    let head = &rest[..end];
    *rest = &rest[end..];
    if !rest.starts_with('{') {
        return Vec::from_iter((!head.is_empty()).then(|| head.to_owned()));
    }
    let mut found = Vec::new();
    while !rest.starts_with('}') {
        *rest = &rest[1..];
        found.extend(expand(rest).into_iter().map(|tail| format!("{head}{tail}")));
        *rest = &rest[rest.find([',', '}']).expect("a brace is closed")..];
    }
    *rest = &rest[1..];
    found
}

pub fn first_name(path: &str) -> &str {
    path.split(':').next().unwrap()
}

/// The modules that lie directly in a folder, each with its code.
pub fn modules(folder: &Path) -> BTreeMap<String, String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        (name, files(&path).iter().map(|file| code(file) + "\n").collect())
    };
    paths.map(read).filter(|(name, _)| name != "lib" && name != "mod").collect()
}

/// The modules that are on a cycle, or import one that is.
pub fn tangled(mut graph: Graph) -> Vec<String> {
    let is_leaf =
        |graph: &Graph, name: &String| graph[name].iter().all(|it| !graph.contains_key(it));
    while let Some(leaf) = graph.keys().find(|name| is_leaf(&graph, name)).cloned() {
        graph.remove(&leaf);
    }
    graph.into_keys().collect()
}

#[test]
fn trees_are_multiplied_out() {
    let code = "use crate::{A, b::{self, C as D},\n}; my_crate::E; crate::f::G::<u8>()";
    assert_eq!(paths(code, "crate"), ["A", "b::self", "b::C", "f::G::"]);
}

#[test]
fn a_cycle_is_found() {
    let graph = |edges: [(&str, &str); 3]| {
        edges.map(|(from, to)| (from.to_owned(), [to.to_owned()].into())).into()
    };
    assert_eq!(tangled(graph([("a", "b"), ("b", "a"), ("c", "d")])), ["a", "b"]);
    assert!(tangled(graph([("a", "b"), ("b", "c"), ("c", "d")])).is_empty());
}
