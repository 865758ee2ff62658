//! Eviction policies for the L2 cache.

use super::{EvictUnchanged, L2Priority, Policy, SecondaryPriority};
use crate::arch::{Sm80, Target};
use crate::raw;
use crate::space::Ptr;

#[ptxkit_macros::gate_methods]
impl Policy
where
    for<'gate> Target: Sm80,
{
    /// Gives every access one priority: `createpolicy.fractional`.
    #[inline(always)]
    pub fn uniform(priority: impl L2Priority) -> Self {
        Self::fractional(priority, 1.0, EvictUnchanged)
    }

    /// Gives a random `fraction` of the accesses one priority, and the rest another:
    /// `createpolicy.fractional`.
    ///
    /// # Panics
    /// Unless `0 < fraction <= 1`.
    #[inline(always)]
    #[track_caller]
    pub fn fractional<P: L2Priority, S: SecondaryPriority>(
        _priority: P,
        fraction: f32,
        _for_the_rest: S,
    ) -> Self {
        assert!(fraction > 0.0 && fraction <= 1.0, "a policy's fraction is above 0 and at most 1");
        // SAFETY: it was just checked.
        unsafe { raw::createpolicy_fractional::<P, S>(fraction) }
    }

    /// Gives the first `count` of `items` one priority, and the rest another: `createpolicy.range`.
    ///
    /// # Panics
    /// If `count` is above their number, or they take 4 GiB or more.
    #[inline(always)]
    #[track_caller]
    pub fn range<P: L2Priority, S: SecondaryPriority, T>(
        _priority: P,
        items: crate::mem::Global<[T]>,
        count: usize,
        _for_the_rest: S,
    ) -> Self {
        let total = items.len() * size_of::<T>();
        assert!(count <= items.len(), "a policy singles out more items than its range has");
        assert!(total <= u32::MAX as usize, "a policy's range is under 4 GiB");
        let start: Ptr<_, u8> = items.as_ptr().cast();
        // SAFETY: the memory is global, and the first size is at most the second.
        unsafe {
            raw::createpolicy_range::<P, S>(start, (count * size_of::<T>()) as u32, total as u32)
        }
    }
}
