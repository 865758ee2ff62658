//! Special registers.

pub mod lanes;
pub mod special;
