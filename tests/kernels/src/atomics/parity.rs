//! Atomics.

use ptxkit::math::{self, F16x2};
use ptxkit::prelude::*;

/// Like `in_place!`, with one atomic word in place of the operand.
macro_rules! on_a_word {
    (|$block:ident, $value:ident, $word:ident| $($name:ident $(@ $sm:tt)?: $ty:ty = $result:expr;)*) => {$(
        #[kernel($(min_sm = $sm)?)]
        #[allow(unused_variables)]
        pub fn $name($block: Block<256>, data: Global<[$ty; 256]>, words: Global<[Atomic<$ty, Gpu>; 256]>) {
            let item = data.at($block.rank());
            let $word = words.at($block.rank());
            // SAFETY: these kernels are only assembled.
            unsafe {
                let $value = item.read();
                item.write($result);
            }
        }
    )*};
}

on_a_word! { |block, value, word|
    atomic_load_acquire: u32 = value + word.load(Acquire);
    atomic_store_release: u32 = { word.store(value, Release); 0 };
    atomic_load_seq_cst: u64 = value + word.load(SeqCst);
    atomic_add: u32 = word.fetch_add(value, Relaxed);
    atomic_add_acq_rel: u64 = word.fetch_add(value, AcqRel);
    atomic_add_f32: f32 = word.fetch_add(value, Relaxed);
    atomic_add_halves: F16x2 = word.fetch_add(value, Relaxed);
    atomic_add_vector @ 90: Packed<f32> = word.fetch_add(value, Relaxed);
    atomic_sub: i32 = word.fetch_sub(value, Relaxed);
    atomic_max: i64 = word.fetch_max(value, Relaxed);
    atomic_or_without_result: u32 = { word.store_or(value, Relaxed); 0 };
    atomic_inc: u32 = word.fetch_inc(value, Relaxed);
    atomic_swap: u32 = word.swap(value, Relaxed);
    atomic_swap_128 @ 90: u128 = word.swap(value, Relaxed);
    atomic_compare_exchange: u32 = word.compare_exchange(value, 7, Relaxed, Relaxed).is_ok().into();
    atomic_update: f32 = word.update(Relaxed, Relaxed, |seen| math::max(seen, value));
    atomic_shared: u32 = shared!([Atomic<u32, Cta>; 256]).at(value % 256).fetch_max(value, Relaxed);
}

#[kernel]
pub fn atomic_aggregated(
    block: Block<256>,
    data: Global<[u32; 256]>,
    counter: Global<Atomic<u32, Gpu>>,
) {
    let item = data.at(block.rank());
    // SAFETY: as above.
    unsafe {
        if let Some(keepers) = block.warp().filter(item.read() != 0) {
            item.write(keepers.reserve_one(counter));
        }
    }
}
