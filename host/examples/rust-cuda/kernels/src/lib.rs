//! One `cuda_std` kernel for each group of ptxkit's core intrinsics.
//!
//! Only ptxkit's own `#[kernel]` can hand a kernel its tokens and buffers, so these make theirs:
//! `Block::new` checks the shape of the launch, and `buffer` wraps a pointer.

use core::mem::MaybeUninit;

use cuda_std::{address_space, kernel};
use ptxkit::mem::discard_memory;
// The `kernel` that is imported by name above hides the prelude's.
use ptxkit::prelude::*;
use ptxkit::space::Ptr;

const THREADS: u32 = 128;

/// The caller's block. A launch with another shape traps here.
#[inline(always)]
fn block() -> Block<THREADS> {
    Block::new().expect("a block has 128 threads")
}

/// # Safety
/// `start` points to `len` items in global memory.
#[inline(always)]
unsafe fn buffer<T>(start: *mut T, len: usize) -> Global<[T]> {
    // SAFETY: the caller's promise.
    unsafe { Global::from_raw_parts(Ptr::new(start), len) }
}

/// `shared!` needs ptxkit-build, so these kernels declare statics.
///
/// # Safety
/// `variable` is an `#[address_space(shared)]` static.
#[inline(always)]
unsafe fn shared<T>(variable: *mut MaybeUninit<T>) -> Shared<T> {
    // SAFETY: the caller's promise.
    unsafe { Shared::from_ptr(Ptr::from_generic(variable.cast())) }
}

#[derive(Clone, Copy, Shuffle)]
struct Candidate {
    value: u32,
    index: usize,
}

/// Shuffles: each thread gets the index of its warp's largest value, and the sum up to its own.
///
/// # Safety
/// Both buffers hold `len` items, one for each thread.
#[kernel]
pub unsafe fn warp_statistics(input: *mut u32, out: *mut [u64; 2], len: usize) {
    let warp = block().warp();
    let index = block().global_index();
    // SAFETY: nobody writes the input.
    let value = unsafe { buffer(input, len).at(index).read() };

    let mut best = Candidate { value, index };
    let mut sum = u64::from(value);
    for distance in [1, 2, 4, 8, 16] {
        let other = warp.shuffle_xor(best, distance);
        if (other.value, other.index) > (best.value, best.index) {
            best = other;
        }
        sum += warp.checked_shuffle_up(sum, distance).unwrap_or(0);
    }
    // SAFETY: each thread writes its own item.
    unsafe { buffer(out, len).at(index).write([best.index as u64, sum]) };
}

/// Lanes: each warp moves its odd values to the front of its 32 outputs, in order.
///
/// # Safety
/// As for [`warp_statistics`].
#[kernel]
pub unsafe fn keep_odd(input: *mut u32, out: *mut u32, len: usize) {
    let index = block().global_index();
    // SAFETY: nobody writes the input.
    let value = unsafe { buffer(input, len).at(index).read() };
    let keepers = block().warp().ballot(value % 2 == 1);
    if lane::mask_eq().is_subset(keepers) {
        let slot = index - lane::id() as usize + (keepers & lane::mask_lt()).len() as usize;
        // SAFETY: no two keepers have the same number of keepers below them.
        unsafe { buffer(out, len).at(slot).write(value) };
    }
}

/// Bit fields: swaps the red and the blue of the RGB565 pixel in each item's low half.
///
/// # Safety
/// As for [`warp_statistics`].
#[kernel]
pub unsafe fn swap_red_and_blue(input: *mut u32, out: *mut u32, len: usize) {
    let index = block().global_index();
    // SAFETY: nobody writes the input.
    let pixel = unsafe { buffer(input, len).at(index).read() };
    let (red, blue) = (pixel.bit_field(11, 5), pixel.bit_field(0, 5));
    let swapped = pixel.with_bit_field(blue, 11, 5).with_bit_field(red, 0, 5);
    // SAFETY: each thread writes its own item.
    unsafe { buffer(out, len).at(index).write(swapped) };
}

/// The block barrier, and dynamic shared memory: each block reverses its items.
///
/// # Safety
/// Both buffers hold `len` items. The last block may have fewer items than threads.
#[kernel]
pub unsafe fn reverse_blocks(input: *mut u32, out: *mut u32, len: usize) {
    let block = block();
    let tile = block.dynamic_shared::<u32>();
    let index = block.global_index();
    let rank = block.rank() as usize;
    let count = len.saturating_sub(index - rank).min(THREADS as usize);
    // SAFETY: each thread writes its own items, and the barrier orders the writes before the reads.
    unsafe {
        if rank < count {
            tile.at(rank).write(buffer(input, len).at(index).read());
        }
        // The compiler may copy this into both arms of the branch, and it stays right.
        block.sync();
        if rank < count {
            buffer(out, len).at(index).write(tile.at(count - 1 - rank).read());
        }
    }
}

