//! Waits and loops that never end.

use ptxkit::prelude::*;

case!(wait_on_the_wrong_flag, gives(2, |index| index + 1).blocks(2).may_hang());
/// The block waits for its own flag, in place of its predecessor's.
#[kernel(instances(<false>, <true>))]
pub fn wait_on_the_wrong_flag<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    let index = block.index().x;
    if index > 0 {
        let flag = flags.at(if FIXED { index - 1 } else { index });
        while flag.load(Acquire) == 0 {} //~ deadlock
    }
    unsafe { out.at(index).write(index + 1) };
    flags.at(index).store(1, Release);
}

case!(flag_set_after_a_barrier, gives(1, |_| 1).may_hang());
/// The flag is set only after a barrier, which the thread that waits for it never reaches.
#[kernel(instances(<false>, <true>))]
pub fn flag_set_after_a_barrier<const FIXED: bool>(
    block: Block<64>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    let flag = flags.at(0);
    if FIXED && block.rank() == 0 {
        flag.store(1, Release);
    }
    if block.warp_index() == 1 {
        while flag.load(Acquire) == 0 {} //~ deadlock
    }
    block.sync(); //~ deadlock
    if block.rank() == 0 {
        flag.store(1, Release);
        unsafe { out.at(0).write(1) };
    }
}

case!(loop_steps_over_its_end, gives(1, |_| 102).may_hang());
/// The counter goes up in twos, and the bound is odd.
#[kernel(instances(<false>, <true>))]
pub fn loop_steps_over_its_end<const FIXED: bool>(
    _block: Block<1>,
    out: Global<[Atomic<u32, Gpu>]>,
) {
    let counter = out.at(0);
    let end = out.len() as u32 + 100;
    let mut at = 0;
    while if FIXED { at < end } else { at != end } {
        at += 2;
        counter.store(at, Relaxed); //~ step-limit
    }
}

case!(
    look_back_by_block_index,
    gives(64, |tile| tile + 1).blocks(64).may_hang().needs_reverse_start()
);
/// A block waits for the one with the index before its own, which need not have started. The twin
/// numbers its blocks as they start.
#[kernel(instances(<false>, <true>))]
pub fn look_back_by_block_index<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    let tile = if FIXED { flags.at(64).fetch_add(1, Relaxed) } else { block.index().x };
    let mut before = 0;
    if tile > 0 {
        let flag = flags.at(tile - 1);
        while flag.load(Acquire) == 0 {} //~ deadlock
        before = unsafe { out.at(tile - 1).read() };
    }
    unsafe { out.at(tile).write(before + 1) };
    flags.at(tile).store(1, Release);
}
