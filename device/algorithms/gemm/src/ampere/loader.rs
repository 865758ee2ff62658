//! One thread's share of the copies of a factor: a chunk from each of eight rows.

use ptxkit::cache::{EvictNormal, Hints, NoPolicy, Prefetch128};
use ptxkit::pipeline::copy;
use ptxkit::prelude::*;
use ptxkit::tensor::TensorElement;

use super::Rows;

/// A stage's copies start in this many shares, between other work.
pub const SHARES: usize = 3;

/// The chunks of 16 bytes, which one copy moves, in a row of a stage.
const CHUNKS_ACROSS: u32 = 8;
/// The rows that the block covers with one copy from each thread.
const PASS: usize = 128 / CHUNKS_ACROSS as usize;
const COPIES: usize = 128 / PASS;

/// Has L2 fetch a whole line at the first copy from it.
const HINTS: Hints<EvictNormal, NoPolicy, Prefetch128> = Hints::new().prefetch(Prefetch128);

#[derive(Clone, Copy)]
pub struct Loader<'a, T, const K: usize> {
    rows: [&'a [T]; COPIES],
    /// Where its chunk goes in each pass.
    place: [u32; 2],
}

impl<'a, T: TensorElement, const K: usize> Loader<'a, T, K> {
    const CHUNK: u32 = K as u32 / CHUNKS_ACROSS;

    /// For the 128 rows from `top` on.
    ///
    /// # Safety
    /// The matrix has a row, and lies inside `items`. Its rows are aligned to 16 bytes.
    #[inline(always)]
    pub unsafe fn new(
        block: Block<128>,
        items: &'a [T],
        stride: usize,
        [height, k]: [u32; 2],
        top: u32,
    ) -> Self {
        let place = [block.rank() / CHUNKS_ACROSS, block.rank() % CHUNKS_ACROSS * Self::CHUNK];
        let rows = unroll!(for pass in 0..COPIES {
            // Past the last row any row will do, since those results are not stored.
            let start = (top + (pass * PASS) as u32 + place[0]).min(height - 1) as usize * stride;
            // SAFETY: the caller's promise.
            unsafe { items.get_unchecked(start..start + k as usize) }
        });
        Self { rows, place }
    }

    /// Takes the rows below the first `height` from `other`. Else all blocks would wait for the one line of L2 that has the
    /// last row.
    #[inline(always)]
    pub fn padded_with<U: TensorElement>(self, other: &Loader<'a, U, K>, height: u32) -> Self {
        const { assert!(size_of::<U>() == size_of::<T>()) }
        let rows = unroll!(for pass in 0..COPIES {
            // SAFETY: any bits are a `T`, which is a number of the same size.
            let spare = unsafe {
                core::slice::from_raw_parts(
                    other.rows[pass].as_ptr().cast(),
                    self.rows[pass].len().min(other.rows[pass].len()),
                )
            };
            if ((pass * PASS) as u32 + self.place[0]) < height { self.rows[pass] } else { spare }
        });
        Self { rows, ..self }
    }

    /// Starts copying the columns from `k` on, of which there may be few or none. Zeros pad them.
    ///
    /// # Safety
    /// Nothing is using the tile, and `k` is a multiple of `K`.
    #[inline(always)]
    pub unsafe fn start_ragged(&self, to: Shared<Rows<T, K, 128>>, k: u32) {
        unroll!(for pass in 0..COPIES {
            let row = self.rows[pass];
            let first = (k + self.place[1]) as usize;
            let from = if first < row.len() { &row[first..] } else { &row[..0] };
            let to = to.part::<PASS>(pass as u32).packed_at(self.place);
            // SAFETY: the caller's promise.
            unsafe { copy::start_partial_with(to, from, HINTS) };
        });
    }

    /// Starts one of the [`SHARES`] of the copies of the columns from `k` on.
    ///
    /// # Safety
    /// As for [`start_ragged`](Self::start_ragged), and there are enough columns to fill the tile.
    #[inline(always)]
    pub unsafe fn start(&self, to: Shared<Rows<T, K, 128>>, k: u32, share: usize) {
        unroll!(for pass in 0..COPIES {
            if pass * SHARES / COPIES == share {
                let to = to.part::<PASS>(pass as u32).packed_at(self.place);
                // SAFETY: the caller promises that the row has this chunk, and that it is aligned.
                unsafe {
                    let own = self.rows[pass].get_unchecked(self.place[1] as usize..);
                    let items =
                        own.get_unchecked(k as usize..).get_unchecked(..Self::CHUNK as usize);
                    copy::start_with(to, &Packed::slice_of(items).unwrap_unchecked()[0], HINTS);
                }
            }
        });
    }
}
