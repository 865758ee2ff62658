//! A tile, or some of it, as another type.

use super::{Shape, Swizzle, Tile};
use crate::mem::{Plain, Shared};

impl<Row: Plain, const ROWS: usize, S: Swizzle> Shared<Tile<[Row; ROWS], S>> {
    /// The rows from `index * N` up to `(index + 1) * N`, as a tile of their own.
    ///
    /// It does not compile unless `N` divides the number of rows, and each part is aligned as a
    /// tile: with a swizzle, `N` is a multiple of 8. A tile that is wider than its swizzle has no such parts.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// use ptxkit::tensor::{Swizzle128, Tile};
    ///
    /// # #[kernel] fn part_example(block: Block<1>) {
    /// // In a kernel with `block: Block<1>`:
    /// let tile = shared!(Tile<[[f32; 32]; 16], Swizzle128>);
    /// assert_eq!(tile.part::<8>(1).at([2, 3]).as_ptr(), tile.at([10, 3]).as_ptr());
    /// # }
    /// # ptxkit_examples::simulate(part_example, 1, ());
    /// ```
    ///
    /// # Panics
    /// If there is no such part.
    #[inline(always)]
    #[track_caller]
    pub fn part<const N: usize>(self, index: u32) -> Shared<Tile<[Row; N], S>> {
        const {
            assert!(
                S::BYTES == 0 || Row::ROW_BYTES <= S::BYTES as usize,
                "the rows of a tile that is wider than its swizzle are not in one piece: use an array of tiles"
            );
            assert!(N != 0 && ROWS.is_multiple_of(N), "a tile's parts must divide its rows");
            assert!(
                size_of::<[Row; N]>().is_multiple_of(align_of::<S::Alignment>()),
                "a part must be aligned as a tile: to 8 rows with a swizzle, and else to 128 bytes"
            );
        }
        assert!(index < (ROWS / N) as u32, "the tile has no such part");
        // SAFETY: it is inside the tile, and starts where the swizzle's pattern does.
        unsafe { Shared::from_ptr(self.as_ptr().cast().wrapping_add(index as usize)) }
    }
}

impl<A> Shared<Tile<A>> {
    /// The array of a tile that is not swizzled. It is aligned well enough for any copy.
    #[inline(always)]
    pub fn array(self) -> Shared<A> {
        // SAFETY: the array is the tile's only field with a size.
        unsafe { Shared::from_ptr(self.as_ptr().cast()) }
    }
}

impl<T, const COLUMNS: usize, const ROWS: usize, S: Swizzle> Shared<Tile<[[T; COLUMNS]; ROWS], S>> {
    /// The columns from `index * N` up to `(index + 1) * N` of a swizzled tile, as a tile of their own. It does
    /// not compile unless they are whole panels.
    ///
    /// # Panics
    /// If there are no such columns.
    #[inline(always)]
    #[track_caller]
    pub fn columns<const N: usize>(self, index: u32) -> Shared<Tile<[[T; N]; ROWS], S>> {
        const {
            let is_whole =
                S::BYTES != 0 && N != 0 && size_of::<[T; N]>().is_multiple_of(S::BYTES as usize);
            assert!(
                is_whole && ROWS.is_multiple_of(8),
                "a tile's columns come in multiples of its swizzle"
            );
        }
        assert!(index < (COLUMNS / N) as u32, "the tile has no such columns");
        // SAFETY: they are inside the tile, and start where the swizzle's pattern does.
        unsafe { Shared::from_ptr(self.as_ptr().cast().wrapping_add(index as usize)) }
    }
}

impl<A: Shape, S: Swizzle> Shared<Tile<A, S>> {
    /// The same rows, grouped in other dimensions. So the box of a tensor with a head or a batch, which is 1
    /// along those, is a matrix to a product. It is no instruction.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// use ptxkit::math::Bf16;
    /// use ptxkit::tensor::{Swizzle128, Tile};
    ///
    /// # #[kernel] fn reshape_example(block: Block<1>) {
    /// // In a kernel with `block: Block<1>`: 16 tokens, one head, and 128 columns.
    /// let tokens = shared!(Tile<[[[Bf16; 128]; 1]; 16], Swizzle128>);
    /// let matrix = tokens.reshape::<[[Bf16; 128]; 16]>();
    /// assert_eq!(matrix.at([9, 70]).as_ptr(), tokens.at([9, 0, 70]).as_ptr());
    /// assert_eq!(matrix.at([9, 70]).as_ptr(), matrix.columns::<64>(1).at([9, 6]).as_ptr());
    /// # }
    /// # ptxkit_examples::simulate(reshape_example, 1, ());
    /// ```
    #[inline(always)]
    pub fn reshape<B: Shape<Element = A::Element>>(self) -> Shared<Tile<B, S>> {
        const {
            let is_same =
                A::EXTENTS[0] == B::EXTENTS[0] && Tile::<A, S>::ROWS == Tile::<B, S>::ROWS;
            assert!(is_same, "a reshaped tile must have as many rows as before, and as long");
        }
        // SAFETY: the layout depends only on the number of rows and on their length.
        unsafe { Shared::from_ptr(self.as_ptr().cast()) }
    }
}
