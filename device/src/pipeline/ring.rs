//! A ring of stages in shared memory.

use core::mem::offset_of;

use super::barrier::{set_up, set_up_cluster};
use super::ends::ends;
use super::{Consumer, Mbarrier, Producer};
use crate::arch::{Sm80, Sm90, Target};
use crate::block::Block;
use crate::cluster::Cluster;
use crate::mem::Shared;
use crate::order::Release;
use crate::scope::Cta;
use crate::space::{Ptr, SharedCta};
use crate::{lane, raw};

/// Shared memory for a pipeline: `STAGES` values of `T`, and for each a barrier that says when it is
/// full and one that says when it is empty.
///
/// [`init`](Shared::init) gives the two ends. The first stage is aligned to 128 bytes. This
/// example fills the stages with ordinary writes, and [the module's](super) does so with bulk copies.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::pipeline::{Ring, Roles};
///
/// # #[kernel] fn ring_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let roles = Roles { producer_threads: 1, consumer_warps: 1 };
/// // SAFETY: those are the roles below, and both go through ten stages.
/// let (mut producer, mut consumer) = unsafe { shared!(Ring<u32, 2>).init(block, roles) };
/// for number in 0..10 {
///     if block.rank() == 0 {
///         let stage = producer.acquire_for_writing();
///         // SAFETY: the stage is the producer's until it is committed.
///         unsafe { stage.data().write(number) };
///         stage.commit();
///     } else if block.warp_index() == 1 {
///         let stage = consumer.wait();
///         // SAFETY: the stage is full until it is released.
///         assert_eq!(unsafe { stage.data().read() }, number);
///         stage.release(block.warp());
///     }
/// }
/// # }
/// # ptxkit_examples::simulate(ring_example, 1, ());
/// ```
#[doc(alias("cuda::pipeline", "PipelineTmaAsync"))]
#[repr(C, align(128))]
pub struct Ring<T, const STAGES: usize> {
    stages: [T; STAGES],
    full: [Mbarrier; STAGES],
    empty: [Mbarrier; STAGES],
}

/// Who works at each end of a [`Ring`], in each block.
///
/// [`Ring`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roles {
    /// The threads that acquire each stage. For bulk and tensor copies one is enough.
    pub producer_threads: u32,
    /// The warps that release each stage.
    pub consumer_warps: u32,
}

/// The blocks whose consumers must release a stage before it is filled again: [`OneBlock`], or a
/// [`Cluster`].
pub trait Peers: crate::types::sealed::Sealed + Copy {
    /// Arrives once for the calling warp at this barrier of each block.
    ///
    /// # Safety
    /// [The rules](Mbarrier#rules) hold in each.
    #[doc(hidden)]
    unsafe fn arrive_at_each(self, barrier: Ptr<SharedCta, Mbarrier>);
}

/// The [`Peers`] of a pipeline that stays within its block.
#[derive(Clone, Copy, Debug)]
pub struct OneBlock(());

impl crate::types::sealed::Sealed for OneBlock {}

impl Peers for OneBlock
where
    for<'gate> Target: Sm80,
{
    #[inline(always)]
    unsafe fn arrive_at_each(self, barrier: Ptr<SharedCta, Mbarrier>) {
        if lane::id() == 0 {
            // SAFETY: the caller's promise.
            unsafe { raw::mbarrier_arrive(barrier) };
        }
    }
}

impl<const X: u32, const Y: u32, const Z: u32> Peers for Cluster<X, Y, Z>
where
    for<'gate> Target: Sm90,
{
    #[inline(always)]
    unsafe fn arrive_at_each(self, barrier: Ptr<SharedCta, Mbarrier>) {
        if lane::id() < self.size() {
            // A consumer publishes nothing: its reads need only be over, as they are at the block's
            // scope. The cluster's would put a memory barrier into the main loop.
            // SAFETY: the lane's number is a rank; the rest is the caller's promise.
            unsafe {
                let peer = raw::mapa(Ptr::from_addr(barrier.addr()), lane::id());
                raw::mbarrier_arrive_scoped::<Release, Cta, _>(peer, 1);
            }
        }
    }
}

