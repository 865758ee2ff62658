//! Where each digit of each pass starts in the sorted keys.

use core::ops::Range;

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::raw;
use ptxkit::safe::Fields;

use super::{Bits, Coding, DIGITS, Tiles};
use crate::anew::anew;
use crate::runs::{run_len, visit_share};
use crate::step::{Step, to_read};

const THREADS: u32 = 1024;

/// For each long segment, byte and digit, adds the number of keys with a lower digit to `starts`. It also
/// zeroes the first pass's `progress`. It takes any number of blocks.
///
/// # Safety
/// The kernels before this one zero `starts` and fill the table of tiles, and neither write `keys` nor touch
/// `progress`. The dynamic shared memory is [`SHARED_BYTES`](Self::SHARED_BYTES).
#[derive(Fields)]
pub struct Count<B: Bits> {
    pub keys: ReadOnly<[B]>,
    pub coding: Coding<B>,
    /// The bits that count, and the lowest of them.
    pub mask: B,
    pub shift: u32,
    pub tiles: Tiles,
    pub tile_len: u32,
    pub starts: Global<[Atomic<u32, Gpu>]>,
    pub progress: Global<[Packed<u32>]>,
}

/// One byte of a key, in one instruction or two.
#[inline(always)]
fn byte_of<B: Bits>(key: B, byte: u32) -> u32 {
    let key: u64 = key.into();
    match size_of::<B>() {
        8 => raw::prmt::<raw::Nibbles>(key as u32, (key >> 32) as u32, byte) % DIGITS as u32,
        _ => raw::prmt::<raw::Nibbles>(key as u32, 0, 0x4440 + byte),
    }
}

impl<B: Bits> Count<B> {
    const BYTES: u32 = size_of::<B>() as u32;
    /// Each counter has a copy for each of this many lanes. Such groups of lanes work on different bytes at
    /// any moment, so the 32 lanes always reach 32 different banks.
    const COPIES: u32 = if Self::BYTES <= 2 { 32 } else { 64 / Self::BYTES };
    const COUNTERS: u32 = DIGITS as u32 * Self::BYTES * Self::COPIES;
    pub const SHARED_BYTES: u32 = 4 * Self::COUNTERS;

    /// Counts some keys of one segment.
    ///
    /// # Safety
    /// The whole block makes this call, and the step's promises hold.
    #[inline(always)]
    unsafe fn count<const N: usize, const RUN: usize>(
        &self,
        block: Block<THREADS>,
        segment: u32,
        keys: Range<usize>,
    ) {
        let (rank, warp) = (anew(block.rank(), keys.start as u32) % THREADS, block.warp());
        let counters = block.dynamic_shared::<Atomic<u32, Cta>>().subslice(..Self::COUNTERS);
        let totals = shared!([[u32; DIGITS]; 8]);
        // SAFETY: a digit is a byte. Barriers separate the writes of the totals from their reads.
        unsafe {
            let counter = |digit: u32, byte: u32, copy: u32| {
                counters.get_unchecked(
                    (digit * Self::BYTES + byte) * Self::COPIES + copy % Self::COPIES,
                )
            };
            for round in 0..Self::COUNTERS / THREADS {
                counters.get_unchecked(round * THREADS + rank).store(0, Relaxed);
            }
            block.sync();
            visit_share::<B, N, RUN>(
                to_read(self.keys).subslice(keys),
                (rank as usize, THREADS as usize),
                #[inline(always)]
                |key, _| {
                    let key = (self.coding.encode(key) & self.mask) >> self.shift;
                    for turn in 0..Self::BYTES {
                        let byte = turn ^ (rank % 32 / Self::COPIES);
                        counter(byte_of(key, byte), byte, rank).store_add(1, Relaxed);
                    }
                },
            );
            block.sync();

            for index in (rank..DIGITS as u32 * Self::BYTES).step_by(THREADS as usize) {
                // Neighbours start at different copies, or they would all read one bank.
                let (digit, byte) = (index / Self::BYTES, index % Self::BYTES);
                let copies =
                    (0..Self::COPIES).map(|copy| counter(digit, byte, copy + digit).load(Relaxed));
                totals.at(byte).at(digit).write(copies.sum());
            }
            block.sync();

            wait_for_previous_kernel();
            let byte = rank / 32;
            if byte < Self::BYTES {
                let starts = self
                    .starts
                    .subslice((segment as usize * size_of::<B>() + byte as usize) * DIGITS..);
                let mut lower = 0;
                unroll!(for round in 0..DIGITS / 32 {
                    let digit = 32 * round as u32 + rank % 32;
                    let own = totals.at(byte).at(digit).read();
                    let scan = warp.scan(own, Sum);
                    starts.at(digit).store_add(lower + scan.inclusive - own, Relaxed);
                    lower += scan.total;
                });
            }
        }
    }
}

impl<B: Bits> Step for Count<B> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 2;
    const RUNS: usize = if size_of::<B>() < 4 { 2 } else { 3 };
    const RUN: usize = run_len::<B>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let Self { tiles, tile_len, .. } = self;
        if !tiles.counts.is_empty() {
            wait_for_previous_kernel();
        }
        // SAFETY: the launch's promise, and each word of the progress is one thread's.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let count = tiles.count(tile_len);
            for index in block.grid_stride(self.progress.len()) {
                self.progress.at(index).write(Packed::splat(0));
            }
            let share = count.div_ceil(block.grid_shape().x);
            let (mut next, end) =
                (block.index().x * share, count.min((block.index().x + 1) * share));
            while next < end {
                let tile = tiles.get(next, tile_len);
                let taken = (end - next).min(tile.len.div_ceil(tile_len) - tile.index);
                let at = |index: u32| (tile.start + (index * tile_len).min(tile.len)) as usize;
                self.count::<N, RUN>(block, tile.segment, at(tile.index)..at(tile.index + taken));
                next += taken;
            }
        }
        wait_for_previous_kernel();
        start_next_kernel();
    }
}
