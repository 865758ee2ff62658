//! One pass: a block orders a tile by one digit in shared memory, learns where its keys with each digit go,
//! and writes them out in runs.
//!
//! A stable rank costs a vote for each bit. One shared atomic for each key gives the same whenever a warp's
//! lanes take their turns in order. Nothing promises that, so the block checks its output, and if it finds
//! two keys out of order, does the tile again with votes.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::primitives::RadixRank;
use ptxkit::safe::Fields;

use super::progress::Progress;
use super::staged::{Staged, item_bytes};
use super::{Bits, Coding, DIGITS, MAX_VALUE_BYTES, Tiles, Values};
use crate::anew::anew;
use crate::runs::{Direct, prefetch};
use crate::step::{Source, Step};

const WARPS: usize = 16;
const THREADS: u32 = 32 * WARPS as u32;

/// How far ahead a block prefetches keys. Pairs gain nothing by that, and prefetch their own values.
const AHEAD_BYTES: usize = 1 << 20;

/// The bits by which one pass orders.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Digit {
    pub shift: u32,
    /// At most 255.
    pub mask: u32,
}

impl Digit {
    #[inline(always)]
    pub(super) fn of<B: Bits>(self, key: B) -> u32 {
        let digit = (key >> self.shift).into() as u32 & self.mask;
        // SAFETY: the step's promise.
        unsafe { core::hint::assert_unchecked(digit < DIGITS as u32) };
        digit
    }

    #[inline(always)]
    pub(super) fn anew(self, salt: u32) -> Self {
        Self { shift: anew(self.shift, salt), ..self }
    }
}

/// Orders the keys of each long segment by one digit, given that they are sorted by the lower ones. It takes at
/// least one block for each tile, and zeroes `next_progress`. A lower, odd `N` makes smaller tiles.
///
/// # Safety
/// When the kernel before this one ends: keys, values and their targets are equally long, at most
/// [`MAX_LEN`](super::MAX_LEN), and apart; `starts` has this digit's positions for these very keys, as
/// [`Count`](super::Count) gives them; `claimed` is 0; and `progress` has a zero for each tile and digit. The
/// dynamic shared memory is [`SHARED_BYTES`](Self::SHARED_BYTES).
#[derive(Fields)]
pub struct Pass<B: Bits, V: Plain> {
    pub keys: Source<B>,
    pub sorted: Global<[B]>,
    pub values: Values<V>,
    /// The first pass encodes the keys that it reads, and the last decodes those that it writes.
    pub codings: [Coding<B>; 2],
    pub digit: Digit,
    /// Whether keys that tie may differ, as with a range of bits.
    pub must_be_stable: bool,
    pub tiles: Tiles,
    pub starts: Global<[u32]>,
    pub claimed: Global<Atomic<u32, Gpu>>,
    pub progress: Global<[Atomic<u32, Gpu>]>,
    pub next_progress: Global<[u32]>,
}

/// The caller's keys, in the arrangement in which ranks are stable: each warp has one stretch of the tile, and its
/// lanes take turns.
///
/// # Safety
/// As for `Global::read`. If `is_whole`, the tile has `N` keys for each thread.
#[inline(always)]
unsafe fn load<B: Bits, const N: usize>(
    tile: Global<[B]>,
    rank: u32,
    fill: B,
    is_whole: bool,
) -> [B; N] {
    let first = rank / 32 * 32 * N as u32 + rank % 32;
    let (from, reach) =
        (tile.as_ptr().wrapping_add(first as usize), (tile.len() as u32).saturating_sub(first));
    // SAFETY: the caller's promise.
    let key = |round: usize| unsafe { Global::from_ptr(from.wrapping_add(32 * round)).fetch() };
    match is_whole {
        true => unroll!(for round in 0..N {
            key(round)
        }),
        false => unroll!(for round in 0..N {
            if 32 * (round as u32) < reach { key(round) } else { fill }
        }),
    }
}

impl<B: Bits, V: Plain> Pass<B, V> {
    /// A pair also has the 16 bits of its place before the pass.
    const ITEM_BYTES: usize = item_bytes::<B, V>() + 2 * Values::<V>::EXIST as usize;
    pub const TILE: usize = Self::THREADS as usize * Self::RUNS;
    pub const SHARED_BYTES: u32 = (Self::TILE * Self::ITEM_BYTES) as u32;
}

