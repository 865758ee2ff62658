//! Bringing lines into a cache, and letting them go again.

use super::Level;
use crate::arch::{Sm80, Target};
use crate::mem::{Global, Sequence};
use crate::raw::{self, PrefetchPriority};
use crate::space::{Generic, Ptr};

const LINE: usize = 128;

/// Starts to bring the line where `item` starts into a cache: `prefetch`, on every architecture.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::cache::{self, L2};
/// use ptxkit::prelude::*;
///
/// #[kernel]
/// fn sum_fetching_ahead(_: Block<1>, items: &[u32]) {
///     let mut sum = 0;
///     for (index, item) in items.iter().enumerate() {
///         if let Some(later) = items.get(index + 64) {
///             cache::prefetch(later, L2);
///         }
///         sum += item;
///     }
///     assert_eq!(sum, 100);
/// }
///
/// simulate(sum_fetching_ahead, 1, (&[1; 100],));
/// ```
#[inline(always)]
pub fn prefetch<T, L: Level>(item: &T, _into: L) {
    if size_of::<T>() > 0 {
        // SAFETY: a reference to some bytes is in allocated memory.
        unsafe {
            raw::prefetch::<L, Generic>(Ptr::new(core::ptr::from_ref(item).cast_mut()).cast())
        }
    }
}

impl<T> Global<T> {
    /// Starts to bring the line where the value starts into a cache: `prefetch.global`, on every
    /// architecture.
    #[inline(always)]
    pub fn prefetch<L: Level>(self, _into: L) {
        if size_of::<T>() > 0 {
            // SAFETY: a `Ref` to some bytes is in allocated memory.
            unsafe { raw::prefetch::<L, _>(self.as_ptr().cast()) }
        }
    }

    /// Starts to bring the line where the value starts into the L2 cache, with a priority:
    /// `prefetch.global.L2::evict_last` or `evict_normal`. Needs sm_80.
    #[doc(alias = "apply_access_property")]
    #[inline(always)]
    pub fn prefetch_with<P: PrefetchPriority>(self, _priority: P)
    where
        for<'gate> Target: Sm80,
    {
        if size_of::<T>() > 0 {
            // SAFETY: as in `prefetch`.
            unsafe { raw::prefetch_global_l2::<P>(self.as_ptr().cast()) }
        }
    }
}

impl<T: Sequence + ?Sized> Global<T> {
    /// Gives each whole 128-byte line of these items its normal priority in the L2 cache back:
    /// `applypriority`. Needs sm_80.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::cache::EvictLast;
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel(min_sm = 80)]
    /// fn keep_for_a_while(_: Block<1>, line: Global<[u32; 32]>) {
    ///     line.prefetch_with(EvictLast);
    ///     // SAFETY: there is no other thread.
    ///     assert_eq!(unsafe { line.at(5).read() }, 7);
    ///     line.reset_priority();
    /// }
    ///
    /// simulate(keep_for_a_while, 1, (&mut [7; 32],));
    /// ```
    #[doc(alias = "applypriority")]
    #[inline(always)]
    pub fn reset_priority(self)
    where
        for<'gate> Target: Sm80,
    {
        let start = self.as_ptr().get().cast::<u8>();
        let end = (start.addr() + self.len() * size_of::<T::Item>()) & !(LINE - 1);
        let mut line = start.map_addr(|first| first.saturating_add(LINE - 1) & !(LINE - 1));
        while line.addr() < end {
            // SAFETY: the line is aligned, and inside the items.
            unsafe { raw::applypriority(Ptr::new(line)) };
            line = line.wrapping_add(LINE);
        }
    }
}
