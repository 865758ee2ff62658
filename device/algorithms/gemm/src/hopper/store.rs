//! Each warp has its own way out to C, so storing needs no barrier between warps.

use ptxkit::math::Bf16;
use ptxkit::matrix::{Accumulator, Fragment};
use ptxkit::pipeline::bulk;
use ptxkit::prelude::*;
use ptxkit::tensor::TensorMapMut;
use ptxkit::unroll;

use super::{Outbox, Rows};

/// A warp's 16 × 256 items of C.
pub type Results = [Fragment<Bf16, 16, 16>; 16];

#[inline(always)]
pub fn round(sums: Accumulator<f32, 16, 256>) -> Results {
    let parts: [Accumulator<f32, 16, 16>; 16] = sums.split();
    unroll!(for index in 0..16 {
        parts[index].round()
    })
}

#[derive(Clone, Copy)]
pub struct Store {
    pub warp: Warp,
    pub c: TensorMapMut<Rows<16>>,
    pub outbox: Shared<Outbox>,
    /// The warp's first row in a block's tile.
    pub top: u32,
}

impl Store {
    /// Starts storing 64 columns of the warp's rows of the tile whose corner is `[top, left]`.
    ///
    /// # Safety
    /// The outbox and those rows of C are this warp's alone, and the quarters come in turn.
    #[inline(always)]
    pub unsafe fn send(self, [top, left]: [i32; 2], results: &Results, quarter: usize) {
        let warp = self.warp;
        let tile = self.outbox.at(quarter % 2);
        // The copy before the last one read this tile.
        bulk::wait_read_for_all_but::<1>();
        warp.sync();
        // SAFETY: that copy is over, and the fence and the barrier come before the next.
        unsafe {
            unroll!(for index in 0..4 {
                results[4 * quarter + index].store(warp, tile, [0, 16 * index as u32]);
            });
            bulk::fence_shared();
            warp.sync();
            if warp.elect() {
                self.c.store([top + self.top as i32, left + 64 * quarter as i32], tile);
                bulk::commit();
            }
        }
    }

    /// Keeps the outbox until the copies have read it.
    #[inline(always)]
    pub fn finish(self) {
        bulk::wait_read_for_all_but::<0>();
    }
}
