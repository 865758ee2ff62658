//! The registers that hold one lane's share of a matrix.

use core::num::Saturating;

use super::extent::{Columns, Extent, Rows};
use super::{B1x8, HalfItem, Hamming, I4x2, U4x2};
use crate::types::{E4M3, E5M2, F16, Modifier, Plain, Tf32};

/// An item type of which a warp can hold a factor of `ROWS` × `K`, where K is the axis summed over.
///
/// [`Fragment`](crate::matrix::Fragment) lists the sizes, and says which lane has which item.
#[diagnostic::on_unimplemented(
    message = "the tensor cores have no {ROWS} × {K} fragment of `{Self}`",
    note = "it has a multiple of 8 rows up to 256, and each row is a multiple of 16 bytes up to 512 \
            (for `f64`, a multiple of 4 items up to 128)"
)]
pub trait FactorItem<const ROWS: usize, const K: usize>: Modifier {
    /// One lane's registers. With 8 or 16 rows they are one flat array.
    type Registers: Plain;
}

/// An item type of which a warp can hold sums of `ROWS` × `N`.
///
/// [`Saturating<i32>`] stands for `.satfinite`. [`Accumulator`](crate::matrix::Accumulator) says
/// which lane has which item.
#[diagnostic::on_unimplemented(
    message = "the tensor cores have no {ROWS} × {N} accumulator of `{Self}`",
    note = "it holds `f32`, `F16`, `f64`, `i32`, `Saturating<i32>` or `Hamming`, and its rows and \
            columns are multiples of 8 up to 256"
)]
pub trait SumItem<const ROWS: usize, const N: usize>: Modifier {
    /// One lane's registers. With 8 or 16 rows they are one flat array.
    type Registers: Plain;
}

/// One lane's registers of a `ROWS` × `K` factor of `T`.
pub type FactorRegisters<T, const ROWS: usize, const K: usize> =
    <T as FactorItem<ROWS, K>>::Registers;

/// One lane's registers of `ROWS` × `N` sums of `T`.
pub type SumRegisters<T, const ROWS: usize, const N: usize> = <T as SumItem<ROWS, N>>::Registers;

/// Each row gives an item, the width of its blocks, and its registers for each block of a band of 16
/// rows and of a band of 8.
macro_rules! registers {
    ($role:ident: $($([$($generic:tt)*])? $item:ident, $width:literal, $tall:ident $short:ident $register:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($($generic)*,)? const ROWS: usize, const N: usize> $role<ROWS, N> for $item
        where
            Extent<ROWS>: Rows,
            Extent<N>: Columns<$width>,
        {
            type Registers = <Extent<ROWS> as Rows>::Bands<
                <Extent<N> as Columns<$width>>::$tall<$register>,
                <Extent<N> as Columns<$width>>::$short<$register>,
            >;
        }
    )*};
}

registers! { FactorItem:
    [T: HalfItem] T, 8, Two One u32;
    Tf32, 4, Two One u32;
    f64, 4, Two One f64;
    E4M3, 16, Two One u32;
    E5M2, 16, Two One u32;
    i8, 16, Two One u32;
    u8, 16, Two One u32;
    I4x2, 16, Two One u32;
    U4x2, 16, Two One u32;
    B1x8, 16, Two One u32;
}

type Sat = Saturating<i32>;

registers! { SumItem:
    f32, 8, Four Two f32;
    F16, 8, Two One u32;
    f64, 8, Four Two f64;
    i32, 8, Four Two i32;
    Sat, 8, Four Two i32;
    Hamming, 8, Four Two i32;
}
