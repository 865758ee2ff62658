//! Block 0 hands a word to block 1, with an ordering or a scope that is too weak.

use ptxkit::prelude::*;

use super::wait_until;

case!(flag_without_release, gives(2, |_| 7).blocks(2));
/// The flag may overtake the data.
#[kernel(instances(<false>, <true>))]
pub fn flag_without_release<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    if block.index().x == 0 {
        unsafe { out.at(0).write(7) }; //~ data-race
        if FIXED { flags.at(0).store(1, Release) } else { flags.at(0).store(1, Relaxed) }
    } else {
        wait_until(|| flags.at(0).load(Acquire) == 1);
        unsafe { out.at(1).write(out.at(0).read()) }; //~ data-race
    }
}

case!(flag_without_acquire, gives(2, |_| 7).blocks(2));
/// The reader sees the flag, but may read the data from a stale cache line.
#[kernel(instances(<false>, <true>))]
pub fn flag_without_acquire<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    if block.index().x == 0 {
        unsafe { out.at(0).write(7) }; //~ data-race
        flags.at(0).store(1, Release);
    } else {
        wait_until(|| flags.at(0).load(Relaxed) == 1);
        if FIXED {
            fence(Acquire, Gpu);
        }
        unsafe { out.at(1).write(out.at(0).read()) }; //~ data-race
    }
}

case!(block_fence_between_blocks, gives(2, |_| 7).blocks(2));
/// The fence's scope leaves out the reader.
#[kernel(instances(<false>, <true>))]
pub fn block_fence_between_blocks<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    if block.index().x == 0 {
        unsafe { out.at(0).write(7) }; //~ data-race
        if FIXED {
            fence(SeqCst, Gpu)
        } else {
            fence(SeqCst, Cta)
        }
        flags.at(0).store(1, Relaxed);
    } else {
        wait_until(|| flags.at(0).load(Acquire) == 1);
        unsafe { out.at(1).write(out.at(0).read()) }; //~ data-race
    }
}

case!(fence_after_flag, gives(2, |_| 7).blocks(2));
/// The fence must come between the data and the flag.
#[kernel(instances(<false>, <true>))]
pub fn fence_after_flag<const FIXED: bool>(
    block: Block<1>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    if block.index().x == 0 {
        unsafe { out.at(0).write(7) }; //~ data-race
        if FIXED {
            fence(Release, Gpu);
        }
        flags.at(0).store(1, Relaxed);
        fence(Release, Gpu);
    } else {
        wait_until(|| flags.at(0).load(Acquire) == 1);
        unsafe { out.at(1).write(out.at(0).read()) }; //~ data-race
    }
}

case!(release_for_the_whole_block, gives(2, |_| 7).blocks(2));
/// One thread's release covers another's write only after a barrier.
#[kernel(instances(<false>, <true>))]
pub fn release_for_the_whole_block<const FIXED: bool>(
    block: Block<64>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    if block.index().x == 0 {
        if block.rank() == 63 {
            unsafe { out.at(0).write(7) }; //~ data-race
        }
        if FIXED {
            block.sync();
        }
        if block.rank() == 0 {
            flags.at(0).store(1, Release);
        }
    } else if block.rank() == 0 {
        wait_until(|| flags.at(0).load(Acquire) == 1);
        unsafe { out.at(1).write(out.at(0).read()) }; //~ data-race
    }
}

case!(acquire_for_the_whole_block, gives(2, |_| 7).blocks(2));
/// One thread acquires, and a shuffle is all that tells the others.
#[kernel(instances(<false>, <true>))]
pub fn acquire_for_the_whole_block<const FIXED: bool>(
    block: Block<32>,
    out: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
) {
    if block.index().x == 0 {
        if block.rank() == 0 {
            unsafe { out.at(0).write(7) }; //~ data-race
            flags.at(0).store(1, Release);
        }
        return;
    }
    let reader = block.warp().once(|| {
        wait_until(|| flags.at(0).load(Acquire) == 1);
        31_u32
    });
    if FIXED {
        block.warp().sync();
    }
    if block.rank() == reader {
        unsafe { out.at(1).write(out.at(0).read()) }; //~ data-race
    }
}
