use ptxkit::prelude::*;
use ptxkit::primitives::*;

#[kernel]
pub fn sizes(block: Block<64>, input: ReadOnly<[u32]>, state: Global<[Atomic<u64, Gpu>]>) {
    bitonic_sort(block.warp(), [1, 2, 3], |a: u32, b| a < b); //~ a member sorts 1, 2, 4, 8 or 16 items
    let _: [u32; 6] = load_tile(block, Striped::<4>, input, 0); //~ a thread's items must be whole runs
    LookBack::new(state).prefix(block.warp(), 0, [0_u32; 0], [], |a, _| a); //~ a look-back's value cannot be empty
    unsafe {
        RadixRank::count(block, shared!(RadixCounters<4, 64>), [0], |key| key); //~ the counters need one row for each warp
        RadixRank::count(block, shared!(RadixCounters<2, 128>), [0], |key| key); //~ at most that of threads
    }
}

#[kernel]
pub fn ragged(block: Block<48>, input: ReadOnly<[u32]>) {
    let _: [u32; 2] = load_tile(block, WarpStriped::<1>, input, 0); //~ `WarpStriped` needs a `Block<N>` with N a multiple of 32
}
