//! Which thread owns each item of an output.

use super::parameter::fingerprint;
use crate::mem::Plain;
use crate::types::sealed::Sealed;

/// How an [`Out`](super::Out) is divided among threads. Its methods on `Out` have the examples.
///
/// [`Tiles`] is for a grid of two dimensions, and the others are for a grid of one. Each is sound for any
/// such grid, and a safe launch picks one that covers the output.
pub trait Layout: Sealed + 'static {
    /// What the host passes after the address.
    #[doc(hidden)]
    type Extent: Plain;

    #[doc(hidden)]
    const PRINT: u64;

    #[doc(hidden)]
    const HAS_TWO_AXES: bool = false;

    /// The blocks along x and y that cover an output of items of this size.
    #[doc(hidden)]
    fn blocks(extent: Self::Extent, threads: usize, item_bytes: usize) -> [usize; 2];
}

/// Of an output with rows, which do not overlap.
#[derive(Clone, Copy, Debug, crate::mem::Plain)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Extent2 {
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
}

/// Each thread owns one item, in the order of blocks and ranks.
#[derive(Debug)]
pub enum PerThread {}

/// The grid's threads take turns, 16 bytes at a time.
#[derive(Debug)]
pub enum GridStride {}

/// Each warp owns `N` items in a row, and its first lane writes them.
#[derive(Debug)]
pub enum PerWarp<const N: usize = 1> {}

/// Each block owns one item, and its first thread writes it.
#[derive(Debug)]
pub enum PerBlock {}

/// Each block owns one row of a matrix. Its threads take turns, 16 bytes at a time.
#[derive(Debug)]
pub enum Rows {}

/// Each block owns a tile of a matrix. In it, thread (x, y) of a `Block<X, Y>` owns every `X`th column from
/// x, in every `Y`th row from y.
#[derive(Debug)]
pub enum Tiles<const ROWS: usize, const COLUMNS: usize> {}

macro_rules! layouts {
    ($([$($constant:ident),*] $ty:ty: $extent:ty, $($two_axes:literal,)? |$size:pat_param, $threads:pat_param, $bytes:pat_param| $blocks:expr;)*) => {$(
        impl<$(const $constant: usize),*> Sealed for $ty {}

        impl<$(const $constant: usize),*> Layout for $ty {
            type Extent = $extent;
            const PRINT: u64 = {
                $(assert!($constant > 0, "a layout cannot have a size of 0");)*
                fingerprint(stringify!($ty), &[$($constant as u64),*])
            };
            $(const HAS_TWO_AXES: bool = $two_axes;)?

            fn blocks($size: $extent, $threads: usize, $bytes: usize) -> [usize; 2] {
                $blocks
            }
        }
    )*};
}

layouts! {
    [] PerThread: usize, |len, threads, _| [len.div_ceil(threads), 1];
    [] GridStride: usize, |len, threads, bytes| [(len * bytes).div_ceil(32 * threads).min(1 << 30), 1];
    [N] PerWarp<N>: usize, |len, threads, _| [len.div_ceil(N).div_ceil(threads.div_ceil(32)), 1];
    [] PerBlock: usize, |len, _, _| [len, 1];
    [] Rows: Extent2, |extent, _, _| [extent.rows, 1];
    [ROWS, COLUMNS] Tiles<ROWS, COLUMNS>: Extent2, true, |extent, _, _| [extent.columns.div_ceil(COLUMNS), extent.rows.div_ceil(ROWS)];
}
