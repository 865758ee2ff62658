//! An mbarrier that keeps track of its own phase.

use core::fmt;
use core::marker::PhantomData;

use super::{Mbarrier, Payload};
use crate::arch::{Sm80, Sm90, Target};
use crate::block::Block;
use crate::cluster::Cluster;
use crate::mem::Shared;
use crate::order::{Relaxed, Release};
use crate::raw::{self, MbarrierScope, SharedSpace};
use crate::scope::{self, Cta};
use crate::space::{Ptr, SharedCluster, SharedCta};

/// One more than the most arrivals, or bytes, that a phase can expect.
pub(super) const COUNT_LIMIT: u32 = 1 << 20;

/// Whether the phase of this parity has completed. From sm_90 it first waits for a while.
///
/// # Safety
/// As for [`raw::mbarrier_test_wait_parity`].
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "older targets have one scope")]
pub(super) unsafe fn poll<S: MbarrierScope>(barrier: Ptr<SharedCta, Mbarrier>, parity: u32) -> bool
where
    for<'gate> Target: Sm80,
{
    // SAFETY: the caller's promise.
    unsafe {
        crate::if_sm!(90 {
            raw::mbarrier_try_wait_parity_scoped::<crate::order::Acquire, S, _>(
                barrier,
                parity,
                raw::SystemLimit,
            )
        } else {
            raw::mbarrier_test_wait_parity(barrier, parity)
        })
    }
}

/// Lets the first thread make barriers, and shows them to the block and its copies.
#[inline(always)]
pub(super) fn set_up<const X: u32, const Y: u32, const Z: u32>(
    block: Block<X, Y, Z>,
    make: impl FnOnce(),
) where
    for<'gate> Target: Sm80,
{
    if block.rank() == 0 {
        make();
    }
    block.sync();
}

/// [`set_up`] for every block of a cluster.
#[inline(always)]
pub(super) fn set_up_cluster<const X: u32, const Y: u32, const Z: u32>(
    block: Block<X, Y, Z>,
    make: impl FnOnce(),
) where
    for<'gate> Target: Sm90,
{
    if block.rank() == 0 {
        make();
        raw::fence_mbarrier_init();
    }
    // The fence above stands in for a release, which would wait for all earlier writes.
    Cluster::current().arrive(Relaxed).wait();
}

#[ptxkit_macros::gate_methods]
impl Shared<Mbarrier>
where
    for<'gate> Target: Sm80,
{
    /// Makes a barrier whose phases each wait for `arrivals`: `mbarrier.init`, then
    /// [`Block::sync`]. The whole block makes this call. Needs sm_80.
    ///
    /// # Panics
    /// Unless `arrivals` is in `1..1 << 20`.
    ///
    /// # Safety
    /// - No thread of the block has exited, and all of them pass the same barrier and the same
    ///   `arrivals`.
    /// - Every earlier use of these 8 bytes is ordered before this call. Nothing else uses them
    ///   until the barrier is [invalidated](PhaseBarrier::invalidate).
    /// - Each phase gets exactly the arrivals and the bytes that it expects. It expects fewer than
    ///   2²⁰ bytes, and at least one arrival even after threads have [left](PhaseBarrier::leave).
    /// - No thread arrives for a phase, and no copy signals it, until some thread's wait for the
    ///   phase before it has returned.
    /// - A thread that waits at all waits for every phase, and does so before the following phase
    ///   completes. The hardware keeps only one bit of a phase's number, so a later wait would
    ///   mistake one phase for another.
    #[doc(alias = "mbarrier.init")]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn init<const X: u32, const Y: u32, const Z: u32>(
        self,
        block: Block<X, Y, Z>,
        arrivals: u32,
    ) -> PhaseBarrier {
        assert!(matches!(arrivals, 1..COUNT_LIMIT), "a phase expects 1 to 2^20 - 1 arrivals");
        // SAFETY: the caller's promise.
        set_up(block, || unsafe { raw::mbarrier_init(self.as_ptr(), arrivals) });
        PhaseBarrier { barrier: self.as_ptr(), parity: 0, scope: PhantomData }
    }
}

