//! `cp.async`: each thread copies 4, 8 or 16 bytes from global to shared memory, past its registers.
//! It needs sm_80.
//!
//! A thread [commits](commit) its copies in groups, and [waits](wait_for_all_but) for its own groups. Other
//! threads see the data after a barrier that follows that wait.
//!
//! ```
//! # use ptxkit_examples::simulate;
//! use ptxkit::pipeline::copy;
//! use ptxkit::prelude::*;
//! use ptxkit::tensor::{Swizzle128, Tile};
//!
//! /// Copies 8 rows of 32 floats into a swizzled tile, 16 bytes from each thread.
//! #[kernel(min_sm = 80)]
//! fn into_a_tile(block: Block<64>, input: &[f32]) {
//!     let tile = shared!(Tile<[[f32; 32]; 8], Swizzle128>);
//!     let chunks = Packed::slice_of(input).expect("the input is whole, aligned chunks");
//!     let place = [block.rank() / 8, block.rank() % 8 * 4];
//!     // SAFETY: each thread copies to a place of its own, and reads after the wait and the barrier.
//!     unsafe {
//!         copy::start(tile.packed_at(place), &chunks[block.rank() as usize]);
//!         copy::wait_all();
//!         block.sync();
//!         assert_eq!(tile.at([3, 5]).read(), input[3 * 32 + 5]);
//!     }
//! }
//!
//! let input: [f32; 256] = std::array::from_fn(|index| index as f32);
//! simulate(into_a_tile, 1, (&input,));
//! ```

use super::Source;
use crate::arch::{Sm80, Target};
use crate::cache::{CacheHint, EvictNormal, Hints, PrefetchSize};
use crate::mem::Shared;
use crate::raw::{self, Ca4, Ca8, Cg16};
use crate::space::Ptr;

pub use crate::deprecated::copy::*;

/// Each public function makes this check itself, so that the error shows its caller.
const fn check_size<T>() {
    assert!(
        matches!(size_of::<T>(), 4 | 8 | 16) && align_of::<T>() == size_of::<T>(),
        "`cp.async` moves 4, 8 or 16 bytes, of a type that is aligned to its size, such as `u32`, \
         `u64` or `Packed`"
    );
}

/// Calls `$function` with the kind of copy that moves a `$ty`, and the bytes of `$prefetch`.
macro_rules! by_size {
    ($ty:ty, $prefetch:ty, $function:ident $arguments:tt) => {
        match const { <$prefetch>::BYTES } {
            0 => by_size!(@kind $ty, 0, $function $arguments),
            64 => by_size!(@kind $ty, 64, $function $arguments),
            128 => by_size!(@kind $ty, 128, $function $arguments),
            _ => by_size!(@kind $ty, 256, $function $arguments),
        }
    };
    (@kind $ty:ty, $bytes:literal, $function:ident $arguments:tt) => {
        match const { size_of::<$ty>() } {
            4 => raw::$function::<Ca4, $bytes, _, u8> $arguments,
            8 => raw::$function::<Ca8, $bytes, _, u8> $arguments,
            _ => raw::$function::<Cg16, $bytes, _, u8> $arguments,
        }
    };
}

/// Starts copying one value: `cp.async.cg` for 16 bytes, and `cp.async.ca` for 4 or 8. `T` must be
/// aligned to its size.
///
/// # Safety
/// `from` is in global memory. Every earlier access to `to`, and every earlier write to `from`, is
/// [ordered](crate::mem#ordered-accesses) before this call. Until a wait has shown that the copy is
/// complete, no thread reads or writes `to`, and none writes `from`.
#[doc(alias("cp.async", "__pipeline_memcpy_async", "memcpy_async"))]
#[inline(always)]
pub unsafe fn start<T>(to: Shared<T>, from: impl Source<T>)
where
    for<'gate> Target: Sm80,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { start_with(to, from, Hints::new()) }
}

/// [`start`] with the L2 policy and the prefetch size of `hints`.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::cache::{EvictFirst, Hints, Policy, Prefetch128};
/// use ptxkit::pipeline::copy;
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn hinted_copy(_: Block<1>, input: &[u64]) {
///     let slot = shared!(u64);
///     let hints = Hints::new().l2(Policy::uniform(EvictFirst)).prefetch(Prefetch128);
///     // SAFETY: the slot is read only after the wait.
///     unsafe {
///         copy::start_with(slot, &input[0], hints);
///         copy::wait_all();
///         assert_eq!(slot.read(), 7);
///     }
/// }
///
/// simulate(hinted_copy, 1, (&[7],));
/// ```
///
/// # Safety
/// As for [`start`].
#[inline(always)]
pub unsafe fn start_with<T, P: PrefetchSize>(
    to: Shared<T>,
    from: impl Source<T>,
    hints: Hints<EvictNormal, impl CacheHint, P>,
) where
    for<'gate> Target: Sm80,
{
    const { check_size::<T>() }
    // SAFETY: both are aligned for `T`; the rest is the caller's promise.
    unsafe { by_size!(T, P, cp_async(to.as_ptr().cast(), from.span().0, hints.policy)) }
}

/// [`start`] that, with no source, writes zeros. It does not branch.
///
/// # Safety
/// As for `start`.
#[inline(always)]
pub unsafe fn start_or_zero<T>(to: Shared<T>, from: Option<impl Source<T>>)
where
    for<'gate> Target: Sm80,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { start_or_zero_with(to, from, Hints::new()) }
}

