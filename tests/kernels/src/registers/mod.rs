//! Special registers.

#[cfg(feature = "core")]
pub mod lanes;
#[cfg(feature = "numbers")]
pub mod special;
