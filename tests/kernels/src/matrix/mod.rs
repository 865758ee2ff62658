//! Tensor cores: `mma`, `wgmma`, and the moves of their fragments.

pub mod attention;
pub mod mma;
pub mod tiles;
pub mod transfer;
pub mod warpgroup;
pub mod wgmma;

/// The item whose bits are the low ones of `word`.
#[inline(always)]
fn from_word<T: Copy>(word: u64) -> T {
    // SAFETY: these kernels pass only numbers, for which any bits are a value.
    unsafe { core::mem::transmute_copy(&word) }
}
