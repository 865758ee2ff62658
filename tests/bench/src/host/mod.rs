//! What the host spends: on a launch, and before its first result.

mod launch;
mod start;

use anyhow::Result;

pub use start::{Code, first_sum};

use crate::bench::Bench;

pub fn run(bench: &Bench, _: &str) -> Result<()> {
    launch::run(bench)?;
    start::run(bench)
}
