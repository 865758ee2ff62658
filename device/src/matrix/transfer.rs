//! Fragments to and from shared memory.

use super::Fragment;
use crate::arch::{Sm75, Target};
use crate::lane;
use crate::mem::{Plain, Shared};
use crate::raw::opaque::opaque;
use crate::raw::{self, FactorItem, HalfItem, NoTrans, Trans, Transposition, V4};
use crate::space::{Ptr, SharedCta};
use crate::tensor::{Swizzle, Tile};
use crate::warp::Warp;

/// A tile of `F16` or `Bf16` that stands for its transpose, at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Transposed<M>(pub M);

/// A matrix of `T` that fragments move to and from: a two-dimensional shared [`Tile`], plain or
/// [`Transposed`].
pub trait SharedMatrix<T>: Copy + sealed::Sealed {
    #[doc(hidden)]
    type Order: Transposition;
    #[doc(hidden)]
    const IS_TRANSPOSED: bool = false;
    /// Refuses a wrong shape. The function that the user calls names it, so that the error is there.
    #[doc(hidden)]
    const CHECK: ();

    /// The address of row `line` of a block of 8 rows by 16 bytes, as it lies in memory. The block
    /// is `within` an area of `extent` from `corner` on, all in items. As an array, `within` would
    /// travel in one 64-bit word, which costs instructions to flip.
    #[doc(hidden)]
    fn address(self, corner: Place, extent: Place, within: (u32, u32), line: u32) -> Row;
}

type Place = [u32; 2];
type Row = Ptr<SharedCta, V4>;

pub(super) mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for crate::mem::Shared<T> {}
    impl<M> Sealed for super::Transposed<M> {}
}

impl<T: Plain, S: Swizzle, const ROWS: usize, const COLUMNS: usize> SharedMatrix<T>
    for Shared<Tile<[[T; COLUMNS]; ROWS], S>>
{
    type Order = NoTrans;
    const CHECK: () = {
        let pitch = size_of::<[T; COLUMNS]>();
        assert!(pitch.is_multiple_of(16), "a tile's rows must be a multiple of 16 bytes");
        assert!(
            S::BYTES == 0 || S::BYTES as usize == pitch,
            "a swizzled row must be as long as its span"
        );
    };

    #[inline(always)]
    #[track_caller]
    fn address(self, [row, column]: Place, extent: Place, within: (u32, u32), line: u32) -> Row {
        let size = size_of::<T>() as u32;
        let pitch = size_of::<[T; COLUMNS]>() as u32;
        let fits = |first: u32, count: u32, limit: usize| first as usize + count as usize <= limit;
        assert!(
            fits(row, extent[0], ROWS) && fits(column, extent[1], COLUMNS),
            "the fragment reaches outside the tile"
        );
        assert!(
            row.is_multiple_of(8) && column.is_multiple_of(16 / size),
            "a fragment starts at a multiple of 8 rows and of 16 bytes"
        );
        // The swizzle repeats every 8 rows, so this term is the same for every fragment.
        let flips = line * S::BYTES / 128 * 16;
        let byte = ((column + within.1) * size) ^ flips;
        let in_first_rows = self.as_ptr().addr() + (within.0 + line) * pitch + byte;
        Ptr::from_addr(opaque(in_first_rows) + row * pitch)
    }
}

impl<T: HalfItem, M: SharedMatrix<T, Order = NoTrans>> SharedMatrix<T> for Transposed<M> {
    type Order = Trans;
    const IS_TRANSPOSED: bool = true;
    const CHECK: () = M::CHECK;

    #[inline(always)]
    #[track_caller]
    fn address(self, corner: Place, extent: Place, within: (u32, u32), line: u32) -> Row {
        let flipped = |[row, column]: [u32; 2]| [column, row];
        self.0.address(flipped(corner), flipped(extent), (within.1, within.0), line)
    }
}

