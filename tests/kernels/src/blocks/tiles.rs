//! Tile loads and stores.

use ptxkit::prelude::*;
use ptxkit::primitives::{Arrangement, load_tile, read_tile, write_tile};
pub use ptxkit::primitives::{Blocked, Striped, WarpStriped};

/// The threads of a block.
pub const THREADS: u32 = 96;
/// The items of a thread.
pub const ITEMS: usize = 8;
const TILE: usize = THREADS as usize * ITEMS;

/// Shows each thread's items in `held`, and copies the tile to `output` through shared memory.
#[kernel(instances(
    <u32, Blocked>, <u16, Blocked>, <u8, Blocked>, <u32, Striped<1>>, <u32, Striped<4>>,
    <u64, WarpStriped<2>>, <u32, WarpStriped<1>>
))]
pub fn copy_tile<T: Plain, A: Arrangement + Default>(
    block: Block<THREADS>,
    input: ReadOnly<[T]>,
    fill: T,
    held: Global<[[T; ITEMS]]>,
    output: Global<[T]>,
) {
    let items: [T; ITEMS] = load_tile(block, A::default(), input, fill);
    let staged = shared!([Packed<T>; TILE]).as_ptr().cast();
    // SAFETY: a `Packed` holds at least one item. Each thread has items of its own in each step, and
    // the barrier separates the steps.
    unsafe {
        let staged = Shared::<[T; TILE]>::from_ptr(staged).as_slice();
        held.at(block.rank()).write(items);
        write_tile(block, A::default(), staged, items);
        block.sync();
        let items: [T; ITEMS] = read_tile(block, Blocked, staged, fill);
        write_tile(block, Blocked, output, items);
    }
}
