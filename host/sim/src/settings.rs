//! What the user may choose about a run.

use crate::Allowance;

/// How kernels are scheduled and checked.
///
/// ```
/// let settings = ptxkit_sim::Settings::default().seed(7).resident_blocks(4);
/// assert_eq!(settings.seed, 7);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Picks the schedule. Seed 0, the default, starts blocks and warps in order; odd seeds start
    /// blocks in reverse, and the other seeds in a scattered order.
    pub seed: u64,
    /// Whether to look for races and undefined values; on by default. The other kinds of finding
    /// cost nothing, and are always reported.
    pub checks: bool,
    /// The most steps in one launch. A step is one instruction for the converged lanes of a warp.
    pub step_limit: u64,
    /// The most blocks that run at once; fewer if their registers and memory would pass 4 GiB. One
    /// whole cluster always fits.
    pub resident_blocks: u32,
    /// Whether unordered writes of the same value pass; off by default.
    pub allow_same_value_races: bool,
    /// Whether shuffles, votes and the like order memory as a warp barrier does; off by default,
    /// since PTX does not promise it. Cooperative groups rely on it for tiles wider than a warp.
    pub collectives_order_memory: bool,
    /// Whether the schedule hunts; off by default. It then switches threads at atomics and fences, splits
    /// the lanes of a warp, and lets strong loads return stale values.
    pub hunt: bool,
    /// If not 0, each launch runs on this many hunting schedules from [`seed`](field@Self::seed) on, which
    /// share the machine's cores. Memory is left as the first seed left it, or the first with a finding.
    pub seeds: u32,
    /// A launch goes on after a finding that it can survive, until it has this many; 1 by default.
    pub max_findings: u32,
    /// The findings that pass.
    pub allowed: Vec<Allowance>,
    /// Whether a `volatile` access can race like an ordinary one; off by default, since PTX makes it strong.
    pub volatile_is_ordinary: bool,
    /// Whether to count what makes a kernel slow; off by default.
    pub profile: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            checks: true,
            step_limit: 250_000_000,
            // One for each multiprocessor of an H100.
            resident_blocks: 132,
            allow_same_value_races: false,
            collectives_order_memory: false,
            hunt: false,
            seeds: 0,
            max_findings: 1,
            allowed: Vec::new(),
            volatile_is_ordinary: false,
            profile: false,
        }
    }
}

impl Settings {
    /// Sets [`seed`](field@Self::seed).
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`checks`](field@Self::checks).
    #[must_use]
    pub fn checks(self, checks: bool) -> Self {
        Self { checks, ..self }
    }

    /// Sets [`step_limit`](field@Self::step_limit).
    #[must_use]
    pub fn step_limit(self, step_limit: u64) -> Self {
        Self { step_limit, ..self }
    }

    /// Sets [`resident_blocks`](field@Self::resident_blocks).
    #[must_use]
    pub fn resident_blocks(self, resident_blocks: u32) -> Self {
        Self { resident_blocks, ..self }
    }

    /// Sets [`allow_same_value_races`](field@Self::allow_same_value_races).
    #[must_use]
    pub fn allow_same_value_races(self, allow_same_value_races: bool) -> Self {
        Self { allow_same_value_races, ..self }
    }

    /// Sets [`collectives_order_memory`](field@Self::collectives_order_memory).
    #[must_use]
    pub fn collectives_order_memory(self, collectives_order_memory: bool) -> Self {
        Self { collectives_order_memory, ..self }
    }

    /// Sets [`hunt`](field@Self::hunt).
    #[must_use]
    pub fn hunt(self, hunt: bool) -> Self {
        Self { hunt, ..self }
    }

    /// Sets [`seeds`](field@Self::seeds).
    ///
    /// ```
    /// use ptxkit_sim::{LaunchShape, Settings, Simulator};
    ///
    /// // Each of two blocks adds 1 in two steps, and traps if the other came in between.
    /// let ptx = ".version 8.0 .global .u32 count; .entry add() {
    ///     .reg .b32 old, new, found; .reg .pred is_lost;
    ///     ld.relaxed.gpu.u32 old, [count];
    ///     add.u32 new, old, 1;
    ///     atom.exch.b32 found, [count], new;
    ///     setp.ne.u32 is_lost, found, old;
    ///     @is_lost trap;
    /// }";
    /// let run = |settings: Settings| {
    ///     let mut simulator = Simulator::new(settings);
    ///     let module = simulator.load(ptx)?;
    ///     simulator.launch(&module, "add", &LaunchShape::new([2, 1, 1], [1; 3]), &[])
    /// };
    /// assert!(run(Settings::default()).is_ok());
    /// let seed = run(Settings::default().seeds(16)).unwrap_err().findings()[0].seed.unwrap();
    /// assert!(run(Settings::default().seed(seed).hunt(true)).is_err());
    /// ```
    #[must_use]
    pub fn seeds(self, seeds: u32) -> Self {
        Self { seeds, ..self }
    }

    /// Sets [`max_findings`](field@Self::max_findings).
    #[must_use]
    pub fn max_findings(self, max_findings: u32) -> Self {
        Self { max_findings, ..self }
    }

    /// Sets [`volatile_is_ordinary`](field@Self::volatile_is_ordinary).
    #[must_use]
    pub fn volatile_is_ordinary(self, volatile_is_ordinary: bool) -> Self {
        Self { volatile_is_ordinary, ..self }
    }

    /// Sets [`profile`](field@Self::profile).
    #[must_use]
    pub fn profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Adds to [`allowed`](field@Self::allowed).
    #[must_use]
    pub fn allow(mut self, allowance: Allowance) -> Self {
        self.allowed.push(allowance);
        self
    }

    pub(crate) fn allows(&self, finding: &crate::Finding) -> bool {
        self.allowed.iter().any(|allowance| allowance.covers(finding))
    }
}
