//! Named barriers, at which some of a block's warps meet. They need sm_70.
//!
//! A barrier completes when its count of threads has called `sync` or `arrive`, and can be used
//! again at once. Whole warps take part, and a partial last warp counts as 32 threads.
//! [The launch promises](crate::launch) that they use it alike, and the simulator checks that.
//!
//! ```
//! use ptxkit::prelude::*;
//!
//! #[kernel]
//! pub fn hand_over(block: Block<64>, out: Global<[u32]>) {
//!     let slot = shared!([u32; 32]).at(lane::id());
//!     let filled = block.barrier::<1, 64>();
//!     if block.warp_index() == 0 {
//!         // SAFETY: the other warp reads only after the barrier.
//!         unsafe { slot.write(lane::id() * 3) };
//!         filled.arrive();
//!     } else {
//!         filled.sync();
//!         // SAFETY: the slot was written before the barrier, and each lane has its own output.
//!         unsafe { out.at(lane::id()).write(slot.read()) };
//!     }
//! }
//!
//! # use ptxkit_examples::simulate;
//! let mut out = [0; 32];
//! simulate(hand_over, 1, (&mut out,));
//! assert_eq!(out[..3], [0, 3, 6]);
//! ```

use core::fmt;
use core::marker::PhantomData;

use crate::arch::{Sm70, Target};
use crate::block::Block;
use crate::raw::{self, NonAligned, is_barrier_count};

/// Barrier 0 is the block's own.
const fn is_named_id(id: u32) -> bool {
    matches!(id, 1..=15)
}

#[ptxkit_macros::gate_methods]
impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z>
where
    for<'gate> Target: Sm70,
{
    /// The [named barrier](crate::barrier) `ID`, for `COUNT` threads. Needs sm_70.
    ///
    /// It does not compile unless `ID` is in `1..=15`, and `COUNT` is a multiple of 32 in
    /// `32..=1024` that a block of this type can reach.
    #[inline(always)]
    pub fn barrier<const ID: u32, const COUNT: u32>(self) -> Barrier<ID, COUNT> {
        const {
            assert!(
                is_named_id(ID),
                "a named barrier's id must be in 1..=15: 0 is the block's own"
            );
            assert!(
                is_barrier_count(COUNT),
                "a barrier's count must be a multiple of 32 in 32..=1024"
            );
            if let Some(size) = Self::SIZE {
                assert!(
                    COUNT <= size.next_multiple_of(32),
                    "this barrier waits for more threads than the block has"
                );
            }
        }
        Barrier(PhantomData)
    }

    /// [`barrier`](Self::barrier) with an id and a count known at run time. Needs sm_70.
    ///
    /// An id that ptxas cannot work out makes the kernel reserve all 16 barriers.
    ///
    /// # Errors
    /// If `id` or `count` breaks the rules of [`barrier`](Self::barrier).
    #[inline(always)]
    pub fn dyn_barrier(self, id: u32, count: u32) -> Result<DynBarrier, BarrierError> {
        if !is_named_id(id) {
            Err(BarrierError::Id(id))
        } else if !is_barrier_count(count) || count > self.warp_count() * 32 {
            Err(BarrierError::Count(count))
        } else {
            // SAFETY: both were just checked.
            Ok(unsafe { self.dyn_barrier_unchecked(id, count) })
        }
    }

    /// [`dyn_barrier`](Self::dyn_barrier) with no checks.
    ///
    /// # Safety
    /// `dyn_barrier` would accept `id` and `count`.
    #[inline(always)]
    pub unsafe fn dyn_barrier_unchecked(self, id: u32, count: u32) -> DynBarrier {
        DynBarrier { id, count, not_send: PhantomData }
    }
}

