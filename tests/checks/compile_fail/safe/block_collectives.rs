//! Some threads of a block would miss a collective.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn first_thread_waits(block: Block<64>) {
    if block.rank() == 0 {
        block.sync(); //~ a branch on the thread's index
    }
}

#[kernel(safe)]
pub fn first_warp_waits(block: Block<64>) {
    if block.warp_index() == 0 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn both_arms_wait(block: Block<64>, input: &[u32], mut tile: Scratch<u32, 1, 64>) {
    match input[block.global_index()] {
        0 => block.sync(),             //~ not all threads of the block
        _ => _ = tile.share(block, 1), //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn early_return(block: Block<64>, len: usize, mut tile: Scratch<u32, 1, 64>) {
    if block.global_index() >= len {
        return;
    }
    tile.share(block, 1); //~ before any early return
}

#[kernel(safe)]
pub fn uneven_loop(block: Block<64>, len: usize) {
    for _ in block.grid_stride(len) {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn counter_of_an_uneven_loop(block: Block<64>, input: &[u32]) {
    let mut rounds = 0;
    while input[rounds] < block.rank() {
        rounds += 1;
    }
    if rounds == 3 {
        block.sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn vote_of_one_warp(block: Block<64>, input: &[u32]) {
    if block.warp().any(input[block.global_index()] == 0) {
        block.sync(); //~ a collective of fewer threads
    }
}

#[kernel(safe)]
pub fn inside_an_output(block: Block<64>, mut output: Out<u32>) {
    output.fill(block, |_| block.reduce(1, Sum)); //~ out of the branch, closure or loop
}

#[kernel(safe)]
pub fn inside_once(block: Block<64>) {
    block.once(|| block.broadcast(1_u32)); //~ not all threads of the block
}

#[kernel(safe)]
pub fn inside_an_operator(block: Block<64>) {
    block.reduce(1, |a: u32, b: u32| a + block.reduce(b, Sum)); //~ not all threads of the block
}

#[derive(Clone, Copy)]
struct Reentrant(Block<64>);

impl ptxkit::operator::Operator<u32> for Reentrant {
    const IS_COMMUTATIVE: bool = true;

    fn combine(self, earlier: u32, later: u32) -> u32 {
        earlier + self.0.reduce(later, Sum) //~ the operator of a block's collective uses another
    }
}

#[kernel(safe)]
pub fn inside_an_operator_that_all_call(block: Block<64>) {
    block.reduce(1, Reentrant(block));
}

struct WaitsWhenDropped;

impl Drop for WaitsWhenDropped {
    fn drop(&mut self) {
        Block::current().sync(); //~ not all threads of the block
    }
}

#[kernel(safe)]
pub fn forgotten_guard(block: Block<64>) {
    let guard = WaitsWhenDropped;
    if block.rank() == 0 {
        core::mem::forget(guard);
    }
}

#[kernel(safe)]
pub fn swapped_scratch(block: Block<64>, mut a: Scratch<u32, 1, 64>, mut b: Scratch<u32, 1, 64>) {
    if block.rank() == 0 {
        core::mem::swap(&mut a, &mut b);
    }
    a.share(block, 1); //~ may use different buffers or `Scratch`es
}

#[kernel(safe)]
pub fn chosen_appender(block: Block<64>, mut a: Appender<u32>, mut b: Appender<u32>) {
    let chosen = if block.warp_index() == 0 { &mut a } else { &mut b };
    chosen.extend(block, [Some(1)]); //~ may use different buffers
}
