//! `ldmatrix`, `stmatrix` and `movmatrix`.
//!
//! They move 8 × 8 matrices of 16-bit items. In registers, lane `l` has the items `2 * (l % 4)` and
//! the next of row `l / 4`. In memory, each row is 16 bytes at an address of its own.

use ptxkit_macros::instruction;

use crate::types::space::{Ptr, SharedCta};
use crate::types::{Modifier, V4, tags};

/// Whether [`ldmatrix`] or [`stmatrix`] transposes: [`Trans`] or [`NoTrans`].
pub trait Transposition: Modifier {}

tags! {
    /// Each row in memory is a row in the registers.
    NoTrans = [""];
    /// Each row in memory is a column in the registers.
    Trans = [".trans"];
}

impl Transposition for NoTrans {}
impl Transposition for Trans {}

/// Loads 1, 2 or 4 matrices of 8 × 8 16-bit items, one into each register.
///
/// Lane `8 * m + r` gives the address of row `r` of matrix `m`. Lane `l` gets two neighbouring items
/// of row `l / 4`.
///
/// # Safety
/// All 32 lanes make [this very call](crate::raw#aligned-instructions). The first `8 * N` lanes'
/// rows are aligned and readable, and on sm_75 so are the others'. No write races with this.
#[instruction(
    "ldmatrix.sync.aligned.m8n8{N:1=.x1|2=.x2|4=.x4}{T:|.trans}.shared.b16 {0}, [{row}];",
    orders,
    convergent,
    sm = 75
)]
pub unsafe fn ldmatrix<T: Transposition, const N: usize>(row: Ptr<SharedCta, V4>) -> [u32; N];

/// Stores 1, 2 or 4 matrices, laid out as for [`ldmatrix`].
///
/// # Safety
/// All 32 lanes make [this very call](crate::raw#aligned-instructions). The first `8 * N` lanes'
/// rows are aligned, writable and distinct. No access races with this.
#[instruction(
    "stmatrix.sync.aligned.m8n8{N:1=.x1|2=.x2|4=.x4}{T:|.trans}.shared.b16 [{row}], {matrices};",
    writes,
    convergent,
    sm = 90
)]
pub unsafe fn stmatrix<T: Transposition, const N: usize>(
    row: Ptr<SharedCta, V4>,
    matrices: [u32; N],
);

/// Transposes one matrix in registers, laid out as for [`ldmatrix`].
///
/// # Safety
/// All 32 lanes make [this very call](crate::raw#aligned-instructions).
#[instruction(
    "movmatrix.sync.aligned.m8n8.trans.b16 {0}, {matrix};",
    volatile,
    convergent,
    sm = 75,
    ptx = 7.8
)]
pub unsafe fn movmatrix(matrix: u32) -> u32;
