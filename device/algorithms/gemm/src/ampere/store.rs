//! A warp's results pass through shared memory, so that each row goes to C as one whole line.

use ptxkit::math::Bf16;
use ptxkit::prelude::*;
use ptxkit::unroll;

use super::product::Sums;
use super::{CHUNK, Rows};

/// # Safety
/// The outbox and the 64 × 64 of C from `[top, left]` on are this warp's alone. C lies inside `c`,
/// and its rows are aligned to 16 bytes.
#[inline(always)]
pub unsafe fn run(
    warp: Warp,
    sums: Sums,
    outbox: Shared<Rows<64>>,
    c: Global<[Bf16]>,
    stride: usize,
    [m, n]: [u32; 2],
    [top, left]: [u32; 2],
) {
    let column = lane::id() % 8 * CHUNK;
    let columns_left = n.saturating_sub(left + column);
    let rows = (0..16).map(|pass| 4 * pass + lane::id() / 8).filter(|row| top + row < m);
    let index = |row: u32| (top + row) as usize * stride + (left + column) as usize;
    // SAFETY: the caller's promise. After the barrier each lane copies chunks of its own, and only
    // what is inside C.
    unsafe {
        unroll!(for down in 0..4 {
            unroll!(for across in 0..8 {
                let corner = [16 * down as u32, 8 * across as u32];
                sums[down][across].round().store(warp, outbox, corner);
            });
        });
        warp.sync();
        if columns_left >= CHUNK {
            for row in rows {
                let items = c.get_subslice(index(row)..index(row) + CHUNK as usize);
                let whole = items.and_then(Global::packed).unwrap_unchecked().at(0);
                whole.write(outbox.packed_at([row, column]).read());
            }
        } else {
            for (row, item) in rows.flat_map(|row| (0..columns_left).map(move |item| (row, item))) {
                let single = c.get_unchecked(index(row) + item as usize);
                single.write(outbox.at([row, column + item]).read());
            }
        }
    }
}
