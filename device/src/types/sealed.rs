//! Ways to keep part of a public trait for this crate.

/// Keeps other crates from implementing a trait.
pub trait Sealed {}

/// As a method's parameter, keeps other crates from overriding it.
pub struct Internal;
