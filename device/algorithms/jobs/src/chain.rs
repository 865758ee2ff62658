//! What the scan and the selection share: each block takes a tile, and each warp learns what precedes it.
//!
//! A tile waits in registers for all earlier ones, so one late load holds up many blocks. From sm_90
//! each block therefore asks L2 for a tile that is due later, and its own is usually there already.

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::operator::Operator;
use ptxkit::prelude::*;
use ptxkit::primitives::LookBack;

use crate::runs::prefetch;

pub const THREADS: u32 = 256;
/// A tile that comes much earlier is evicted before its turn.
const AHEAD_BYTES: usize = 4 << 20;

pub struct Link<S> {
    block: Block<THREADS>,
    tiles: LookBack<S>,
    of_warps: Shared<[S; THREADS as usize / 32]>,
    pub tile: u32,
}

impl<S: Shuffle> Link<S> {
    /// Takes the next tile of `items`.
    ///
    /// # Safety
    /// The whole block makes this call. `state` is zero when the kernel before this one ends.
    #[inline(always)]
    pub unsafe fn claim<T: Plain>(
        block: Block<THREADS>,
        state: Global<[Atomic<u64, Gpu>]>,
        items: Global<[T]>,
        tile_len: usize,
    ) -> Self {
        let (tiles, claimed) = (LookBack::new(state), shared!(u32));
        wait_for_previous_kernel();
        // SAFETY: the barrier stands between the write and the reads.
        unsafe {
            if block.rank() == 0 {
                let tile = tiles.claim();
                claimed.write(tile);
                prefetch(items, tile as usize * tile_len + AHEAD_BYTES / size_of::<T>(), tile_len);
            }
            // The block's barrier alone leaves the first warp split, and it would do everything twice.
            block.warp().sync();
            block.sync();
            Self {
                block,
                tiles,
                of_warps: shared!([S; THREADS as usize / 32]),
                tile: claimed.read(),
            }
        }
    }

    /// Gives the total of the caller's warp to later warps and tiles. The first warp then waits for earlier tiles.
    ///
    /// # Safety
    /// The whole block makes this call, once for a claim.
    #[inline(always)]
    pub unsafe fn publish(&self, of_warp: S, identity: S, operator: impl Operator<S>) {
        let (block, warp) = (self.block, self.block.warp());
        // SAFETY: a barrier stands between each write and other threads' accesses.
        unsafe {
            if warp.is_leader() {
                self.of_warps.at(block.warp_index()).write(of_warp);
            }
            block.sync();
            if block.warp_index() == 0 {
                let slot = self.of_warps.get(block.rank());
                let scan = warp.scan(slot.map_or(identity, |slot| slot.read()), operator);
                let before_tile =
                    self.tiles.prefix(warp, self.tile, scan.total, identity, operator);
                if let Some(slot) = slot {
                    slot.write(operator.combine(before_tile, scan.exclusive.unwrap_or(identity)));
                }
            }
        }
    }

    /// The totals of all warps before the caller's, in this tile and the earlier ones.
    ///
    /// # Safety
    /// The whole block makes this call, after [`publish`](Self::publish).
    #[inline(always)]
    pub unsafe fn before_warp(&self) -> S {
        self.block.sync();
        // SAFETY: the barrier follows the last write.
        unsafe { self.of_warps.at(self.block.warp_index()).read() }
    }
}
