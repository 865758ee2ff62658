//! Four warps that multiply in the background.

use core::fmt;
use core::hint::assert_unchecked;
use core::marker::PhantomData;

use super::factor::STEP_BYTES;
use super::layout;
use super::{Accumulator, Factor, SharedFactor};
use crate::arch::{Sm70, Sm90a, Target};
use crate::block::Block;
use crate::raw::{self, SumItem, Wgmma};
use crate::warp::Warp;

/// The most `wgmma` instructions that one product takes.
const MAX_STEPS: usize = 16;

/// The caller's warpgroup: an aligned run of 128 threads of its block. Its products need sm_90a.
///
/// A product has 64 rows, of which each warp holds 16. It runs in the background, and until it is
/// waited for its sums are an [`InFlight`], which cannot be read.
///
/// ```
/// use ptxkit::math::Bf16;
/// use ptxkit::matrix::{Accumulator, Warpgroup};
/// use ptxkit::prelude::*;
/// use ptxkit::tensor::{Swizzle128, Tile};
///
/// type Rows<const COUNT: usize> = Shared<Tile<[[Bf16; 64]; COUNT], Swizzle128>>;
///
/// /// # Safety
/// /// Tensor copies have filled the tiles, and nothing is writing them.
/// unsafe fn product(group: Warpgroup, a: [Rows<64>; 2], b: [Rows<128>; 2]) -> Accumulator<f32, 16, 128> {
///     // SAFETY: the caller's promise.
///     unsafe {
///         let mut sum = group.mma(a[0], b[0]);
///         sum.mma(a[1], b[1]);
///         sum.wait()
///     }
/// }
/// ```
///
/// [All 128 threads make the same calls](super#all-lanes-make-the-same-call).
#[derive(Clone, Copy, Debug)]
pub struct Warpgroup(PhantomData<*const ()>);

impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z> {
    /// The caller's warpgroup. It does not compile unless the type fixes a size that is a multiple
    /// of 128.
    #[inline(always)]
    pub fn warpgroup(self) -> Warpgroup {
        const {
            assert!(
                matches!(Self::SIZE, Some(size) if size % Warpgroup::SIZE == 0),
                "warpgroups need a `Block<N>` with N a multiple of 128"
            );
        }
        Warpgroup(PhantomData)
    }

    /// The number of the caller's warpgroup in the block. Every lane of the warp that has not exited
    /// makes the call.
    ///
    /// From sm_80 it passes through a `redux.sync`, from which ptxas learns that it is the same in
    /// every lane. What is computed from it, such as a `wgmma`'s descriptors, can then use uniform
    /// registers.
    #[doc(alias = "canonical_warp_group_idx")]
    #[inline(always)]
    pub fn warpgroup_index(self) -> u32
    where
        for<'gate> Target: Sm70,
    {
        let _ = self.warpgroup();
        let own = self.rank() / Warpgroup::SIZE;
        // Unlike a shuffle, this needs no particular lane to be running.
        let index = crate::if_sm!(80 {
            // SAFETY: the warp is whole, and the launch promises that its lanes get here or exit.
            unsafe { raw::redux_sync::<crate::operator::Max, u32>(own, u32::MAX) }
        } else {
            own
        });
        // SAFETY: it comes from the rank of a thread of this block.
        unsafe { assert_unchecked(index < self.size() / Warpgroup::SIZE) };
        index
    }
}

impl Warpgroup {
    /// The number of threads.
    pub const SIZE: u32 = 128;

    /// The caller's warpgroup, without asking the block.
    ///
    /// # Safety
    /// The block has all 128 of its threads.
    #[inline(always)]
    pub unsafe fn new_unchecked() -> Self {
        Self(PhantomData)
    }

    /// The caller's warp.
    #[inline(always)]
    pub fn warp(self) -> Warp {
        // SAFETY: a warpgroup has whole warps.
        unsafe { Warp::new_unchecked() }
    }
}

