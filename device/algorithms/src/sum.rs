//! The sum of a slice: each block leaves a partial sum, and one block then adds those.
//!
//! No atomic takes part, so a sum of floats is the same on every run.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::operator::Operator;
use ptxkit::prelude::*;
use ptxkit::primitives::{Striped, load_tile, read_tile};

const THREADS: u32 = 512;
const ITEMS: usize = 16;

/// The items that a block of [`sum_parts`] has in flight.
pub const TILE: usize = THREADS as usize * ITEMS;
/// The most partial sums that [`sum_of_parts`] adds.
pub const MAX_PARTS: usize = 4096;
const OWN_PARTS: usize = MAX_PARTS / THREADS as usize;

/// Adds in a tree, which rounds less than a chain.
#[inline(always)]
fn add_up<T: Copy, const N: usize>(mut items: [T; N]) -> T
where
    Sum: Operator<T>,
{
    unroll!(for index in 0..N {
        let child = N - 1 - index;
        if child > 0 {
            let parent = child & (child - 1);
            items[parent] = Sum.combine(items[parent], items[child]);
        }
    });
    items[0]
}

/// Writes one partial sum for each block. With one block, that is the sum.
///
/// # Safety
/// The grid is one-dimensional.
#[kernel(instances(<u32>, <f32>))]
pub unsafe fn sum_parts<T: Plain + Shuffle + Default>(
    block: Block<THREADS>,
    input: ReadOnly<[T]>,
    parts: Global<[T]>,
) where
    Sum: Operator<T>,
{
    start_next_kernel();
    let (head, aligned) = input.split_at(input.align_to_packed().0.len());
    let mut sum = head.get(block.global_index()).unwrap_or_default();
    for tile in block.tiles::<TILE>(aligned.len()) {
        let items: [T; ITEMS] =
            load_tile(block, Striped::<4>, aligned.subslice(tile.start..), T::default());
        sum = Sum.combine(sum, add_up(items));
    }
    // SAFETY: this is the only use of the memory.
    let sum = unsafe { block.reduce_in(shared!([T; 32]).as_slice(), sum, Sum) };
    if block.rank() == 0 {
        // SAFETY: each block has a part of its own.
        unsafe { parts.at(block.index().x).write(sum) };
    }
}

/// Adds the first [`MAX_PARTS`] partial sums.
///
/// # Safety
/// The grid is one block.
#[kernel(instances(<u32>, <f32>))]
pub unsafe fn sum_of_parts<T: Plain + Shuffle + Default>(
    block: Block<THREADS>,
    parts: Global<[T]>,
    total: Global<T>,
) where
    Sum: Operator<T>,
{
    wait_for_previous_kernel();
    // SAFETY: the parts are final, the shared memory has no other use, and one thread writes.
    unsafe {
        let items: [T; OWN_PARTS] = read_tile(block, Striped::<4>, parts, T::default());
        let sum = block.reduce_in(shared!([T; 32]).as_slice(), add_up(items), Sum);
        if block.rank() == 0 {
            total.write(sum);
        }
    }
}