#[ptxkit_macros::gate_methods]
impl Shared<Mbarrier>
where
    for<'gate> Target: Sm90,
{
    /// [`init`](Self::init) for a barrier that [other blocks reach](PhaseBarrier::peer). The whole
    /// cluster makes this call, and each block gets a barrier. It orders no other memory. Needs
    /// sm_90.
    ///
    /// # Panics
    /// As `init` does.
    ///
    /// # Safety
    /// The rules of [`init`](Self::init) hold for every thread of the cluster. A block must not
    /// exit while another block may still arrive at its barrier or send bytes to it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn init_in_cluster<const X: u32, const Y: u32, const Z: u32>(
        self,
        block: Block<X, Y, Z>,
        arrivals: u32,
    ) -> PhaseBarrier<scope::ClusterScope> {
        assert!(matches!(arrivals, 1..COUNT_LIMIT), "a phase expects 1 to 2^20 - 1 arrivals");
        // SAFETY: the caller's promise.
        set_up_cluster(block, || unsafe { raw::mbarrier_init(self.as_ptr(), arrivals) });
        PhaseBarrier { barrier: self.as_ptr(), parity: 0, scope: PhantomData }
    }
}

/// A thread's handle to an [`Mbarrier`], which knows the phase that the thread waits for next.
///
/// An mbarrier works in *phases*. A phase completes when it has had its number of arrivals and all
/// the bytes that it expects from copies, and the next phase then begins. Unlike at a block's
/// barrier, the threads that arrive need not be those that wait. It orders memory in the scope `S`.
/// It comes from [`Shared::init`], and needs sm_80.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::pipeline::Mbarrier;
///
/// # #[kernel] fn phase_barrier_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let slot = shared!(u32);
/// // SAFETY: the whole block makes this call. The barrier's one phase expects one arrival, and gets it.
/// let mut barrier = unsafe { shared!(Mbarrier).init(block, 1) };
/// if block.rank() == 0 {
///     // SAFETY: the others read it only after their wait.
///     unsafe { slot.write(7) };
///     barrier.arrive();
/// } else {
///     barrier.wait();
///     // SAFETY: the wait has ordered the write before this read.
///     assert_eq!(unsafe { slot.read() }, 7);
/// }
/// # }
/// # ptxkit_examples::simulate(phase_barrier_example, 1, ());
/// ```
#[doc(alias("cuda::barrier", "mbarrier"))]
#[derive(Debug)]
pub struct PhaseBarrier<S = Cta> {
    pub(super) barrier: Ptr<SharedCta, Mbarrier>,
    parity: u32,
    scope: PhantomData<S>,
}

impl<S: MbarrierScope> PhaseBarrier<S>
where
    for<'gate> Target: Sm80,
{
    /// Arrives once, and publishes the caller's writes: `mbarrier.arrive`.
    #[inline(always)]
    pub fn arrive(&self) {
        // SAFETY: the promises of `init`.
        unsafe {
            crate::if_sm!(90 {
                raw::mbarrier_arrive_scoped::<Release, S, _>(self.barrier, 1)
            } else {
                raw::mbarrier_arrive(self.barrier)
            })
        };
    }

    /// Arrives once when the caller's earlier [`copy`](super::copy) calls have completed, and
    /// publishes what they wrote: `cp.async.mbarrier.arrive.noinc`.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::pipeline::{Mbarrier, copy};
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel(min_sm = 80)]
    /// fn copy_and_arrive(block: Block<32>, input: &[u32]) {
    ///     let tile = shared!([u32; 32]);
    ///     // SAFETY: each thread copies to its own slot and arrives once. The reads come after the wait.
    ///     unsafe {
    ///         let mut barrier = shared!(Mbarrier).init(block, 32);
    ///         copy::start(tile.at(block.rank()), &input[block.rank() as usize]);
    ///         barrier.arrive_after_copies();
    ///         barrier.wait();
    ///         assert_eq!(tile.at(31 - block.rank()).read(), 7);
    ///     }
    /// }
    ///
    /// simulate(copy_and_arrive, 1, (&[7; 32],));
    /// ```
    #[inline(always)]
    pub fn arrive_after_copies(&self) {
        // SAFETY: the promises of `init`.
        unsafe { raw::cp_async_mbarrier_arrive_noinc(self.barrier) }
    }

    /// Arrives for the last time: later phases expect one arrival fewer. `mbarrier.arrive_drop`.
    #[doc(alias = "arrive_and_drop")]
    #[inline(always)]
    pub fn leave(self) {
        // SAFETY: the promises of `init`.
        unsafe {
            crate::if_sm!(90 {
                raw::mbarrier_arrive_drop_scoped::<Release, S, _>(self.barrier, 1)
            } else {
                raw::mbarrier_arrive_drop(self.barrier)
            })
        };
    }

    /// Waits for the next phase that this handle has not seen complete, and sees what was published
    /// in it: `mbarrier.try_wait.parity`, or below sm_90 `test_wait`.
    #[doc(alias = "wait_parity")]
    #[inline(always)]
    pub fn wait(&mut self) {
        // SAFETY: the promises of `init`.
        while !unsafe { poll::<S>(self.barrier, self.parity) } {}
        self.parity ^= 1;
    }

    /// [`wait`](Self::wait) that gives up after a short time. It moves on to the next phase only if
    /// it gives `true`.
    #[must_use = "the phase may not have completed"]
    #[inline(always)]
    pub fn try_wait(&mut self) -> bool {
        // SAFETY: the promises of `init`.
        let is_complete = unsafe { poll::<S>(self.barrier, self.parity) };
        self.parity ^= u32::from(is_complete);
        is_complete
    }

    /// Arrives, and then waits.
    #[doc(alias = "arrive_and_wait")]
    #[inline(always)]
    pub fn sync(&mut self) {
        self.arrive();
        self.wait();
    }

    /// Frees the memory for another use: `mbarrier.inval`. A kernel may end without this.
    ///
    /// # Safety
    /// One thread makes this call, ordered after every other use of the barrier.
    #[inline(always)]
    pub unsafe fn invalidate(self) {
        // SAFETY: the caller's promise.
        unsafe { raw::mbarrier_inval(self.barrier) }
    }

    /// The barrier's address, for the [raw layer](crate::raw).
    #[inline(always)]
    pub fn as_ptr(&self) -> Ptr<SharedCta, Mbarrier> {
        self.barrier
    }
}

