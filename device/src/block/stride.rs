//! Loops that share a range of indices among threads or blocks.

use core::hint::assert_unchecked;
use core::iter::FusedIterator;
use core::ops::Range;

use super::Block;
use crate::raw;

/// Evenly spaced indices below a length.
///
/// The compiler knows that each is below it, so indexing a slice of that length costs no check.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn stride_example(block: Block<4>) {
/// // In a kernel with `block: Block<4>`:
/// if block.rank() == 1 {
///     assert!(block.stride(10).eq([1, 5, 9]));
/// }
/// # }
/// # ptxkit_examples::simulate(stride_example, 1, ());
/// ```
#[derive(Clone, Debug)]
pub struct Stride {
    next: usize,
    step: usize,
    len: usize,
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.len {
            return None;
        }
        // The index would take centuries to wrap. If LLVM saw the step, it would keep a second
        // counter for each address that the loop computes.
        self.next = raw::opaque::opaque(index.wrapping_add(self.step));
        Some(index)
    }
}

impl FusedIterator for Stride {}

impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z> {
    /// The caller's share of `0..len`, when the threads of a one-dimensional grid take turns.
    ///
    /// ```
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// pub fn double(block: Block<256>, input: ReadOnly<[f32]>, output: Global<[f32]>) {
    ///     // This one check stands for all of those in the loop.
    ///     let output = output.subslice(..input.len());
    ///     for index in block.grid_stride(input.len()) {
    ///         // SAFETY: each index is one thread's.
    ///         unsafe { output.at(index).write(2.0 * input.at(index)) };
    ///     }
    /// }
    ///
    /// # use ptxkit_examples::simulate;
    /// let mut output = [0.0; 1000];
    /// simulate(double, 2, (&[1.5; 1000], &mut output));
    /// assert_eq!(output, [3.0; 1000]);
    /// ```
    #[inline(always)]
    pub fn grid_stride(self, len: usize) -> Stride {
        // If LLVM knew that this is below the block's size, it would turn the multiply-add below into
        // a shift and an `or`.
        let thread = raw::opaque::opaque(self.thread_index().x) as usize;
        let first = self.index().x as usize * self.shape().x as usize + thread;
        Stride { next: first, step: self.global_size(), len }
    }

    /// The caller's share of `0..len`, when the threads of its block take turns.
    #[inline(always)]
    pub fn stride(self, len: usize) -> Stride {
        Stride { next: self.rank() as usize, step: self.size() as usize, len }
    }

    /// The block's share of `0..len` in tiles of `TILE` items, when the blocks along x take turns.
    /// Only the last tile of all can be shorter. All threads of a block get the same tiles.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn sum_in_tiles(block: Block<256>, input: ReadOnly<[u32]>, total: Global<Atomic<u32, Gpu>>) {
    ///     let place = |round: usize| round * 256 + block.rank() as usize;
    ///     for tile in block.tiles::<1024>(input.len()) {
    ///         let sum = match input.get_subslice(tile.start..tile.start + 1024) {
    ///             // A whole tile needs no further check, so its four loads start together.
    ///             Some(whole) => unroll!(for round in 0..4 { whole.at(place(round)) }).iter().sum(),
    ///             None => block.stride(tile.len()).map(|index| input.at(tile.start + index)).sum(),
    ///         };
    ///         total.store_add(sum, Relaxed);
    ///     }
    /// }
    ///
    /// let mut total = 0;
    /// simulate(sum_in_tiles, 2, (&[1; 2500], &mut total));
    /// assert_eq!(total, 2500);
    /// ```
    #[inline(always)]
    pub fn tiles<const TILE: usize>(
        self,
        len: usize,
    ) -> impl FusedIterator<Item = Range<usize>> + Clone {
        const { assert!(TILE > 0 && TILE <= u32::MAX as usize, "a tile has 1 to 2³² − 1 items") }
        let first = self.index().x as usize;
        let blocks = self.grid_shape().x as usize;
        Stride { next: first * TILE, step: blocks * TILE, len }.map(move |start| {
            // SAFETY: a `Stride` stays below its length.
            unsafe { assert_unchecked(start < len) };
            start..start + TILE.min(len - start)
        })
    }
}
