//! Loops that stay loops.

use core::ops::Range;

use crate::raw::opaque::opaque;

/// The numbers of `range`, for a loop that neither LLVM nor ptxas unrolls.
///
/// An unrolled loop on a rare path costs code, and often a register for each of its rounds.
///
/// ```
/// assert_eq!(ptxkit::rolled(1..4).sum::<u32>(), 6);
/// ```
#[doc(alias("#pragma unroll 1", "nounroll"))]
#[inline(always)]
pub fn rolled(range: Range<u32>) -> impl Iterator<Item = u32> {
    let mut next = range.start;
    core::iter::from_fn(
        #[inline(always)]
        move || {
            if next >= range.end {
                return None;
            }
            #[cfg(target_arch = "nvptx64")]
            // SAFETY: it is a hint.
            unsafe {
                core::arch::asm!(".pragma \"nounroll\";", options(nomem, nostack));
            }
            let current = next;
            next = opaque(current + 1);
            Some(current)
        },
    )
}
