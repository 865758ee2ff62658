//! Stream compaction.

use ptxkit::prelude::*;
use ptxkit::safe::Appender;

/// The items of one thread.
const ROUNDS: usize = 16;

/// The items of one block.
pub const TILE: usize = 256 * ROUNDS;

/// Appends the items below `limit` to `kept`. It needs one block for each [`TILE`].
///
/// Those of one [`TILE`] stay together and in order. The tiles may come in any order.
#[kernel(safe)]
pub fn compact(block: Block<256>, input: ReadOnly<[u32]>, limit: u32, mut kept: Appender<u32>) {
    let first = block.index().x as usize * TILE + block.warp_index() as usize * 32 * ROUNDS;
    let place = |round: usize| round * 32 + lane::id() as usize;
    let items = match input.get_subslice(first..first + 32 * ROUNDS) {
        Some(whole) => unroll!(for round in 0..ROUNDS {
            whole.at(place(round))
        }),
        None => unroll!(for round in 0..ROUNDS {
            input.get(first + place(round)).unwrap_or(limit)
        }),
    };
    kept.extend(block, items.map(|item| (item < limit).then_some(item)));
}
