//! Fragments to and from shared memory.

use super::Fragment;
use super::layout::{Own, Parts, each};
use crate::arch::{Sm75, Target};
use crate::lane;
use crate::mem::{Plain, Shared};
use crate::raw::opaque::opaque;
use crate::raw::{self, FactorItem, HalfItem, NoTrans, Trans, Transposition, V4};
use crate::space::{Ptr, SharedCta};
use crate::tensor::{Swizzle, Tile, check_panels};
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
        check_panels::<S>(pitch, ROWS);
    };

    #[inline(always)]
    #[track_caller]
    fn address(self, [row, column]: Place, extent: Place, within: (u32, u32), line: u32) -> Row {
        let size = size_of::<T>() as u32;
        let pitch = if S::BYTES == 0 { size_of::<[T; COLUMNS]>() as u32 } else { S::BYTES };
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
        let byte = (column + within.1) * size;
        let is_wide = size_of::<[T; COLUMNS]>() as u32 > pitch;
        let (panel, byte) = if is_wide { (byte / pitch, byte % pitch) } else { (0, byte) };
        let in_first_rows = self.as_ptr().addr() + (within.0 + line) * pitch + (byte ^ flips);
        Ptr::from_addr(opaque(in_first_rows) + (panel * ROWS as u32 + row) * pitch)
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

/// The blocks of a fragment that one instruction moves: one, two or four, in a rectangle.
#[derive(Clone, Copy)]
struct Batch {
    tall: usize,
    wide: usize,
    /// Whether its registers go across before they go down.
    is_by_rows: bool,
}

impl Batch {
    #[inline(always)]
    const fn len(self) -> usize {
        self.tall * self.wide
    }

    /// How far down and across the block of a register lies, in blocks. Numbers past the last start again.
    #[inline(always)]
    const fn place(self, register: u32) -> [u32; 2] {
        // LLVM would make a remainder of so small a number into a comparison, which takes more instructions.
        let (tall, wide) = (self.tall as u32, self.wide as u32);
        if self.is_by_rows {
            [(register / wide) & (tall - 1), register & (wide - 1)]
        } else {
            [register & (tall - 1), (register / tall) & (wide - 1)]
        }
    }
}

impl<T: FactorItem<ROWS, K>, const ROWS: usize, const K: usize> Fragment<T, ROWS, K> {
    const CHECK: () =
        assert!(size_of::<T>() < 8, "`ldmatrix` and `stmatrix` have no `f64`: use `from_fn`");
    /// The items in a block's 16 bytes.
    const WIDTH: u32 = 16 / size_of::<T>() as u32;

    const BATCH: Batch = {
        let (down, across) = (ROWS / 8, Self::GRID.across());
        let (tall, wide) = match (down % 2, across % 2) {
            (0, 0) => (2, 2),
            (0, _) => (if down % 4 == 0 { 4 } else { 2 }, 1),
            (_, 0) => (1, if across % 4 == 0 { 4 } else { 2 }),
            _ => (1, 1),
        };
        Batch { tall, wide, is_by_rows: false }
    };

    /// Calls `transfer` for each batch, with the caller's address and the numbers of the batch's blocks.
    #[inline(always)]
    #[track_caller]
    fn batches(
        matrix: impl SharedMatrix<T>,
        corner: Place,
        batch: Batch,
        own: Own,
        mut transfer: impl FnMut(Row, [usize; 4]),
    ) {
        // This reports a bad corner at the caller's line, which a closure cannot.
        let _ = matrix.address(corner, [ROWS as u32, K as u32], (0, 0), 0);
        let [down, across] = batch.place(own.0 / 8);
        let extent = [8 * batch.tall as u32, Self::WIDTH * batch.wide as u32];
        let count_down = ROWS / 8 / batch.tall;
        each!(number in Parts<Self, u32> => if number < size_of::<Self>() / 4 / batch.len() {
            let first = [number % count_down * batch.tall, number / count_down * batch.wide];
            let corner = [corner[0] + 8 * first[0] as u32, corner[1] + Self::WIDTH * first[1] as u32];
            let row = matrix.address(corner, extent, (8 * down, Self::WIDTH * across), own.0 % 8);
            transfer(row, crate::unroll!(for register in 0..4 {
                let [down, across] = batch.place(register as u32);
                Self::GRID.block([first[0] + down as usize, first[1] + across as usize])
            }));
        });
    }

    /// # Safety
    /// As for [`load`](Self::load).
    #[inline(always)]
    #[track_caller]
    unsafe fn load_in<M: SharedMatrix<T>>(matrix: M, corner: Place, batch: Batch) -> Self
    where
        for<'gate> Target: Sm75,
    {
        let mut fragment = Self::zeroed();
        let words = fragment.words_mut();
        Self::batches(
            matrix,
            corner,
            batch,
            Own::lane(),
            #[inline(always)]
            |row, [a, b, c, d]| {
                // SAFETY: every lane's row is in the tile; the rest is the caller's promise.
                unsafe {
                    match const { Self::BATCH.len() } {
                        1 => [words[a]] = raw::ldmatrix::<M::Order, 1>(row),
                        2 => [words[a], words[b]] = raw::ldmatrix::<M::Order, 2>(row),
                        _ => {
                            [words[a], words[b], words[c], words[d]] =
                                raw::ldmatrix::<M::Order, 4>(row)
                        }
                    }
                }
            },
        );
        fragment
    }

    /// Loads the fragment whose first item is at `corner`, a `[row, column]`: an `ldmatrix` for each four
    /// registers. Needs sm_75. For `f64` use [`from_fn`](Self::from_fn).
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
        const {
            let ((), ()) = (M::CHECK, Self::CHECK);
        }
        // SAFETY: the caller's promise.
        unsafe { Self::load_in(matrix, corner, Self::BATCH) }
    }

    /// [`load`](Self::load) for the B of a product. The items are the same, but they land in the neighbouring
    /// registers that `mma.sync` wants of a B, which saves a move for each.
    ///
    /// # Panics
    /// As `load`.
    ///
    /// # Safety
    /// As for `load`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_b<M: SharedMatrix<T>>(_: Warp, matrix: M, corner: [u32; 2]) -> Self
    where
        for<'gate> Target: Sm75,
    {
        const {
            let ((), ()) = (M::CHECK, Self::CHECK);
        }
        // SAFETY: the caller's promise.
        unsafe { Self::load_in(matrix, corner, Batch { is_by_rows: true, ..Self::BATCH }) }
    }

    /// Stores the fragment with its first item at `corner`: a `stmatrix` for each four registers, or below
    /// sm_90 a `st.shared` for each. Needs sm_75.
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
        const {
            let ((), ()) = (M::CHECK, Self::CHECK);
        }
        // SAFETY: the caller's promise.
        unsafe { self.store_as(Own::lane(), matrix, corner) }
    }

    /// # Safety
    /// As for [`store`](Self::store).
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn store_as<M: SharedMatrix<T>>(self, own: Own, matrix: M, corner: [u32; 2])
    where
        for<'gate> Target: Sm75,
    {
        let words = self.words();
        crate::if_sm!(90 {
            Self::batches(matrix, corner, Self::BATCH, own, #[inline(always)] |row, [a, b, c, d]| {
                // SAFETY: as in `load`.
                unsafe {
                    match const { Self::BATCH.len() } {
                        1 => raw::stmatrix::<M::Order, 1>(row, [words[a]]),
                        2 => raw::stmatrix::<M::Order, 2>(row, [words[a], words[b]]),
                        _ => raw::stmatrix::<M::Order, 4>(row, [words[a], words[b], words[c], words[d]]),
                    }
                }
            });
        } else {
            let _ = matrix.address(corner, [ROWS as u32, K as u32], (0, 0), 0);
            each!(index in Parts<Self, u32> => {
                let [down, across] = Self::GRID.place(index);
                let corner = [corner[0] + 8 * down as u32, corner[1] + Self::WIDTH * across as u32];
                let row = matrix.address(corner, [8, Self::WIDTH], (0, 0), own.0 / 4);
                let word = row.cast::<u32>().wrapping_add(own.0 as usize % 4);
                // SAFETY: as in `load`.
                unsafe { raw::st(word, if M::IS_TRANSPOSED { raw::movmatrix(words[index]) } else { words[index] }) }
            });
        });
    }
}

impl<T: FactorItem<8, K>, const K: usize> Fragment<T, 8, K> {
    /// Loads the fragment at `corner` and the one below it, as [`load_b`](Self::load_b) loads 16 rows. Needs sm_75.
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
        const {
            let ((), ()) = (M::CHECK, Self::CHECK);
            assert!(
                Self::GRID.across() <= 2,
                "`load_two` takes rows of 16 or 32 bytes: use `load_b`"
            );
        }
        let batch = Batch { tall: 2, wide: Self::GRID.across(), is_by_rows: true };
        let [down, across] = batch.place(lane::id() / 8 % batch.len() as u32);
        let row = matrix.address(
            corner,
            [16, K as u32],
            (8 * down, Self::WIDTH * across),
            lane::id() % 8,
        );
        // SAFETY: as in `load`. Each fragment is as many words as it has blocks.
        unsafe {
            match batch.wide {
                1 => core::mem::transmute_copy(&raw::ldmatrix::<M::Order, 2>(row)),
                _ => core::mem::transmute_copy(&raw::ldmatrix::<M::Order, 4>(row)),
            }
        }
    }
}
