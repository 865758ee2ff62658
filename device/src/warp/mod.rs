//! Groups of lanes that shuffle, vote and wait together. They need sm_70.
//!
//! | token | members | who makes each call | from |
//! |---|---|---|---|
//! | [`Warp`] | all 32 lanes | the members | [`Block::warp`] |
//! | [`Lanes`] | any set | the members | [`Block::lanes`], [`Group::filter`], [`Group::partition`] |
//! | [`SubWarp<W>`] | an aligned run of `W` | the members, so sub-warps may diverge | [`Warp::sub_warp`] |
//! | [`Segment<G, W>`] | those of `G` in a run of `W` | all of `G`, which is cheaper | [`Group::segment`] |
//!
//! Each of these types is a *token*: a value that takes the place of CUDA's mask argument. It proves that
//! its mask is right, and cannot leave its thread. It cannot prove that every
//! member reaches a call: [the launch promises](crate::launch) that, and the simulator checks it.
//!
//! [`Block::warp`]: crate::block::Block::warp
//! [`Block::lanes`]: crate::block::Block::lanes

mod collectives;
mod elect;
pub(crate) mod group;
pub(crate) mod pack;
pub(crate) mod scan;
mod tokens;

pub use crate::deprecated::warp::*;
pub use collectives::{Collectives, Scan};
pub use group::Group;
pub use pack::Shuffle;
/// Derives [`Shuffle`](trait@Shuffle) for a struct whose fields have it.
pub use ptxkit_macros::Shuffle;
pub use tokens::{Lanes, Segment, SubWarp, Warp};