impl<T, const ROWS: usize, const K: usize, const COUNT: usize> Fragment<T, ROWS, K>
where
    T: FactorItem<ROWS, K, Registers = [u32; COUNT]>,
{
    /// Where in a fragment the block of this register starts.
    #[inline(always)]
    fn block(register: u32) -> Place {
        let down = ROWS as u32 / 8;
        [register % down * 8, register / down * (16 / size_of::<T>() as u32)]
    }

    /// The calling lane's address for `fragments` of these, one below the other.
    #[inline(always)]
    #[track_caller]
    fn row_of(matrix: impl SharedMatrix<T>, corner: Place, fragments: u32) -> Row {
        let rows = ROWS as u32;
        let count = COUNT as u32;
        let [row, column] = Self::block(lane::id() / 8 % count);
        let within = (lane::id() / 8 / count % fragments * rows + row, column);
        matrix.address(corner, [fragments * rows, K as u32], within, lane::id() % 8)
    }

    /// Loads the fragment whose first item is at `corner`, a `[row, column]`: one `ldmatrix`. Needs
    /// sm_75. For `f64` use [`from_fn`](Self::from_fn).
    ///
    /// # Panics
    /// If it reaches outside the matrix, or does not start at a multiple of 8 rows and of 16 bytes.
    ///
    /// # Safety
    /// [All lanes make the same call](super#all-lanes-make-the-same-call), with the same arguments.
    /// The items are initialised, and each write to them is ordered before or after this in every
    /// lane.
    #[doc(alias("ldmatrix", "load_matrix_sync"))]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load<M: SharedMatrix<T>>(_: Warp, matrix: M, corner: [u32; 2]) -> Self
    where
        for<'gate> Target: Sm75,
    {
        const { M::CHECK }
        let row = Self::row_of(matrix, corner, 1);
        // SAFETY: every lane's row is in the tile; the rest is the caller's promise.
        Self::from_registers(unsafe { raw::ldmatrix::<M::Order, COUNT>(row) })
    }

    /// Stores the fragment with its first item at `corner`: one `stmatrix`, or below sm_90 a
    /// `st.shared` for each register. Needs sm_75.
    ///
    /// # Panics
    /// As [`load`](Self::load).
    ///
    /// # Safety
    /// [All lanes make the same call](super#all-lanes-make-the-same-call), with the same `matrix`
    /// and `corner`. Each other access to the items is ordered before or after this in every lane.
    #[doc(alias("stmatrix", "store_matrix_sync"))]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store<M: SharedMatrix<T>>(self, _: Warp, matrix: M, corner: [u32; 2])
    where
        for<'gate> Target: Sm75,
    {
        const { M::CHECK }
        let registers = self.to_registers();
        crate::if_sm!(90 {
            // SAFETY: as in `load`.
            unsafe { raw::stmatrix::<M::Order, COUNT>(Self::row_of(matrix, corner, 1), registers) }
        } else {
            crate::unroll!(for index in 0..COUNT {
                let extent = [ROWS as u32, K as u32];
                let within = Self::block(index as u32);
                let row = matrix.address(corner, extent, within.into(), lane::id() / 4);
                let word = row.cast::<u32>().wrapping_add(lane::id() as usize % 4);
                let block = registers[index];
                // SAFETY: as in `load`.
                unsafe { raw::st(word, if M::IS_TRANSPOSED { raw::movmatrix(block) } else { block }) }
            });
        });
    }
}

impl<T, const K: usize, const COUNT: usize> Fragment<T, 8, K>
where
    T: FactorItem<8, K, Registers = [u32; COUNT]>,
{
    /// Loads the fragment at `corner` and the one below it, with one `ldmatrix`. Needs sm_75.
    ///
    /// # Panics
    /// As [`load`](Self::load).
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_two<M: SharedMatrix<T>>(_: Warp, matrix: M, corner: [u32; 2]) -> [Self; 2]
    where
        for<'gate> Target: Sm75,
    {
        const { M::CHECK }
        let row = Self::row_of(matrix, corner, 2);
        let mut both = [[0; COUNT]; 2];
        // SAFETY: as in `load`.
        unsafe {
            match COUNT {
                1 => both.as_flattened_mut().copy_from_slice(&raw::ldmatrix::<M::Order, 2>(row)),
                _ => both.as_flattened_mut().copy_from_slice(&raw::ldmatrix::<M::Order, 4>(row)),
            }
        }
        [Self::from_registers(both[0]), Self::from_registers(both[1])]
    }
}
