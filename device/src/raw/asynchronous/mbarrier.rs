//! `mbarrier`: making one, and arriving at it.

use core::mem::MaybeUninit;

use ptxkit_macros::instruction;

use crate::raw::SharedSpace;
use crate::types::StoreSemantics;
use crate::types::arch::{Sm90, Target};
use crate::types::scope::{ClusterScope, Cta, Scope};
use crate::types::space::{Ptr, SharedCluster, SharedCta};

/// The eight bytes of shared memory that an mbarrier takes.
///
/// It counts arrivals and, from sm_90, bytes. When the current *phase* has had all that it expects
/// of both, the next begins. [`init`](crate::mem::Ref::init) makes one for the typed layer.
///
/// # Rules
/// Every `mbarrier` instruction needs these to hold:
///
/// - [`mbarrier_init`] is ordered before it and [`mbarrier_inval`] is not. Nothing else touches the
///   memory between those two, and the block that holds it is running.
/// - A phase gets no more arrivals than it expects. Its balance of bytes stays within ±(2²⁰ − 1).
/// - An arrival's `count` is in `1..1 << 20`, and so is the number that each phase expects, after
///   any drops. The number still pending stays below 2²⁰ too.
/// - Some thread has seen a phase complete before any arrives for the next.
/// - A wait names the current phase or the one before.
#[repr(C, align(8))]
#[derive(Debug)]
pub struct Mbarrier(MaybeUninit<u64>);

/// The scopes that an [`Mbarrier`] orders memory in: [`Cta`] and [`ClusterScope`].
#[diagnostic::on_unimplemented(
    message = "an mbarrier's scope is `Cta` or `ClusterScope`, not `{Self}`"
)]
pub trait MbarrierScope: Scope {}

impl MbarrierScope for Cta {}
impl MbarrierScope for ClusterScope where for<'gate> Target: Sm90 {}

/// Where an [`Mbarrier`] is: in the caller's block, or anywhere in its cluster.
pub trait MbarrierSpace: SharedSpace {
    /// What an arrival gives: a `u64` that names the phase, or nothing in the cluster's space.
    type State;
}

impl MbarrierSpace for SharedCta {
    type State = u64;
}

impl MbarrierSpace for SharedCluster
where
    for<'gate> Target: Sm90,
{
    type State = ();
}

/// Starts phase 0 of a barrier whose phases each expect `count` arrivals.
///
/// # Safety
/// The memory is writable and holds no live barrier, no other access races with this, and `count`
/// is in `1..1 << 20`.
#[doc(alias = "__mbarrier_init")]
#[instruction("mbarrier.init.shared.b64 [{barrier}], {count};", writes, sm = 80)]
pub unsafe fn mbarrier_init(barrier: Ptr<SharedCta, Mbarrier>, count: u32);

/// Ends a barrier, so that its memory can hold something else.
///
/// # Safety
/// The barrier is live, and every other use of it is ordered before this.
#[doc(alias = "__mbarrier_inval")]
#[instruction("mbarrier.inval.shared.b64 [{barrier}];", writes, sm = 80)]
pub unsafe fn mbarrier_inval(barrier: Ptr<SharedCta, Mbarrier>);

/// Arrives once, and publishes the caller's writes to its block. The result names the phase.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[doc(alias = "__mbarrier_arrive")]
#[instruction("mbarrier.arrive.shared.b64 {0}, [{barrier}];", orders, sm = 80)]
pub unsafe fn mbarrier_arrive(barrier: Ptr<SharedCta, Mbarrier>) -> u64;

/// [`mbarrier_arrive`], counted `count` times.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[instruction("mbarrier.arrive.shared::cta.b64 {0}, [{barrier}], {count};", orders, sm = 90)]
pub unsafe fn mbarrier_arrive_count(barrier: Ptr<SharedCta, Mbarrier>, count: u32) -> u64;

/// [`mbarrier_arrive_count`] for arrivals that are not a phase's last.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold, and this does not complete the phase.
#[instruction("mbarrier.arrive.noComplete.shared.b64 {0}, [{barrier}], {count};", orders, sm = 80)]
pub unsafe fn mbarrier_arrive_no_complete(barrier: Ptr<SharedCta, Mbarrier>, count: u32) -> u64;

