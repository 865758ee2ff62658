//! A radix sort of `u32` keys: one kernel counts the digits of all four bytes, and then one pass for each
//! byte moves every key once.

use ptxkit::prelude::*;
use ptxkit_jobs::sort::{Coding, Count, Digit, NoValue, Pass, Tiles, Values};
pub use ptxkit_jobs::sort::{DIGITS, MAX_LEN};
use ptxkit_jobs::step::{Source, Step, no_items};

type Histogram = Count<u32>;
type Keys = Pass<u32, NoValue>;
type Pairs = Pass<u32, u32>;

/// The bytes of a key.
pub const PASSES: usize = 4;
/// A block of [`sort_histogram`] takes a multiple of this many keys.
pub const HISTOGRAM_TILE: usize = Histogram::THREADS as usize * Histogram::RUNS * Histogram::RUN;
/// The dynamic shared memory of [`sort_histogram`].
pub const HISTOGRAM_SHARED_BYTES: u32 = Histogram::SHARED_BYTES;
/// The keys of one block of [`sort_keys_pass`].
pub const KEY_TILE: usize = Keys::TILE;
/// The pairs of one block of [`sort_pairs_pass`].
pub const PAIR_TILE: usize = Pairs::TILE;
/// The pairs of one block of [`sort_few_pairs_pass`].
pub const SMALL_PAIR_TILE: usize = Pairs::THREADS as usize * SMALL_RUNS;
const SMALL_RUNS: usize = 9;
/// Dynamic shared memory that is enough for each pass.
pub const PASS_SHARED_BYTES: u32 =
    if Keys::SHARED_BYTES > Pairs::SHARED_BYTES { Keys::SHARED_BYTES } else { Pairs::SHARED_BYTES };

/// For each pass and digit, adds the number of keys with a lower digit to `starts`. It also zeroes
/// the first pass's `progress`. It takes any number of blocks.
///
/// # Safety
/// The grid is one-dimensional. The kernel before this one zeroes `starts`, and neither writes `keys`
/// nor touches `progress`.
#[kernel(min_blocks = Histogram::MIN_BLOCKS)]
pub unsafe fn sort_histogram(
    _: Block<{ Histogram::THREADS }>,
    keys: ReadOnly<[u32]>,
    starts: Global<[Atomic<u32, Gpu>]>,
    progress: Global<[Packed<u32>]>,
) {
    let (tiles, tile_len) = (Tiles::whole(keys.len()), HISTOGRAM_TILE as u32);
    let step = Histogram {
        keys,
        coding: Coding::none(),
        mask: !0,
        shift: 0,
        tiles,
        tile_len,
        starts,
        progress,
    };
    // SAFETY: the launch's promise.
    unsafe { step.run::<{ Histogram::RUNS }, { Histogram::RUN }>() }
}

type Counters =
    (Global<[u32]>, Global<Atomic<u32, Gpu>>, Global<[Atomic<u32, Gpu>]>, Global<[u32]>);

#[inline(always)]
fn pass<V: Plain>(
    [keys, sorted]: [Global<[u32]>; 2],
    [values, target]: [Global<[V]>; 2],
    byte: u32,
    (starts, claimed, progress, next_progress): Counters,
) -> Pass<u32, V> {
    Pass {
        keys: Source::changing(keys),
        sorted,
        values: Values { source: Source::changing(values), target, are_positions: false },
        codings: [Coding::none(); 2],
        digit: Digit { shift: 8 * (byte % 4), mask: 255 },
        must_be_stable: false,
        tiles: Tiles::whole(keys.len()),
        starts,
        claimed,
        progress,
        next_progress,
    }
}

/// Orders the keys by one `byte`, given that they are sorted by the lower ones. It takes one block
/// for each tile, and zeroes `next_progress`.
///
/// # Safety
/// When the kernel before this one ends: `keys` has as many items as `sorted`, at most [`MAX_LEN`], and is
/// apart from it; `starts` has this byte's positions for these very keys, as
/// [`sort_histogram`](sort_histogram()) gives them; `claimed` is 0; and `progress` has a zero for each tile
/// and digit.
#[kernel(min_blocks = Keys::MIN_BLOCKS)]
pub unsafe fn sort_keys_pass(
    block: Block<{ Keys::THREADS }>,
    keys: Global<[u32]>,
    sorted: Global<[u32]>,
    byte: u32,
    starts: Global<[u32]>,
    claimed: Global<Atomic<u32, Gpu>>,
    progress: Global<[Atomic<u32, Gpu>]>,
    next_progress: Global<[u32]>,
) {
    assert!(block.dynamic_shared::<u8>().len() >= Keys::SHARED_BYTES as usize);
    let step: Keys =
        pass([keys, sorted], [no_items(); 2], byte, (starts, claimed, progress, next_progress));
    // SAFETY: the launch's promise.
    unsafe { step.run::<{ Keys::RUNS }, 1>() }
}

/// [`sort_keys_pass`] that moves a value with each key, and is stable.
///
/// # Safety
/// As for `sort_keys_pass`, and the values are as the keys are.
#[kernel(min_blocks = Pairs::MIN_BLOCKS)]
pub unsafe fn sort_pairs_pass(
    block: Block<{ Pairs::THREADS }>,
    keys: Global<[u32]>,
    sorted: Global<[u32]>,
    values: Global<[u32]>,
    sorted_values: Global<[u32]>,
    byte: u32,
    starts: Global<[u32]>,
    claimed: Global<Atomic<u32, Gpu>>,
    progress: Global<[Atomic<u32, Gpu>]>,
    next_progress: Global<[u32]>,
) {
    assert!(block.dynamic_shared::<u8>().len() >= Pairs::SHARED_BYTES as usize);
    let step = pass(
        [keys, sorted],
        [values, sorted_values],
        byte,
        (starts, claimed, progress, next_progress),
    );
    // SAFETY: the launch's promise.
    unsafe { step.run::<{ Pairs::RUNS }, 1>() }
}

/// [`sort_pairs_pass`](sort_pairs_pass()) with tiles of [`SMALL_PAIR_TILE`], which are done sooner.
///
/// # Safety
/// As for that kernel.
#[kernel(min_blocks = Pairs::MIN_BLOCKS)]
pub unsafe fn sort_few_pairs_pass(
    block: Block<{ Pairs::THREADS }>,
    keys: Global<[u32]>,
    sorted: Global<[u32]>,
    values: Global<[u32]>,
    sorted_values: Global<[u32]>,
    byte: u32,
    starts: Global<[u32]>,
    claimed: Global<Atomic<u32, Gpu>>,
    progress: Global<[Atomic<u32, Gpu>]>,
    next_progress: Global<[u32]>,
) {
    assert!(block.dynamic_shared::<u8>().len() >= Pairs::SHARED_BYTES as usize);
    let step = pass(
        [keys, sorted],
        [values, sorted_values],
        byte,
        (starts, claimed, progress, next_progress),
    );
    // SAFETY: the launch's promise.
    unsafe { step.run::<SMALL_RUNS, 1>() }
}
