//! A stage of a pipeline, while one of its ends holds it.

use super::ring::Slot;
use super::{OneBlock, Peers, Signal};
use crate::arch::{Sm80, Sm90, Target};
use crate::mem::Shared;
use crate::raw;
use crate::warp::{Group, Warp};

/// A stage that waits for the bytes of bulk or tensor copies. Needs sm_90.
///
/// [The module](super) has an example.
#[must_use = "consumers wait until copies have filled this stage"]
pub struct Filling<T, const STAGES: usize>(pub(super) Slot<T, STAGES>);

/// A stage that its producers fill by ordinary writes or by [`copy`](super::copy).
///
/// [`Ring`](super::Ring) has an example.
#[must_use = "consumers wait until this stage is committed"]
pub struct Writing<T, const STAGES: usize>(pub(super) Slot<T, STAGES>);

/// A stage that its consumers may read.
///
/// [`Ring`](super::Ring) has an example.
#[must_use = "the producer waits until this stage is released"]
pub struct Full<T, const STAGES: usize, P = OneBlock>(pub(super) Slot<T, STAGES>, pub(super) P);

macro_rules! views {
    ($($stage:ident $(<$peers:ident>)?)*) => {$(
        impl<T, const STAGES: usize $(, $peers)?> $stage<T, STAGES $(, $peers)?> {
            /// The stage's memory.
            #[inline(always)]
            pub fn data(&self) -> Shared<T> {
                self.0.data()
            }

            /// The stage's place in the ring, for data that is kept beside it.
            #[inline(always)]
            pub fn index(&self) -> u32 {
                self.0.number()
            }
        }
    )*};
}

views!(Filling Writing Full<P>);

impl<T, const STAGES: usize> Filling<T, STAGES>
where
    for<'gate> Target: Sm90,
{
    /// What each copy into the stage takes.
    #[inline(always)]
    pub fn signal(&self) -> Signal {
        Signal(self.0.full())
    }
}

impl<T, const STAGES: usize> Writing<T, STAGES>
where
    for<'gate> Target: Sm80,
{
    /// Hands the caller's writes to the consumers: `mbarrier.arrive`.
    #[doc(alias = "producer_commit")]
    #[inline(always)]
    pub fn commit(self) {
        // SAFETY: the promises of `init`.
        unsafe { raw::mbarrier_arrive(self.0.full()) };
    }

    /// [`commit`](Self::commit) that also makes the consumers wait for the caller's earlier
    /// [`copy`](super::copy) calls: `cp.async.mbarrier.arrive` first. The caller does not wait.
    #[inline(always)]
    pub fn commit_with_copies(self) {
        // SAFETY: the promises of `init`.
        unsafe { raw::cp_async_mbarrier_arrive(self.0.full()) };
        self.commit();
    }
}

impl<T, const STAGES: usize> Writing<T, STAGES>
where
    for<'gate> Target: Sm90,
{
    /// [`commit`](Self::commit) that also makes the consumers wait for `bytes` of bulk or tensor
    /// copies: `mbarrier.arrive.expect_tx`. So a stage can hold a header and a body. Needs sm_90.
    ///
    /// # Panics
    /// If the stage is smaller than `bytes`.
    #[inline(always)]
    #[track_caller]
    pub fn commit_expecting(self, bytes: u32) -> Filling<T, STAGES> {
        assert!(bytes <= size_of::<T>() as u32, "a stage cannot expect more bytes than it has");
        // SAFETY: the promises of `init`.
        let _ = unsafe { Signal::expecting::<crate::scope::Cta>(self.0.full(), bytes) };
        Filling(self.0)
    }
}

impl<T, const STAGES: usize, P: Peers> Full<T, STAGES, P>
where
    for<'gate> Target: Sm80,
{
    /// Gives the stage back, once every lane has finished with it: from sm_90
    /// `fence.proxy.async`, then `bar.warp.sync` and one `mbarrier.arrive` for each block. The whole
    /// warp makes this call.
    ///
    /// An arrival does not wait for the warp's earlier loads, so without the fence a bulk or tensor
    /// copy could refill the stage under them.
    #[doc(alias = "consumer_release")]
    #[inline(always)]
    pub fn release(self, warp: Warp) {
        crate::if_sm!(90 { super::bulk::fence_shared() });
        // SAFETY: the fence has been made, on the architectures that have such copies.
        unsafe { self.release_unfenced(warp) }
    }

    /// [`release`](Self::release) without the proxy fence, for a warp that has no need of it.
    ///
    /// # Safety
    /// At least one of these holds:
    /// - The warp accessed the stage only through `wgmma`, bulk copies or tensor copies, and has
    ///   waited for all of those to complete.
    /// - No bulk or tensor copy ever writes to this ring.
    #[inline(always)]
    pub unsafe fn release_unfenced(self, warp: Warp) {
        warp.sync();
        // SAFETY: the promises of `init`.
        unsafe { self.1.arrive_at_each(self.0.empty()) }
    }
}
