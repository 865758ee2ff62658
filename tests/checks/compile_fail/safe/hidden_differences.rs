//! Values that look the same in all threads, and are not.

#![deny(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

use core::sync::atomic::{AtomicU32, Ordering};

#[kernel(safe)]
pub fn atomic_load(block: Block<64>, flag: Global<Atomic<u32, Gpu>>) {
    if flag.load(Relaxed) == 0 {
        block.sync(); //~ a branch on an atomic operation
    }
}

static TICKETS: AtomicU32 = AtomicU32::new(0);

#[kernel(safe)]
pub fn static_atomic(block: Block<64>) {
    if TICKETS.fetch_add(1, Ordering::Relaxed) == 0 {
        block.sync(); //~ a branch on an atomic operation
    }
}

#[kernel(safe)]
pub fn clock(block: Block<64>) {
    if ptxkit::raw::clock() & 1 == 0 {
        block.sync(); //~ such as a clock
    }
}

#[kernel(safe)]
pub fn active_lanes(block: Block<32>) {
    if ptxkit::raw::activemask() == u32::MAX {
        block.warp().sync(); //~ can differ between threads
    }
}

#[kernel(safe)]
pub fn local_array(block: Block<64>, at: usize) {
    let mut marks = [false; 64];
    marks[block.rank() as usize] = true;
    if marks[at] {
        block.sync(); //~ the thread's own memory
    }
}

#[kernel(safe)]
pub fn changed_parameter(block: Block<64>, mut marks: [u32; 64], at: usize) {
    marks[block.rank() as usize] = 1;
    if marks[at] == 1 {
        block.sync(); //~ the thread's own memory
    }
}

#[kernel(safe)]
pub fn buffer_or_stack(block: Block<64>, input: &[u32], at: usize) {
    let own = [block.rank(); 8];
    let items = if input.is_empty() { &own } else { input };
    if items[at] == 0 {
        block.sync(); //~ the thread's own memory
    }
}

#[kernel(safe)]
pub fn black_box(block: Block<64>) {
    if core::hint::black_box(block.rank()) == 0 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn leaked_from_an_output(block: Block<64>, mut output: Out<u32, PerBlock>) {
    let mut seen = 0;
    output.update(block, |_, old| core::mem::replace(&mut seen, old));
    if seen == 0 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn carry_into_the_warp_index(block: Block<64>) {
    if (block.rank() + 1) / 32 == 1 {
        block.warp().sync(); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn rows_that_cut_warps(block: Block<48, 2>) {
    if block.thread_index().y == 0 {
        block.warp().sync(); //~ not all lanes of the group
    }
}

/// Stands for a lock from another crate, which is sound by itself.
#[allow(unsafe_code)]
mod lock {
    use core::cell::UnsafeCell;
    use core::sync::atomic::{AtomicU32, Ordering};

    pub struct Counter(AtomicU32, UnsafeCell<u32>);

    unsafe impl Sync for Counter {}

    pub static COUNTER: Counter = Counter(AtomicU32::new(0), UnsafeCell::new(0));

    impl Counter {
        pub fn next(&self) -> u32 {
            while self.0.swap(1, Ordering::Acquire) == 1 {}
            let count = unsafe { self.1.get().replace(*self.1.get() + 1) };
            self.0.store(0, Ordering::Release);
            count
        }
    }
}

#[kernel(safe)]
pub fn static_behind_a_lock(block: Block<64>) {
    if lock::COUNTER.next() == 0 {
        block.sync(); //~ a `static` that can change
    }
}

#[derive(Fields)]
pub struct Marks {
    pub input: ReadOnly<[u32]>,
    pub marks: [u32; 64],
}

#[kernel(safe)]
pub fn changed_field(block: Block<64>, mut fields: Marks, at: usize) {
    fields.marks[block.rank() as usize] = 1;
    if fields.marks[at] == 1 {
        block.sync(); //~ the thread's own memory
    }
}

#[kernel(safe)]
pub fn chosen_slice(block: Block<64>, a: ReadOnly<[u32]>, b: ReadOnly<[u32]>) {
    let chosen = if block.rank() == 0 { a } else { b };
    for _ in 0..chosen.len() {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn own_item_of_a_tile(block: Block<64>, mut tile: Scratch<u32, 1, 64>) {
    if tile.share(block, block.rank()).at(block.rank() ^ 1) == 0 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn reduction_by_a_private_operator(block: Block<64>) {
    let rank = block.rank();
    if block.reduce(1, |a: u32, b: u32| a + b + rank) == 64 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn own_prefix(block: Block<64>) {
    if block.scan(1_u32, Sum).inclusive == 1 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn either_of_two_conditions(block: Block<64>, is_wanted: bool, input: &[u32]) {
    if is_wanted || input[block.global_index()] == 0 {
        block.sync(); //~ not all threads of the block
    }
}

/// The ways meet at the top of the inner loop, where only some threads have read the new item.
#[kernel(safe)]
pub fn stale_item(block: Block<64>, input: &[u32], mut tile: Scratch<u32, 1, 64>) {
    let mut items = tile.share(block, 0);
    loop {
        let seen = items.at(0);
        loop {
            if block.sync_any(input[block.global_index()] == 7) {
                return;
            }
            if seen == 1 {
                block.sync(); //~ not all threads of the block
            }
            items = tile.share(block, 1);
            if ptxkit::raw::clock() & 1 == 0 {
                break;
            }
        }
    }
}
