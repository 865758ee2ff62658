//! `vote.sync`, `match.sync` and `activemask`.

use ptxkit_macros::instruction;

use crate::types::{Modifier, tags};

/// What [`vote_sync`] asks.
pub trait VoteMode: Modifier {}

tags! {
    /// Whether every member voted `true`.
    All = [".all"];
    /// Whether some member voted `true`.
    Any = [".any"];
    /// Whether all members voted alike.
    Uni = [".uni"];
}

impl VoteMode for All {}
impl VoteMode for Any {}
impl VoteMode for Uni {}

/// Combines one vote from each lane of `members` that has not exited.
///
/// # Safety
/// The caller is in `members`, and every lane in it that has not exited makes this call with the
/// same mode and mask.
#[instruction(
    "vote.sync{M:.all|.any|.uni}.pred {0}, {vote}, {members};",
    volatile,
    convergent,
    sm = 70
)]
pub unsafe fn vote_sync<M: VoteMode>(vote: bool, members: u32) -> bool;

/// The lanes of `members` that voted `true`.
///
/// # Safety
/// As for [`vote_sync`].
#[instruction("vote.sync.ballot.b32 {0}, {vote}, {members};", volatile, convergent, sm = 70)]
pub unsafe fn vote_sync_ballot(vote: bool, members: u32) -> u32;

/// A type that `match.sync` compares: `u32` or `u64`.
pub trait MatchOperand: Modifier {}

crate::types::holds!(MatchOperand: u32, u64);

/// The lanes of `members` that have the caller's `key`.
///
/// # Safety
/// As for [`vote_sync`], with the same type.
#[instruction("match.any.sync{T:.b32|.b64} {0}, {key}, {members};", volatile, convergent, sm = 70)]
pub unsafe fn match_any_sync<T: MatchOperand>(key: T, members: u32) -> u32;

/// `members` and `true` if they all have the same `key`, and else 0 and `false`.
///
/// # Safety
/// As for [`match_any_sync`].
#[instruction(
    "match.all.sync{T:.b32|.b64} {0}|{1}, {key}, {members};",
    volatile,
    convergent,
    sm = 70
)]
pub unsafe fn match_all_sync<T: MatchOperand>(key: T, members: u32) -> (u32, bool);

/// The lanes that happen to execute this instruction together.
///
/// That may be any subset of the lanes that took the same path, with the caller in it.
#[instruction("activemask.b32 {0};", volatile, convergent, sm = 70)]
pub fn activemask() -> u32;
