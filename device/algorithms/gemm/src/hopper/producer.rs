//! Two threads keep the ring full, one with each factor. They run ahead, into the next unit too, as far as there
//! is room.

use ptxkit::pipeline::Producer;
use ptxkit::prelude::*;

use super::Source;
use super::load::{Load, Share};
use super::work::Work;
use crate::STEP_BYTES;

pub const THREADS: u32 = 2;

/// Loads A if `factor` is 0, and B if it is 1. `tile_in` gives its place in a stage.
///
/// # Safety
/// As for [`run`](super::run). One thread of each block of the cluster makes this call for each factor.
#[inline(always)]
pub unsafe fn run<F: Load<K>, Stage, const K: usize, const ROWS: usize, const STAGES: usize>(
    mut ring: Producer<Stage, STAGES>,
    work: Work,
    factor: usize,
    source: Source<F, K, ROWS>,
    tile_in: impl Fn(Shared<Stage>) -> Shared<F::Tile<ROWS>>,
) {
    let Source { maps: [whole, edge], rows: [rows, edge_rows] } = source;
    let is_shared = rows < ROWS as u32;
    let share = match is_shared {
        true => Share { first: work.place.x * rows, rows, blocks: (1 << (work.grid.x % 32)) - 1 },
        false => Share { first: 0, rows, blocks: 0 },
    };
    for unit in work.units() {
        let batch = if work.problem.batch_strides[factor] == 0 { 0 } else { unit.corner[0] as i32 };
        let top = unit.corner[1 + factor] + work.within()[factor];
        let inside = work.problem.sizes.extents[factor].saturating_sub(top);
        let is_whole = |first: u32| first + rows <= inside;
        // Other blocks wait for a share, so only a tile that is all this block's own can be left out.
        let is_needed = is_shared || inside > 0;
        let mut arriving = ROWS as u32;
        if inside < ROWS as u32 {
            let shares = if is_shared { work.grid.x } else { u32::from(is_needed) };
            arriving = ptxkit::rolled(0..shares)
                .map(|index| if is_whole(index * rows) { rows } else { edge_rows })
                .sum();
        }
        let map = if is_whole(share.first) { whole } else { edge };
        for step in unit.first_step..unit.first_step + unit.steps {
            // This waits for the consumers of every block in the cluster.
            let stage = ring.acquire_bytes(arriving * STEP_BYTES as u32);
            let corner = [batch, (top + share.first) as i32, (step * K as u32) as i32];
            if is_needed {
                // SAFETY: the stage is empty in every block, and the other shares come from the others.
                unsafe { F::load(map, tile_in(stage.data()), share, corner, stage.signal()) };
            }
        }
    }
    if work.grid.x > 1 {
        ring.finish();
    }
}
