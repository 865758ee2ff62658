//! Reads what compute-sanitizer printed, and makes a table of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::{Kernel, cases};

/// The tools of compute-sanitizer.
pub const TOOLS: [&str; 4] = ["memcheck", "racecheck", "synccheck", "initcheck"];
/// Starts the line in which a worker gives a kernel's name and its outcome.
pub const OUTCOME: &str = "outcome ";
/// The outcome of a kernel that gave what its twin must.
pub const RIGHT: &str = "right result";

/// What each kernel did, by its name.
#[derive(Default)]
pub struct Results {
    /// With no tool.
    outcomes: BTreeMap<String, String>,
    /// The tools that reported something.
    reports: BTreeMap<String, BTreeSet<&'static str>>,
}

/// The kernels that a worker's log has finished, each with its outcome.
pub fn outcomes(log: &str) -> impl Iterator<Item = (&str, &str)> {
    log.lines().filter_map(|line| line.strip_prefix(OUTCOME)?.split_once(' '))
}

impl Results {
    /// Takes in the log of one tool, or of the plain run.
    pub fn read(&mut self, tool: Option<&'static str>, log: &str) {
        let Some(tool) = tool else {
            let owned = |(name, outcome): (&str, &str)| (name.to_owned(), outcome.to_owned());
            return self.outcomes.extend(outcomes(log).map(owned));
        };
        // A report comes before its kernel's outcome, and names a place in device code. The tools
        // also list the driver's errors after a crash, which tell nothing new.
        let mut is_reported = false;
        for line in log.lines() {
            is_reported |= line.starts_with("=========") && line.contains("+0x");
            if let Some((name, _)) = outcomes(line).next()
                && std::mem::take(&mut is_reported)
            {
                self.reports.entry(name.to_owned()).or_default().insert(tool);
            }
        }
    }

    fn reporters(&self, kernel: Kernel) -> Option<String> {
        Some(Vec::from_iter(self.reports.get(&kernel.name())?.iter().copied()).join(", "))
    }

    fn outcome(&self, kernel: Kernel) -> &str {
        self.outcomes.get(&kernel.name()).map_or("not run", String::as_str)
    }

    /// One line for each twin that went wrong, or that a tool complained of.
    pub fn bad_twins(&self) -> Vec<String> {
        let twins = Kernel::all_that_end().filter(|kernel| kernel.is_fixed);
        let bad = twins.filter(|&it| self.outcome(it) != RIGHT || self.reporters(it).is_some());
        let describe = |twin: Kernel| {
            let reporters = self.reporters(twin).unwrap_or_else(|| "no tool".to_owned());
            format!("{}: {}, reported by {reporters}", twin.name(), self.outcome(twin))
        };
        bad.map(describe).collect()
    }

    /// The faults in Markdown. `kinds` has the simulator's finding for each case, in order.
    pub fn table<'a>(&self, kinds: impl Iterator<Item = &'a str>) -> String {
        let mut table =
            "| fault | simulator | on the card | compute-sanitizer |\n|---|---|---|---|\n"
                .to_owned();
        for (case, kind) in cases().zip(kinds) {
            let kernel = Kernel { case, is_fixed: false };
            let silence = if case.plan.may_hang { "not run" } else { "nothing" };
            let reporters = self.reporters(kernel).unwrap_or_else(|| silence.to_owned());
            let name = case.name;
            let outcome = self.outcome(kernel);
            let _ = writeln!(table, "| `{name}` | {kind} | {outcome} | {reporters} |");
        }
        table
    }
}
