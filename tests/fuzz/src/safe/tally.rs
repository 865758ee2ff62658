//! The counts of a campaign of safe kernels.

use std::fmt;

use super::launch::Ending;

/// How some kernels ended. Each counts once, for the worst of its launches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Endings {
    /// All that ran.
    pub kernels: usize,
    /// Those with a finding other than a panic or the step limit.
    pub findings: usize,
    /// Those that panicked.
    pub panics: usize,
    /// Those that met the step limit.
    pub step_limits: usize,
}

impl Endings {
    pub(super) fn add(&mut self, ending: &Ending) {
        self.kernels += 1;
        match ending {
            Ending::Clean => {}
            Ending::Panic => self.panics += 1,
            Ending::StepLimit => self.step_limits += 1,
            Ending::Finding(_) => self.findings += 1,
        }
    }
}

impl fmt::Display for Endings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernels, findings, panics, step_limits } = self;
        write!(
            formatter,
            "{kernels} ({findings} with findings, {panics} panics, {step_limits} step limits)"
        )
    }
}

/// What came of the safe kernels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Those that the build accepts.
    pub proved: Endings,
    /// The control: those that build only with the proof's verdict ignored.
    pub unproved: Endings,
    /// Those that did not build or start even so.
    pub broken: usize,
}

impl Tally {
    /// Whether all kernels ran, and none that was proved had a finding.
    pub fn is_clean(&self) -> bool {
        self.proved.findings == 0 && self.broken == 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { proved, unproved, broken } = self;
        write!(formatter, "proved: {proved}; unproved: {unproved}; did not run: {broken}")
    }
}
