//! The registers that hold one lane's share of a matrix.

use core::num::Saturating;

use crate::types::{Bf16, E4M3, E5M2, F16, Modifier, Plain, Tf32};

impl Modifier for Saturating<i32> {
    const SPELLINGS: &'static [&'static str] = &[".satfinite.s32"];
}

/// An item type of which a warp can hold a factor of `ROWS` × `K`, where K is the axis summed over.
///
/// `ROWS` is 8 or 16. [`Fragment`](crate::matrix::Fragment) says which lane has which item.
#[diagnostic::on_unimplemented(
    message = "the tensor cores have no {ROWS} × {K} fragment of `{Self}`",
    note = "it has 8 or 16 rows, of 8 or 16 `F16` or `Bf16`, 4 or 8 `Tf32`, 4, 8 or 16 `f64`, or \
            16 or 32 `i8`, `u8`, `E4M3` or `E5M2`"
)]
pub trait FactorItem<const ROWS: usize, const K: usize>: Modifier {
    /// One lane's registers.
    type Registers: Plain;
}

/// An item type of which a warp can hold sums of `ROWS` × `N`.
///
/// [`Saturating<i32>`] stands for `.satfinite`. [`Accumulator`](crate::matrix::Accumulator) says
/// which lane has which item.
#[diagnostic::on_unimplemented(
    message = "the tensor cores have no {ROWS} × {N} accumulator of `{Self}`",
    note = "it holds `f32`, `F16`, `i32`, `Saturating<i32>` or `f64`, and is 8 × 8, 16 × 8 or, \
            except for `f64`, 16 × 16, 32, 64, 96, 128, 192 or 256"
)]
pub trait SumItem<const ROWS: usize, const N: usize>: Modifier {
    /// One lane's registers.
    type Registers: Plain;
}

/// One lane's registers of a `ROWS` × `K` factor of `T`.
pub type FactorRegisters<T, const ROWS: usize, const K: usize> =
    <T as FactorItem<ROWS, K>>::Registers;

/// One lane's registers of `ROWS` × `N` sums of `T`.
pub type SumRegisters<T, const ROWS: usize, const N: usize> = <T as SumItem<ROWS, N>>::Registers;

macro_rules! registers {
    ($role:ident: $($item:ty, $register:ty: $shapes:tt;)*) => {
        $(registers!($role, $item, $register, $shapes);)*
    };
    ($role:ident, $item:ty, $register:ty, [$($rows:literal x $columns:literal),*]) => {$(
        #[diagnostic::do_not_recommend]
        impl $role<$rows, $columns> for $item {
            type Registers =
                [$register; $rows * $columns / 32 * size_of::<$item>() / size_of::<$register>()];
        }
    )*};
}

registers! { FactorItem:
    F16, u32: [8 x 8, 8 x 16, 16 x 8, 16 x 16];
    Bf16, u32: [8 x 8, 8 x 16, 16 x 8, 16 x 16];
    Tf32, u32: [8 x 4, 8 x 8, 16 x 4, 16 x 8];
    E4M3, u32: [8 x 16, 8 x 32, 16 x 16, 16 x 32];
    E5M2, u32: [8 x 16, 8 x 32, 16 x 16, 16 x 32];
    i8, u32: [8 x 16, 8 x 32, 16 x 16, 16 x 32];
    u8, u32: [8 x 16, 8 x 32, 16 x 16, 16 x 32];
    f64, f64: [8 x 4, 8 x 8, 8 x 16, 16 x 4, 16 x 8, 16 x 16];
}

registers! { SumItem:
    f32, f32: [8 x 8, 16 x 8, 16 x 16, 16 x 32, 16 x 64, 16 x 96, 16 x 128, 16 x 192, 16 x 256];
    F16, u32: [8 x 8, 16 x 8, 16 x 16, 16 x 32, 16 x 64, 16 x 96, 16 x 128, 16 x 192, 16 x 256];
    i32, i32: [8 x 8, 16 x 8, 16 x 16, 16 x 32, 16 x 64, 16 x 96, 16 x 128, 16 x 192, 16 x 256];
    Saturating<i32>, i32:
        [8 x 8, 16 x 8, 16 x 16, 16 x 32, 16 x 64, 16 x 96, 16 x 128, 16 x 192, 16 x 256];
    f64, f64: [8 x 8, 16 x 8];
}
