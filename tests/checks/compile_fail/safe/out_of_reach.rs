//! What the proof cannot follow.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn own_shared(_: Block<64>) {
    let _ = shared!([Atomic<u32, Cta>; 4]).at(0).load(Relaxed); //~ take a `Scratch` parameter
}

#[kernel(safe)]
pub fn dynamic_shared(block: Block<64>) {
    let _ = block.dynamic_shared::<Atomic<u32, Cta>>().at(0).load(Relaxed); //~ take a `Scratch`
}

#[kernel(safe)]
pub fn exit(block: Block<64>) {
    if block.rank() == 0 {
        ptxkit::raw::exit(); //~ return instead
    }
    block.sync();
}

#[kernel(safe)]
pub fn named_barrier(block: Block<64>) {
    block.barrier::<1, 32>().sync(); //~ a named barrier
}

#[kernel(safe)]
pub fn barrier_by_number(block: Block<64>, id: u32) {
    block.dyn_barrier(id, 64).unwrap().arrive(); //~ a named barrier
}

#[kernel(safe)]
pub fn cluster_barrier(_: Block<64>) {
    core::mem::forget(Cluster::current().arrive(Release)); //~ a cluster's barrier
}

#[kernel(safe)]
pub fn function_pointer(block: Block<64>) {
    static STEPS: [fn(); 2] = [|| (), || Block::current().sync()];
    STEPS[block.rank() as usize % 2](); //~ a collective that the build cannot see
}

fn descend(block: Block<64>, depth: u32) {
    if depth > 0 {
        descend(block, depth - 1);
        block.sync();
    }
}

#[kernel(safe)]
pub fn recursion(block: Block<64>) {
    descend(block, block.rank()); //~ with no recursion
}

struct WaitsWhenShown;

impl core::fmt::Display for WaitsWhenShown {
    fn fmt(&self, _: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        Block::current().sync();
        Ok(())
    }
}

//@ error: in the safe kernel `formatting`
#[kernel(safe)]
pub fn formatting(block: Block<64>) {
    if block.rank() == 0 {
        ptxkit::println!("{WaitsWhenShown}");
    }
}
