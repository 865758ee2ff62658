//! The launches of one stream that may still be running.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ptxkit_ptx::Usage;

use crate::race::Trace;

/// A longer chain forgets its oldest launches, which can hide a fault but not invent one.
const LONGEST: usize = 16;

/// What a dependent launch may overlap: the launch before it in its stream, and those that this
/// launch may itself overlap. Keep one for each stream.
///
/// ```
/// use ptxkit_sim::{Chain, FindingKind, LaunchShape, Simulator};
///
/// let mut simulator = Simulator::default();
/// let module = simulator.load(".version 8.0 .target sm_90 .entry never_waits() { ret; }")?;
/// let mut shape = LaunchShape::new([1; 3], [1; 3]);
/// shape.dependent = true;
///
/// let mut chain = Chain::default();
/// simulator.launch_after(&mut chain, &module, "never_waits", &shape, &[])?;
/// let error = simulator.launch_after(&mut chain, &module, "never_waits", &shape, &[]).unwrap_err();
/// assert_eq!(error.findings()[0].kind, FindingKind::MissingWait);
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Chain {
    /// The latest is last.
    pub(crate) traces: Vec<Arc<Trace>>,
}

impl Chain {
    pub(crate) fn push(&mut self, trace: Trace) {
        self.traces.push(trace.into());
        self.keep_latest(LONGEST);
    }

    /// Forgets all but this many launches, since the others are known to have ended.
    pub fn keep_latest(&mut self, count: usize) {
        self.traces.drain(..self.traces.len().saturating_sub(count));
    }

    /// The addresses in global memory that the latest launch has touched. With checks off there are
    /// none.
    pub fn touched(&self) -> impl Iterator<Item = (Range<u64>, Usage)> {
        self.traces.last().into_iter().flat_map(|trace| &trace.0).flat_map(
            |(&(_, usage), touch)| {
                let at = |offset: usize| touch.address + offset as u64;
                touch.bytes.ranges().into_iter().map(move |it| (at(it.start)..at(it.end), usage))
            },
        )
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Chain({} launches)", self.traces.len())
    }
}
