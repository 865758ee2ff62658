//! The exclusive prefix sum of `u32`.

use ptxkit::prelude::*;
use ptxkit_jobs::scan::Scan;
use ptxkit_jobs::segments::Segments;
use ptxkit_jobs::step::{Source, Step};

type Sums = Scan<u32, Sum, 0>;

/// The items of one block.
pub const TILE: usize = Sums::TILE;
/// Those of a block of [`exclusive_scan_of_few`](exclusive_scan_of_few()).
pub const SMALL_TILE: usize = TILE / Sums::RUNS * SMALL_RUNS;
const SMALL_RUNS: usize = 8;

/// Writes the wrapping sum of the items before each. It takes up to one block for each tile.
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
    // SAFETY: the launch's promise.
    unsafe { sums(input, output, state).run::<{ Sums::RUNS }, { Sums::RUN }>() }
}

/// [`exclusive_scan`](exclusive_scan()) with tiles of [`SMALL_TILE`], which are done sooner.
///
/// # Safety
/// As for that kernel.
#[kernel(min_blocks = Sums::MIN_BLOCKS)]
pub unsafe fn exclusive_scan_of_few(
    _: Block<{ Sums::THREADS }>,
    input: ReadOnly<[u32]>,
    output: Global<[u32]>,
    state: Global<[Atomic<u64, Gpu>]>,
) {
    // SAFETY: the launch's promise.
    unsafe { sums(input, output, state).run::<SMALL_RUNS, { Sums::RUN }>() }
}

#[inline(always)]
fn sums(input: ReadOnly<[u32]>, output: Global<[u32]>, state: Global<[Atomic<u64, Gpu>]>) -> Sums {
    let (items, segments) = (Source::constant(input), Segments::whole(input.len()));
    let results = output.subslice(..input.len().min(output.len()));
    Sums { items, segments, results, is_exclusive: true, state }
}
