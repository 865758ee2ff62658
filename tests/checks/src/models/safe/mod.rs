//! Safe kernels and their launch.

#![forbid(unsafe_code)]

pub mod launch;
pub mod results;