#[ptxkit_macros::gate_methods]
impl Warpgroup
where
    for<'gate> Target: Sm90a,
{
    /// Starts `a` × `b`ᵀ, for an `a` of 64 × `K` and a `b` of `N` × `K`. Needs sm_90a.
    ///
    /// # Safety
    /// As for [`InFlight::mma`].
    #[inline(always)]
    pub unsafe fn mma<D, A, B, const N: usize, const K: usize>(
        self,
        a: impl Factor<A, 64, K>,
        b: impl SharedFactor<B, N, K>,
    ) -> InFlight<D, N>
    where
        D: Wgmma<A, B> + SumItem<16, N>,
    {
        check_factors::<A, B, N, K, _, _>(a, b);
        // Unpinned, the zeros would be written between the fence and the `wgmma`.
        let mut sum = InFlight { registers: raw::wgmma_pin(layout::zeroed()), group: self };
        // SAFETY: the caller's promise.
        unsafe { sum.start(a, b, false) };
        sum
    }

    /// Hands over sums for [`InFlight::mma`] to add to. It is no instruction.
    #[inline(always)]
    pub fn resume<D: SumItem<16, N>, const N: usize>(
        self,
        sum: Accumulator<D, 16, N>,
    ) -> InFlight<D, N> {
        InFlight { registers: raw::wgmma_pin(sum.to_registers()), group: self }
    }

    /// Waits for all of the warpgroup's calls of `mma` but the latest `PENDING`:
    /// `wgmma.wait_group`. This warp is then done with their tiles. Needs sm_90a.
    #[doc(alias = "wgmma.wait_group")]
    #[inline(always)]
    pub fn wait_for_all_but<const PENDING: u32>(self) {
        // SAFETY: the launch promises that the whole warpgroup makes this call.
        unsafe { raw::wgmma_wait_group::<PENDING>() }
    }

    /// Lowers each thread to `COUNT` registers, and leaves the rest to the block's other warpgroups:
    /// `setmaxnreg.dec`. `COUNT` is a multiple of 8 in `24..=256`. Needs sm_90a.
    ///
    /// ptxas ignores it, with a warning, unless the [kernel](macro@crate::kernel) bounds its
    /// registers, as with `min_blocks = 1`.
    ///
    /// # Safety
    /// The threads have at least `COUNT` registers, and have passed a barrier together since they
    /// last changed that number.
    #[doc(alias("setmaxnreg.dec", "warpgroup_reg_dealloc"))]
    #[inline(always)]
    pub unsafe fn release_registers<const COUNT: u32>(self) {
        // SAFETY: the caller's promise, and the launch's that the whole warpgroup gets here.
        unsafe { raw::setmaxnreg_dec::<COUNT>() }
    }

    /// Raises each thread to `COUNT` registers, waiting until other warpgroups have
    /// [released](Self::release_registers) enough: `setmaxnreg.inc`. Needs sm_90a.
    ///
    /// # Safety
    /// As for `release_registers`, but the threads have at most `COUNT` registers.
    #[doc(alias("setmaxnreg.inc", "warpgroup_reg_alloc"))]
    #[inline(always)]
    pub unsafe fn claim_registers<const COUNT: u32>(self) {
        // SAFETY: as in `release_registers`.
        unsafe { raw::setmaxnreg_inc::<COUNT>() }
    }
}

/// A [`Warpgroup`]'s 64 × `N` sums, while the tensor cores may be writing them.
///
/// Keep it in a local variable of the kernel, and inline what it passes through. Else ptxas has to
/// wait after each `wgmma`, and warns that they are serialised.
#[must_use = "the sums come from `wait`"]
pub struct InFlight<D: SumItem<16, N>, const N: usize> {
    pub(super) registers: D::Registers,
    group: Warpgroup,
}

