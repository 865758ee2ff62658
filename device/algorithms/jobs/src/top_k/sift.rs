//! Reads a row, and keeps the items that may be among the best `k`.

use ptxkit::math;
use ptxkit::prelude::*;
use ptxkit::primitives::{Striped, bitonic_sort, load_tile};

use super::order::{Candidate, Direction, Ranked, item_of, value_of};
use super::shortlist::{Memory, share};
use super::{ITEMS, THREADS, TILE, WARPS};

/// Up to this `k`, one maximum for each thread gives a bar that few items pass.
const MAX_K_OF_ONE_MAXIMUM: u32 = 64;
/// Up to this `k`, a tile gives a bar at all.
pub const MAX_K_WITH_BAR: u32 = 2 * THREADS;

/// Splits each lane's items into `N` sets, and gives the caller's share of their maxima in the
/// warp's descending order.
#[inline(always)]
fn sorted_maxima<const N: usize>(
    warp: Warp,
    items: [f32; ITEMS],
    direction: Direction,
) -> [u32; N] {
    let mut maxima = [direction.worst(); N];
    unroll!(for index in 0..ITEMS {
        maxima[index % N] = math::max(maxima[index % N], items[index])
    });
    bitonic_sort(
        warp,
        unroll!(for index in 0..N {
            direction.key_of(maxima[index])
        }),
        |a, b| a > b,
    )
}

/// A key that at least `k` of the block's items reach: each warp finds one that its share of `k`
/// maxima reach. It has one barrier.
///
/// # Safety
/// The whole block makes this call, and a barrier separates it from the next.
#[inline(always)]
unsafe fn bar_of_tile(
    block: Block<THREADS>,
    items: [f32; ITEMS],
    k: u32,
    direction: Direction,
) -> u32 {
    let (warp, of_warps, last) = (block.warp(), shared!([u32; WARPS]), (k - 1) / WARPS as u32);
    let (key, owner) = match k {
        ..=MAX_K_OF_ONE_MAXIMUM => (sorted_maxima::<1>(warp, items, direction)[0], last),
        _ => (sorted_maxima::<2>(warp, items, direction)[1], last / 2),
    };
    // SAFETY: one lane writes each warp's key, before the barrier.
    unsafe {
        if warp.rank() == owner {
            of_warps.at(block.warp_index()).write(key);
        }
        block.sync();
        warp.reduce(of_warps.at(block.rank() % WARPS as u32).read(), Min)
    }
}

/// Fills the start of `room` with candidates among which are the best `k` items. It ends with a
/// barrier.
///
/// # Safety
/// The whole block makes this call, once. `k` is at least 1, and at most the number of items and the
/// room for survivors. `room` exceeds that by a thread's items or more.
#[inline(always)]
pub unsafe fn sift<T: Ranked, const RUN: usize>(
    block: Block<THREADS>,
    row: ReadOnly<[T]>,
    k: u32,
    room: Shared<[Candidate]>,
    memory: &Memory,
) -> Shared<[Candidate]> {
    let (reserved, filled) = (shared!(Atomic<u32, Cta>), shared!(u32));
    let direction = memory.direction;
    let (capacity, tile_len) = (room.len() as u32, TILE as u32);
    let (len, every_item) = (row.len() as u32, u32::MAX >> (32 - ITEMS));
    // `k` items so far reach the key `bar`, and an item of this tile must reach `least`.
    let (mut bar, mut least) = (direction.key_of(direction.worst()), 0);
    let (mut start, mut waiting, mut is_rising) = (0, every_item, false);
    if block.rank() == 0 {
        reserved.store(0, Relaxed);
    }
    if k > MAX_K_WITH_BAR {
        block.sync();
    }
    // SAFETY: each thread writes the places that it has reserved, and barriers separate that from the
    // shortlists.
    unsafe {
        // A tile that does not fit is loaded again after the shortlist, which so has the registers.
        while start < len {
            let items: [T; ITEMS] =
                load_tile(block, Striped::<RUN>, row.split_at(start).1, direction.worst());
            let items = unroll!(for index in 0..ITEMS {
                direction.facing(items[index])
            });
            if k <= MAX_K_WITH_BAR && (start == 0 || is_rising) {
                bar = bar.max(bar_of_tile(block, items, k, direction));
            }
            least = least.max(bar);
            let (floor, first) = (value_of(least), start | (block.rank() * RUN as u32));
            let position =
                |index: usize| first + (index / RUN * RUN) as u32 * THREADS + (index % RUN) as u32;
            waiting &= !mask_of(|index| items[index] < floor);
            if len - start < tile_len {
                waiting &= mask_of(|index| position(index) < len);
            }
            if waiting != 0 {
                let mut place = reserved.fetch_add(waiting.count_ones(), Relaxed);
                if place + waiting.count_ones() <= capacity {
                    unroll!(for index in 0..ITEMS {
                        if waiting & 1 << index != 0 {
                            room.get_unchecked(place)
                                .write(Candidate::new(items[index], position(index)));
                            place += 1;
                        }
                    });
                    waiting = 0;
                } else if place <= capacity {
                    // Only the first thread that finds no room gets here.
                    filled.write(place);
                }
            }
            if !block.sync_any(waiting != 0) {
                // Later items lose ties, so they must exceed the bar.
                (start, waiting, least) = (start + tile_len, every_item, bar.saturating_add(1));
                continue;
            }
            let best = memory.shortlist(block, room.subslice(..filled.read()), k, false);
            share(block, best.scores.len(), |place| {
                let (value, index) = item_of(best.scores.get_unchecked(place).read());
                room.get_unchecked(place).write(Candidate::new(value, index));
            });
            if block.rank() == 0 {
                reserved.store(best.scores.len() as u32, Relaxed);
            }
            (bar, is_rising) = (bar.max((best.least >> 32) as u32), true);
            block.sync();
        }
    }
    room.subslice(..reserved.load(Relaxed))
}

/// A bit for each index that passes.
#[inline(always)]
fn mask_of(passes: impl Fn(usize) -> bool) -> u32 {
    let mut mask = 0;
    unroll!(for index in 0..ITEMS {
        mask |= u32::from(passes(index)) << index
    });
    mask
}
