//! An error that ptxkit finds in a kernel, written as rustc writes its own.

use std::fmt;

/// A place in the user's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: u64,
    pub column: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    pub cause: String,
    pub locations: Vec<Location>,
    pub cure: String,
}

impl Problem {
    pub fn new(
        cause: String,
        at: impl IntoIterator<Item = Location>,
        cure: impl Into<String>,
    ) -> Self {
        Self { cause, locations: at.into_iter().collect(), cure: cure.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "error: {}", self.cause)?;
        for Location { file, line, column } in &self.locations {
            writeln!(out, " --> {file}:{line}:{column}")?;
        }
        writeln!(out, "  = help: {}", self.cure)
    }
}

/// Unrolling repeats a problem, so this gives each once.
pub fn render(problems: &[Problem]) -> String {
    let mut seen = std::collections::HashSet::new();
    let texts = problems.iter().map(Problem::to_string).filter(|text| seen.insert(text.clone()));
    texts.collect::<Vec<_>>().join("\n")
}
