//! Each way to order memory, on a busy card.
//!
//! In each kernel some warps hand data to each other, turn after turn, and count what they read from
//! another turn. The other warps keep the multiprocessor busy: see [`stress`]. A kernel's `FORM` is
//! [`RIGHT`], or says how a twin differs. The `SAFETY` comments speak of the right form. A twin races
//! on purpose, but only over data that forms no address and ends no wait, so it cannot hang or fault.

pub mod barrier;
pub mod cluster;
pub mod grid;
pub mod matrix;
pub mod ring;
pub mod store;
pub mod stress;

/// As the library's documentation asks.
pub const RIGHT: u32 = 0;
/// With no proxy fence.
pub const UNFENCED: u32 = 1;
/// With the proxy fence after the barrier, in the thread that goes on to use the other proxy.
pub const LATE_FENCE: u32 = 2;
/// With a step taken before the wait that should come first.
pub const HASTY: u32 = 3;
/// With an ordering that is too weak, or a scope that is too narrow.
pub const WEAK: u32 = 4;
/// With something that PTX does not promise, and that the simulator accepts.
pub const TOLERATED: u32 = 5;
