//! Kernels with no `unsafe`, and their twins that have it.

pub mod kernels;
pub mod parameters;
pub mod twins;
