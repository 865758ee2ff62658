//! Accesses with cache hints, and multimem.

mod global;
mod multimem;
mod policy;
mod prefetch;

pub use global::*;
pub use multimem::*;
pub use policy::*;
pub use prefetch::*;
