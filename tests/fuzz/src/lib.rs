//! Finds miscompilations by `ptxkit-build`, with kernels that are generated from seeds.
//!
//! The promise under test is that what builds also assembles, loads, and computes what the same
//! source computes on the host. There `ptxkit-fuzz-model` stands in for `ptxkit`.
//! [`Campaign::run_safe`] tests another promise, that a safe kernel which builds is sound.

mod batch;
mod bisect;
pub mod bundle;
mod campaign;
mod compare;
mod fault;
mod generate;
mod safe;
mod words;
mod workshop;

pub use campaign::{Campaign, Summary};
pub use compare::run_and_compare;
pub use fault::{Fault, Step};
pub use generate::{Kernel, Source};
pub use safe::{Endings, Tally};
pub use workshop::Workshop;
