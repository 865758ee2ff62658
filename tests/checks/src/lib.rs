//! The checks. Each launches kernels of `tests/kernels`, on a card or on the simulator, and compares
//! what they give with a model that is written from the PTX ISA and shares no code with `ptxkit`.

mod check;
mod compare;
mod inputs;
mod models;
mod rig;
mod rival;
mod rust_cuda;
mod worker;

pub use check::{Check, Verdict};
pub use models::all;
pub use rig::Rig;
pub use worker::work;

/// Compiles the README's kernel.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
