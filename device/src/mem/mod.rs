//! References to memory that other threads reach.
//!
//! No thread gets a `&mut` to such memory. A [`Ref`] is a copyable handle that knows its state space
//! and its bounds. Indexing it is safe. Reading and writing are `unsafe`, because only the kernel's
//! author knows that no other thread is in the way; for an [`Atomic`](crate::atomic::Atomic) they
//! are safe.

mod access;
mod discard;
mod index;
mod packed;
pub(crate) mod plain;
mod portable;
mod read_only;
mod reference;
pub(crate) mod shared;
pub(crate) mod words;

pub use discard::discard_memory;
pub use index::{Index, Sequence};
pub use packed::{Packed, Width};
pub use plain::Plain;
pub(crate) use portable::check_portable;
/// Derives [`Plain`](trait@Plain) for a `#[repr(C)]` struct whose fields have it.
pub use ptxkit_macros::Plain;
pub use read_only::ReadOnly;
pub use reference::{ClusterShared, Global, Pointee, Ref, Shared};
