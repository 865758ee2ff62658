//! The state of the simulated GPU between launches.

use crate::Line;
use crate::memory::GlobalMemory;
use crate::poison::Origins;

/// What lasts from one launch to the next.
#[derive(Clone, Default)]
pub struct Device {
    pub memory: GlobalMemory,
    pub origins: Origins,
    pub output: String,
    /// The calls of `vprintf` that found the output full.
    pub dropped_prints: u64,
    pub profile: Vec<Line>,
    pub launches: u64,
    /// Of all earlier launches, so that the clocks never go back.
    pub steps: u64,
}
