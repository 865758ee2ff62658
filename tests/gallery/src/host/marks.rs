//! Reads the `//~` comments of a case.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::Case;

/// The finding that a faulty kernel must give.
pub struct Marks {
    /// The name of its kind.
    pub kind: String,
    /// The lines of all its sites.
    pub lines: BTreeSet<u32>,
}

impl Marks {
    /// Those from the case's own `case!` up to the next.
    pub fn of(case: &Case) -> Result<Self> {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(case.file);
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {path:?}"))?;
        let lines = (1..).zip(text.lines()).skip(case.line as usize);
        let (lines, mut kinds): (_, BTreeSet<_>) = lines
            .take_while(|(_, text)| !text.starts_with("case!"))
            .filter_map(|(line, text)| Some((line, text.split_once("//~")?.1.trim())))
            .unzip();
        ensure!(kinds.len() == 1, "mark the lines of `{}` with one kind, not {kinds:?}", case.name);
        Ok(Self { kind: kinds.pop_first().unwrap_or_default().to_owned(), lines })
    }
}
