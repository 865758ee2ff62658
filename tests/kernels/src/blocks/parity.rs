//! Warp and block collectives, beside CUB's.

use ptxkit::prelude::*;
use ptxkit::primitives::{
    Blocked, RadixCounters, RadixRank, bitonic_sort, load_tile, radix_sort, segmented_reduce,
    write_tile,
};

/// A kernel in which each of 256 threads replaces its item by what the body makes of it.
macro_rules! rows {
    ($($name:ident($block:ident, $item:ident: $ty:ty) $body:block)*) => {$(
        #[kernel]
        pub fn $name($block: Block<256>, items: Global<[$ty; 256]>) {
            let own = items.at($block.rank());
            // SAFETY: each thread has an item of its own, and shared memory has one use.
            unsafe {
                let $item = own.read();
                let result = $body;
                own.write(result);
            }
        }
    )*};
}

rows! {
    cub_warp_sum_f32(block, item: f32) { block.warp().reduce(item, Sum) }
    cub_warp_max_u32(block, item: u32) { block.warp().reduce(item, Max) }
    cub_warp_scan_u32(block, item: u32) { block.warp().scan(item, Sum).inclusive }
    cub_warp_scan_f32(block, item: f32) { block.warp().scan(item, Sum).inclusive }
    cub_warp_segmented_sum(block, item: f32) {
        segmented_reduce(block.warp(), item, item < 0.0, Sum).unwrap_or(0.0)
    }
    cub_warp_sort(block, item: u32) { bitonic_sort(block.warp(), [item], |a, b| a < b)[0] }
    cub_block_sum_f32(block, item: f32) { block.reduce_in(shared!([Packed<f32>; 2]).items(), item, Sum) }
    cub_block_scan_u32(block, item: u32) { block.scan_in(shared!([Packed<u32>; 2]).items(), item, Sum).inclusive }
    cub_block_radix_rank(block, item: [u32; 4]) {
        let ranking = RadixRank::count(block, shared!(RadixCounters<8, 256>), item, |key| key);
        unroll!(for index in 0..4 { ranking.next(item[index]) })
    }
    cub_block_radix_sort(block, item: [u32; 4]) {
        let counters = shared!(RadixCounters<8, 256>);
        let exchange = shared!([u32; 1024]);
        radix_sort(block, counters, exchange.as_slice(), item, 0..32, |key| key)
    }
}

/// Scratch memory that is aligned as CUB's is.
trait Items<T> {
    fn items(self) -> Shared<[T]>;
}

impl<T: Plain> Items<T> for Shared<[Packed<T>; 2]> {
    #[inline(always)]
    fn items(self) -> Shared<[T]> {
        // SAFETY: it is the same memory.
        unsafe { Shared::from_raw_parts(self.as_ptr().cast(), 2 * Packed::<T>::LEN) }
    }
}

#[kernel]
pub fn cub_block_load_store(block: Block<256>, input: ReadOnly<[u32]>, output: Global<[u32]>) {
    let items: [u32; 8] = load_tile(block, Blocked, input, 0);
    // SAFETY: each thread has items of its own.
    unsafe { write_tile(block, Blocked, output, items) };
}
