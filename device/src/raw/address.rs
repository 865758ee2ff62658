//! `isspacep` and `cvta`.

use ptxkit_macros::instruction;

use crate::types::arch::{Sm90, Target};
use crate::types::space::{Generic, GlobalMemory, Ptr, SharedCluster, SharedCta, Space};

/// A state space that has a window in the generic address space.
pub trait Window: Space {}

impl Window for GlobalMemory {}
impl Window for SharedCta {}
impl Window for SharedCluster where for<'gate> Target: Sm90 {}

/// A shared state space: the block's, or the cluster's.
pub trait SharedSpace: Window + Space<Address = u32> {}

impl<A: Window + Space<Address = u32>> SharedSpace for A {}

/// Whether a generic address lies in the space `A`. Kernel parameters count as global.
#[doc(alias("__isGlobal", "__isShared", "__isClusterShared"))]
#[instruction("isspacep{A:.global|.shared|.shared::cluster} {0}, {address};", pure)]
pub fn isspacep<A: Window, T>(address: Ptr<Generic, T>) -> bool;

/// The generic address of a shared one.
#[doc(alias = "__cvta_shared_to_generic")]
#[instruction("cvta{A:.shared|.shared::cluster}.u64 {0}, {address};", pure)]
pub fn cvta<A: SharedSpace, T>(address: u64) -> Ptr<Generic, T>;

/// The shared address of a generic one. It is undefined if [`isspacep`] does not hold.
#[doc(alias = "__cvta_generic_to_shared")]
#[instruction("cvta.to{A:.shared|.shared::cluster}.u64 {0}, {address};", pure)]
pub fn cvta_to<A: SharedSpace, T>(address: Ptr<Generic, T>) -> u64;
