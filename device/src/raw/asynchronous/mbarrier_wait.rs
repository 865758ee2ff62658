//! `mbarrier.test_wait` and `mbarrier.try_wait`.

use ptxkit_macros::instruction;

use super::{Mbarrier, MbarrierScope};
use crate::types::space::{Ptr, SharedCta};
use crate::types::{LoadSemantics, Modifier, tags};

/// How long a `try_wait` may suspend the thread: a `u32` of nanoseconds, or [`SystemLimit`].
pub trait SuspendLimit: Modifier {}

tags! {
    /// A `try_wait` suspends the thread for as long as the hardware sees fit.
    SystemLimit = ["system"];
}

impl SuspendLimit for SystemLimit {}
impl SuspendLimit for u32 {}

/// Whether the phase that `state` names has completed. If so, the caller sees what was published
/// in it by its block.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold, and `state` is from an arrival at this barrier.
#[doc(alias = "__mbarrier_test_wait")]
#[instruction("mbarrier.test_wait.shared.b64 {0}, [{barrier}], {state};", orders, sm = 80)]
pub unsafe fn mbarrier_test_wait(barrier: Ptr<SharedCta, Mbarrier>, state: u64) -> bool;

/// [`mbarrier_test_wait`] for the phase whose number has this lowest bit. On a new barrier,
/// parity 1 counts as complete.
///
/// # Safety
/// [The rules](Mbarrier#rules) hold, and `parity` is 0 or 1.
#[instruction("mbarrier.test_wait.parity.shared.b64 {0}, [{barrier}], {parity};", orders, sm = 80)]
pub unsafe fn mbarrier_test_wait_parity(barrier: Ptr<SharedCta, Mbarrier>, parity: u32) -> bool;

/// [`mbarrier_test_wait`] that acquires in the scope `S`, or with `Relaxed` orders nothing.
///
/// # Safety
/// As for `mbarrier_test_wait`.
#[instruction(
    "mbarrier.test_wait{O:.acquire|.relaxed}{S:.cta|.cluster}.shared::cta.b64 {0}, [{barrier}], \
     {state};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_test_wait_scoped<O: LoadSemantics, S: MbarrierScope>(
    barrier: Ptr<SharedCta, Mbarrier>,
    state: u64,
) -> bool;

/// [`mbarrier_test_wait_parity`] that acquires in the scope `S`, or with `Relaxed` orders nothing.
///
/// # Safety
/// As for `mbarrier_test_wait_parity`.
#[instruction(
    "mbarrier.test_wait.parity{O:.acquire|.relaxed}{S:.cta|.cluster}.shared::cta.b64 {0}, \
     [{barrier}], {parity};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_test_wait_parity_scoped<O: LoadSemantics, S: MbarrierScope>(
    barrier: Ptr<SharedCta, Mbarrier>,
    parity: u32,
) -> bool;

/// [`mbarrier_test_wait`] that first suspends the thread until the phase completes, or for a time.
///
/// # Safety
/// As for `mbarrier_test_wait`.
#[doc(alias = "__mbarrier_try_wait")]
#[instruction(
    "mbarrier.try_wait.shared::cta.b64 {0}, [{barrier}], {state}{L:system=|.u32=, {limit}};",
    orders,
    sm = 90
)]
pub unsafe fn mbarrier_try_wait<L: SuspendLimit>(
    barrier: Ptr<SharedCta, Mbarrier>,
    state: u64,
    limit: L,
) -> bool;

/// [`mbarrier_test_wait_parity`] that first suspends the thread, as [`mbarrier_try_wait`] does.
///
/// # Safety
/// As for `mbarrier_test_wait_parity`.
#[instruction(
    "mbarrier.try_wait.parity.shared::cta.b64 {0}, [{barrier}], {parity}\
     {L:system=|.u32=, {limit}};",
    orders,
    sm = 90
)]
pub unsafe fn mbarrier_try_wait_parity<L: SuspendLimit>(
    barrier: Ptr<SharedCta, Mbarrier>,
    parity: u32,
    limit: L,
) -> bool;

/// [`mbarrier_try_wait`] that acquires in the scope `S`, or with `Relaxed` orders nothing.
///
/// # Safety
/// As for [`mbarrier_test_wait`].
#[instruction(
    "mbarrier.try_wait{O:.acquire|.relaxed}{S:.cta|.cluster}.shared::cta.b64 {0}, [{barrier}], \
     {state}{L:system=|.u32=, {limit}};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_try_wait_scoped<O: LoadSemantics, S: MbarrierScope, L: SuspendLimit>(
    barrier: Ptr<SharedCta, Mbarrier>,
    state: u64,
    limit: L,
) -> bool;

/// [`mbarrier_try_wait_parity`] that acquires in the scope `S`, or with `Relaxed` orders nothing.
///
/// # Safety
/// As for [`mbarrier_test_wait_parity`].
#[instruction(
    "mbarrier.try_wait.parity{O:.acquire|.relaxed}{S:.cta|.cluster}.shared::cta.b64 {0}, \
     [{barrier}], {parity}{L:system=|.u32=, {limit}};",
    orders,
    sm = 90,
    ptx = 8.6 if "O:.relaxed"
)]
pub unsafe fn mbarrier_try_wait_parity_scoped<O: LoadSemantics, S: MbarrierScope, L: SuspendLimit>(
    barrier: Ptr<SharedCta, Mbarrier>,
    parity: u32,
    limit: L,
) -> bool;
