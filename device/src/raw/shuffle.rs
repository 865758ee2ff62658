//! `shfl.sync`.

use ptxkit_macros::instruction;

use crate::types::{Modifier, tags};

/// How [`shfl_sync`] finds the source lane.
pub trait ShflMode: Modifier {}

tags! {
    /// The source is the lane operand, within the caller's segment.
    Idx = [".idx"];
    /// The source is the caller's lane minus the lane operand.
    Up = [".up"];
    /// The source is the caller's lane plus the lane operand.
    Down = [".down"];
    /// The source is the caller's lane xor the lane operand.
    Bfly = [".bfly"];
}

impl ShflMode for Idx {}
impl ShflMode for Up {}
impl ShflMode for Down {}
impl ShflMode for Bfly {}

/// Reads `value` from another lane, or from the caller if the source is out of range.
///
/// Only the low 5 bits of `lane` count. `control` holds the clamp in bits 0 to 4 and the segment
/// mask in bits 8 to 12: for segments of `w` lanes it is `(32 - w) << 8`, or-ed with 31 for every
/// mode but [`Up`]. A source outside `members` gives an undefined value.
///
/// # Safety
/// The caller is in `members`, and every lane in it that has not exited makes this call with the
/// same mode and mask.
#[doc(alias("shfl_sync_idx", "shfl_sync_up", "shfl_sync_down", "shfl_sync_bfly"))]
#[instruction(
    "shfl.sync{M:.idx|.up|.down|.bfly}.b32 {0}, {value}, {lane}, {control}, {members};",
    volatile,
    convergent,
    sm = 70
)]
pub unsafe fn shfl_sync<M: ShflMode>(value: u32, lane: u32, control: u32, members: u32) -> u32;

/// [`shfl_sync`], and whether the source was in range. That ignores `members`.
///
/// # Safety
/// As for [`shfl_sync`].
#[instruction(
    "shfl.sync{M:.idx|.up|.down|.bfly}.b32 {0}|{1}, {value}, {lane}, {control}, {members};",
    volatile,
    convergent,
    sm = 70
)]
pub unsafe fn shfl_sync_pred<M: ShflMode>(
    value: u32,
    lane: u32,
    control: u32,
    members: u32,
) -> (u32, bool);
