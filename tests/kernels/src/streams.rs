//! Kernels that are slow enough for a missing wait to show.

use ptxkit::prelude::*;
use ptxkit::raw;

/// What [`slow_step`] makes of one item.
pub fn step(item: u32, key: u32) -> u32 {
    (item ^ key).wrapping_mul(0x9e37_79b9)
}

fn spin(cycles: u64) {
    let start = raw::clock64();
    while raw::clock64() - start < cycles {}
}

/// Lets `cycles` pass before it reads, and again before it writes.
///
/// # Safety
/// The grid has one dimension.
#[kernel]
pub unsafe fn slow_step(
    block: Block<256>,
    cycles: u64,
    key: u32,
    from: Global<[u32]>,
    to: Global<[u32]>,
) {
    let index = block.global_index();
    if let (Some(from), Some(to)) = (from.get(index), to.get(index)) {
        spin(cycles);
        // SAFETY: each thread has its own items.
        let item = unsafe { from.read() };
        spin(cycles);
        // SAFETY: as above.
        unsafe { to.write(step(item, key)) };
    }
}

/// Keeps more words alive than it has registers for, and has 1 KiB of static shared memory.
///
/// # Safety
/// The grid has one block.
#[kernel(max_registers = 24, min_sm = 70)]
pub unsafe fn spills(block: Block<256>, words: Global<[[u32; 48]; 256]>) {
    let slots = shared!([u32; 256]);
    // SAFETY: each thread writes its own places, and reads another's after the barrier.
    unsafe {
        let mut own = words.at(block.rank()).read();
        slots.at(block.rank()).write(own[0]);
        block.sync();
        let key = slots.at(255 - block.rank()).read();
        ptxkit::unroll!(for index in 0..48 {
            own[index] = step(own[index], key);
        });
        words.at(block.rank()).write(own);
    }
}
