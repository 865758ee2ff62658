//! The caller's lane, and sets of lanes. All but [`active`] run on every architecture.
//!
//! ```
//! # use ptxkit::prelude::*;
//! # #[kernel] fn lane_example(block: Block<32>) {
//! // In a kernel with `block: Block<32>`:
//! assert_eq!(lane::mask_eq(), LaneMask::only(lane::id()));
//! assert_eq!(lane::mask_lt().len(), lane::id());
//! assert_eq!(lane::mask_le() | lane::mask_gt(), LaneMask::ALL);
//! # }
//! # ptxkit_examples::simulate(lane_example, 1, ());
//! ```

use core::fmt;
use core::iter::FusedIterator;
use core::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Sub, SubAssign,
};

use crate::arch::{Sm70, Target};
use crate::raw;

/// The number of lanes in a warp.
#[doc(alias = "warpSize")]
pub const COUNT: u32 = 32;

/// The caller's lane in its warp: `%laneid`.
#[doc(alias("laneid", "getLaneId", "lane_id"))]
#[inline(always)]
pub fn id() -> u32 {
    let lane = raw::laneid();
    // SAFETY: a warp has 32 lanes.
    unsafe { core::hint::assert_unchecked(lane < COUNT) };
    lane
}

/// The caller's lane alone: `%lanemask_eq`.
#[doc(alias = "lanemask_eq")]
#[inline(always)]
pub fn mask_eq() -> LaneMask {
    LaneMask(raw::lanemask_eq())
}

/// The lanes below the caller's: `%lanemask_lt`.
#[doc(alias("lanemask_lt", "getLaneMaskLt"))]
#[inline(always)]
pub fn mask_lt() -> LaneMask {
    LaneMask(raw::lanemask_lt())
}

/// The caller's lane and those below it: `%lanemask_le`.
#[doc(alias("lanemask_le", "getLaneMaskLe"))]
#[inline(always)]
pub fn mask_le() -> LaneMask {
    LaneMask(raw::lanemask_le())
}

/// The lanes above the caller's, also those that a partial warp lacks: `%lanemask_gt`.
#[doc(alias("lanemask_gt", "getLaneMaskGt"))]
#[inline(always)]
pub fn mask_gt() -> LaneMask {
    LaneMask(raw::lanemask_gt())
}

/// The caller's lane and those above it, also those that a partial warp lacks: `%lanemask_ge`.
#[doc(alias("lanemask_ge", "getLaneMaskGe"))]
#[inline(always)]
pub fn mask_ge() -> LaneMask {
    LaneMask(raw::lanemask_ge())
}

/// The lanes that happen to run with the caller at this moment: `activemask`. Needs sm_70.
///
/// Lanes that took the same branch need not be among them. To learn who took a branch, vote before
/// it with [`Group::filter`](crate::warp::Group::filter).
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn active_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// // This is all that is certain.
/// assert!(lane::active().contains(lane::id()));
/// # }
/// # ptxkit_examples::simulate(active_example, 1, ());
/// ```
#[doc(alias("__activemask", "activemask"))]
#[inline(always)]
pub fn active() -> LaneMask
where
    for<'gate> Target: Sm70,
{
    LaneMask(raw::activemask())
}

/// A set of lanes. It is data, and proves nothing about which lanes are running.
///
/// ```
/// use ptxkit::lane::LaneMask;
///
/// let lanes = LaneMask::first_n(4) - LaneMask::only(1);
/// assert_eq!(lanes.bits(), 0b1101);
/// assert!(lanes.into_iter().eq([0, 2, 3]));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, crate::mem::Plain, crate::warp::Shuffle)]
#[repr(transparent)]
pub struct LaneMask(u32);

impl LaneMask {
    /// No lane.
    pub const EMPTY: Self = Self(0);
    /// All 32 lanes.
    pub const ALL: Self = Self(u32::MAX);

