//! What results cannot show: a scope that is too wide, a copied barrier, a wasted shuffle.

mod atomics;
mod core_groups;
mod everyday;
mod fences;
mod old_names;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::{CORE, Module};
use ptxkit_test_tools::workspace;

fn ptx(module: Module, arch: Arch) -> &'static str {
    static BUILT: LazyLock<Mutex<HashMap<(Module, Arch), &str>>> = LazyLock::new(Mutex::default);
    BUILT.lock().unwrap_or_else(PoisonError::into_inner).entry((module, arch)).or_insert_with(
        || {
            let built = workspace::build(module, arch).unwrap_or_else(|error| panic!("{error}"));
            built.text().to_owned().leak()
        },
    )
}

fn kernel_names(ptx: &str) -> Vec<&str> {
    ptx.split(".entry ").skip(1).map(|rest| rest.split('(').next().unwrap()).collect()
}

/// A kernel's text, from its name to its last brace.
fn kernel<'a>(ptx: &'a str, name: &str) -> &'a str {
    let (_, rest) =
        ptx.split_once(&format!(".entry {name}(")).unwrap_or_else(|| panic!("no kernel {name}"));
    rest.split_once("\n}").unwrap().0
}

/// The opcodes that begin with one of `starts`, in order.
fn opcodes<'a>(text: &'a str, starts: &[&str]) -> Vec<&'a str> {
    let words = text.split(|letter: char| letter.is_whitespace() || letter == ';');
    words.filter(|word| starts.iter().any(|start| word.starts_with(start))).collect()
}
