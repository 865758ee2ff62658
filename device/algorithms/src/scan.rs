//! The exclusive prefix sum, in one pass with a [`LookBack`].
//!
//! A tile waits in registers for all earlier ones, so one late load holds up many blocks. From sm_90
//! each block therefore asks L2 for a tile that is due later, and its own is usually there already.

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::prelude::*;
use ptxkit::primitives::{LookBack, WarpStriped, load_tile, write_tile};

const THREADS: u32 = 256;
const ITEMS: usize = 32;
/// The items of one 16-byte access.
const RUN: usize = 4;

/// The items of one block.
pub const TILE: usize = THREADS as usize * ITEMS;

/// Writes the wrapping sum of the items before each. It takes one block for each tile.
///
/// # Safety
/// `state` is that of a [`LookBack`] for these tiles, and the kernel before this one zeroes it.
#[kernel(min_blocks = 5)]
pub unsafe fn exclusive_scan(
    block: Block<THREADS>,
    input: ReadOnly<[u32]>,
    output: Global<[u32]>,
    state: Global<[Atomic<u64, Gpu>]>,
) {
    let warp = block.warp();
    let tiles = LookBack::new(state);
    let claimed = shared!(u32);
    let of_warps = shared!([u32; 32]);
    // SAFETY: a barrier stands between each write of shared memory and other threads' accesses to it,
    // and each tile is claimed once.
    unsafe {
        wait_for_previous_kernel();
        if block.rank() == 0 {
            let tile = tiles.claim();
            claimed.write(tile);
            prefetch_later_tile(input, tile);
        }
        // The block's barrier alone leaves the first warp split, and it would do everything twice.
        warp.sync();
        block.sync();

        let tile = claimed.read();
        let start = tile as usize * TILE;
        let items: [u32; ITEMS] = load_tile(block, WarpStriped::<RUN>, input.subslice(start..), 0);
        let of_warp = warp.reduce(items.into_iter().fold(0, u32::wrapping_add), Sum);
        if warp.is_leader() {
            of_warps.at(block.warp_index()).write(of_warp);
        }
        block.sync();

        if block.warp_index() == 0 {
            let slot = of_warps.at(block.rank());
            let own = if block.rank() < block.warp_count() { slot.read() } else { 0 };
            let before_tile = tiles.prefix(warp, tile, warp.reduce(own, Sum), 0, Sum);
            let in_lower_warps = warp.scan(own, Sum).exclusive.unwrap_or(0);
            slot.write(before_tile.wrapping_add(in_lower_warps));
        }
        block.sync();

        let sums = scan_warp(warp, items, of_warps.at(block.warp_index()).read());
        write_tile(block, WarpStriped::<RUN>, output.subslice(start..), sums);
    }
}

/// The exclusive sums of a warp's stretch of the tile, from `before` on.
#[inline(always)]
fn scan_warp(warp: Warp, mut items: [u32; ITEMS], mut before: u32) -> [u32; ITEMS] {
    unroll!(for round in 0..ITEMS / RUN {
        let run = &mut items[round * RUN..][..RUN];
        let own = run.iter().copied().fold(0, u32::wrapping_add);
        let mut sum = warp.scan(own, Sum).inclusive.wrapping_add(before);
        before = warp.shuffle(sum, 31);
        for item in run.iter_mut().rev() {
            sum = sum.wrapping_sub(*item);
            *item = sum;
        }
    });
    items
}

ptxkit::if_sm!(90 {
    #[inline(always)]
    fn prefetch_later_tile(input: ReadOnly<[u32]>, tile: u32) {
        /// 4 MiB: a tile that comes much earlier is evicted before its turn.
        const AHEAD: usize = 1 << 20;

        let start = tile as usize * TILE + AHEAD;
        if let Some(later) = input.get_subslice(start..start + TILE) {
            // SAFETY: the items are aligned, and in global memory.
            unsafe { ptxkit::pipeline::bulk::prefetch(later.align_to_packed().1.as_slice()) };
        }
    }
} else {
    #[inline(always)]
    fn prefetch_later_tile(_: ReadOnly<[u32]>, _: u32) {}
});