/// A named barrier with a constant id and count, from [`Block::barrier`].
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn barrier_example(block: Block<96>) {
/// // In a kernel with `block: Block<96>`:
/// // Two of the three warps meet, and count their even threads.
/// if block.warp_index() < 2 {
///     let barrier = block.barrier::<1, 64>();
///     assert_eq!(barrier.sync_count(block.rank().is_multiple_of(2)), 32);
/// }
/// # }
/// # ptxkit_examples::simulate(barrier_example, 1, ());
/// ```
#[doc(alias = "NamedBarrier")]
#[derive(Clone, Copy, Debug)]
pub struct Barrier<const ID: u32, const COUNT: u32>(PhantomData<*const ()>);

impl<const ID: u32, const COUNT: u32> Barrier<ID, COUNT>
where
    for<'gate> Target: Sm70,
{
    /// Waits for the barrier to complete, and sees what the others wrote before it: `barrier.sync`.
    #[doc(alias("bar.sync", "namedBarrierWait", "__barrier_sync_count"))]
    #[inline(always)]
    pub fn sync(self) {
        // SAFETY: the launch promises that the other warps get here.
        unsafe { raw::barrier_sync::<NonAligned, ID, COUNT>() }
    }

    /// Counts the warp and publishes its writes, without waiting for other warps: `barrier.arrive`.
    #[doc(alias("bar.arrive", "namedBarrierArrived"))]
    #[inline(always)]
    pub fn arrive(self) {
        // SAFETY: as in `sync`.
        unsafe { raw::barrier_arrive::<NonAligned, ID, COUNT>() }
    }

    /// [`sync`](Self::sync), and the number of threads that vote `true`: `barrier.red.popc`. All
    /// threads at the barrier make this call.
    #[inline(always)]
    pub fn sync_count(self, vote: bool) -> u32 {
        // SAFETY: as in `sync`.
        unsafe { raw::barrier_red_popc::<NonAligned, ID, COUNT>(vote) }
    }

    /// As [`sync_count`](Self::sync_count), for whether every thread votes `true`: `barrier.red.and`.
    #[inline(always)]
    pub fn sync_all(self, vote: bool) -> bool {
        // SAFETY: as in `sync`.
        unsafe { raw::barrier_red::<crate::operator::And, NonAligned, ID, COUNT>(vote) }
    }

    /// As [`sync_count`](Self::sync_count), for whether some thread votes `true`: `barrier.red.or`.
    #[inline(always)]
    pub fn sync_any(self, vote: bool) -> bool {
        // SAFETY: as in `sync`.
        unsafe { raw::barrier_red::<crate::operator::Or, NonAligned, ID, COUNT>(vote) }
    }
}

/// A named barrier chosen at run time, from [`Block::dyn_barrier`].
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn dyn_barrier_example(block: Block<128>) {
/// // In a kernel with `block: Block<128>`:
/// // Each pair of warps has a barrier of its own.
/// let pair = block.dyn_barrier(1 + block.warp_index() / 2, 64).unwrap();
/// let slots = shared!([u32; 128]);
/// // SAFETY: each thread writes its own slot, and reads one of its pair's after their barrier.
/// unsafe {
///     slots.at(block.rank()).write(block.warp_index());
///     pair.sync();
///     assert_eq!(slots.at(block.rank() ^ 32).read(), block.warp_index() ^ 1);
/// }
/// # }
/// # ptxkit_examples::simulate(dyn_barrier_example, 1, ());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DynBarrier {
    id: u32,
    count: u32,
    not_send: PhantomData<*const ()>,
}

impl DynBarrier
where
    for<'gate> Target: Sm70,
{
    /// As [`Barrier::sync`].
    #[inline(always)]
    pub fn sync(self) {
        // SAFETY: the id and count are valid, and the launch promises that the others get here.
        unsafe { raw::barrier_sync_dyn::<NonAligned>(self.id, self.count) }
    }

    /// As [`Barrier::arrive`].
    #[inline(always)]
    pub fn arrive(self) {
        // SAFETY: as in `sync`.
        unsafe { raw::barrier_arrive_dyn::<NonAligned>(self.id, self.count) }
    }
}

/// The value that [`Block::dyn_barrier`] refused.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::barrier::BarrierError;
///
/// # #[kernel] fn barrier_error_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// assert_eq!(block.dyn_barrier(0, 64).err(), Some(BarrierError::Id(0)));
/// assert_eq!(block.dyn_barrier(1, 96).err(), Some(BarrierError::Count(96)));
/// # }
/// # ptxkit_examples::simulate(barrier_error_example, 1, ());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BarrierError {
    /// The id is not in `1..=15`.
    Id(u32),
    /// The count is 0, no multiple of 32, or more than the block has.
    Count(u32),
}

impl fmt::Display for BarrierError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(formatter, "barrier id {id} is not in 1..=15"),
            Self::Count(count) => write!(
                formatter,
                "barrier count {count} is not a multiple of 32 between 32 and the block's size"
            ),
        }
    }
}

impl core::error::Error for BarrierError {}
