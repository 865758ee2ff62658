//! `discard`.

use ptxkit_macros::instruction;

use crate::types::space::{GlobalMemory, Ptr};

/// Lets the L2 cache drop one 128-byte line without writing it back.
///
/// # Safety
/// `line` is aligned to 128 bytes, and those bytes are writable global memory. This counts as an
/// ordinary write that leaves them uninitialised.
#[instruction("discard.global.L2 [{line}], 128;", writes, sm = 80)]
pub unsafe fn discard_global_l2(line: Ptr<GlobalMemory, u8>);
