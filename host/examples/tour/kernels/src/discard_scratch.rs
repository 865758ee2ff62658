//! Scratch memory, with `discard_memory`.
//!
//! What a kernel writes to global memory stays in the L2 cache until it is written back. For scratch
//! data that nobody will read again, that write is wasted. `discard_memory` tells the cache that it
//! may drop those lines.

use ptxkit::mem::discard_memory;
use ptxkit::prelude::*;

/// The side of a square tile. At 64 KiB, a tile is too large for static shared memory.
pub const SIDE: u32 = 128;
/// The items of a tile.
pub const TILE: usize = (SIDE * SIDE) as usize;

/// Transposes one tile of `data` for each block, through as much `scratch`, which is uninitialised
/// afterwards.
#[kernel]
pub fn transpose_tiles(block: Block<SIDE>, data: Global<[f32]>, scratch: Global<[f32]>) {
    let start = block.index().x as usize * TILE;
    let (data, scratch) =
        (data.subslice(start..start + TILE), scratch.subslice(start..start + TILE));
    let me = block.rank();

    for row in 0..SIDE {
        // SAFETY: each thread reads one column of the data, and writes one row of the scratch.
        unsafe { scratch.at(me * SIDE + row).write(data.at(row * SIDE + me).read()) };
    }
    block.sync();
    for row in 0..SIDE {
        // SAFETY: the scratch is complete, and each thread writes the column that it read.
        unsafe { data.at(row * SIDE + me).write(scratch.at(row * SIDE + me).read()) };
    }

    // A discard counts as a write, so the others must have finished reading.
    block.sync();
    // Only whole lines of 128 bytes are dropped. A row is four of them, if the buffer is aligned.
    let row = scratch.subslice(me * SIDE..(me + 1) * SIDE);
    // SAFETY: each thread discards a row of its own, and nothing reads it afterwards.
    unsafe { discard_memory(row.as_ptr().get(), row.len() * size_of::<f32>()) };
}
