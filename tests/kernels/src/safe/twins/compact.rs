//! Stream compaction.

use ptxkit::prelude::*;

/// The items of one thread.
const ROUNDS: usize = 16;

/// The items of one block.
pub const TILE: usize = 256 * ROUNDS;

/// Appends the items below `limit` to `kept`, and adds their number to `count`.
///
/// Those of one [`TILE`] stay together and in order. The tiles may come in any order.
#[kernel]
pub fn twin_compact(
    block: Block<256>,
    input: ReadOnly<[u32]>,
    limit: u32,
    kept: Global<[u32]>,
    count: Global<Atomic<usize, Gpu>>,
) {
    let warp = block.warp();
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

    let keepers = items.map(|item| warp.ballot(item < limit));
    let in_warp: u32 = keepers.iter().map(|lanes| lanes.len()).sum();
    let counts = block.scan(if warp.is_leader() { in_warp } else { 0 }, Sum);
    let start = block.once(|| count.fetch_add(counts.total as usize, Relaxed));

    let own_start = start + (counts.inclusive - in_warp) as usize;
    let own = kept.subslice(own_start..own_start + in_warp as usize);
    let mut next = 0;
    unroll!(for round in 0..ROUNDS {
        if items[round] < limit {
            let slot = next + (keepers[round] & lane::mask_lt()).len();
            // SAFETY: the counter gave this warp one slot for each keeper, and this numbers them.
            unsafe { own.get_unchecked(slot).write(items[round]) };
        }
        next += keepers[round].len();
    });
}
