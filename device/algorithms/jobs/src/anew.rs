//! Keeps LLVM from holding in registers what is cheap to compute again.

use ptxkit::raw;

/// The same value, which LLVM takes for a different one with each `salt`. So nothing that is computed from it
/// is shared with other places, or moved out of a loop whose turn is the salt. ptxas drops the instruction.
#[inline(always)]
pub fn anew(value: u32, salt: u32) -> u32 {
    raw::prmt::<raw::Nibbles>(value, salt, 0x3210)
}
