//! A large part of a row that fits in a block's registers. A radix select narrows it down until the rest fits a
//! team of the merge sort.

use ptxkit::prelude::*;
use ptxkit::primitives::{Striped, load_tile};
use ptxkit::safe::Fields;

use super::{Direction, ITEMS, Ranked, THREADS, TILE};
use crate::anew::anew;
use crate::runs::{Direct, run_len};
use crate::sort::merge::{Entry, merge_sort};
use crate::step::Step;

/// The entries of each thread of the sort.
const SORTED: usize = 17;
const ROOM: usize = THREADS as usize * SORTED;
/// An item's rank is decided by its key and then its index, which are four such digits together.
const DIGIT_BITS: u32 = 11;
const INDEX_BITS: u32 = (TILE as u32).ilog2();
const BINS: u32 = 1 << DIGIT_BITS;
const OWN_BINS: usize = BINS as usize / THREADS as usize;

/// It takes one block for each row.
///
/// # Safety
/// [`fits`](Self::fits) holds, and `k` is from 1 to `row_len`.
#[derive(Fields)]
pub struct Pick<T: Ranked> {
    pub input: ReadOnly<[T]>,
    pub row_len: u32,
    pub k: u32,
    pub direction: Direction,
    pub values: Global<[T]>,
    pub indices: Global<[u32]>,
}

impl<T: Ranked> Pick<T> {
    pub const fn fits(row_len: usize, k: usize) -> bool {
        row_len <= TILE && k <= ROOM
    }
}

/// A bound below which are at least `k` of the block's `len` entries, and at most `room`.
///
/// # Safety
/// The whole block makes this call. The entries differ, and `bins` has no other use until the next barrier.
#[inline(always)]
unsafe fn bound(
    block: Block<THREADS>,
    entry: impl Fn(usize, u32) -> u64,
    (k, room, len): (u32, u32, u32),
    bins: Shared<[[Packed<u32>; OWN_BINS / 4]; THREADS as usize]>,
) -> u64 {
    let (own_bins, cut) = (bins.at(block.rank()), shared!([u32; 3]));
    // The `k`-th entry lies in `least..least + (1 << shift)`, with `below` entries before that and `up_to` by its end.
    let (mut least, mut shift, mut below, mut up_to) = (0_u64, 32 + INDEX_BITS, 0, len);
    // SAFETY: the caller's promise. Barriers part the steps, and so the atomic uses of the bins from the others.
    unsafe {
        let counters = Shared::<[Atomic<u32, Cta>; BINS as usize]>::from_ptr(bins.as_ptr().cast());
        while up_to > room {
            shift -= DIGIT_BITS;
            own_bins.write([Packed::splat(0); _]);
            block.sync();
            unroll!(for index in 0..ITEMS {
                if let Some(counter) =
                    counters.get((entry(index, shift).wrapping_sub(least) >> shift) as usize)
                {
                    counter.store_add(1, Relaxed);
                }
            });
            block.sync();
            let counts = own_bins.read();
            let own = counts.iter().map(|four| four.iter().sum::<u32>()).sum();
            let mut end =
                below + block.scan_in(shared!([u32; 32]).as_slice(), own, Sum).inclusive - own;
            if end < k && k <= end + own {
                unroll!(for index in 0..OWN_BINS {
                    let start = end;
                    end += counts[index / 4][index % 4];
                    if start < k && k <= end {
                        cut.write([block.rank() * OWN_BINS as u32 + index as u32, start, end]);
                    }
                });
            }
            block.sync();
            let bin;
            [bin, below, up_to] = cut.read();
            least += u64::from(bin) << shift;
        }
    }
    least + (1 << shift)
}

impl<T: Ranked> Step for Pick<T> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 6;
    const RUN: usize = run_len::<T>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let Self { row_len, k, direction, .. } = self;
        let room = shared!([Packed<u64>; ROOM / 2]).as_ptr();
        // SAFETY: the launch's promise. The bins, the survivors and the sort use the room in turn, with barriers
        // between them.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let (row, rank) = (block.index().x as usize, block.rank());
            let items = self.input.subslice(row * row_len as usize..(row + 1) * row_len as usize);
            // What fills the tile loses to every item, since it comes after them.
            let own: [T; ITEMS] = load_tile(block, Striped::<RUN>, items, direction.worst());
            let keys = unroll!(for index in 0..ITEMS {
                !direction.key_of(direction.facing(own[index]))
            });
            // Each use has a salt of its own, or all entries would stay in registers.
            let entry = |index: usize, salt: u32| {
                let position = anew(rank * RUN as u32, salt)
                    + ((index / RUN * THREADS as usize) * RUN + index % RUN) as u32;
                u64::from(anew(keys[index], salt)) << INDEX_BITS | u64::from(position)
            };
            let team = k.div_ceil(SORTED as u32).next_power_of_two();
            let limits = (k, team * SORTED as u32, TILE as u32);
            let bound = bound(block, entry, limits, Shared::from_ptr(room.cast()));

            let room = Shared::<[u64]>::from_raw_parts(room.cast(), ROOM);
            let count = unroll!(for index in 0..ITEMS {
                u32::from(entry(index, 1) < bound)
            })
            .into_iter()
            .sum();
            let scan = block.scan_in(shared!([u32; 32]).as_slice(), count, Sum);
            let mut place = scan.inclusive - count;
            unroll!(for index in 0..ITEMS {
                if entry(index, 2) < bound {
                    room.get_unchecked(place).write(entry(index, 2));
                    place += 1;
                }
            });
            block.sync();

            // Each thread takes its own places, which the sort then overwrites.
            let survivors = unroll!(for index in 0..SORTED {
                let place = rank * SORTED as u32 + index as u32;
                if place < scan.total { room.get_unchecked(place).read() } else { Entry::PADDING }
            });
            merge_sort(block, room, team, team, survivors);
            block.sync();
            for place in block.stride(k as usize) {
                let entry = room.get_unchecked(place).read();
                let score = !(entry >> INDEX_BITS << 32 | (entry % TILE as u64));
                let (value, index) = direction.item_in(items, score);
                self.values.at(row * k as usize + place).put(value);
                self.indices.at(row * k as usize + place).put(index);
            }
        }
    }
}
