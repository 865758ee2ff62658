//! Faulty kernels beside their corrected twins, and the code that runs them. [`kernels`] says how to
//! add a case.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![allow(unexpected_cfgs, reason = "`inventory` names systems that this compiler lacks")]

#[cfg(not(target_arch = "nvptx64"))]
mod host;
pub mod kernels;

#[cfg(not(target_arch = "nvptx64"))]
pub use host::{Case, Kernel, Marks, Plan, build, cases, sanitizer};
