//! Faults that only a stale value or an unlucky schedule shows. The plain schedule misses each.

use ptxkit::prelude::*;

use super::wait_until;

type Words = Global<[Atomic<u32, Gpu>]>;

case!(stale_value_behind_a_flag, gives(1, |_| 7).blocks(2).needs_hunting());
/// All accesses are atomic, so nothing races. But the reader may see the flag and still get the old value.
#[kernel(instances(<false>, <true>))]
pub fn stale_value_behind_a_flag<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    words: Words,
) {
    let (value, flag) = (words.at(0), words.at(1));
    if block.index().x == 0 {
        value.store(7, Relaxed);
        flag.store(1, Release);
    } else {
        wait_until(|| if FIXED { flag.load(Acquire) } else { flag.load(Relaxed) } == 1);
        let seen = value.load(Relaxed);
        assert!(seen == 7); //~ panic
        unsafe { out.at(0).write(seen) };
    }
}

case!(both_enter_without_sc, gives(1, |_| 1).blocks(2).needs_hunting());
/// Each block raises its flag, and enters if the other's is down. Only `SeqCst` keeps both from entering.
#[kernel(instances(<false>, <true>))]
pub fn both_enter_without_sc<const FIXED: bool>(block: Block<1>, out: Words, words: Words) {
    let me = block.index().x;
    words.at(me).store(1, Relaxed);
    if FIXED {
        fence(SeqCst, Gpu)
    } else {
        fence(AcqRel, Gpu)
    }
    if words.at(1 - me).load(Relaxed) == 0 {
        assert!(words.at(2).fetch_add(1, Relaxed) == 0); //~ panic
    }
    out.at(0).store(1, Relaxed);
}

case!(sequence_lock_without_fence, gives(1, |_| 0).blocks(8).needs_hunting());
/// A reader's second look at the version may come before its reads, so it accepts a torn pair.
#[kernel(instances(<false>, <true>))]
pub fn sequence_lock_without_fence<const FIXED: bool>(block: Block<1>, out: Words, words: Words) {
    let (version, low, high) = (words.at(0), words.at(1), words.at(2));
    for round in 1..=4 {
        if block.index().x == 0 {
            version.store(2 * round - 1, Relaxed);
            fence(Release, Gpu);
            low.store(round, Relaxed);
            high.store(round, Relaxed);
            version.store(2 * round, Release);
        } else {
            let before = version.load(Acquire);
            let difference = low.load(Relaxed) ^ high.load(Relaxed);
            if FIXED {
                fence(Acquire, Gpu);
            }
            if before % 2 == 0 && version.load(Relaxed) == before {
                assert!(difference == 0); //~ panic
                out.at(0).store(difference, Relaxed);
            }
        }
    }
}

case!(update_in_two_steps, gives(1, |_| 2).blocks(2).needs_hunting());
/// Both halves are atomic, but the other block can come between them.
#[kernel(instances(<false>, <true>))]
pub fn update_in_two_steps<const FIXED: bool>(_block: Block<1>, out: Words, done: Words) {
    let count = out.at(0);
    match FIXED {
        true => count.fetch_add(1, Relaxed),
        false => count.swap(count.fetch_add(0, Relaxed) + 1, Relaxed),
    };
    if done.at(0).fetch_add(1, AcqRel) == 1 {
        assert!(count.load(Relaxed) == 2); //~ panic
    }
}

case!(one_side_does_not_acquire, gives(1, |_| 2).blocks(2).needs_hunting());
/// Block 0 expects to be the first at the lock, and so skips the acquire.
#[kernel(instances(<false>, <true>))]
pub fn one_side_does_not_acquire<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    lock: Words,
) {
    let count = out.at(0);
    wait_until(|| lock.at(0).swap(1, Relaxed) == 0);
    if FIXED || block.index().x == 1 {
        fence(Acquire, Gpu);
    }
    unsafe { count.write(count.read() + 1) }; //~ data-race
    lock.at(0).store(0, Release);
}

case!(active_lanes_taken_for_the_warp, gives(32, |_| 32).needs_hunting());
/// Lanes that have not branched apart may still be at different places.
#[kernel(instances(<false>, <true>))]
pub fn active_lanes_taken_for_the_warp<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let lanes = match FIXED {
        true => block.warp().ballot(true).len(),
        false => ptxkit::raw::activemask().count_ones(),
    };
    assert!(lanes == 32); //~ panic
    unsafe { out.at(block.rank()).write(lanes) };
}
