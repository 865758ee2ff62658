//! Faulty kernels, each with its corrected twin.
//!
//! A case is a `case!` line and the kernel after it, which is built twice: with `FIXED` false it
//! has the fault. Each line that the finding must name ends in `//~` and the finding's kind, or `panic`.
//!
//! The kernel's parameters are slices of 4-byte items. The first is its output, and any others
//! start as 256 zeros.

#![allow(clippy::undocumented_unsafe_blocks, reason = "these kernels are unsound on purpose")]

/// Adds the kernel that follows to the gallery, with how to run it.
macro_rules! case {
    ($kernel:ident, $plan:expr) => {
        #[cfg(not(target_arch = "nvptx64"))]
        inventory::submit!($crate::Case {
            name: stringify!($kernel),
            file: file!(),
            line: line!(),
            plan: {
                use $crate::host::gives;
                $plan
            },
        });
    };
}

pub mod addresses;
pub mod asynchronous;
pub mod atomics;
pub mod barriers;
pub mod clusters;
pub mod luck;
pub mod masks;
pub mod ordering;
pub mod progress;
pub mod races;
pub mod undefined;

/// A spin loop that cannot hang a card.
#[inline(always)]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    assert!((0..1 << 22).any(|_| is_done()), "the wait took too long");
}