/// One stage of a ring.
pub(super) struct Slot<T, const STAGES: usize> {
    ring: Ptr<SharedCta, Ring<T, STAGES>>,
    pub(super) index: u32,
}

impl<T, const STAGES: usize> Slot<T, STAGES> {
    #[inline(always)]
    fn item<U>(self, array: usize) -> Ptr<SharedCta, U> {
        self.ring.cast::<u8>().wrapping_add(array).cast::<U>().wrapping_add(self.index as usize)
    }

    #[inline(always)]
    pub(super) fn number(self) -> u32 {
        // SAFETY: a cursor wraps before it gets there.
        unsafe { core::hint::assert_unchecked(self.index < STAGES as u32) };
        self.index
    }

    #[inline(always)]
    pub(super) fn data(self) -> Shared<T> {
        // SAFETY: it is part of the ring, which came from a `Shared`.
        unsafe { Shared::from_ptr(self.item(offset_of!(Ring<T, STAGES>, stages))) }
    }

    #[inline(always)]
    pub(super) fn full(self) -> Ptr<SharedCta, Mbarrier> {
        self.item(offset_of!(Ring<T, STAGES>, full))
    }

    #[inline(always)]
    pub(super) fn empty(self) -> Ptr<SharedCta, Mbarrier> {
        self.item(offset_of!(Ring<T, STAGES>, empty))
    }
}

impl<T, const STAGES: usize> Clone for Slot<T, STAGES> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const STAGES: usize> Copy for Slot<T, STAGES> {}

#[ptxkit_macros::gate_methods]
impl<T, const STAGES: usize> Shared<Ring<T, STAGES>>
where
    for<'gate> Target: Sm80,
{
    /// Makes the barriers, and gives the two ends. The whole block makes this call, which
    /// [synchronises](Block::sync) it; each thread then keeps the end that it works at. Needs sm_80.
    ///
    /// # Panics
    /// If a role has nobody, or more than a block can have.
    ///
    /// # Safety
    /// - No thread of the block has exited, and all of them pass the same ring and the same
    ///   `roles`.
    /// - Every earlier use of the ring's memory is ordered before this call, and any mbarrier that
    ///   it held has been invalidated. From now on only the ring uses that memory, but see
    ///   [`stage`](Self::stage).
    /// - Exactly `producer_threads` threads use the producer, and exactly `consumer_warps` warps
    ///   use the consumer. Each of them takes every stage, and skips none.
    /// - The bytes that all producer threads announce for one stage add up to less than 2²⁰.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn init<const X: u32, const Y: u32, const Z: u32>(
        self,
        block: Block<X, Y, Z>,
        roles: Roles,
    ) -> (Producer<T, STAGES>, Consumer<T, STAGES>) {
        const { check_stages(STAGES) }
        roles.check();
        // SAFETY: the caller's promise.
        set_up(block, || unsafe { self.make_barriers(roles, 1) });
        ends(Slot { ring: self.as_ptr(), index: 0 }, OneBlock(()))
    }

    /// The memory of a stage, whoever holds it. A consumer that has waited for the last stage of all may put it to
    /// another use, where the other consumers' reads are over.
    ///
    /// # Panics
    /// If there is no such stage.
    #[inline(always)]
    #[track_caller]
    pub fn stage(self, index: u32) -> Shared<T> {
        assert!(index < STAGES as u32, "the ring has no such stage");
        Slot { ring: self.as_ptr(), index }.data()
    }

    /// # Safety
    /// As for `init`, by one thread.
    #[inline(always)]
    unsafe fn make_barriers(self, roles: Roles, blocks: u32) {
        for index in 0..STAGES as u32 {
            let slot = Slot { ring: self.as_ptr(), index };
            // SAFETY: the caller's promise.
            unsafe {
                raw::mbarrier_init(slot.full(), roles.producer_threads);
                raw::mbarrier_init(slot.empty(), roles.consumer_warps * blocks);
            }
        }
    }
}