impl<B: Bits, V: Plain> Step for Pass<B, V> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 2;
    /// It is odd. Else the buckets of keys that count up would all start in one bank.
    const RUNS: usize = {
        let (bytes, most) = match Values::<V>::EXIST {
            true => (132, 21),
            false => (128, if size_of::<B>() < 4 { 23 } else { 31 }),
        };
        let fit = (bytes / Self::ITEM_BYTES).saturating_sub(1) | 1;
        if fit < most { fit } else { most }
    };

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        const {
            assert!(
                size_of::<V>() <= MAX_VALUE_BYTES,
                "such large values need only `SortPairs<K, u32>`"
            );
        }
        let (tile_len, [encoding, decoding]) = (THREADS * N as u32, self.codings);
        wait_for_previous_kernel();
        start_next_kernel();
        // SAFETY: barriers separate the writes of shared memory from the reads, and each tile is claimed once.
        // The look-back makes the offsets right.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let staged = |rank: u32| Staged::<B, V, THREADS, N>::new(block, rank, self.digit);
            // Two blocks fill an A100's multiprocessor, so these borrow memory that is idle: the claim is read
            // before any offset is written, and the keys are written after the count.
            let claim = staged(0).offsets.at(0);
            let partials = Shared::<[u32; WARPS]>::from_ptr(staged(0).keys.as_ptr().cast());
            if block.rank() == 0 {
                claim.write(self.claimed.fetch_add(1, Relaxed));
            }
            block.sync();
            let number = claim.read();
            if !self.tiles.counts.is_empty() && number >= self.tiles.count(tile_len) {
                return;
            }
            let tile = self.tiles.get(number, tile_len);
            let in_segment = tile.index * tile_len;
            let mut is_retry = false;
            loop {
                let salt = u32::from(is_retry);
                let (rank, start) =
                    (anew(block.rank(), salt) % 1024, anew(tile.start + in_segment, salt));
                let len = anew(tile.len - in_segment, salt).min(tile_len);
                let (staged, source) =
                    (staged(rank), self.keys.items().subslice(start..start + len));
                // What fills a short tile sorts last, in a warp whose ranks are stable.
                let is_filled = (rank / 32 + 1) * 32 * N as u32 > len;
                let mut keys: [B; N] =
                    load(source, rank, encoding.decode(B::ONES), len == tile_len);
                if rank == 0 && Values::<V>::EXIST {
                    prefetch(self.values.source.items(), start as usize, tile_len as usize);
                } else if rank == 0 {
                    prefetch(
                        self.keys.items(),
                        start as usize + AHEAD_BYTES / size_of::<B>(),
                        tile_len as usize,
                    );
                }
                if encoding != Coding::none() {
                    keys = unroll!(for index in 0..N {
                        encoding.encode(keys[index])
                    });
                }
                let counters = shared!([[Atomic<u32, Cta>; DIGITS]; WARPS]);
                let ranking =
                    RadixRank::count_in(block, counters, partials, keys, |key| self.digit.of(key));
                let bucket = ranking.bucket().filter(|_| !is_retry);
                let progress = || Progress::of(self.progress, number, tile.index, rank);
                if let Some(bucket) = bucket {
                    progress().publish_count(bucket.len);
                }
                let is_stable = is_retry || self.must_be_stable && !Values::<V>::EXIST;
                staged.place(&ranking, keys, is_stable || is_filled);
                // They are on their way during the look-back.
                let values = Values::<V>::EXIST.then(
                    #[inline(always)]
                    || staged.load_values(self.values, tile.start, in_segment, len),
                );
                if let Some(bucket) = bucket {
                    let in_starts = tile.segment as usize * size_of::<B>() * DIGITS + rank as usize;
                    let position = progress()
                        .position(bucket.len, || tile.start + self.starts.at(in_starts).read());
                    staged.offsets.at(rank).write(position.wrapping_sub(bucket.start));
                    self.next_progress.at(number as usize * DIGITS + rank as usize).write(0);
                }
                block.sync();

                let (sees_disorder, digits) =
                    if !Values::<V>::EXIST && len == tile_len && decoding == Coding::none() {
                        staged.write_keys(tile_len, Coding::none(), self.sorted)
                    } else {
                        staged.write_keys(len, decoding, self.sorted)
                    };
                if is_stable && !Values::<V>::EXIST || !block.sync_any(sees_disorder && !is_stable)
                {
                    if let Some(values) = values {
                        staged.write_values(len, values, digits, self.values.target);
                    }
                    return;
                }
                is_retry = true;
            }
        }
    }
}
