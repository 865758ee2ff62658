//! Asynchronous copies, and the barriers and pipelines that wait for them.
//!
//! | for | use | needs |
//! |---|---|---|
//! | 4, 8 or 16 bytes from each thread | [`copy`] | sm_80 |
//! | a run of bytes, from one thread | [`bulk`] | sm_90 |
//! | a box of a tensor, from one thread | [`tensor`](crate::tensor) | sm_90 |
//! | one value to another block | [`PeerBarrier`] and [`ClusterShared::send`](crate::mem::Ref::send) | sm_90 |
//! | waiting for arrivals and bytes | [`PhaseBarrier`] | sm_80; for bytes, sm_90 |
//! | stages that producers fill while consumers work | [`Ring`] | as above |
//!
//! Starting a copy is `unsafe`: it goes on after the call, and no guard could wait for it, since a
//! guard can be forgotten. The simulator reports a touch of its memory before the wait, a missing
//! proxy fence, and a wrong count of bytes.
//!
//! ```
//! use ptxkit::pipeline::{Ring, Roles, bulk};
//! use ptxkit::prelude::*;
//!
//! /// The first warp loads each row, and the second adds up its columns.
//! #[kernel(min_sm = 90)]
//! pub fn column_sums(block: Block<64>, rows: &[[f32; 32]], sums: Global<[f32; 32]>) {
//!     let roles = Roles { producer_threads: 1, consumer_warps: 1 };
//!     // SAFETY: those are the roles below, and both go through every row.
//!     let (mut producer, mut consumer) = unsafe { shared!(Ring<[f32; 32], 4>).init(block, roles) };
//!     if block.warp_index() == 1 {
//!         let mut sum = 0.0;
//!         for _ in rows {
//!             let stage = consumer.wait();
//!             // SAFETY: the stage is full until it is released.
//!             sum += unsafe { stage.data().at(lane::id()).read() };
//!             stage.release(block.warp());
//!         }
//!         // SAFETY: each lane has its own sum.
//!         unsafe { sums.at(lane::id()).write(sum) };
//!     } else if block.warp().elect() {
//!         for row in rows {
//!             let stage = producer.acquire();
//!             // SAFETY: the copy fills the stage, and a buffer's rows of 128 bytes are aligned.
//!             unsafe { bulk::load(stage.data(), row, stage.signal()) };
//!         }
//!     }
//! }
//!
//! # use ptxkit_examples::simulate;
//! let mut sums = [0.0; 32];
//! simulate(column_sums, 1, (&[[0.5; 32]; 10], &mut sums));
//! assert_eq!(sums, [5.0; 32]);
//! ```

mod barrier;
pub mod bulk;
mod bulk_group;
pub mod copy;
mod ends;
mod payload;
mod peer;
mod ring;
mod stage;

pub use crate::raw::Mbarrier;
pub use barrier::{PhaseBarrier, Signal};
pub use ends::{Consumer, Producer};
pub use payload::{Payload, Run, Source};
pub use peer::PeerBarrier;
pub use ring::{OneBlock, Peers, Ring, Roles};
pub use stage::{Filling, Full, Writing};
