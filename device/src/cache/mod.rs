//! Hints to the caches. They change how fast a kernel runs, and never what it computes.
//!
//! ```
//! use ptxkit::cache::{EvictFirst, Hints, NoAllocate, Policy, Prefetch256};
//! use ptxkit::prelude::*;
//!
//! /// Copies data that will not be used again soon.
//! #[kernel(min_sm = 80)]
//! pub fn stream(block: Block<256>, from: Global<[u64]>, to: Global<[u64]>) {
//!     let once = Hints::new().l1(NoAllocate).l2(Policy::uniform(EvictFirst));
//!     let index = block.global_index();
//!     if let (Some(from), Some(to)) = (from.get(index), to.get(index)) {
//!         // SAFETY: the buffers are apart, and each thread has an item of its own.
//!         unsafe { to.write_with(from.read_with(once.prefetch(Prefetch256)), once) };
//!     }
//! }
//!
//! # use ptxkit_examples::simulate;
//! let mut to = [0; 3];
//! simulate(stream, 1, (&mut [1, 2, 3], &mut to));
//! assert_eq!(to, [1, 2, 3]);
//! ```

mod access;
mod policy;
mod prefetch;

pub use crate::types::hints::*;
pub use prefetch::prefetch;
