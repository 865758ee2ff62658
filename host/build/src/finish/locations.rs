//! Rewrites the debug information as `nvcc -lineinfo` would write it.
//!
//! LLVM's `.loc` names only the innermost inlined function, which is one of ours, and keeps the
//! user's line in DWARF that ptxas rejects. This puts the callers into `.loc … inlined_at`, and
//! drops the DWARF. The simulator, compute-sanitizer and ncu all read the result.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;

use super::dwarf::{self, Inlined, Place};
use super::files::{Files, LIBRARY, file_entry};
use super::messages::{Site, Spot};
use super::panics::Panics;
use super::{comments, owners};
use crate::Error;
use crate::outline::statements::CHAIN;
use crate::sysroot::hash_of;

/// What `#[kernel]` calls the user's function. Its caller is only the attribute.
const KERNEL_BODY: &str = "__ptxkit_body";

/// A place in the source, and the function that it is in if that was inlined.
type Frame<'a> = (Place, &'a str);

pub fn rewrite(ptx: &str, libraries: &[PathBuf]) -> Result<String, Error> {
    let (lines, comments) = comments::split(ptx);
    let calls = dwarf::inlined_calls(&lines).map_err(|cause| Error::Command {
        command: "rustc".to_owned(),
        output: format!("its debug information cannot be read: {cause}"),
    })?;
    let owners = match comments.iter().all(|comment| comment.is_empty()) {
        true => owners::by_ranges(&calls, &lines),
        false => owners::by_comments(&calls, &comments),
    };
    let files = Files::listed_in(&lines, libraries);

    let mut out = Writer::default();
    let mut place = None;
    let mut in_section = false;
    let mut has_stopped = false;
    // The frames of the one branch to each label.
    let (mut branches, mut label) = (HashMap::new(), "");
    for (line, owner) in lines.iter().zip(owners) {
        let text = line.trim();
        if in_section || text.starts_with(".section") {
            in_section = !text.ends_with('}');
        } else if let Some(numbers) = text.strip_prefix(".loc\t") {
            let numbers = numbers.split_whitespace().map_while(|number| number.parse().ok());
            place = Place::try_from(numbers.collect::<Vec<u64>>()).ok();
        } else if let Some(target) = text.strip_suffix(", debug") {
            out.line(target);
        } else if file_entry(text).is_some_and(|(number, _)| files.is_library(number)) {
            out.line(&format!("{line}{LIBRARY}"));
        } else if *line == "}" {
            place = None;
            out.end_function();
        } else if let Some(place) = place.filter(|_| is_instruction(text)) {
            let mut frames = frames(place, owner, &calls);
            if let Some((_, target)) = text
                .strip_suffix(';')
                .filter(|it| it.contains("bra"))
                .and_then(|it| it.rsplit_once(char::is_whitespace))
            {
                branches
                    .entry(target)
                    .and_modify(|only| *only = Vec::new())
                    .or_insert_with(|| frames.clone());
            } else if text == "trap; exit;" {
                leave_macro(&mut frames, branches.get(label).map_or(&[], Vec::as_slice), &files);
            }
            // Line 0 is code that LLVM merged. The call that covers it may be any of its sources.
            if place[1] != 0 {
                out.locate(shown(&frames, &files));
            }
            if [".aligned", "bar.", "call"].iter().any(|part| text.contains(part)) {
                out.line(&format!("{CHAIN}{}", hash_of(&frames)));
            }
            // LLVM also puts a trap after whatever does not return.
            match text == "trap; exit;" && !has_stopped {
                true => out.panic(&panic_site(&frames, &files)),
                false => out.line(line),
            }
            has_stopped = text.starts_with("trap;") || text == "exit;";
        } else if !is_noise(text) {
            has_stopped &= !text.ends_with(':');
            label = text.strip_suffix(':').unwrap_or(label);
            out.line(line);
        }
    }
    Ok(out.finish())
}

fn is_instruction(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_lowercase() || first == '@' || first == '{')
        && text.len() > 1
}

/// Labels that only the DWARF used.
fn is_noise(text: &str) -> bool {
    let labels = ["$L__tmp", "$L__func_begin", "$L__func_end", "$L__sec_end"];
    labels.iter().any(|label| text.starts_with(label))
}