/// Arrives `count` times. With `Release` it publishes the caller's writes to the scope `S`.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[instruction(
    "mbarrier.arrive{O:.release|.relaxed}{S:.cta|.cluster}{A:.shared=.shared::cta|.shared::cluster}\
     .b64 {A:.shared={0 as b64}|*=_}, [{barrier}], {count};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_arrive_scoped<O: StoreSemantics, S: MbarrierScope, A: MbarrierSpace>(
    barrier: Ptr<A, Mbarrier>,
    count: u32,
) -> A::State;

/// Makes the phase expect `bytes` more, and then arrives once as [`mbarrier_arrive_scoped`] does.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[doc(alias = "barrier_arrive_tx")]
#[instruction(
    "mbarrier.arrive.expect_tx{O:.release|.relaxed}{S:.cta|.cluster}\
     {A:.shared=.shared::cta|.shared::cluster}.b64 {A:.shared={0 as b64}|*=_}, [{barrier}], {bytes};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_arrive_expect_tx<O: StoreSemantics, S: MbarrierScope, A: MbarrierSpace>(
    barrier: Ptr<A, Mbarrier>,
    bytes: u32,
) -> A::State;

/// [`mbarrier_arrive`], after which every later phase expects one arrival fewer.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[doc(alias = "__mbarrier_arrive_and_drop")]
#[instruction("mbarrier.arrive_drop.shared.b64 {0}, [{barrier}];", orders, sm = 80)]
pub unsafe fn mbarrier_arrive_drop(barrier: Ptr<SharedCta, Mbarrier>) -> u64;

/// [`mbarrier_arrive_no_complete`], after which every later phase expects `count` arrivals fewer.
///
/// # Safety
/// As for `mbarrier_arrive_no_complete`.
#[instruction(
    "mbarrier.arrive_drop.noComplete.shared.b64 {0}, [{barrier}], {count};",
    orders,
    sm = 80
)]
pub unsafe fn mbarrier_arrive_drop_no_complete(
    barrier: Ptr<SharedCta, Mbarrier>,
    count: u32,
) -> u64;

/// [`mbarrier_arrive_scoped`], after which every later phase expects `count` arrivals fewer.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[instruction(
    "mbarrier.arrive_drop{O:.release|.relaxed}{S:.cta|.cluster}\
     {A:.shared=.shared::cta|.shared::cluster}.b64 {A:.shared={0 as b64}|*=_}, [{barrier}], {count};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_arrive_drop_scoped<O: StoreSemantics, S: MbarrierScope, A: MbarrierSpace>(
    barrier: Ptr<A, Mbarrier>,
    count: u32,
) -> A::State;

/// [`mbarrier_arrive_expect_tx`], after which every later phase expects one arrival fewer.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[instruction(
    "mbarrier.arrive_drop.expect_tx{O:.release|.relaxed}{S:.cta|.cluster}\
     {A:.shared=.shared::cta|.shared::cluster}.b64 {A:.shared={0 as b64}|*=_}, [{barrier}], {bytes};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_arrive_drop_expect_tx<
    O: StoreSemantics,
    S: MbarrierScope,
    A: MbarrierSpace,
>(
    barrier: Ptr<A, Mbarrier>,
    bytes: u32,
) -> A::State;

/// Makes the current phase expect `bytes` more.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[doc(alias = "barrier_expect_tx")]
#[instruction(
    "mbarrier.expect_tx.relaxed{S:.cta|.cluster}{A:.shared=.shared::cta|.shared::cluster}.b64 \
     [{barrier}], {bytes};",
    writes,
    sm = 90
)]
pub unsafe fn mbarrier_expect_tx<S: MbarrierScope, A: MbarrierSpace>(
    barrier: Ptr<A, Mbarrier>,
    bytes: u32,
);

/// Counts `bytes` as delivered, as the end of a copy does. It orders nothing.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold.
#[instruction(
    "mbarrier.complete_tx.relaxed{S:.cta|.cluster}{A:.shared=.shared::cta|.shared::cluster}.b64 \
     [{barrier}], {bytes};",
    writes,
    sm = 90
)]
pub unsafe fn mbarrier_complete_tx<S: MbarrierScope, A: MbarrierSpace>(
    barrier: Ptr<A, Mbarrier>,
    bytes: u32,
);

/// How many arrivals the phase still expected just before the one that gave `state`.
///
/// # Safety
/// `state` is from [`mbarrier_arrive_no_complete`] or [`mbarrier_arrive_drop_no_complete`].
#[doc(alias = "__mbarrier_token_pending_count")]
#[instruction("mbarrier.pending_count.b64 {0}, {state};", pure, sm = 80)]
pub unsafe fn mbarrier_pending_count(state: u64) -> u32;
