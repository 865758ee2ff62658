//! `barrier`, `bar` and `bar.warp.sync`.

use ptxkit_macros::instruction;

use crate::types::{And, Modifier, Or, tags};

/// Whether a barrier is [`Aligned`] or [`NonAligned`].
pub trait Alignment: Modifier {}

tags! {
    /// Promises that the whole warp reaches this very instruction, and for a barrier of the whole
    /// block that all its threads do: see [the warning](super#aligned-instructions).
    /// `bar.sync` and `bar.arrive` are the aligned forms under a shorter name.
    Aligned = [".aligned"];
    /// The lanes of a warp may reach the barrier at different instructions.
    NonAligned = [""];
}

impl Alignment for Aligned {}
impl Alignment for NonAligned {}

pub(crate) const fn is_barrier_count(threads: u32) -> bool {
    threads.is_multiple_of(32) && matches!(threads, 32..=1024)
}

const fn check_id(id: u32) {
    assert!(id <= 15, "a barrier's id must be in 0..=15");
}

const fn check_id_and_count(id: u32, threads: u32) {
    check_id(id);
    assert!(is_barrier_count(threads), "a barrier's count must be a multiple of 32 in 32..=1024");
}

/// Waits for the lanes of `members`, and orders their memory accesses.
///
/// # Safety
/// The caller is in `members`, and every lane in it makes this call with the same mask.
#[instruction("bar.warp.sync {members};", orders, convergent, sm = 70)]
pub unsafe fn bar_warp_sync(members: u32);

/// Waits at barrier `ID` for the whole block, and orders its memory accesses.
///
/// # Safety
/// Every thread of the block that has not exited reaches barrier `ID` with no count. What
/// [`Aligned`] promises holds, if `A` is that.
#[doc(alias = "bar.sync")]
#[instruction("barrier.sync{A:|.aligned} {ID};", orders, convergent, sm = 70)]
pub unsafe fn barrier_sync_all<A: Alignment, const ID: u32>() {
    const { check_id(ID) }
}

/// [`barrier_sync_all`] with an id known at run time.
///
/// # Safety
/// As for [`barrier_sync_all`], and `id` is at most 15.
#[instruction("barrier.sync{A:|.aligned} {id};", orders, convergent, sm = 70)]
pub unsafe fn barrier_sync_all_dyn<A: Alignment>(id: u32);

/// Waits until `COUNT` threads have reached barrier `ID`, and orders their memory accesses.
///
/// # Safety
/// Whole warps take part, `COUNT / 32` of them, all with this count, and none arrives again before
/// the barrier completes. A partial warp counts as 32 threads. What [`Aligned`] promises holds, if
/// `A` is that.
#[doc(alias = "bar.sync")]
#[instruction("barrier.sync{A:|.aligned} {ID}, {COUNT};", orders, convergent, sm = 70)]
pub unsafe fn barrier_sync<A: Alignment, const ID: u32, const COUNT: u32>() {
    const { check_id_and_count(ID, COUNT) }
}

/// [`barrier_sync`] with an id and a count known at run time.
///
/// # Safety
/// As for [`barrier_sync`]; `id` is at most 15, and `count` is a multiple of 32 in `32..=1024`.
#[doc(alias = "namedBarrierWait")]
#[instruction("barrier.sync{A:|.aligned} {id}, {count};", orders, convergent, sm = 70)]
pub unsafe fn barrier_sync_dyn<A: Alignment>(id: u32, count: u32);

/// Counts the warp at barrier `ID` and publishes its writes, without waiting for other warps.
///
/// # Safety
/// As for [`barrier_sync`].
#[doc(alias = "bar.arrive")]
#[instruction("barrier.arrive{A:|.aligned} {ID}, {COUNT};", orders, convergent, sm = 70)]
pub unsafe fn barrier_arrive<A: Alignment, const ID: u32, const COUNT: u32>() {
    const { check_id_and_count(ID, COUNT) }
}

/// [`barrier_arrive`] with an id and a count known at run time.
///
/// # Safety
/// As for [`barrier_sync_dyn`].
#[doc(alias = "namedBarrierArrived")]
#[instruction("barrier.arrive{A:|.aligned} {id}, {count};", orders, convergent, sm = 70)]
pub unsafe fn barrier_arrive_dyn<A: Alignment>(id: u32, count: u32);

/// How [`barrier_red`] combines votes: [`And`] or [`Or`].
pub trait BarrierVote: Modifier {}

crate::types::holds!(BarrierVote: And, Or);

/// [`barrier_sync`], which also combines one vote from each thread.
///
/// # Safety
/// As for [`barrier_sync`], and all threads at the barrier make this call.
#[doc(alias = "bar.red")]
#[instruction(
    "barrier.red{Op:.and|.or}{A:|.aligned}.pred {0}, {ID}, {COUNT}, {vote};",
    orders,
    convergent,
    sm = 70
)]
pub unsafe fn barrier_red<Op: BarrierVote, A: Alignment, const ID: u32, const COUNT: u32>(
    vote: bool,
) -> bool {
    const { check_id_and_count(ID, COUNT) }
}

/// [`barrier_red`] for the whole block.
///
/// # Safety
/// As for [`barrier_sync_all`], and all threads make this call.
#[instruction(
    "barrier.red{Op:.and|.or}{A:|.aligned}.pred {0}, {ID}, {vote};",
    orders,
    convergent,
    sm = 70
)]
pub unsafe fn barrier_red_all<Op: BarrierVote, A: Alignment, const ID: u32>(vote: bool) -> bool {
    const { check_id(ID) }
}

/// [`barrier_sync`], which also counts the threads that vote `true`.
///
/// # Safety
/// As for [`barrier_red`].
#[instruction(
    "barrier.red.popc{A:|.aligned}.u32 {0}, {ID}, {COUNT}, {vote};",
    orders,
    convergent,
    sm = 70
)]
pub unsafe fn barrier_red_popc<A: Alignment, const ID: u32, const COUNT: u32>(vote: bool) -> u32 {
    const { check_id_and_count(ID, COUNT) }
}

/// [`barrier_red_popc`] for the whole block.
///
/// # Safety
/// As for [`barrier_red_all`].
#[instruction("barrier.red.popc{A:|.aligned}.u32 {0}, {ID}, {vote};", orders, convergent, sm = 70)]
pub unsafe fn barrier_red_popc_all<A: Alignment, const ID: u32>(vote: bool) -> u32 {
    const { check_id(ID) }
}
