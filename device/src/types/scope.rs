//! Scopes: the set of threads for which an atomic access or a fence holds.
//!
//! ```
//! # use ptxkit_examples::simulate;
//! use ptxkit::prelude::*;
//!
//! /// The threads of a block count in shared memory, and the blocks then count in global memory.
//! #[kernel]
//! fn count_threads(block: Block<64>, of_grid: Global<Atomic<u32, Gpu>>) {
//!     let of_block = shared!(Atomic<u32, Cta>);
//!     of_block.store(0, Relaxed);
//!     block.sync();
//!     of_block.store_add(1, Relaxed);
//!     block.sync();
//!     if block.rank() == 0 {
//!         of_grid.store_add(of_block.load(Relaxed), Relaxed);
//!     }
//! }
//!
//! let mut threads = 0;
//! simulate(count_threads, 3, (&mut threads,));
//! assert_eq!(threads, 192);
//! ```

use super::arch::{Sm90, Target};
use super::{Modifier, tags};

pub use crate::deprecated::scope::*;

/// A set of threads around the caller.
#[doc(alias = "thread_scope")]
pub trait Scope: Modifier {
    /// The narrowest level of `membar` that covers this scope.
    type Level: MembarLevel;
}

/// The scopes that `membar` has: all but [`ClusterScope`].
pub trait MembarLevel: Scope {}

tags! {
    /// The caller's block.
    #[doc(alias = "thread_scope_block")]
    Cta = [".cta"];
    /// The caller's cluster. Needs sm_90.
    ClusterScope = [".cluster"];
    /// Every thread on this GPU.
    #[doc(alias = "thread_scope_device")]
    Gpu = [".gpu", ".gl"];
    /// Every thread on every GPU, and the host.
    #[doc(alias = "thread_scope_system")]
    Sys = [".sys"];
}

impl Scope for Cta {
    type Level = Cta;
}

impl Scope for ClusterScope
where
    for<'gate> Target: Sm90,
{
    type Level = Gpu;
}

impl Scope for Gpu {
    type Level = Gpu;
}

impl Scope for Sys {
    type Level = Sys;
}

impl MembarLevel for Cta {}
impl MembarLevel for Gpu {}
impl MembarLevel for Sys {}
