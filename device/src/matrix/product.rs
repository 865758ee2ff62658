//! A warp's products.

use core::num::Saturating;

use super::layout::{self, Depth, Ratio, each};
use super::{Accumulator, B1x8, Fragment, Hamming, I4x2, U4x2};
use crate::arch::{Sm80, Sm89, Target};
use crate::math::{Bf16, E4M3, E5M2, F16, Tf32};
use crate::mem::Plain;
use crate::raw::{self, FactorItem, HalfItem, Mma, SumItem};
use crate::warp::Warp;

/// Holds if [`Warp::mma_tiles`] can add products of `A` and `B` to `Self`. [`raw::mma_sync`] lists the types.
#[diagnostic::on_unimplemented(
    message = "`mma.sync` cannot add `{A}` × `{B}` to `{Self}` on this target",
    note = "the docs of `ptxkit::raw::mma_sync` list the forms, and the architecture that each needs"
)]
pub trait TileMma<A, B>: sealed::Steps<A, B> {}

mod sealed {
    use super::{Plain, SumItem};

    /// The instructions that add to a block of 16 × 8 sums.
    pub trait Steps<A, B>: SumItem<16, 8> {
        /// A lane's share of a block of either factor.
        type Word: Plain;

        /// Goes two blocks along K.
        unsafe fn deep(
            a: [Self::Word; 4],
            b: [Self::Word; 2],
            sums: Self::Registers,
        ) -> Self::Registers;

        /// Goes one block along K.
        unsafe fn shallow(
            a: [Self::Word; 2],
            b: [Self::Word; 1],
            sums: Self::Registers,
        ) -> Self::Registers;
    }
}

macro_rules! steps {
    ($($gate:ident, $deep:literal $shallow:literal: $(($d:ty, $a:ty, $b:ty))*;)*) => {$($(
        impl TileMma<$a, $b> for $d where for<'gate> Target: $gate {}

        impl sealed::Steps<$a, $b> for $d
        where
            for<'gate> Target: $gate,
        {
            type Word = u32;

            #[inline(always)]
            unsafe fn deep(a: [u32; 4], b: [u32; 2], sums: Self::Registers) -> Self::Registers {
                // SAFETY: the caller's promise.
                unsafe { raw::mma_sync::<$d, $a, $b, 16, $deep>(a, b, sums) }
            }

            #[inline(always)]
            unsafe fn shallow(a: [u32; 2], b: [u32; 1], sums: Self::Registers) -> Self::Registers {
                // SAFETY: the caller's promise.
                unsafe { raw::mma_sync::<$d, $a, $b, 16, $shallow>(a, b, sums) }
            }
        }
    )*)*};
}

type Sat = Saturating<i32>;

steps! {
    Sm80, 16 8: (F16, F16, F16);
    Sm80, 8 4: (f32, Tf32, Tf32);
    Sm80, 32 16:
        (i32, i8, i8) (i32, i8, u8) (i32, u8, i8) (i32, u8, u8)
        (Sat, i8, i8) (Sat, i8, u8) (Sat, u8, i8) (Sat, u8, u8)
        (i32, I4x2, I4x2) (i32, I4x2, U4x2) (i32, U4x2, I4x2) (i32, U4x2, U4x2)
        (Sat, I4x2, I4x2) (Sat, I4x2, U4x2) (Sat, U4x2, I4x2) (Sat, U4x2, U4x2)
        (i32, B1x8, B1x8) (Hamming, B1x8, B1x8);
    Sm89, 32 16:
        (f32, E4M3, E4M3) (f32, E4M3, E5M2) (f32, E5M2, E4M3) (f32, E5M2, E5M2)
        (F16, E4M3, E4M3) (F16, E4M3, E5M2) (F16, E5M2, E4M3) (F16, E5M2, E5M2);
}

impl<T: HalfItem> TileMma<T, T> for f32 where for<'gate> Target: Sm80 {}

impl<T: HalfItem> sealed::Steps<T, T> for f32
where
    for<'gate> Target: Sm80,
{
    type Word = u32;

    #[inline(always)]
    unsafe fn deep(a: [u32; 4], b: [u32; 2], sums: [f32; 4]) -> [f32; 4] {
        // SAFETY: the caller's promise.
        unsafe { raw::mma_sync::<f32, T, T, 16, 16>(a, b, sums) }
    }

    #[inline(always)]
    unsafe fn shallow(a: [u32; 2], b: [u32; 1], sums: [f32; 4]) -> [f32; 4] {
        // SAFETY: the caller's promise. These two forms have different gates, so neither is generic.
        unsafe {
            match T::IS_BF16 {
                true => raw::mma_sync::<f32, Bf16, Bf16, 16, 8>(a, b, sums),
                false => raw::mma_sync::<f32, F16, F16, 16, 8>(a, b, sums),
            }
        }
    }
}

impl TileMma<f64, f64> for f64 where for<'gate> Target: Sm80 {}

