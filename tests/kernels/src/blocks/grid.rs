//! What spans blocks: the cluster's reduction, and the look-back.

use ptxkit::prelude::*;
use ptxkit::primitives::LookBack;

use crate::support::affine::{Affine, compose};

/// Reduces twice in the same memory: the values, and then their first words' maximum.
#[kernel(min_sm = 90)]
pub fn reduce_in_cluster(
    block: Block,
    cluster: Cluster,
    values: &[Affine],
    totals: Global<[[Affine; 2]]>,
) {
    use ptxkit::primitives::cluster_reduce;

    let scratch = shared!([Affine; 33]).as_slice();
    let value = values[block.global_index()];
    let greater = |a: Affine, b: Affine| if b[0] > a[0] { b } else { a };
    // SAFETY: a reduction frees its memory, and each thread has a result of its own.
    unsafe {
        let composed = cluster_reduce(block, cluster, scratch, value, compose);
        let greatest = cluster_reduce(block, cluster, scratch, value, greater);
        totals.at(block.global_index()).write([composed, greatest]);
    }
}

/// Each block claims tiles until there are none. The first tile holds the others up until `lag` have
/// been claimed, so that they must look far back.
#[kernel]
pub fn look_back(
    block: Block<32>,
    totals: &[Affine],
    lag: u32,
    state: Global<[Atomic<u64, Gpu>]>,
    started: Global<Atomic<u32, Gpu>>,
    prefixes: Global<[Affine]>,
) {
    let warp = block.warp();
    let tiles = LookBack::new(state);
    loop {
        let tile = warp.once(|| {
            started.store_add(1, Relaxed);
            tiles.claim()
        });
        let Some(&total) = totals.get(tile as usize) else { return };
        while tile == 0 && warp.any(started.load(Relaxed) < lag) {}
        let prefix = tiles.prefix(warp, tile, total, [1, 0], compose);
        if warp.rank() == tile % 32 {
            // SAFETY: each tile is claimed once.
            unsafe { prefixes.at(tile).write(prefix) };
        }
    }
}

/// The last lane passes another tile than the rest. Any result will do, from inside the state.
#[kernel]
pub fn look_back_apart(block: Block<32>, last: u32, rest: u32, state: Global<[Atomic<u64, Gpu>]>) {
    let tile = if lane::id() == 31 { last } else { rest };
    LookBack::new(state).prefix(block.warp(), tile, 7_u32, 0, Sum);
}