    /// The set in which bit `i` stands for lane `i`.
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The set as PTX takes it.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// That lane alone, or no lane if it is above 31.
    #[inline(always)]
    pub const fn only(lane: u32) -> Self {
        Self(1_u32.unbounded_shl(lane))
    }

    /// The lanes below `count`.
    #[inline(always)]
    pub const fn first_n(count: u32) -> Self {
        Self(!u32::MAX.unbounded_shl(count))
    }

    /// Whether `lane` is in the set. No lane above 31 is.
    #[inline(always)]
    pub const fn contains(self, lane: u32) -> bool {
        self.0.unbounded_shr(lane) & 1 != 0
    }

    /// Whether every lane of this set is in `other`.
    #[inline(always)]
    pub const fn is_subset(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// The number of lanes.
    #[inline(always)]
    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether there is no lane.
    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The lowest lane.
    #[inline(always)]
    pub fn first(self) -> Option<u32> {
        (!self.is_empty()).then_some(self.first_or_max())
    }

    /// `trailing_zeros` would spend three more instructions, on the empty set.
    #[inline(always)]
    pub(crate) fn first_or_max(self) -> u32 {
        raw::bfind_shiftamt(self.0.reverse_bits())
    }

    /// The highest lane.
    #[inline(always)]
    pub const fn last(self) -> Option<u32> {
        self.0.checked_ilog2()
    }

    /// The number of lanes in the set that are below `lane`.
    #[inline(always)]
    pub const fn rank_of(self, lane: u32) -> u32 {
        (self.0 & Self::first_n(lane).0).count_ones()
    }

    /// The lane that has `rank` lanes of the set below it.
    ///
    /// ```
    /// use ptxkit::lane::LaneMask;
    ///
    /// let lanes = LaneMask::from_iter([3, 8, 20]);
    /// assert_eq!(lanes.nth(1), Some(8));
    /// assert_eq!(lanes.rank_of(8), 1);
    /// assert_eq!(lanes.nth(3), None);
    /// ```
    #[doc(alias = "__fns")]
    #[inline(always)]
    pub fn nth(self, rank: u32) -> Option<u32> {
        let halve = |lane: u32, step: u32| {
            if self.rank_of(lane + step) <= rank { lane + step } else { lane }
        };
        (rank < self.len()).then_some([16, 8, 4, 2, 1].into_iter().fold(0, halve))
    }
}

macro_rules! set_operators {
    ($($operator:ident $method:ident $assign:ident $assign_method:ident |$a:ident, $b:ident| $bits:expr;)*) => {$(
        impl $operator for LaneMask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($bits)
            }
        }

        impl $assign for LaneMask {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

set_operators! {
    BitAnd bitand BitAndAssign bitand_assign |a, b| a & b;
    BitOr bitor BitOrAssign bitor_assign |a, b| a | b;
    BitXor bitxor BitXorAssign bitxor_assign |a, b| a ^ b;
    Sub sub SubAssign sub_assign |a, b| a & !b;
}

impl Not for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl fmt::Debug for LaneMask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "LaneMask({:#010x})", self.0)
    }
}

impl FromIterator<u32> for LaneMask {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = u32>>(lanes: I) -> Self {
        lanes.into_iter().map(Self::only).fold(Self::EMPTY, Self::bitor)
    }
}

impl IntoIterator for LaneMask {
    type Item = u32;
    type IntoIter = Iter;

    #[inline(always)]
    fn into_iter(self) -> Iter {
        Iter(self)
    }
}

/// The lanes of a [`LaneMask`], lowest first.
///
/// ```
/// use ptxkit::lane::LaneMask;
///
/// assert!(LaneMask::from_bits(0b1010).into_iter().eq([1, 3]));
/// ```
#[derive(Clone, Debug)]
pub struct Iter(LaneMask);

impl Iterator for Iter {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        let lane = self.0.first()?;
        self.0.0 &= self.0.0 - 1;
        Some(lane)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len() as usize, Some(self.0.len() as usize))
    }
}

impl ExactSizeIterator for Iter {}
impl FusedIterator for Iter {}
