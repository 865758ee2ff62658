//! Where a warp's sums go: into C, or for a slice into scratch memory.

use ptxkit::matrix::{Accumulator, FactorItem, Fragment, Half, Rows, SumItem};
use ptxkit::prelude::*;

use crate::schedule::Unit;
use crate::{Finish, Place, Problem};

/// A block of 16 × 8 sums in scratch memory, as its lanes hold it.
pub type PartialBlock = [Packed<f32>; 32];

/// The memory that a product writes.
#[derive(Clone, Copy, Debug)]
pub struct Target<C: Half> {
    /// Holds C of each product in the batch.
    pub c: Global<[C]>,
    /// Holds the [sums of the slices](crate::Schedule::partial_sums).
    pub partial: Global<[PartialBlock]>,
}

/// What every kernel of a product needs to finish its sums.
#[derive(Clone, Copy, Debug)]
pub struct Output<C: Half, E> {
    /// The sizes.
    pub problem: Problem,
    /// The memory.
    pub target: Target<C>,
    /// The epilogue.
    pub epilogue: E,
}

impl<C: Half, E: Finish> Output<C, E> {
    /// The place in a slot of the block whose corner in the tile is `[row, column]`.
    #[inline(always)]
    pub(crate) fn block_index(self, slot: u32, [row, column]: [u32; 2]) -> usize {
        let [rows, columns] = self.problem.schedule.tile;
        slot as usize * (rows * columns / 128) as usize
            + (row / 16 * (columns / 8) + column / 8) as usize
    }

    /// How many rows and columns the product has from `corner` on.
    #[inline(always)]
    pub(crate) fn inside(self, [_, top, left]: [u32; 3]) -> [u32; 2] {
        let [m, n, _] = self.problem.sizes.extents;
        [m.saturating_sub(top), n.saturating_sub(left)]
    }

    /// Those rows and columns in memory.
    ///
    /// # Safety
    /// The target holds the problem's C.
    #[inline(always)]
    pub(crate) unsafe fn rows(self, [batch, top, left]: [u32; 3]) -> Rows<C> {
        let Problem { sizes, batch_strides, is_swapped, .. } = self.problem;
        let [m, n, _] = sizes.extents;
        let shape = if is_swapped != 0 { [n, m] } else { [m, n] };
        let first = batch as usize * batch_strides[2];
        // SAFETY: the caller's promise.
        let matrix = unsafe { Rows::new_unchecked(self.target.c, first, shape, sizes.strides[2]) };
        matrix.transposed_if(is_swapped != 0).starting_at([top, left])
    }

    /// Rounds the sums, after the epilogue if they `are_wanted`.
    #[inline(always)]
    pub(crate) fn finish<const N: usize>(
        self,
        corner: [u32; 3],
        mut sums: Accumulator<f32, 16, N>,
        are_wanted: bool,
    ) -> Fragment<C, 16, N>
    where
        f32: SumItem<16, N>,
        C: FactorItem<16, N>,
    {
        if are_wanted {
            let is_swapped = self.problem.is_swapped != 0;
            sums = self
                .epilogue
                .finish(Place { corner, inside: self.inside(corner), is_swapped }, sums);
        }
        sums.round()
    }

    /// Takes the sums that lie at `within` a unit's tile. A slice's are stored at once. A whole tile's become
    /// items of C, which the caller sends.
    ///
    /// # Safety
    /// The target is large enough for the problem, and these sums are this warp's alone.
    #[inline(always)]
    pub(crate) unsafe fn take<const N: usize>(
        self,
        unit: Unit,
        within: [u32; 2],
        sums: Accumulator<f32, 16, N>,
    ) -> Fragment<C, 16, N>
    where
        f32: SumItem<16, N>,
        C: FactorItem<16, N>,
    {
        let corner = unit.corner_of(within);
        let has_rows = corner[1] < self.problem.sizes.extents[0];
        if has_rows && unit.is_slice() {
            let first = self.block_index(unit.slot, within);
            unroll!(for index in 0..32 {
                if index < N / 8 {
                    let items = Packed::from_array(sums.part::<8>(index).to_registers());
                    // SAFETY: the caller's promise.
                    unsafe {
                        self.target.partial.get_unchecked(first + index).at(lane::id()).write(items)
                    };
                }
            });
        }
        self.finish(corner, sums, has_rows && !unit.is_slice())
    }
}