#[ptxkit_macros::gate_methods]
impl<D: SumItem<16, N>, const N: usize> InFlight<D, N>
where
    for<'gate> Target: Sm90a,
{
    /// Starts to add `a` × `b`ᵀ, for an `a` of 64 × `K` and a `b` of `N` × `K`. Needs sm_90a.
    ///
    /// This is a `wgmma.fence`, a `wgmma.mma_async` for each 32 bytes of a row, and a
    /// `wgmma.commit_group`. [`raw::wgmma_mma_async`] lists the types.
    ///
    /// # Safety
    /// - All 128 threads pass the same tiles.
    /// - The tiles are initialised, and each thread has waited for that. Unless bulk or tensor copies
    ///   filled them, each writer ran a `fence.proxy.async` after its writes were complete. A row may be left unwritten,
    ///   if its sums are never used.
    /// - Nothing writes them until all four warps have waited for this call.
    /// - An `a` of fragments is read from its registers until that wait. So a loop waits for this
    ///   call before it comes back to it with other fragments.
    /// - The sums stay in a local variable until they have been waited for.
    #[doc(alias("wgmma", "wgmma.mma_async"))]
    #[inline(always)]
    pub unsafe fn mma<A, B, const K: usize>(
        &mut self,
        a: impl Factor<A, 64, K>,
        b: impl SharedFactor<B, N, K>,
    ) where
        D: Wgmma<A, B>,
    {
        check_factors::<A, B, N, K, _, _>(a, b);
        // SAFETY: the caller's promise.
        unsafe { self.start(a, b, true) }
    }

    /// # Safety
    /// As for [`mma`](Self::mma).
    #[inline(always)]
    unsafe fn start<A, B, const K: usize>(
        &mut self,
        a: impl Factor<A, 64, K>,
        b: impl SharedFactor<B, N, K>,
        adds: bool,
    ) where
        D: Wgmma<A, B>,
    {
        let a = a.pinned();
        let sums = &mut self.registers;
        // SAFETY: only `wgmma`s of this shape reach the sums before `wait`, and the launch promises
        // that the whole warpgroup gets here. The tiles are the caller's promise.
        unsafe {
            raw::wgmma_fence();
            crate::unroll!(for step in 0..MAX_STEPS {
                if step < const { K * size_of::<A>() / STEP_BYTES } {
                    let a = a.step(step);
                    let b = b.step(step);
                    raw::wgmma_mma_async::<D, A, B, N>(sums, a, b, adds || step > 0);
                }
            });
            raw::wgmma_commit_group();
        }
    }

    /// Waits for everything that the warpgroup has started, and gives this warp's 16 rows:
    /// `wgmma.wait_group 0`. Warp `w` of the four has the rows from `16 * w` on.
    #[inline(always)]
    pub fn wait(self) -> Accumulator<D, 16, N> {
        // SAFETY: nothing is left pending.
        unsafe { self.wait_for_all_but::<0>() }
    }

    /// [`wait`](Self::wait) that leaves the latest `PENDING` calls of `mma` running.
    ///
    /// # Safety
    /// None of those calls was on these sums.
    #[inline(always)]
    pub unsafe fn wait_for_all_but<const PENDING: u32>(self) -> Accumulator<D, 16, N> {
        self.group.wait_for_all_but::<PENDING>();
        Accumulator::from_registers(raw::wgmma_pin(self.registers))
    }
}

/// Being small, this is inlined into its caller, so that a failure is reported at the user's line.
#[inline(always)]
fn check_factors<A, B, const N: usize, const K: usize, X: Factor<A, 64, K>, Y: Factor<B, N, K>>(
    _: X,
    _: Y,
) {
    const {
        let ((), (), bytes) = (X::CHECK, Y::CHECK, K * size_of::<A>());
        assert!(
            bytes.is_multiple_of(STEP_BYTES) && matches!(bytes / STEP_BYTES, 1..=MAX_STEPS),
            "a factor's rows must be a multiple of 32 bytes long, and at most 512"
        );
    }
}

impl<D: SumItem<16, N>, const N: usize> fmt::Debug for InFlight<D, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("InFlight").finish_non_exhaustive()
    }
}