#[ptxkit_macros::gate_methods]
impl<T, const STAGES: usize> Shared<Ring<T, STAGES>>
where
    for<'gate> Target: Sm90,
{
    /// [`init`](Self::init) for producers that multicast: a stage is empty only when the consumers of
    /// every block have released it. The whole cluster makes this call, which orders no other
    /// memory. Needs sm_90.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::pipeline::{Ring, Roles, bulk};
    /// use ptxkit::prelude::*;
    ///
    /// /// Each block loads half of each pair, for the consumers of both.
    /// #[kernel(min_sm = 90)]
    /// fn shared_stream(block: Block<64>, cluster: Cluster<2>, input: &[[Packed<u32>; 2]]) {
    ///     let roles = Roles { producer_threads: 1, consumer_warps: 1 };
    ///     // SAFETY: those are the roles below. Both blocks go through every item, and then finish.
    ///     let (mut producer, mut consumer) =
    ///         unsafe { shared!(Ring<[Packed<u32>; 2], 2>).init_in_cluster(block, cluster, roles) };
    ///     if block.warp_index() == 1 {
    ///         for item in input {
    ///             let stage = consumer.wait();
    ///             // SAFETY: the stage is full until it is released.
    ///             assert_eq!(unsafe { stage.data().read() }, *item);
    ///             stage.release(block.warp());
    ///         }
    ///     } else if block.warp().elect() {
    ///         for item in input {
    ///             let stage = producer.acquire();
    ///             let half = cluster.rank() as usize;
    ///             // SAFETY: the consumers of both blocks have released this stage.
    ///             unsafe { bulk::multicast(stage.data().at(half), &item[half], stage.signal(), 0b11) };
    ///         }
    ///         producer.finish();
    ///     }
    /// }
    ///
    /// simulate(shared_stream, 2, (&[1, 2, 3, 4, 5].map(|item| [Packed::splat(item); 2]),));
    /// ```
    ///
    /// # Panics
    /// As `init` does.
    ///
    /// # Safety
    /// - The rules of [`init`](Self::init) hold in every block of the cluster, and all blocks go through
    ///   the same number of stages.
    /// - Every block's producer sends part of each stage to every block. That keeps a consumer from
    ///   releasing a stage before all producers have acquired it, which PTX's mbarriers do not allow.
    /// - Each block's producer calls [`finish`](Producer::finish) at the end, so that the block does not
    ///   exit while other blocks still arrive at its barriers.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn init_in_cluster<
        const X: u32,
        const Y: u32,
        const Z: u32,
        const CX: u32,
        const CY: u32,
        const CZ: u32,
    >(
        self,
        block: Block<X, Y, Z>,
        cluster: Cluster<CX, CY, CZ>,
        roles: Roles,
    ) -> (Producer<T, STAGES>, Consumer<T, STAGES, Cluster<CX, CY, CZ>>) {
        const { check_stages(STAGES) }
        roles.check();
        // SAFETY: the caller's promise.
        set_up_cluster(block, || unsafe { self.make_barriers(roles, cluster.size()) });
        ends(Slot { ring: self.as_ptr(), index: 0 }, cluster)
    }
}

const fn check_stages(stages: usize) {
    assert!(stages != 0, "a ring needs at least one stage");
}

impl Roles {
    #[inline(always)]
    #[track_caller]
    fn check(self) {
        assert!(
            matches!(self, Self { producer_threads: 1..=1024, consumer_warps: 1..=32 }),
            "a ring has 1 to 1024 producer threads, and 1 to 32 consumer warps"
        );
    }
}
