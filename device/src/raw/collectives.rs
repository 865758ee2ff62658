//! `redux.sync`.

use ptxkit_macros::instruction;

use crate::types::{And, Max, Min, Modifier, Or, Sum, Xor, holds};

/// An operation of [`redux_sync`].
pub trait ReduxOperation: Modifier {}

holds!(ReduxOperation: Sum, Min, Max, And, Or, Xor);

/// A type of [`redux_sync`]: `u32` or `i32`.
pub trait ReduxOperand: Modifier {}

holds!(ReduxOperand: u32, i32);

/// Combines one value from each lane of `members` that has not exited.
///
/// # Safety
/// The caller is in `members`, and every lane in it that has not exited makes this call with the
/// same operation, type and mask.
#[doc(alias("__reduce_add_sync", "__reduce_min_sync", "__reduce_max_sync"))]
#[instruction(
    "redux.sync{Op:.add|.min|.max|.and|.or|.xor}\
     {Op:.add,.min,.max={T:.u32|.s32}|*=.b32} {0}, {value}, {members};",
    volatile,
    convergent,
    sm = 80
)]
pub unsafe fn redux_sync<Op: ReduxOperation, T: ReduxOperand>(value: T, members: u32) -> T;
