//! Reductions and scans over a warp or a block.

pub mod block;
pub mod views;
pub mod warp;