impl sealed::Steps<f64, f64> for f64
where
    for<'gate> Target: Sm80,
{
    type Word = f64;

    #[inline(always)]
    unsafe fn deep(a: [f64; 4], b: [f64; 2], sums: [f64; 4]) -> [f64; 4] {
        // SAFETY: the caller's promise.
        unsafe {
            crate::if_sm!(90 {
                raw::mma_sync::<f64, f64, f64, 16, 8>(a, b, sums)
            } else {
                Self::shallow([a[2], a[3]], [b[1]], Self::shallow([a[0], a[1]], [b[0]], sums))
            })
        }
    }

    #[inline(always)]
    unsafe fn shallow(a: [f64; 2], b: [f64; 1], sums: [f64; 4]) -> [f64; 4] {
        // SAFETY: the caller's promise.
        unsafe {
            crate::if_sm!(90 {
                raw::mma_sync::<f64, f64, f64, 16, 4>(a, b, sums)
            } else {{
                let upper = raw::mma_sync::<f64, f64, f64, 8, 4>([a[0]], b, [sums[0], sums[1]]);
                let lower = raw::mma_sync::<f64, f64, f64, 8, 4>([a[1]], b, [sums[2], sums[3]]);
                [upper[0], upper[1], lower[0], lower[1]]
            }})
        }
    }
}

impl Warp {
    /// `sum` + `a` × `b`ᵀ: one `mma.sync`. [`raw::mma_sync`] lists the types and shapes, and the
    /// architecture that each needs. For any larger shape there is [`mma_tiles`](Self::mma_tiles).
    ///
    /// [All lanes make the same call](super#all-lanes-make-the-same-call).
    #[doc(alias("mma.sync", "mma_sync"))]
    #[inline(always)]
    #[must_use]
    pub fn mma<D, A, B, const M: usize, const K: usize>(
        self,
        a: Fragment<A, M, K>,
        b: Fragment<B, 8, K>,
        sum: Accumulator<D, M, 8>,
    ) -> Accumulator<D, M, 8>
    where
        D: Mma<A, B, M, K>,
        A: FactorItem<M, K>,
        B: FactorItem<8, K>,
    {
        // SAFETY: the token has all lanes, and the launch promises that they make this call.
        let result = unsafe { raw::mma_sync::<D, A, B, M, K>(a.0, b.0, sum.to_registers()) };
        Accumulator::from_registers(result)
    }

    /// `sums` + `a` × `b`ᵀ for matrices of any size that the registers hold: an `mma.sync` for each
    /// 16 × 8 sums and 32 bytes of K. `M` is a multiple of 16. Needs sm_80.
    ///
    /// [All lanes make the same call](super#all-lanes-make-the-same-call).
    ///
    /// ```
    /// use ptxkit::matrix::{Accumulator, Fragment, Half};
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel(min_sm = 80, instances(<ptxkit::math::Bf16>))]
    /// fn two_layers<T: Half>(block: Block<32>) {
    ///     let warp = block.warp();
    ///     let inputs = Fragment::<T, 16, 32>::from_fn(|_| T::ONE);
    ///     let first = Fragment::<T, 64, 32>::from_fn(|_| T::from_f32(0.25));
    ///     let second = Fragment::<T, 8, 64>::from_fn(|[row, _]| T::from_f32(row as f32));
    ///
    ///     let hidden = warp.mma_tiles(inputs, first, Accumulator::<f32, 16, 64>::zeroed());
    ///     let outputs = warp.mma_tiles(hidden.round::<T>(), second, Accumulator::<f32, 16, 8>::zeroed());
    ///     outputs.for_each(|[_, column], sum| assert_eq!(sum, 512.0 * column as f32));
    /// }
    ///
    /// ptxkit_examples::simulate(two_layers::<ptxkit::math::Bf16>, 1, ());
    /// ```
    #[inline(always)]
    #[must_use]
    pub fn mma_tiles<D, A, B, const M: usize, const N: usize, const K: usize>(
        self,
        a: Fragment<A, M, K>,
        b: Fragment<B, N, K>,
        mut sums: Accumulator<D, M, N>,
    ) -> Accumulator<D, M, N>
    where
        D: TileMma<A, B> + SumItem<M, N>,
        A: FactorItem<M, K>,
        B: FactorItem<N, K>,
    {
        const { assert!(M.is_multiple_of(16), "`mma_tiles` needs an A of a multiple of 16 rows") }
        let (a_grid, b_grid) = (Fragment::<A, M, K>::GRID, Fragment::<B, N, K>::GRID);
        each!(k in Depth<A, K> => each!(number in Ratio<M, N, 128> => {
            let (column, down) = (number / (M / 16), number % (M / 16));
            // Turning back at each end lets every instruction reuse a factor of the one before.
            let band = if column.is_multiple_of(2) { down } else { M / 16 - 1 - down };
            let a_first = a_grid.block([2 * band, 2 * k]);
            let number = band * (N / 8) + column;
            // SAFETY: the factors' registers are words, of which a band's follow each other along K. Each band of
            // the sums is a row of blocks. The launch promises that all lanes make this call.
            unsafe {
                let b_near = layout::get(&b.0, b_grid.block([column, 2 * k]));
                let block = layout::get(&sums.0, number);
                let is_even = const { Fragment::<A, M, K>::GRID.across().is_multiple_of(2) };
                let block = if is_even || 2 * k + 1 < a_grid.across() {
                    let b_far = layout::get(&b.0, b_grid.block([column, 2 * k + 1]));
                    let [near, far]: [[D::Word; 2]; 2] =
                        [layout::get(&a.0, a_first / 2), layout::get(&a.0, a_first / 2 + 1)];
                    D::deep([near[0], near[1], far[0], far[1]], [b_near, b_far], block)
                } else {
                    D::shallow(layout::get(&a.0, a_first / 2), [b_near], block)
                };
                layout::set(&mut sums.0, number, block);
            }
        }));
        sums
    }
}
