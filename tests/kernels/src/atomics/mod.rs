//! Atomic updates: each form on its own, and many threads on one word.

pub mod contention;
pub mod forms;
