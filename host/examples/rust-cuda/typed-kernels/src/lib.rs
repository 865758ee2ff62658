//! Kernels written for ptxkit. Rust-CUDA and stock rustc both build them.

#![no_std]

use ptxkit::pipeline::Mbarrier;
use ptxkit::prelude::*;
use ptxkit::tensor::{TensorMap, Tile};

/// The threads of a block.
pub const THREADS: u32 = 128;
/// The blocks of a cluster.
pub const BLOCKS: u32 = 4;

/// What one tensor copy loads.
pub type Patch = Tile<[[u32; 32]; 4]>;

/// Under Rust-CUDA, a kernel may call `cuda_std` too.
#[inline(always)]
#[allow(unexpected_cfgs, reason = "only Rust-CUDA knows this feature, and it always sets it")]
fn block_number(block: Block<THREADS>) -> u32 {
    #[cfg(target_feature = "compute_50")]
    assert!(cuda_std::thread::block_idx_x() == block.index().x);
    block.index().x
}

/// A block collective and a launch bound: each block writes the wrapping sum of its items.
///
/// # Safety
/// Nothing else uses `sums` meanwhile.
#[kernel(min_blocks = 4)]
pub unsafe fn block_sums(block: Block<THREADS>, input: &[u32], sums: Global<[u32]>) {
    let sum = block.reduce(input[block.global_index()], Sum);
    if block.rank() == 0 {
        // SAFETY: each block has an item of its own.
        unsafe { sums.at(block_number(block)).write(sum) };
    }
}

/// `shared!` and a cluster: each thread gets the item of its counterpart in the cluster's next block.
///
/// # Safety
/// Nothing else uses `out` meanwhile.
#[kernel(min_sm = 90)]
pub unsafe fn rotate(
    block: Block<THREADS>,
    cluster: Cluster<BLOCKS>,
    input: &[u32],
    out: Global<[u32]>,
) {
    let mine = shared!([u32; THREADS as usize]).at(block.rank());
    // SAFETY: the first barrier puts the writes before the reads, and the second keeps each block alive
    // until its neighbour has read.
    unsafe {
        mine.write(input[block.global_index()]);
        cluster.sync();
        let theirs = cluster.map(mine, (cluster.rank() + 1) % BLOCKS).read();
        out.at(block.global_index()).write(theirs);
        cluster.sync();
    }
}

/// A tensor map: one block copies out the patch that starts at a row and a column.
///
/// # Safety
/// There is one block, and nothing else uses `out` meanwhile.
#[kernel(min_sm = 90)]
pub unsafe fn crop(
    block: Block<THREADS>,
    image: TensorMap<Patch>,
    corner: [i32; 2],
    out: Global<[u32]>,
) {
    let patch = shared!(Patch);
    // SAFETY: one thread arrives, and the patch is read after the wait.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        if block.rank() == 0 {
            image.load(patch, corner, barrier.arrive_expecting(patch));
        }
        barrier.wait();
        out.at(block.rank()).write(patch.at([block.rank() / 32, block.rank() % 32]).read());
    }
}
