//! What the supervisor and a worker tell each other.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::kernels::LOAD_GROUP;

/// Which checks to run.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
pub struct Selection {
    /// Run only the checks whose names contain this
    pub filter: Option<String>,
    /// Run checks that fail on purpose instead, to see that each failure is reported
    #[arg(long)]
    pub drill: bool,
    /// Repeat the checks of the group `load` for this long, with other delays each time
    #[arg(long, value_name = "SECONDS", conflicts_with = "drill")]
    pub soak: Option<u64>,
}

impl Selection {
    /// Whether it has the check with this name.
    pub fn has(&self, name: &str) -> bool {
        name.contains(self.filter.as_deref().unwrap_or_default())
            && (self.soak.is_none() || name.starts_with(LOAD_GROUP))
    }

    /// The filter that tells which kernels it needs.
    pub fn kernel_filter(&self) -> Option<&str> {
        self.soak.map(|_| LOAD_GROUP).or(self.filter.as_deref())
    }
}

/// A worker's command line.
#[derive(Clone, Debug, clap::Parser)]
pub struct Job {
    /// The folder with the PTX of the check kernels
    #[arg(long)]
    pub ptx: PathBuf,
    /// The architecture that it was built for
    #[arg(long)]
    pub arch: String,
    /// The simulator's schedule, and the delays of the checks under load
    #[arg(long)]
    pub seed: u64,
    /// The newest CUDA release that the driver supports, such as 12040, if there is a driver
    #[arg(long)]
    pub cuda: Option<u32>,
    /// How many of the selected checks are done already
    #[arg(long)]
    pub done: usize,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub selection: Selection,
}

impl Job {
    pub(crate) fn arguments(&self) -> Vec<OsString> {
        let Self { ptx, arch, seed, cuda, done, selection } = self;
        let mut words = vec![OsString::from("--ptx"), ptx.into()];
        words.extend(
            [format!("--arch={arch}"), format!("--seed={seed}"), format!("--done={done}")]
                .map(Into::into),
        );
        words.extend(cuda.map(|cuda| format!("--cuda={cuda}").into()));
        words.extend(selection.soak.map(|seconds| format!("--soak={seconds}").into()));
        words.extend(selection.drill.then(|| "--drill".into()));
        words.push("--".into());
        words.extend(selection.filter.as_ref().map(Into::into));
        words
    }
}

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// The device agreed with the model.
    Passed,
    /// It did not, or the check could not finish.
    Failed,
    /// The check does not apply to this device or build.
    Skipped,
    /// Nothing wrong was seen, but the control shows that a fault would have been missed too.
    Inconclusive,
}

/// One line of a worker's output.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Event {
    /// The worker is ready. `checks` lists the whole selection, in order.
    Ready { device: String, checks: Vec<String> },
    /// The worker cannot start.
    Unable(String),
    /// The next check has ended, having launched these kernels. If `is_last`, the device is unusable
    /// and the worker exits.
    Ended { status: Status, details: String, launched: BTreeSet<String>, is_last: bool },
}

/// Tells events from what kernels print.
const MARK: &str = "\u{1e}ptxkit ";

impl Event {
    /// Tells the supervisor.
    pub fn send(&self) {
        println!("{MARK}{}", serde_json::to_string(self).expect("an event is plain data"));
    }

    /// The text before the event in a line of output, and the event if there is one.
    pub(crate) fn split(line: &str) -> (&str, Option<Self>) {
        match line.split_once(MARK) {
            Some((text, event)) => (text, serde_json::from_str(event).ok()),
            None => (line, None),
        }
    }
}
