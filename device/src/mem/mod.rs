//! References to memory that other threads reach.
//!
//! No thread gets a `&mut` to such memory. A [`Ref`] is a copyable handle that knows its state space
//! and its bounds. Indexing it is safe. Reading and writing are `unsafe`, because only the kernel's
//! author knows that no other thread is in the way; for an [`Atomic`](crate::atomic::Atomic) they
//! are safe.
//!
//! # Ordered accesses
//! The safety contracts use the words of PTX's memory model. Two accesses *conflict* if they touch the
//! same bytes and at least one of them writes. One access is *ordered before* another if the same
//! thread makes it first, if both threads pass a barrier between the two accesses, or if the first
//! thread then makes a release that the second thread acquires. Accesses that conflict and are not
//! ordered *race*, which is undefined behaviour unless both are atomic.

mod access;
mod discard;
mod index;
mod packed;
mod portable;
mod range;
mod read_only;
mod reference;
pub(crate) mod shared;
pub(crate) mod words;

pub use crate::types::{Packed, Plain, Width};
pub use discard::discard_memory;
pub use index::{Index, Sequence};
pub(crate) use portable::check_portable;
/// Derives [`Plain`](trait@Plain) for a `#[repr(C)]` struct whose fields have it.
pub use ptxkit_macros::Plain;
pub use range::IndexRange;
pub use read_only::ReadOnly;
pub use reference::{ClusterShared, Global, Pointee, Ref, Shared};
