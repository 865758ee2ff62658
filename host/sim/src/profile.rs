//! What makes a kernel slow, as far as its PTX shows that.

use std::ops::AddAssign;

macro_rules! counts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What some instructions have done. A request is one instruction of one warp.
        ///
        /// ```
        /// let mut total = ptxkit_sim::Counts::default();
        /// total += total;
        /// assert_eq!(total.bank_conflicts, 0);
        /// ```
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Counts {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl AddAssign for Counts {
            fn add_assign(&mut self, other: Self) {
                $(self.$name += other.$name;)*
            }
        }
    };
}

counts! {
    /// Instructions, counted once for each group of converged lanes.
    steps,
    /// Instructions, counted once for each thread.
    thread_instructions,
    /// Branches that some lanes of a group took and others did not.
    divergent_branches,
    /// Requests to shared memory.
    shared_requests,
    /// The further passes that those take because lanes use different words of one bank.
    bank_conflicts,
    /// Requests to global memory.
    global_requests,
    /// The sectors of 32 bytes that those touch.
    sectors_fetched,
    /// The sectors that the same bytes would fill if they lay together.
    sectors_used,
    /// The bytes that threads read from local memory, and write to it.
    local_bytes,
}

/// The counts of one line of the source, or of the PTX if that names no source.
///
/// ```
/// use ptxkit_sim::{LaunchShape, Settings, Simulator};
///
/// let mut simulator = Simulator::new(Settings::default().profile(true));
/// let module = simulator.load(
///     ".version 8.0 .entry column() {
///         .shared .b32 tile[1024]; .reg .b32 lane, address;
///         mov.u32 lane, %laneid; mov.u32 address, tile; mad.lo.u32 address, lane, 128, address;
///         st.shared.u32 [address], 0;
///     }",
/// )?;
/// simulator.launch(&module, "column", &LaunchShape::new([1; 3], [32, 1, 1]), &[])?;
/// let worst = simulator.take_profile().into_iter().max_by_key(|it| it.counts.bank_conflicts).unwrap();
/// assert_eq!((worst.line, worst.counts.bank_conflicts), (4, 31));
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The kernel that was launched.
    pub kernel: String,
    /// The innermost source file that is no library's, or `ptx`.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Summed over one launch.
    pub counts: Counts,
}
