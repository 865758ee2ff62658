//! A producer and a consumer, with named barriers.
//!
//! `block.sync()` stops every warp. A named barrier has two sides: `arrive` signals and goes on, and
//! `sync` waits for the signal. So one warp can load the next tile while another works on this one.
//!
//! ```text
//! producer:  fill 0 ─ fill 1 ─────────── fill 0 ─────────── fill 1
//!                 ╲ full        empty ╱       ╲     empty ╱
//! consumer:        use 0 ────────────── use 1 ──────────── use 0
//! ```

use ptxkit::barrier::Barrier;
use ptxkit::prelude::*;

/// One buffer, with a barrier for each direction. A count includes both sides: two warps are 64.
#[derive(Clone, Copy)]
struct Stage<const FULL: u32, const EMPTY: u32> {
    tile: Shared<[u32; 32]>,
    full: Barrier<FULL, 64>,
    empty: Barrier<EMPTY, 64>,
}

impl<const FULL: u32, const EMPTY: u32> Stage<FULL, EMPTY> {
    fn new(block: Block<64>) -> Self {
        // Each instance of a generic function has shared variables of its own.
        Self { tile: shared!([u32; 32]), full: block.barrier(), empty: block.barrier() }
    }

    /// # Safety
    /// One warp calls this, and the other calls `take_reversed` as often.
    unsafe fn put(self, value: u32) {
        self.empty.sync();
        // SAFETY: the consumer has read the last tile, and waits for this one.
        unsafe { self.tile.at(lane::id()).write(value) };
        self.full.arrive();
    }

    /// # Safety
    /// As for `put`.
    unsafe fn take_reversed(self) -> u32 {
        self.full.sync();
        // SAFETY: the producer has filled the tile, and waits before it fills it again.
        let value = unsafe { self.tile.at(31 - lane::id()).read() };
        self.empty.arrive();
        value
    }
}

/// Reverses each run of 32 inputs.
///
/// # Safety
/// The grid has one block.
#[kernel]
pub unsafe fn reverse_tiles(block: Block<64>, input: &[u32], output: Global<[u32]>) {
    assert!(input.len().is_multiple_of(64) && output.len() == input.len());
    // Barrier 0 is the block's own, so ours start at 1.
    let (even, odd) = (Stage::<1, 2>::new(block), Stage::<3, 4>::new(block));
    let positions = (lane::id() as usize..input.len()).step_by(64);

    if block.warp_index() == 0 {
        for position in positions {
            // SAFETY: the other warp takes each tile.
            unsafe {
                even.put(input[position]);
                odd.put(input[position + 32]);
            }
        }
        // The consumer's last two signals: leave no barrier half complete.
        even.empty.sync();
        odd.empty.sync();
    } else {
        // Both buffers start empty.
        even.empty.arrive();
        odd.empty.arrive();
        for position in positions {
            // SAFETY: the other warp puts each tile, and each lane has outputs of its own.
            unsafe {
                output.at(position).write(even.take_reversed());
                output.at(position + 32).write(odd.take_reversed());
            }
        }
    }
}
