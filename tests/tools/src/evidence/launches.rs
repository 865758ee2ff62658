//! The kernels that a recorded run launched, each with a checksum of the forms that it then had. A
//! kernel whose forms have changed since counts as not launched.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use super::{Found, Function};
use crate::record::Record;
use anyhow::{Context, Result, ensure};

/// Where the checks ran.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// On a card.
    Gpu,
    /// On the simulator.
    Simulator,
}

impl Place {
    fn file(self) -> PathBuf {
        let name = match self {
            Self::Gpu => "launched_on_gpu.tsv",
            Self::Simulator => "launched_on_simulator.tsv",
        };
        crate::workspace::root().join("tests/tools/data").join(name)
    }
}

/// The declared forms in each kernel.
#[derive(Debug)]
pub struct Contents<'a>(BTreeMap<&'a str, Vec<&'a str>>);

impl<'a> Contents<'a> {
    /// Leaves out of `found` what no function declares.
    pub fn new(functions: &[Function], found: &'a Found) -> Self {
        let declared: BTreeSet<&String> = functions.iter().flat_map(|one| &one.forms).collect();
        let of_kernel = |(name, shapes): (&'a String, &'a BTreeSet<String>)| {
            let forms = shapes.iter().filter(|shape| declared.contains(shape));
            (name.as_str(), forms.map(String::as_str).collect())
        };
        Self(found.kernels.iter().map(of_kernel).collect())
    }

    fn line(&self, kernel: &str) -> Option<String> {
        Some(format!(
            "{kernel}\t{:08x}",
            crc32fast::hash(self.0.get(kernel)?.join("\n").as_bytes())
        ))
    }

    fn text_of(&self, Record { source, kernels }: &Record) -> String {
        let lines = kernels.iter().filter_map(|kernel| self.line(kernel));
        lines.fold(format!("# {source}\n"), |text, line| text + &line + "\n")
    }

    /// Keeps the record of a run of these very kernels.
    pub fn save(&self, record: &Record, place: Place) -> Result<()> {
        let source = &record.source;
        ensure!(source.ends_with("sm_90a"), "this run was on {source}: record one of sm_90a");
        ensure!(
            source.contains("simulator") == matches!(place, Place::Simulator),
            "this run was on {source}: give it with the other option"
        );
        Ok(fs::write(place.file(), self.text_of(record))?)
    }

    /// What the kept record shows.
    pub fn launched(&self, place: Place) -> Result<Launched<'a>> {
        let file = place.file();
        let text =
            fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok(self.launched_in(&text))
    }

    fn launched_in(&self, text: &str) -> Launched<'a> {
        let lines: BTreeSet<&str> = text.lines().collect();
        let source = text.lines().next().unwrap_or_default().trim_start_matches("# ").to_owned();
        let mut launched = Launched { source, forms: BTreeSet::new(), idle: Vec::new() };
        for (&kernel, forms) in &self.0 {
            match self.line(kernel).is_some_and(|line| lines.contains(line.as_str())) {
                true => launched.forms.extend(forms),
                false => launched.idle.push(kernel),
            }
        }
        launched
    }
}

/// What one recorded run shows of today's kernels.
#[derive(Debug)]
pub struct Launched<'a> {
    pub(crate) source: String,
    pub(crate) forms: BTreeSet<&'a str>,
    /// The kernels that it did not launch as they are now.
    pub idle: Vec<&'a str>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_counts_only_if_it_was_in_a_kernel_when_that_ran() {
        let then =
            Contents([("ran", vec!["a"]), ("edited", vec!["b"]), ("idle", vec!["c"])].into());
        let kernels = ["ran", "edited"].map(String::from).into();
        let text = then.text_of(&Record { source: "a card".into(), kernels });
        assert_eq!(then.launched_in(&text).forms, ["a", "b"].into());

        let mut now = then;
        now.0.insert("edited", vec!["b", "d"]);
        let launched = now.launched_in(&text.replace('\n', "\r\n"));
        assert_eq!((launched.forms, launched.idle), (["a"].into(), vec!["edited", "idle"]));
    }
}
