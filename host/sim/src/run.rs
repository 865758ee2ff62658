//! The counts of a launch.

/// What a launch with no finding did.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// # use ptxkit_sim::LaunchShape;
/// let module = simulator.load(".version 8.0 .entry idle() { ret; }")?;
/// let run = simulator.launch(&module, "idle", &LaunchShape::new([1; 3], [64, 1, 1]), &[])?;
/// // Two warps run one instruction each.
/// assert_eq!((run.steps, run.thread_instructions), (2, 64));
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// Instructions, counted once for each thread that reached them.
    pub thread_instructions: u64,
    /// Instructions, counted once for each group of converged lanes. The step limit bounds these.
    pub steps: u64,
}
