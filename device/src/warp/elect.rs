//! Choosing one lane of a warp.

use super::Warp;
use crate::arch::{Sm70, Target};

#[ptxkit_macros::gate_methods]
impl Warp
where
    for<'gate> Target: Sm70,
{
    /// Whether the caller is the warp's one chosen lane, which is the same each time: `elect.sync`,
    /// or below sm_90 lane 0. The whole warp makes this call.
    ///
    /// Start bulk and tensor copies under this rather than under a test of the lane's number: ptxas
    /// then knows that one thread runs them.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn elect_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let warp = block.warp();
    /// assert_eq!(warp.ballot(warp.elect()).len(), 1);
    /// # }
    /// # ptxkit_examples::simulate(elect_example, 1, ());
    /// ```
    #[doc(alias("elect.sync", "elect_one_sync"))]
    #[inline(always)]
    pub fn elect(self) -> bool {
        crate::if_sm!(90 {
            // SAFETY: the launch promises that the whole warp gets here.
            unsafe { crate::raw::elect_sync(u32::MAX).1 }
        } else {
            crate::lane::id() == 0
        })
    }
}
