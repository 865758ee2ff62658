//! The counts of a launch.

/// What a launch with no finding did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// Instructions, counted once for each thread that reached them.
    pub thread_instructions: u64,
    /// Instructions, counted once for each group of converged lanes. The step limit bounds these.
    pub steps: u64,
}
