//! One block's walk along a row.

use ptxkit::prelude::*;

pub const THREADS: u32 = 256;

/// Visits the caller's share of `row`, `BATCH` items at a time, so that their loads overlap. Items
/// past the end are `padding`. The second argument of `visit` gives the index of each item.
#[inline(always)]
pub fn walk<T: Plain, const BATCH: usize>(
    block: Block<THREADS>,
    row: ReadOnly<[T]>,
    padding: T,
    mut visit: impl FnMut([T; BATCH], [usize; BATCH]),
) {
    let mut first = block.rank() as usize;
    while first < row.len() {
        let indices = unroll!(for k in 0..BATCH {
            first + k * THREADS as usize
        });
        visit(
            unroll!(for k in 0..BATCH {
                row.get(indices[k]).unwrap_or(padding)
            }),
            indices,
        );
        first += BATCH * THREADS as usize;
    }
}
