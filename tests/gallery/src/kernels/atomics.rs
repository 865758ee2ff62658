//! Atomic updates that are missing, too narrow in scope, or too weak in order.

use ptxkit::prelude::*;

use super::wait_until;

/// The same word, as an atomic of any scope.
#[inline(always)]
fn atomic<S: scope::Scope>(word: Global<u32>) -> Global<Atomic<u32, S>> {
    unsafe { Global::from_ptr(word.as_ptr().cast()) }
}

case!(histogram_without_atomics, gives(1, |_| 64));
/// Two warps count into one bin with a plain read and a plain write.
#[kernel(instances(<false>, <true>))]
pub fn histogram_without_atomics<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let bin = out.at(0);
    if block.warp().is_leader() {
        match FIXED {
            true => atomic::<Cta>(bin).store_add(32, Relaxed),
            false => unsafe { bin.write(bin.read() + 32) }, //~ data-race
        }
    }
}

case!(counter_with_block_scope, gives(1, |_| 128).blocks(2));
/// Two blocks add to one counter, each atomically only among its own threads.
#[kernel(instances(<false>, <true>))]
pub fn counter_with_block_scope<const FIXED: bool>(_block: Block<64>, out: Global<[u32]>) {
    match FIXED {
        true => atomic::<Gpu>(out.at(0)).store_add(1, Relaxed),
        false => atomic::<Cta>(out.at(0)).store_add(1, Relaxed), //~ data-race
    }
}

case!(counter_cleared_without_barrier, gives(1, |_| 64));
/// One thread clears a shared counter while the others may already add to it.
#[kernel(instances(<false>, <true>))]
pub fn counter_cleared_without_barrier<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let word = shared!(u32);
    let counter = unsafe { Shared::<Atomic<u32, Cta>>::from_ptr(word.as_ptr().cast()) };
    if block.rank() == 0 {
        unsafe { word.write(0) }; //~ data-race
    }
    if FIXED {
        block.sync();
    }
    counter.store_add(1, Relaxed); //~ data-race
    block.sync();
    if block.rank() == 0 {
        unsafe { out.at(0).write(counter.load(Relaxed)) };
    }
}

case!(atomics_of_two_sizes, gives(2, |_| 1).blocks(2));
/// A 64-bit update is not atomic together with a 32-bit one.
#[kernel(instances(<false>, <true>))]
pub fn atomics_of_two_sizes<const FIXED: bool>(block: Block<1>, out: Global<[u32]>) {
    if block.index().x == 0 {
        atomic::<Gpu>(out.at(0)).store_add(1, Relaxed); //~ data-race
    } else if FIXED {
        atomic::<Gpu>(out.at(1)).store_add(1, Relaxed);
    } else {
        let both = unsafe { Global::<Atomic<u64, Gpu>>::from_ptr(out.as_ptr().cast()) };
        both.store_add(1 << 32, Relaxed); //~ data-race
    }
}

case!(unlock_without_release, gives(1, |_| 4).blocks(4));
/// The lock is taken with an acquire, but given up with a relaxed store.
#[kernel(instances(<false>, <true>))]
pub fn unlock_without_release<const FIXED: bool>(
    _block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    let sum = out.at(0);
    let lock = flags.at(0);
    wait_until(|| lock.swap(1, Acquire) == 0);
    unsafe { sum.write(sum.read() + 1) }; //~ data-race
    if FIXED { lock.store(0, Release) } else { lock.store(0, Relaxed) }
}

case!(last_block_does_not_acquire, gives(1, |_| 1 + 2 + 3 + 4).blocks(4));
/// Each block fences before it counts itself, but the last one does not fence afterwards.
#[kernel(instances(<false>, <true>))]
pub fn last_block_does_not_acquire<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    shares: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    let index = block.index().x;
    unsafe { shares.at(index).write(index + 1) }; //~ data-race
    fence(Release, Gpu);
    if flags.at(0).fetch_add(1, Relaxed) == 3 {
        if FIXED {
            fence(Acquire, Gpu);
        }
        let sum = (0..4).map(|share| unsafe { shares.at(share).read() }).sum(); //~ data-race
        unsafe { out.at(0).write(sum) };
    }
}
