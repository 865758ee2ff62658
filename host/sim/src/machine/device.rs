//! The state of the simulated GPU between launches.

use crate::memory::GlobalMemory;
use crate::poison::Origins;

/// What lasts from one launch to the next.
#[derive(Default)]
pub struct Device {
    pub memory: GlobalMemory,
    pub origins: Origins,
    pub output: String,
    pub launches: u64,
    /// Of all earlier launches, so that the clocks never go back.
    pub steps: u64,
}
