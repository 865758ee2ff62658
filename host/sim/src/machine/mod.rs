//! Runs a program: the state of a launch, and the scheduler that moves it on.
//!
//! Every thread has a program counter of its own. Lanes of a warp that are at the same one form a
//! strand and run together, but only for speed: nothing is ordered by it.
//!
//! The files build on each other in four steps, and none imports from a later one:
//!
//! 1. The state, from `point` and `grid` through `block` and `warp` to `cluster`.
//! 2. `executor`, which runs one warp.
//! 3. What instructions ask of it, such as `access`, `meeting`, `transfer` and `signalling`.
//! 4. `scheduler`, which gives the warps their turns, with `arriving` and `stall`.

mod access;
mod arriving;
mod barrier;
mod block;
mod cluster;
mod coherence;
mod conflict;
mod counting;
mod device;
mod executor;
mod flow;
mod frames;
mod geometry;
mod grid;
mod hunt;
mod hunting;
mod log;
mod mbarrier;
mod meeting;
mod overlap;
mod point;
mod registers;
mod scheduler;
mod signalling;
mod span;
mod stack;
mod stall;
mod tracking;
mod transfer;
mod waiting;
mod warp;

pub use access::{Batch, Footprint, Home};
pub use barrier::{Arrival, BarrierMode, Target, Votes};
pub use device::Device;
pub use executor::Executor;
pub use flow::{Checked, Flow, Step};
pub use mbarrier::Change;
pub use point::{Point, Strand};
pub use registers::Poisons;
pub use scheduler::run;
pub use span::Span;
pub use tracking::Semantics;
pub use transfer::{AsyncRead, Engine, Transfer};
pub use waiting::Meeting;
