//! Finds a panic's message. The compiler has dropped the text, but each trap has its place in the
//! source, and the message is written there.

use std::collections::HashMap;
use std::fs;

/// The longest message, in characters.
const LIMIT: usize = 240;

/// The panics that rustc itself inserts, and others of `core` that have no plain text in its source.
const CAUSES: [(&str, &str); 14] = [
    ("panic_bounds_check", "index out of bounds"),
    ("slice_index_fail", "range out of bounds"),
    ("unwrap_failed", "`unwrap` or `expect` found no value"),
    ("expect_failed", "`unwrap` or `expect` found no value"),
    ("panic_const_div_by_zero", "attempt to divide by zero"),
    ("panic_const_rem_by_zero", "attempt to divide by zero"),
    ("panic_const_add_overflow", "attempt to add with overflow"),
    ("panic_const_sub_overflow", "attempt to subtract with overflow"),
    ("panic_const_mul_overflow", "attempt to multiply with overflow"),
    ("panic_const_div_overflow", "attempt to divide with overflow"),
    ("panic_const_rem_overflow", "attempt to calculate the remainder with overflow"),
    ("panic_const_neg_overflow", "attempt to negate with overflow"),
    ("panic_const_shl_overflow", "attempt to shift left with overflow"),
    ("panic_const_shr_overflow", "attempt to shift right with overflow"),
];

#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub function: &'a str,
    pub file: &'a str,
    pub line: u64,
    pub column: u64,
}

pub struct Site<'a> {
    /// Where the panic is in the user's code.
    pub user: Spot<'a>,
    /// The way from there to the trap, through library code.
    pub callees: Vec<Spot<'a>>,
}

/// The lines of the files that have been read.
#[derive(Default)]
pub struct Sources(HashMap<String, Vec<String>>);

impl Sources {
    fn call_at(&mut self, spot: Spot<'_>) -> Option<String> {
        let lines = self.0.entry(spot.file.to_owned()).or_insert_with(|| {
            let source = fs::read_to_string(spot.file).unwrap_or_default();
            source.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
        });
        call_at(lines, spot.line, spot.column)
    }

    /// The user's macro call or `expect` as it is written, or else what the library says.
    pub fn message(&mut self, site: &Site<'_>) -> String {
        let of_library =
            |spot: &Spot<'_>| match CAUSES.iter().find(|(name, _)| *name == spot.function) {
                Some((_, cause)) => Some((*cause).to_owned()),
                None => plain_text(&self.call_at(*spot)?),
            };
        let cause = site.callees.iter().find_map(of_library);
        self.call_at(site.user).or(cause).unwrap_or_else(|| match site.callees.first() {
            Some(callee) => format!("`{}` panicked", callee.function),
            None => "explicit panic".to_owned(),
        })
    }
}

/// The message in a call such as `assert!`, without a last part that only gives values.
fn plain_text(call: &str) -> Option<String> {
    let (name, arguments) = call.split_once('(')?;
    let text = arguments
        .split('"')
        .nth(1)
        .filter(|_| name.contains("assert") || name.contains("panic") || name == "expect")?;
    let before_values = text.split('{').next().filter(|start| start.len() < text.len());
    let text =
        before_values.and_then(|start| start.rsplit_once(": ")).map_or(text, |(cause, _)| cause);
    (!text.starts_with('{')).then(|| text.replace("\\ ", ""))
}

/// Where a line's one call that panics starts. Rust-CUDA gives no column for an inlined call.
fn only_call_in(line: &str) -> Option<usize> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_!".contains(letter);
    let panics = |word: &&str| {
        let kinds = ["assert", "panic", "unreachable", "todo", "unimplemented"];
        *word == "expect" || word.ends_with('!') && kinds.iter().any(|kind| word.contains(kind))
    };
    let mut calls = line.split(|letter| !is_in_word(letter)).filter(panics);
    let start = line.find(calls.next().filter(|_| calls.next().is_none())?)?;
    Some(line[..start].chars().count())
}

/// The text of the macro call or the `expect` that starts at this place, on one line.
fn call_at(lines: &[String], line: u64, column: u64) -> Option<String> {
    let index = line.checked_sub(1)? as usize;
    // Without a column, the line may be that of the call's first argument.
    let opens = |before: &usize| {
        column == 0 && lines.get(*before).is_some_and(|it| it.trim_end().ends_with("!("))
    };
    let lines = lines.get(index.checked_sub(1).filter(opens).unwrap_or(index)..)?;
    let start = match column.checked_sub(1) {
        Some(start) => start as usize,
        None => only_call_in(lines.first()?)?,
    };
    let rest = lines.iter().flat_map(|line| line.chars().chain([' '])).skip(start);
    let mut text = String::new();
    let mut depth = 0;
    let mut in_string = false;
    let mut is_escaped = false;
    for next in rest {
        let has_name = text.ends_with('!') || text == "expect";
        if depth == 0 && !(next.is_alphanumeric() || "_:!".contains(next) || has_name) {
            return None;
        }
        if !(next == ' ' && text.ends_with(' ')) {
            text.push(next);
        }
        match next {
            '"' if !is_escaped => in_string = !in_string,
            '(' | '[' | '{' if !in_string => depth += 1,
            ')' | ']' | '}' if !in_string && depth == 1 => break,
            ')' | ']' | '}' if !in_string => depth -= 1,
            _ if text.chars().count() >= LIMIT => return Some(text + "..."),
            _ => {}
        }
        is_escaped = next == '\\' && !is_escaped;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_call_is_quoted_whole_and_nothing_else_is() {
        let source = "let é = x[i]; assert!(f(a),\r\n    \"no :) \\\" {b}\"); // secret\r\n";
        let lines: Vec<String> = source.lines().map(str::to_owned).collect();
        assert_eq!(call_at(&lines, 1, 15).unwrap(), "assert!(f(a), \"no :) \\\" {b}\")");
        assert_eq!(call_at(&lines, 1, 9), None);
        assert_eq!(call_at(&lines, 1, 0), call_at(&lines, 1, 15));
        assert_eq!(call_at(&lines, 0, 0), None);
    }

    #[test]
    fn a_librarys_message_loses_only_its_values() {
        assert_eq!(plain_text("assert!(a < b, \"too far: it is {a}\")").unwrap(), "too far");
        assert_eq!(plain_text("panic!(\"too far: turn back\")").unwrap(), "too far: turn back");
        assert_eq!(plain_text("panic!(\"{}\", x)"), None);
        assert_eq!(plain_text("unroll!(for a in 0..2 { f(\"x\") })"), None);
    }
}
