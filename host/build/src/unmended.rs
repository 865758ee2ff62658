//! Finds, in the IR that rustc has printed, what it gets wrong when it compiles by itself.

use std::collections::HashMap;
use std::iter::successors;
use std::path::{Path, PathBuf};

use crate::problem::{Location, Problem};

/// The fault of an instruction, and the cure.
fn fault(line: &str) -> Option<(&'static str, &'static str)> {
    let code = line.strip_prefix("  ")?.split(", !").next()?;
    let code =
        code.split_once(" = ").filter(|_| code.starts_with('%')).map_or(code, |(_, rest)| rest);
    let words: Vec<&str> = code.split([' ', ',', '>']).filter(|word| !word.is_empty()).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let calls = |name: &str| words.iter().any(|word| word.starts_with(name));
    let wide_cast = ("a cast between a float and a 128-bit integer", "cast each 64-bit half");
    let own_atomic = "use `ptxkit::atomic::Atomic`";
    Some(match *words.first()? {
        "frem" => ("`%` on floats", "use `fmodf` or `fmod` of the `libm` crate"),
        "fptosi" | "fptoui" | "sitofp" | "uitofp" if has(&["i128"]) => wide_cast,
        "call" | "tail" if calls("@llvm.fptosi.sat.i128") || calls("@llvm.fptoui.sat.i128") => {
            wide_cast
        }
        "fence" if calls("syncscope(\"singlethread") => {
            ("`compiler_fence`", "use an empty `asm!(\"\")`")
        }
        "atomicrmw" | "cmpxchg" if code.ends_with("align 1") || code.ends_with("align 2") => {
            ("an update of one of `core`'s atomics of 1 or 2 bytes", "use an `AtomicU32`")
        }
        "atomicrmw" if !has(&["monotonic"]) => {
            ("an update of one of `core`'s atomics that is not `Relaxed`", own_atomic)
        }
        _ => return None,
    })
}

/// The value of `name: value` in a node of debug information.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) =
        node.split_once(&format!("({name}: ")).or(node.split_once(&format!(" {name}: ")))?;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([',', ')']).next(),
    }
}

/// LLVM writes a special byte as a backslash and two hexadecimal digits, and a backslash as two.
fn unescaped(text: &str) -> String {
    let encoded = text.replace('%', "%25").replace("\\\\", "%5C").replace('\\', "%");
    percent_encoding::percent_decode_str(&encoded).decode_utf8_lossy().into_owned()
}

pub fn problems(ir: &str, libraries: &[PathBuf]) -> Vec<Problem> {
    let nodes: HashMap<&str, &str> = ir
        .lines()
        .filter(|line| line.starts_with('!'))
        .filter_map(|line| line.split_once(" = "))
        .collect();
    let follow = |node: &str, name: &str| nodes.get(field(node, name)?).copied();
    let location = |node: &str| {
        let file = follow(follow(node, "scope")?, "file")?;
        let path = Path::new(&unescaped(field(file, "directory")?))
            .join(unescaped(field(file, "filename")?));
        let number = |name: &str| field(node, name).and_then(|text| text.parse().ok()).unwrap_or(0);
        let is_users = !libraries.iter().any(|folder| path.starts_with(folder));
        is_users.then(|| Location {
            file: path.display().to_string(),
            line: number("line"),
            column: number("column"),
        })
    };
    let problem = |line: &str| {
        let (what, cure) = fault(line)?;
        let innermost = line
            .split_once("!dbg ")
            .and_then(|(_, rest)| nodes.get(rest.split(',').next()?).copied());
        Some(Problem::new(
            format!(
                "rustc cannot compile {what} correctly for a GPU, and this toolchain has no LLVM with which ptxkit could"
            ),
            successors(innermost, |node| follow(node, "inlinedAt")).find_map(location),
            format!("{cure}, or build with a toolchain that has `lib/libLLVM`"),
        ))
    };
    ir.lines().filter_map(problem).collect()
}
