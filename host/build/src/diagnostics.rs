//! Chooses among rustc's messages, and points them at the user's code.

use std::collections::HashSet;
use std::iter::successors;
use std::path::{Path, PathBuf};

use cargo_metadata::CompilerMessage;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

pub const FAILED_CONSTANT: &str = "[E0080]";

fn text(diagnostic: &Diagnostic) -> &str {
    diagnostic.rendered.as_deref().unwrap_or_default()
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
}

/// This note follows a failed constant, and names the call that needed it.
fn names_caller(diagnostic: &Diagnostic) -> bool {
    diagnostic.message.contains("while instantiating")
}

/// rustc shows a failed check where the library makes it. The mistake is at the user's call.
fn at_caller(error: &Diagnostic, caller: &Diagnostic) -> String {
    let cause = error.message.trim_start_matches("evaluation panicked: ");
    let snippet = text(caller).lines().skip(1).filter(|line| !line.trim_start().starts_with("= "));
    let function = caller.message.split_once("instantiating ").map_or("", |(_, function)| function);
    let snippet = snippet.collect::<Vec<_>>().join("\n");
    format!("error{FAILED_CONSTANT}: {cause}\n{}\n  = note: in {function}\n\n", snippet.trim_end())
}

/// Why the build failed. Warnings are left to the host's build of the same crate.
pub fn explain(messages: &[CompilerMessage], libraries: &[PathBuf]) -> String {
    let is_in_library = |diagnostic: &Diagnostic| {
        let primary = diagnostic.spans.iter().find(|span| span.is_primary);
        let outside_macros =
            successors(primary, |span| Some(&span.expansion.as_ref()?.span)).last();
        outside_macros.is_some_and(|span| {
            libraries.iter().any(|folder| Path::new(&span.file_name).starts_with(folder))
        })
    };
    let mut said = messages
        .iter()
        .map(|said| &said.message)
        .filter(|it| is_error(it) || names_caller(it))
        .peekable();
    let mut errors = Vec::new();
    while let Some(diagnostic) = said.next() {
        errors.push((diagnostic, said.next_if(|next| names_caller(next))));
    }
    // A check that fails at the user's call may fail again further in.
    let is_users = |caller: Option<&Diagnostic>| caller.is_some_and(|it| !is_in_library(it));
    let placed: HashSet<&str> =
        errors.iter().filter(|it| is_users(it.1)).map(|it| it.0.message.as_str()).collect();
    errors.retain(|&(error, caller)| {
        is_users(caller) || !is_in_library(error) || !placed.contains(error.message.as_str())
    });
    let render = |&(error, caller): &(&Diagnostic, Option<&Diagnostic>)| match caller {
        Some(caller) if is_in_library(error) => at_caller(error, caller),
        _ => [text(error), caller.map_or("", text)].concat(),
    };
    let out: String = errors.iter().map(render).collect();
    let twice = messages
        .iter()
        .find_map(|said| said.message.message.strip_suffix("': symbol multiply defined!"));
    if let Some((_, name)) = twice.and_then(|text| text.rsplit_once('\'')) {
        return format!("error: two crates both have a kernel or symbol `{name}`: rename one\n");
    }
    match messages.iter().find(|said| is_error(&said.message)) {
        // The errors after the first follow from it, and rustc's advice is for another target.
        Some(first) if out.contains("can't find crate for `std`") => {
            let lines =
                out.lines().take_while(|line| !line.is_empty()).filter(|line| !line.contains("= "));
            format!(
                "{}\nIt is `{}` that needs it. A GPU has no `std`: begin the kernel crate with \
                 `#![no_std]`, and turn off the `std` feature of its dependencies.\n",
                lines.collect::<Vec<_>>().join("\n"),
                first.target.name
            )
        }
        _ => out,
    }
}
