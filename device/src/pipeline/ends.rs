//! The two ends of a pipeline, which go round its ring.

use super::barrier::poll;
use super::ring::Slot;
use super::{Filling, Full, Mbarrier, OneBlock, Payload, Peers, Writing};
use crate::arch::{Sm80, Sm90, Target};
use crate::scope::Cta;
use crate::space::{Ptr, SharedCta};

/// The next stage of one end, and the parity of the phase that it waits for there.
struct Cursor<T, const STAGES: usize> {
    slot: Slot<T, STAGES>,
    parity: u32,
}

impl<T, const STAGES: usize> Cursor<T, STAGES>
where
    for<'gate> Target: Sm80,
{
    /// Waits at one of the stage's barriers, and moves on.
    #[inline(always)]
    fn take(&mut self, barrier: Ptr<SharedCta, Mbarrier>) -> Slot<T, STAGES> {
        // SAFETY: the promises of `init`. Neither end can get a lap ahead of the other.
        while !unsafe { poll::<Cta>(barrier, self.parity) } {}
        let slot = self.slot;
        self.slot.index += 1;
        if self.slot.index == STAGES as u32 {
            (self.slot.index, self.parity) = (0, self.parity ^ 1);
        }
        slot
    }
}

#[inline(always)]
pub(super) fn ends<T, const STAGES: usize, P>(
    slot: Slot<T, STAGES>,
    peers: P,
) -> (Producer<T, STAGES>, Consumer<T, STAGES, P>) {
    // On a new barrier parity 1 counts as complete, so the first lap finds every stage empty.
    (Producer(Cursor { slot, parity: 1 }), Consumer(Cursor { slot, parity: 0 }, peers))
}

/// The end of a [`Ring`](super::Ring) that fills its stages.
///
/// [`Ring`](super::Ring) has an example.
pub struct Producer<T, const STAGES: usize>(Cursor<T, STAGES>);

impl<T, const STAGES: usize> Producer<T, STAGES>
where
    for<'gate> Target: Sm80,
{
    #[inline(always)]
    fn next_empty(&mut self) -> Slot<T, STAGES> {
        let slot = self.0.take(self.0.slot.empty());
        // This keeps LLVM from unrolling the caller's loop, which gains nothing where each turn waits.
        #[cfg(target_arch = "nvptx64")]
        crate::raw::support::anchor();
        slot
    }

    /// Waits until the next stage is empty, for ordinary writes or for [`copy`](super::copy).
    #[doc(alias = "producer_acquire")]
    #[inline(always)]
    pub fn acquire_for_writing(&mut self) -> Writing<T, STAGES> {
        Writing(self.next_empty())
    }

    /// Waits until every stage has been released. In a cluster this keeps the block running for as
    /// long as other blocks' consumers arrive at its barriers.
    #[doc(alias = "producer_tail")]
    #[inline(always)]
    pub fn finish(mut self) {
        for _ in 0..STAGES {
            self.next_empty();
        }
    }
}

impl<T, const STAGES: usize> Producer<T, STAGES>
where
    for<'gate> Target: Sm90,
{
    /// Waits until the next stage is empty, for bulk or tensor copies: `mbarrier.try_wait.parity`,
    /// then `mbarrier.arrive.expect_tx`. Needs sm_90.
    ///
    /// The stage becomes full when all its bytes have come, from this block or from others. If there
    /// are several producer threads, each names its share with
    /// [`acquire_bytes`](Self::acquire_bytes) instead.
    #[doc(alias = "producer_acquire")]
    #[inline(always)]
    pub fn acquire(&mut self) -> Filling<T, STAGES>
    where
        T: Payload,
    {
        self.acquire_bytes(T::BYTES)
    }

    /// [`acquire`](Self::acquire) for copies that bring only `bytes`, as at the end of an input.
    ///
    /// # Panics
    /// If the stage is smaller than that.
    #[inline(always)]
    #[track_caller]
    pub fn acquire_bytes(&mut self, bytes: u32) -> Filling<T, STAGES> {
        self.acquire_for_writing().commit_expecting(bytes)
    }
}

/// The end of a [`Ring`](super::Ring) that uses its stages, and releases them to the peers `P`.
///
/// [`Ring`](super::Ring) has an example.
pub struct Consumer<T, const STAGES: usize, P = OneBlock>(Cursor<T, STAGES>, P);

impl<T, const STAGES: usize, P: Peers> Consumer<T, STAGES, P>
where
    for<'gate> Target: Sm80,
{
    /// Waits until the next stage is full, and sees what it holds: `mbarrier.try_wait.parity`, or
    /// below sm_90 `test_wait`.
    ///
    /// Earlier stages need not have been released yet, as long as the ring has one to spare.
    #[doc(alias = "consumer_wait")]
    #[inline(always)]
    pub fn wait(&mut self) -> Full<T, STAGES, P> {
        Full(self.0.take(self.0.slot.full()), self.1)
    }
}
