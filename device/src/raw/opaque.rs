//! Moves that hide a value from LLVM, where it would rewrite code for the worse. ptxas drops them.

use ptxkit_macros::instruction;

use crate::types::Scalar;

/// The same value, which LLVM cannot take apart or compute again in another way.
///
/// Addresses are the usual case. In a loop over stages, LLVM regroups `stage + lane + 2048` as
/// `stage + (lane | 2048)`, and keeps a register for each such constant. If `stage + lane` is opaque,
/// the constant becomes an instruction's offset.
#[instruction("mov{T:.b32|.b64} {0}, {value};", pure)]
pub(crate) fn opaque<T: Scalar>(value: T) -> T {
    value
}

/// Whatever a register holds. Unlike `MaybeUninit`, it is a value.
#[inline(always)]
pub fn arbitrary() -> u32 {
    #[cfg(target_arch = "nvptx64")]
    {
        let word: u32;
        // SAFETY: it is a comment.
        unsafe { core::arch::asm!("// any {}", out(reg32) word, options(pure, nomem, nostack)) };
        word
    }
    #[cfg(not(target_arch = "nvptx64"))]
    0
}

/// The same word, which LLVM must have computed by now. Else it may put that off, and keep the operands.
#[inline(always)]
pub(crate) fn settled(word: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    {
        let mut word = word;
        // SAFETY: it is a comment.
        unsafe { core::arch::asm!("// settled {}", inout(reg32) word, options(nomem, nostack)) };
        word
    }
    #[cfg(not(target_arch = "nvptx64"))]
    word
}