/// [`start_or_zero`] with the L2 policy and the prefetch size of `hints`.
///
/// # Safety
/// As for [`start`].
#[inline(always)]
pub unsafe fn start_or_zero_with<T, P: PrefetchSize>(
    to: Shared<T>,
    from: Option<impl Source<T>>,
    hints: Hints<EvictNormal, impl CacheHint, P>,
) where
    for<'gate> Target: Sm80,
{
    const { check_size::<T>() }
    let to = to.as_ptr().cast();
    let ignore = from.is_none();
    let from = from.map_or(Ptr::new(core::ptr::null_mut()), |from| from.span().0);
    // SAFETY: as in `start`.
    unsafe { by_size!(T, P, cp_async_ignore_src(to, from, ignore, hints.policy)) }
}

/// [`start`] from as much of a slice as fits. Zeros fill the rest of `to`, so this serves ragged
/// edges.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::pipeline::copy;
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn ragged_edge(_: Block<1>, input: &[u32]) {
///     let slot = shared!(Packed<u32>);
///     // SAFETY: a buffer is aligned, and the slot is read only after the wait.
///     unsafe {
///         copy::start_partial(slot, input);
///         copy::wait_all();
///         assert_eq!(*slot.read(), [7, 8, 9, 0]);
///     }
/// }
///
/// simulate(ragged_edge, 1, (&[7, 8, 9],));
/// ```
///
/// # Safety
/// As for `start`, and the slice is aligned for `T`, even if it is empty.
#[inline(always)]
pub unsafe fn start_partial<T, Item>(to: Shared<T>, from: impl Source<[Item]>)
where
    for<'gate> Target: Sm80,
{
    const { check_size::<T>() }
    // SAFETY: the caller's promise.
    unsafe { start_partial_with(to, from, Hints::new()) }
}

/// [`start_partial`] with the L2 policy and the prefetch size of `hints`.
///
/// # Safety
/// As for [`start_partial`].
#[inline(always)]
pub unsafe fn start_partial_with<T, Item, P: PrefetchSize>(
    to: Shared<T>,
    from: impl Source<[Item]>,
    hints: Hints<EvictNormal, impl CacheHint, P>,
) where
    for<'gate> Target: Sm80,
{
    const { check_size::<T>() }
    let (to, (from, bytes)) = (to.as_ptr().cast(), from.span());
    let bytes = bytes.min(size_of::<T>()) as u32;
    // SAFETY: it reads no more than the slice; the rest is the caller's promise.
    unsafe { by_size!(T, P, cp_async_src_size(to, from, bytes, hints.policy)) }
}

/// Makes a group of the caller's copies that are in none yet: `cp.async.commit_group`. An empty
/// group counts too.
#[doc(alias = "__pipeline_commit")]
#[inline(always)]
pub fn commit()
where
    for<'gate> Target: Sm80,
{
    raw::cp_async_commit_group();
}

/// Waits for all of the caller's groups but the latest `PENDING`: `cp.async.wait_group`. It does not
/// wait for copies that are in no group.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::pipeline::copy;
/// use ptxkit::prelude::*;
///
/// /// Adds each item while the next one is on its way.
/// #[kernel(min_sm = 80)]
/// fn double_buffered(_: Block<1>, input: &[u32]) {
///     let slots = shared!([u32; 2]);
///     let mut sum = 0;
///     // SAFETY: a slot is read after the wait for its group, and before the next copy into it starts.
///     unsafe {
///         copy::start_or_zero(slots.at(0), input.first());
///         copy::commit();
///         for index in 0..input.len() {
///             copy::start_or_zero(slots.at((index + 1) % 2), input.get(index + 1));
///             copy::commit();
///             copy::wait_for_all_but::<1>();
///             sum += slots.at(index % 2).read();
///         }
///         copy::wait_all();
///     }
///     assert_eq!(sum, 6);
/// }
///
/// simulate(double_buffered, 1, (&[1, 2, 3],));
/// ```
#[doc(alias = "__pipeline_wait_prior")]
#[inline(always)]
pub fn wait_for_all_but<const PENDING: u32>()
where
    for<'gate> Target: Sm80,
{
    raw::cp_async_wait_group::<PENDING>();
}

/// Waits for all of the caller's copies, in a group or not: `cp.async.wait_all`.
#[inline(always)]
pub fn wait_all()
where
    for<'gate> Target: Sm80,
{
    raw::cp_async_wait_all();
}
