//! The exclusive prefix sum of `u32`.

use ptxkit::prelude::*;
use ptxkit_jobs::scan::Scan;
use ptxkit_jobs::segments::Segments;
use ptxkit_jobs::step::{Source, Step};

type Sums = Scan<u32, Sum, 0>;

/// The items of one block.
pub const TILE: usize = Sums::TILE;

/// Writes the wrapping sum of the items before each. It takes one block for each tile.
///
/// # Safety
/// `state` is that of a [`LookBack`](ptxkit::primitives::LookBack) for these tiles, and the kernel before
/// this one zeroes it.
#[kernel(min_blocks = Sums::MIN_BLOCKS)]
pub unsafe fn exclusive_scan(
    _: Block<{ Sums::THREADS }>,
    input: ReadOnly<[u32]>,
    output: Global<[u32]>,
    state: Global<[Atomic<u64, Gpu>]>,
) {
    let (items, segments) = (Source::constant(input), Segments::whole(input.len()));
    let step = Sums { items, segments, results: output.subslice(..input.len().min(output.len())), is_exclusive: true, state };
    // SAFETY: the launch's promise.
    unsafe { step.run::<{ Sums::RUNS }, { Sums::RUN }>() }
}