impl<S: MbarrierScope> PhaseBarrier<S>
where
    for<'gate> Target: Sm90,
{
    /// Arrives once, and makes the phase wait until copies have filled `place`:
    /// `mbarrier.arrive.expect_tx`. Pass the result to those copies. Needs sm_90.
    #[doc(alias = "barrier_arrive_tx")]
    #[inline(always)]
    pub fn arrive_expecting<T: Payload>(&self, place: Shared<T>) -> Signal {
        let _ = place;
        self.arrive_expecting_bytes(T::BYTES)
    }

    /// [`arrive_expecting`](Self::arrive_expecting) for a size known at run time.
    ///
    /// # Panics
    /// Unless `bytes` is below 2²⁰.
    #[inline(always)]
    #[track_caller]
    pub fn arrive_expecting_bytes(&self, bytes: u32) -> Signal {
        // SAFETY: the promises of `init`.
        unsafe { Signal::expecting::<S>(self.barrier, bytes) }
    }
}

/// Tells an asynchronous copy which barrier counts its bytes. The barrier is in the space `A`.
///
/// The only way to get one for the caller's own barrier is an arrival that announces the bytes,
/// such as [`PhaseBarrier::arrive_expecting`]. So a copy cannot be started without its bytes being
/// expected. The module [`bulk`](super::bulk) has an example.
#[must_use = "the phase waits for copies that take this"]
pub struct Signal<A: SharedSpace = SharedCta>(pub(super) Ptr<A, Mbarrier>);

impl Signal
where
    for<'gate> Target: Sm90,
{
    /// # Safety
    /// As for [`raw::mbarrier_arrive_expect_tx`].
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn expecting<S: MbarrierScope>(
        barrier: Ptr<SharedCta, Mbarrier>,
        bytes: u32,
    ) -> Self {
        assert!(bytes < COUNT_LIMIT, "a phase expects fewer than 2^20 bytes");
        // SAFETY: the caller's promise.
        unsafe { raw::mbarrier_arrive_expect_tx::<Release, S, _>(barrier, bytes) };
        Self(barrier)
    }
}

impl<A: SharedSpace> Signal<A>
where
    for<'gate> Target: Sm90,
{
    /// The barrier's address, for the [raw layer](crate::raw).
    #[inline(always)]
    pub fn as_ptr(self) -> Ptr<A, Mbarrier> {
        self.0
    }

    #[inline(always)]
    pub(crate) fn in_cluster(self) -> Ptr<SharedCluster, Mbarrier> {
        Ptr::from_addr(self.0.addr())
    }
}

impl<A: SharedSpace> Clone for Signal<A> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: SharedSpace> Copy for Signal<A> {}

impl<A: SharedSpace> fmt::Debug for Signal<A> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
