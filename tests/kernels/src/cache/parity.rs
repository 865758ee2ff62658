//! Cache hints and `multimem`.

use ptxkit::cache::{self, EvictFirst, EvictLast, Hints, NoAllocate, Policy, Prefetch256};
use ptxkit::prelude::*;
use ptxkit::raw;

#[kernel(min_sm = 80)]
pub fn hinted_copy(block: Block<128>, from: Global<[raw::V4; 128]>, to: Global<[raw::V4; 128]>) {
    let hints = Hints::new().l1(NoAllocate).l2(Policy::uniform(EvictFirst));
    // SAFETY: nothing writes `from`, and each thread has its own item of `to`.
    unsafe {
        let item = from.at(block.rank()).read_constant_with(hints.prefetch(Prefetch256));
        to.at(block.rank()).write_with(item, hints);
    }
}

#[kernel(min_sm = 80)]
pub fn prefetch_lines(block: Block<128>, items: Global<[[u32; 32]; 128]>) {
    items.at(block.rank()).prefetch(cache::L2);
    items.at(block.rank()).prefetch_with(EvictLast);
}

/// # Safety
/// Both are multimem addresses that no other thread uses.
#[kernel(min_sm = 90)]
pub unsafe fn multimem_sum(_: Block<128>, from: Global<u32>, to: Global<u32>) {
    // SAFETY: the caller's promise.
    unsafe {
        let sum = raw::multimem_ld_reduce_strong::<Relaxed, Sys, Sum, _>(from.as_ptr());
        raw::multimem_st(to.as_ptr(), sum);
        raw::multimem_red::<Release, Sys, Max, _>(from.as_ptr(), sum);
    }
}
