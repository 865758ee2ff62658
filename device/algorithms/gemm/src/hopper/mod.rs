//! The kernel for sm_90a.
//!
//! A block stays on its multiprocessor, and works through one unit of the [`Schedule`](crate::Schedule) after
//! another. One warpgroup loads, and each of the others computes 64 rows of a tile of `M` × `N`:
//!
//! ```text
//!          producer.rs           product.rs       consumer.rs               exit.rs
//! A, B ── tensor copies ─▶ ring ─── wgmma ───▶ sums ── epilogue ─▶ results ── outboxes ─▶ C
//! ```
//!
//! The blocks of a cluster take tiles one above the other, which need the same rows of B, or side by side, which
//! need the same rows of A. So each loads a share of those, for all. Tensor copies read zeros past the end of K, so
//! the main loop knows of no edge.

mod operand;
mod stage;

ptxkit::if_sm!(90a {
    mod consumer;
    mod exit;
    mod load;
    mod producer;
    #[doc(hidden)]
    pub mod product;
    mod roles;
    mod work;

    pub use roles::run;
});

pub use operand::{FactorMap, Operand, Source, Stored};
pub use stage::{Memory, OutputMap, Stage, stages};

/// The most blocks in a cluster.
pub const MAX_CLUSTER: u32 = 4;
