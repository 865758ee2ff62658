//! The kinds of [`Group`].

use core::marker::PhantomData;

use super::Group;
use super::group::Layout;
use crate::arch::{Sm70, Target};
use crate::lane::{self, LaneMask};

const fn check_width(width: u32) {
    assert!(width.is_power_of_two() && width <= 32, "the width must be 1, 2, 4, 8, 16 or 32");
}

/// The aligned run of `width` lanes that holds the caller.
#[inline(always)]
fn own_run(width: u32) -> LaneMask {
    LaneMask::from_bits(LaneMask::first_n(width).bits() << (lane::id() & !(width - 1)))
}

/// All 32 lanes of the caller's warp.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn warp_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let warp = block.warp();
/// assert_eq!(warp.rank(), lane::id());
/// assert_eq!(warp.broadcast(block.rank()), 32 * block.warp_index());
/// # }
/// # ptxkit_examples::simulate(warp_example, 1, ());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Warp(PhantomData<*const ()>);

impl Warp {
    /// The caller's warp, without asking the block.
    ///
    /// # Safety
    /// The warp has 32 lanes: it is not the partial last warp of its block.
    #[inline(always)]
    pub unsafe fn new_unchecked() -> Self {
        Self(PhantomData)
    }

    /// Splits the warp into runs of `W` lanes, and gives the caller's. `W` is a power of two.
    #[doc(alias = "tiled_partition")]
    #[inline(always)]
    pub fn sub_warp<const W: u32>(self) -> SubWarp<W> {
        const { check_width(W) }
        SubWarp(PhantomData)
    }
}

impl Layout for Warp {
    const WIDTH: u32 = 32;
    const IS_FULL: bool = true;
    const IS_SEGMENT: bool = false;

    #[inline(always)]
    fn member_mask(self) -> LaneMask {
        LaneMask::ALL
    }
}

impl Group for Warp where for<'gate> Target: Sm70 {}

/// An aligned run of `W` lanes, which may take its own path through the kernel.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn sub_warp_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// let eight = block.warp().sub_warp::<8>();
/// // The other sub-warps need not make this call.
/// if lane::id() < 8 {
///     assert_eq!(eight.reduce(lane::id(), Sum), 28);
/// }
/// # }
/// # ptxkit_examples::simulate(sub_warp_example, 1, ());
/// ```
#[doc(alias = "thread_block_tile")]
#[derive(Clone, Copy, Debug)]
pub struct SubWarp<const W: u32>(PhantomData<*const ()>);

impl<const W: u32> Layout for SubWarp<W> {
    const WIDTH: u32 = W;
    const IS_FULL: bool = true;
    const IS_SEGMENT: bool = false;

    #[inline(always)]
    fn member_mask(self) -> LaneMask {
        own_run(W).of_group(u32::MAX, true)
    }
}

impl<const W: u32> Group for SubWarp<W> where for<'gate> Target: Sm70 {}

/// Some lanes of the caller's warp, the caller among them.
///
/// Shuffles count in lanes of the warp, not in ranks.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn lanes_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// if let Some(odd) = block.warp().filter(lane::id() % 2 == 1) {
///     assert_eq!(odd.size(), 16);
///     assert_eq!(odd.rank(), lane::id() / 2);
///     assert_eq!(odd.shuffle(lane::id(), 3), 3);
/// }
/// # }
/// # ptxkit_examples::simulate(lanes_example, 1, ());
/// ```
#[doc(alias = "coalesced_group")]
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    members: LaneMask,
    not_send: PhantomData<*const ()>,
}

impl Lanes {
    /// The group with these members.
    ///
    /// # Safety
    /// The caller's lane is in `members`. Every lane in `members` exists in the warp, and makes its
    /// own group with the same `members`.
    #[inline(always)]
    pub unsafe fn new_unchecked(members: LaneMask) -> Self {
        Self { members, not_send: PhantomData }
    }

    /// The whole warp, if that is what this is.
    #[inline(always)]
    pub fn as_warp(self) -> Option<Warp> {
        (self.members == LaneMask::ALL).then_some(Warp(PhantomData))
    }
}

impl Layout for Lanes {
    const WIDTH: u32 = 32;
    const IS_FULL: bool = false;
    const IS_SEGMENT: bool = false;

    #[inline(always)]
    fn member_mask(self) -> LaneMask {
        self.members
    }
}

impl Group for Lanes where for<'gate> Target: Sm70 {}

/// The members of `G` in the caller's aligned run of `W` lanes. All of `G` makes each call.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn segment_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// // Every lane makes the call, and reads from position 0 of its own run of 8.
/// let eight = block.warp().segment::<8>();
/// assert_eq!(eight.shuffle(lane::id(), 0), lane::id() / 8 * 8);
/// # }
/// # ptxkit_examples::simulate(segment_example, 1, ());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Segment<G, const W: u32>(G);

impl<G: Layout, const W: u32> Segment<G, W> {
    pub(super) const CHECK: () = {
        check_width(W);
        assert!(W <= G::WIDTH, "a segment cannot be wider than its group");
    };

    #[inline(always)]
    pub(super) fn of(parent: G) -> Self {
        Self(parent)
    }
}

impl<G: Layout, const W: u32> Layout for Segment<G, W> {
    const WIDTH: u32 = W;
    const IS_FULL: bool = G::IS_FULL;
    const IS_SEGMENT: bool = G::IS_SEGMENT || W < G::WIDTH;

    #[inline(always)]
    fn member_mask(self) -> LaneMask {
        if G::IS_FULL { own_run(W) } else { own_run(W) & self.0.member_mask() }
    }

    #[inline(always)]
    fn caller_mask(self) -> u32 {
        self.0.caller_mask()
    }
}

impl<G: Layout, const W: u32> Group for Segment<G, W> where for<'gate> Target: Sm70 {}

impl LaneMask {
    /// Tells the build step that these lanes are among `callers`, and agree on the mask and the vote.
    #[inline(always)]
    pub(super) fn of_group(self, callers: u32, vote: bool) -> Self {
        Self::from_bits(crate::raw::proof::group(self.bits(), callers, vote))
    }
}