/// Named barriers, and static shared memory: two warps fetch the input, 64 items at a time, and
/// the other two add up each column.
///
/// # Safety
/// There is one block. `input` holds `len` items, and `out` holds 64.
#[kernel]
pub unsafe fn column_sums(input: *mut u32, out: *mut u32, len: usize) {
    #[address_space(shared)]
    static mut ROW: MaybeUninit<[u32; 64]> = MaybeUninit::uninit();

    let block = block();
    let (filled, emptied) = (block.barrier::<1, THREADS>(), block.barrier::<2, THREADS>());
    let column = block.rank() as usize % 64;
    // SAFETY: the two barriers give each slot to its producer and its consumer in turn.
    unsafe {
        let slot = shared(&raw mut ROW).at(column);
        if block.rank() < 64 {
            for row in 0..len / 64 {
                slot.write(buffer(input, len).at(row * 64 + column).read());
                filled.arrive();
                emptied.sync();
            }
        } else {
            let mut sum = 0_u32;
            for _ in 0..len / 64 {
                filled.sync();
                sum = sum.wrapping_add(slot.read());
                emptied.arrive();
            }
            buffer(out, 64).at(column).write(sum);
        }
    }
}

/// Fences: each block waits for the one before it, and adds its own items to that one's results.
///
/// # Safety
/// As for [`warp_statistics`]. `done` holds a zero for each block.
#[kernel]
pub unsafe fn relay(input: *mut u32, out: *mut u32, len: usize, done: *mut u32) {
    let block = block();
    let index = block.global_index();
    let number = block.index().x;
    // SAFETY: the fences and the flag order each block's writes before the next block's reads.
    unsafe {
        let done = buffer(done.cast::<Atomic<u32, Gpu>>(), block.grid_shape().x as usize);
        let mut sum = buffer(input, len).at(index).read();
        let out = buffer(out, len);
        if number > 0 {
            // A grid too large to run all at once could otherwise wait for ever.
            let came = (0..10_000_000).any(|_| done.at(number - 1).load(Relaxed) != 0);
            assert!(came, "the previous block did not finish");
            fence(Acquire, Gpu);
            sum = sum.wrapping_add(out.at(index - THREADS as usize).read());
        }
        out.at(index).write(sum);
        block.sync();
        if block.rank() == 0 {
            fence(Release, Gpu);
            done.at(number).store(1, Relaxed);
        }
    }
}

/// Discard: copies the input, then gives up the items `start..end` of the copy.
///
/// # Safety
/// There is one block. Both buffers hold `len` items.
#[kernel]
pub unsafe fn copy_and_discard(input: *mut u32, out: *mut u32, len: usize, start: u32, end: u32) {
    let block = block();
    // SAFETY: each item has one writer, and the barrier puts the writes before the discard.
    unsafe {
        let (input, out) = (buffer(input, len), buffer(out, len));
        for index in (block.rank() as usize..len).step_by(THREADS as usize) {
            out.at(index).write(input.at(index).read());
        }
        block.sync();
        if block.rank() == 0 {
            let scratch = out.subslice(start..end);
            discard_memory(scratch.as_ptr().get(), scratch.len() * size_of::<u32>());
        }
    }
}

ptxkit::if_sm!(90 {
    /// Clusters: each thread reads its counterpart's value in the next block of its cluster of
    /// four, and asks which block holds it.
    ///
    /// # Safety
    /// As for [`warp_statistics`].
    #[kernel]
    pub unsafe fn read_neighbour(input: *mut u32, out: *mut [u32; 2], len: usize) {
        #[address_space(shared)]
        static mut VALUES: MaybeUninit<[u32; THREADS as usize]> = MaybeUninit::uninit();

        let cluster = Cluster::<4>::new().expect("a cluster has 4 blocks");
        let index = block().global_index();
        // SAFETY: the first barrier puts the writes before the reads, and the second keeps each
        // block alive until its neighbour has read.
        unsafe {
            let mine = shared(&raw mut VALUES).at(block().rank());
            mine.write(buffer(input, len).at(index).read());
            cluster.sync();
            let theirs = cluster.map(mine, (cluster.rank() + 1) % cluster.size());
            buffer(out, len).at(index).write([theirs.read(), theirs.owner()]);
            cluster.sync();
        }
    }
});
