//! A block's radix rank and sort.

use ptxkit::prelude::*;
use ptxkit::primitives::{
    Arrangement, RadixCounters, RadixKey, RadixRank, WarpStriped, load_tile, radix_sort, write_tile,
};

/// The items of a thread.
pub const ITEMS: usize = 3;
const ORDER: WarpStriped<1> = WarpStriped;

/// Ranks one tile of digits, and writes the start and the length of each bucket.
#[kernel(instances(<288, 9, 256>, <32, 1, 2>))]
pub fn rank_digits<const THREADS: u32, const WARPS: usize, const DIGITS: usize>(
    block: Block<THREADS>,
    digits: ReadOnly<[u32]>,
    is_stable: bool,
    ranks: Global<[u32]>,
    buckets: Global<[[u32; 2]]>,
) {
    let digits: [u32; ITEMS] = load_tile(block, ORDER, digits, 0);
    // SAFETY: the counters have one use, and each thread has results of its own.
    unsafe {
        let ranking =
            RadixRank::count(block, shared!(RadixCounters<WARPS, DIGITS>), digits, |digit| digit);
        let own = unroll!(for index in 0..ITEMS {
            if is_stable {
                ranking.next(digits[index])
            } else {
                ranking.next_unordered(digits[index])
            }
        });
        write_tile(block, ORDER, ranks, own);
        if let Some(bucket) = ranking.bucket() {
            buckets.at(block.rank()).write([bucket.start, bucket.len]);
        }
    }
}

/// Sorts one tile of keys by some of their bits, and writes where each came from.
#[kernel(instances(<u32>, <i16>, <f32>, <f64>))]
pub fn sort_tile<K: RadixKey + Plain>(
    block: Block<96>,
    keys: ReadOnly<[K]>,
    first_bit: u32,
    end_bit: u32,
    origins: Global<[u32]>,
) {
    let items = unroll!(for index in 0..ITEMS {
        let position = ORDER.position::<96, ITEMS>(block, index);
        (keys.at(position), position)
    });
    let counters = shared!(RadixCounters<3, 64>);
    let exchange = shared!([(K, u32); 96 * ITEMS]);
    // SAFETY: the memory has one use, and each thread has results of its own.
    unsafe {
        let sorted =
            radix_sort(block, counters, exchange.as_slice(), items, first_bit..end_bit, |item| {
                item.0
            });
        write_tile(
            block,
            ORDER,
            origins,
            unroll!(for index in 0..ITEMS {
                sorted[index].1
            }),
        );
    }
}
