//! One pass: a block orders a tile by one byte in shared memory, learns where its keys with each
//! digit go, and writes them out in runs.
//!
//! A stable rank costs a vote for each bit. Keys with no values need less: the tile must only come
//! out sorted by the bytes so far, and one shared atomic for each key gives that whenever a warp's
//! lanes take their turns in order. Nothing promises that, so the block checks its output, and if it
//! finds two keys out of order, does the tile again with stable ranks.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::primitives::{RadixRank, WarpStriped, read_tile};

use super::progress::Progress;
use super::staged::{Column, Entry, Staged, THREADS, WARPS};
use super::{DIGITS, byte_of};

const KEYS: usize = 32;
const PAIRS: usize = 16;

/// The keys of one block of [`sort_keys_pass`].
pub const KEY_TILE: usize = THREADS as usize * KEYS;
/// The pairs of one block of [`sort_pairs_pass`].
pub const PAIR_TILE: usize = THREADS as usize * PAIRS;
/// The dynamic shared memory of both, for the tile.
pub const PASS_SHARED_BYTES: u32 = 4 * KEY_TILE as u32;

/// Orders the keys by one `byte`, given that they are sorted by the lower ones. It takes one block
/// for each tile, and zeroes `next_progress`.
///
/// # Safety
/// When the kernel before this one ends: `keys` has as many items as `sorted`, at most
/// [`MAX_LEN`](super::MAX_LEN), and is apart from it; `starts` has this byte's positions for these
/// very keys, as [`sort_histogram`](super::sort_histogram()) gives them; `claimed` is 0; and
/// `progress` has a zero for each tile and digit.
#[kernel(min_blocks = 2)]
pub unsafe fn sort_keys_pass(
    block: Block<THREADS>,
    keys: Global<[u32]>,
    sorted: Global<[u32]>,
    byte: u32,
    starts: Global<[u32]>,
    claimed: Global<Atomic<u32, Gpu>>,
    progress: Global<[Atomic<u32, Gpu>]>,
    next_progress: Global<[u32]>,
) {
    let pass = Pass { byte, starts, claimed, progress, next_progress };
    // SAFETY: the launch's promise.
    unsafe { pass.run::<u32, KEYS>(block, Column { source: keys, target: sorted }, None) }
}

/// [`sort_keys_pass`] that moves a value with each key, and is stable.
///
/// # Safety
/// As for `sort_keys_pass`, and the values are as the keys are.
#[kernel(min_blocks = 2)]
pub unsafe fn sort_pairs_pass(
    block: Block<THREADS>,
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
    let pass = Pass { byte, starts, claimed, progress, next_progress };
    let keys = Column { source: keys, target: sorted };
    let values = Column { source: values, target: sorted_values };
    // SAFETY: the launch's promise.
    unsafe { pass.run::<u64, PAIRS>(block, keys, Some(values)) }
}

#[derive(Clone, Copy)]
struct Pass {
    byte: u32,
    starts: Global<[u32]>,
    claimed: Global<Atomic<u32, Gpu>>,
    progress: Global<[Atomic<u32, Gpu>]>,
    next_progress: Global<[u32]>,
}

impl Pass {
    /// # Safety
    /// As for [`sort_keys_pass`].
    #[inline(always)]
    unsafe fn run<E: Entry, const N: usize>(
        self,
        block: Block<THREADS>,
        keys: Column,
        values: Option<Column>,
    ) {
        let rank = block.rank();
        let entries = block.dynamic_shared::<[[E; THREADS as usize]; N]>().at(0);
        let staged = Staged { block, byte: self.byte, entries, offsets: shared!([u32; DIGITS]) };
        // Two blocks fill an A100's multiprocessor to the byte, so these borrow memory that is idle:
        // the claim is read before any offset is written, and the tile is written after the count.
        let claim = staged.offsets.at(0);
        // SAFETY: the tile is larger, and aligned for words.
        let partials = unsafe { Shared::<[u32; WARPS]>::from_ptr(entries.as_ptr().cast()) };
        wait_for_previous_kernel();
        start_next_kernel();
        // SAFETY: barriers separate the writes of shared memory from the reads, and each tile is claimed
        // once. The look-back makes the offsets right.
        unsafe {
            if rank == 0 {
                claim.write(self.claimed.fetch_add(1, Relaxed));
            }
            block.sync();
            let (tile, tile_len) = (claim.read(), THREADS as usize * N);
            let start = tile as usize * tile_len;
            let len = keys.source.split_at(start).1.len().min(tile_len);
            // What fills a short tile sorts last, if the ranks are stable.
            let load = |column: Column| {
                read_tile(block, WarpStriped::<1>, column.source.split_at(start).1, u32::MAX)
            };
            let (mut is_stable, mut is_first_try) = (values.is_some() || len < tile_len, true);
            loop {
                let own_keys: [u32; N] = load(keys);
                let own_values = if let Some(values) = values { load(values) } else { [0; N] };
                let counters = shared!([[Atomic<u32, Cta>; DIGITS]; WARPS]);
                let digit = |key| byte_of::<0>(key, self.byte);
                let ranking = RadixRank::count_in(block, counters, partials, own_keys, digit);
                let bucket = ranking.bucket().filter(|_| is_first_try);
                if let Some(bucket) = bucket {
                    Progress::of(self.progress, tile, rank).publish_count(bucket.len);
                }
                staged.place(&ranking, own_keys, own_values, is_stable);
                if let Some(bucket) = bucket {
                    let progress = Progress::of(self.progress, tile, rank);
                    let position = progress.position(bucket.len, || self.starts.at(rank).read());
                    staged.offsets.at(rank).write(position.wrapping_sub(bucket.start));
                    self.next_progress.at(tile as usize * DIGITS + rank as usize).write(0);
                }
                block.sync();

                let sees_disorder = staged.write_out(len, keys, values);
                if is_stable || !block.sync_any(sees_disorder) {
                    return;
                }
                (is_stable, is_first_try) = (true, false);
            }
        }
    }
}
