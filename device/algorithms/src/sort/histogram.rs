//! Where each digit of each pass starts in the sorted keys.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::primitives::{Striped, load_tile};

use super::{DIGITS, PASSES, byte_of};

const THREADS: u32 = (PASSES * DIGITS) as u32;
const ITEMS: usize = 16;
/// Each counter has a copy for each lane of half a warp. The two halves work on different bytes at
/// any moment, so the 32 lanes always reach 32 different banks.
const COPIES: usize = 16;

type Counters = [[[Atomic<u32, Cta>; COPIES]; PASSES]; DIGITS];

/// The keys that a block of [`sort_histogram`] has in flight.
pub const HISTOGRAM_TILE: usize = THREADS as usize * ITEMS;
/// The dynamic shared memory of [`sort_histogram`].
pub const HISTOGRAM_SHARED_BYTES: u32 = size_of::<Counters>() as u32;

/// For each pass and digit, adds the number of keys with a lower digit to `starts`. It also zeroes
/// the first pass's `progress`. It takes any number of blocks.
///
/// # Safety
/// The grid is one-dimensional. The kernel before this one zeroes `starts`, and neither writes `keys`
/// nor touches `progress`.
#[kernel(min_blocks = 2)]
pub unsafe fn sort_histogram(
    block: Block<THREADS>,
    keys: ReadOnly<[u32]>,
    starts: Global<[Atomic<u32, Gpu>]>,
    progress: Global<[Packed<u32>]>,
) {
    let counters = block.dynamic_shared::<Counters>().at(0);
    let rank = block.rank() as usize;
    unroll!(for round in 0..COPIES {
        let digit = rank / (COPIES * PASSES) + round * (DIGITS / COPIES);
        counters.at(digit).at(rank / COPIES % PASSES).at(rank % COPIES).store(0, Relaxed);
    });
    block.sync();

    let count = |key: u32| {
        unroll!(for turn in 0..PASSES {
            let byte = turn ^ (rank / COPIES % 2);
            let digit = byte_of::<0>(key, byte as u32);
            counters.at(digit).at(byte).at(rank % COPIES).store_add(1, Relaxed);
        });
    };
    let (head, aligned) = keys.split_at(keys.align_to_packed().0.len());
    head.get(block.global_index()).into_iter().for_each(count);
    for tile in block.tiles::<HISTOGRAM_TILE>(aligned.len()) {
        match aligned.get_subslice(tile.start..tile.start + HISTOGRAM_TILE) {
            Some(whole) => {
                let keys: [u32; ITEMS] = load_tile(block, Striped::<4>, whole, 0);
                unroll!(for index in 0..ITEMS {
                    count(keys[index])
                });
            }
            None => {
                block.stride(tile.len()).for_each(|index| count(aligned.at(tile.start + index)))
            }
        }
    }
    for index in block.grid_stride(progress.len()) {
        // SAFETY: each index is one thread's.
        unsafe { progress.at(index).write(Packed::splat(0)) };
    }
    block.sync();

    // Neighbours start at different copies, or they would all read one bank.
    let copies = counters.at(rank % DIGITS).at(rank / DIGITS);
    let own = unroll!(for copy in 0..COPIES {
        copies.at((copy + rank) % COPIES).load(Relaxed)
    });
    let own = own.into_iter().sum();
    // SAFETY: this is the only use of the memory.
    let scan = unsafe { block.scan_in(shared!([u32; 32]).as_slice(), own, Sum) };
    let before_pass = shared!([u32; PASSES]);
    let lower = scan.inclusive.wrapping_sub(own);
    // SAFETY: one thread writes each item, and the barrier comes before the reads.
    let in_lower_passes = unsafe {
        if rank.is_multiple_of(DIGITS) {
            before_pass.at(rank / DIGITS).write(lower);
        }
        block.sync();
        before_pass.at(rank / DIGITS).read()
    };
    wait_for_previous_kernel();
    start_next_kernel();
    starts.at(rank).store_add(lower.wrapping_sub(in_lower_passes), Relaxed);
}