/// The frames of an instruction, outermost first.
fn frames(mut place: Place, mut owner: Option<usize>, calls: &[Inlined]) -> Vec<Frame<'_>> {
    let mut frames = Vec::new();
    while let Some(call) = owner.map(|index| &calls[index])
        && call.function != KERNEL_BODY
    {
        frames.push((place, call.function.split('<').next().unwrap_or_default()));
        (place, owner) = (call.call, call.parent);
    }
    frames.push((place, ""));
    // Line 0 stands for code that the compiler merged from several lines.
    frames.retain(|([_, line, _], _)| *line != 0);
    frames.reverse();
    frames
}

/// Rust-CUDA places an inlined panic inside `core`'s macro. The branch to it has the caller's line.
fn leave_macro<'a>(frames: &mut [Frame<'a>], branch: &[Frame<'a>], files: &Files) {
    let is_in_macro =
        |([file, ..], _): &Frame<'_>| files.path(*file).ends_with("core/src/panic.rs");
    if let Some(depth) = frames.iter().position(is_in_macro)
        && let Some(&([file, line, _], _)) = branch.get(depth)
        && branch[..depth] == frames[..depth]
    {
        frames[depth].0 = [file, line, 0];
    }
}

/// How many frames there are up to the user's last.
fn user_depth(frames: &[Frame<'_>], files: &Files) -> usize {
    frames.iter().rposition(|([file, ..], _)| !files.is_library(*file)).map_or(0, |last| last + 1)
}

/// The user's frames, and then the library function that the last one called.
fn shown<'a>(frames: &[Frame<'a>], files: &Files) -> Vec<Frame<'a>> {
    let users = frames.iter().filter(|([file, ..], _)| !files.is_library(*file));
    users.chain(frames.get(user_depth(frames, files))).copied().collect()
}

fn panic_site<'a>(frames: &[Frame<'a>], files: &'a Files) -> Site<'a> {
    let (callers, callees) = frames.split_at(user_depth(frames, files).max(1).min(frames.len()));
    let spot = |&([file, line, column], function): &Frame<'a>| Spot {
        function,
        file: files.path(file),
        line,
        column,
    };
    Site {
        user: spot(callers.last().unwrap_or(&([0; 3], ""))),
        callees: callees.iter().map(spot).collect(),
    }
}

#[derive(Default)]
struct Writer<'a> {
    text: String,
    current: Vec<Frame<'a>>,
    /// The number of each function's name in `.debug_str`.
    names: HashMap<&'a str, usize>,
    strings: String,
    panics: Panics,
    /// Where in `text` the module's declarations can go, and the current function's.
    module_start: usize,
    body_start: usize,
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
        if line == "{" {
            self.body_start = self.text.len();
        } else if line.starts_with(".address_size") {
            self.module_start = self.text.len();
        }
    }

    fn panic(&mut self, site: &Site<'_>) {
        let jump = self.panics.jump(site);
        self.line(&jump);
    }

    fn end_function(&mut self) {
        if let Some((declaration, report)) = self.panics.writer.end_function() {
            self.text.insert_str(self.body_start, declaration);
            self.line(&report);
        }
        self.current.clear();
        self.line("}");
    }

    /// An `inlined_at` must name the place of an earlier `.loc`, so the callers come first.
    fn locate(&mut self, frames: Vec<Frame<'a>>) {
        if frames == self.current {
            return;
        }
        let common = frames.iter().zip(&self.current).take_while(|(new, old)| new == old).count();
        for index in common.min(frames.len().saturating_sub(1))..frames.len() {
            let ([file, line, column], function) = frames[index];
            let _ = write!(self.text, "\t.loc\t{file} {line} {column}");
            if let Some(([file, line, column], _)) = frames[..index].last() {
                let name = self.name(function);
                let _ = write!(
                    self.text,
                    ", function_name $L__name{name}, inlined_at {file} {line} {column}"
                );
            }
            self.text.push('\n');
        }
        self.current = frames;
    }

    fn name(&mut self, function: &'a str) -> usize {
        let next = self.names.len();
        *self.names.entry(function).or_insert_with(|| {
            let bytes: String = function.bytes().map(|byte| format!("{byte},")).collect();
            let _ = writeln!(self.strings, "$L__name{next}:\n.b8 {bytes}0");
            next
        })
    }

    fn finish(mut self) -> String {
        self.text.insert_str(self.module_start, &self.panics.writer.header());
        match self.strings.is_empty() {
            true => self.text,
            false => format!("{}\t.section\t.debug_str\n\t{{\n{}\t}}\n", self.text, self.strings),
        }
    }
}
