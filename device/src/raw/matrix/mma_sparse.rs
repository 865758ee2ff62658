//! `mma.sp`.

use core::num::Saturating;

use ptxkit_macros::{instruction, isa_link};

use super::{FactorItem, FactorRegisters, HalfItem, I4x2, SumItem, SumRegisters, U4x2};
use crate::types::arch::{Sm80, Sm89, Target};
use crate::types::{E4M3, E5M2, F16, Modifier, Tf32};

/// Holds if [`mma_sp`] can add a sparse 16 × `K` matrix of `A`, times a `K` × 8 one of `B`, to `Self`.
#[diagnostic::on_unimplemented(
    message = "`mma.sp` has no form that adds 16 × {K} `{A}` times `{B}` to `{Self}` on this target",
    note = "the docs of `ptxkit::raw::mma_sp` list the forms, and the architecture that each needs"
)]
pub trait SparseMma<A, B, const K: usize>: SumItem<16, 8>
where
    A: FactorItem<8, K>,
    B: FactorItem<8, K>,
{
    #[doc(hidden)]
    const SELECTORS: u32;

    #[doc(hidden)]
    unsafe fn mma<const SELECTOR: u32>(
        a: A::Registers,
        b: B::Registers,
        c: Self::Registers,
        metadata: u32,
    ) -> Self::Registers;
}

/// A × B + C, for a B of `K` × 8, and an A of 16 × `K` that keeps two items of every four.
///
/// `a` holds the kept items as a factor of 16 × `K / 2`, which takes as many registers as one of
/// 8 × `K`. Each four bits of `metadata` hold two places from 0 to 3, the lower one first. A `Tf32`
/// takes two places. `SELECTOR` says which lanes of every four give the metadata.
///
/// | `D` | `A`, `B` | `K`, and its number of selectors | needs |
/// |---|---|---|---|
/// | `f32`, `F16` | `F16` | 16: 4, 32: 2 | sm_80 |
/// | `f32` | `Bf16` | 16: 4, 32: 2 | sm_80 |
/// | `f32` | `Tf32` | 8: 4, 16: 2 | sm_80 |
/// | `i32`, `Saturating<i32>` | each `i8` or `u8`, or each [`I4x2`] or [`U4x2`] | 32: 2, 64: 1 | sm_80 |
/// | `f32` | each `E4M3` or `E5M2` | 64: 1 | sm_89 |
///
/// All need PTX 8.5.
///
/// # Safety
/// All 32 lanes make [this very call](crate::raw#aligned-instructions). In the lanes that give the
/// metadata, each pair of places is in rising order, and for `Tf32` is 0 and 1, or 2 and 3.
///
/// # PTX
/// ```text
/// mma.sp::ordered_metadata.sync.aligned.m16n8kK.row.col{.satfinite}.D.A.B.D result, a, b, c, metadata, SELECTOR;
/// ```
#[doc(alias = "mma.sp")]
#[isa_link]
#[inline(always)]
pub unsafe fn mma_sp<D, A, B, const K: usize, const SELECTOR: u32>(
    a: FactorRegisters<A, 8, K>,
    b: FactorRegisters<B, 8, K>,
    c: SumRegisters<D, 16, 8>,
    metadata: u32,
) -> SumRegisters<D, 16, 8>
where
    D: SparseMma<A, B, K>,
    A: FactorItem<8, K>,
    B: FactorItem<8, K>,
{
    const { assert!(SELECTOR < D::SELECTORS, "this form of `mma.sp` has no such selector") }
    // SAFETY: the caller's promise.
    unsafe { D::mma::<SELECTOR>(a, b, c, metadata) }
}

/// Each row gives a declaration below, its gate, and `(D, A, B, K, selectors)` for each of its forms.
macro_rules! forms {
    ($($function:ident, $gate:ident: $($([$half:ident])? ($d:ty, $a:ty, $b:ty, $k:literal, $selectors:literal))*;)*) => {$($(
        impl$(<$half: HalfItem>)? SparseMma<$a, $b, $k> for $d
        where
            for<'gate> Target: $gate,
        {
            const SELECTORS: u32 = $selectors;

            #[inline(always)]
            unsafe fn mma<const SELECTOR: u32>(
                a: FactorRegisters<$a, 8, $k>,
                b: FactorRegisters<$b, 8, $k>,
                c: SumRegisters<$d, 16, 8>,
                metadata: u32,
            ) -> SumRegisters<$d, 16, 8> {
                // SAFETY: the caller's promise. The registers are those of this form.
                unsafe { $function::<$d, $a, $b, $k, SELECTOR, _, _, _>(a, b, c, metadata) }
            }
        }
    )*)*};
}

type Sat = Saturating<i32>;

forms! {
    half, Sm80: [T] (f32, T, T, 16, 4) [T] (f32, T, T, 32, 2) (F16, F16, F16, 16, 4) (F16, F16, F16, 32, 2);
    tf32, Sm80: (f32, Tf32, Tf32, 8, 4) (f32, Tf32, Tf32, 16, 2);
    integer, Sm80:
        (i32, i8, i8, 32, 2) (i32, i8, u8, 32, 2)
        (i32, u8, i8, 32, 2) (i32, u8, u8, 32, 2)
        (Sat, i8, i8, 32, 2) (Sat, i8, u8, 32, 2)
        (Sat, u8, i8, 32, 2) (Sat, u8, u8, 32, 2)
        (i32, i8, i8, 64, 1) (i32, i8, u8, 64, 1)
        (i32, u8, i8, 64, 1) (i32, u8, u8, 64, 1)
        (Sat, i8, i8, 64, 1) (Sat, i8, u8, 64, 1)
        (Sat, u8, i8, 64, 1) (Sat, u8, u8, 64, 1);
    nibbles, Sm80:
        (i32, I4x2, I4x2, 32, 2) (i32, I4x2, U4x2, 32, 2)
        (i32, U4x2, I4x2, 32, 2) (i32, U4x2, U4x2, 32, 2)
        (Sat, I4x2, I4x2, 32, 2) (Sat, I4x2, U4x2, 32, 2)
        (Sat, U4x2, I4x2, 32, 2) (Sat, U4x2, U4x2, 32, 2)
        (i32, I4x2, I4x2, 64, 1) (i32, I4x2, U4x2, 64, 1)
        (i32, U4x2, I4x2, 64, 1) (i32, U4x2, U4x2, 64, 1)
        (Sat, I4x2, I4x2, 64, 1) (Sat, I4x2, U4x2, 64, 1)
        (Sat, U4x2, I4x2, 64, 1) (Sat, U4x2, U4x2, 64, 1);
    fp8, Sm89:
        (f32, E4M3, E4M3, 64, 1) (f32, E4M3, E5M2, 64, 1)
        (f32, E5M2, E4M3, 64, 1) (f32, E5M2, E5M2, 64, 1);
}

// In these, `X`, `Y` and `Z` are the registers of A, B and C.

#[instruction(
    "mma.sp::ordered_metadata.sync.aligned.m16n8k{K:16|32}.row.col{D:.f16|.f32}\
     {A:.f16|.bf16}{A:.f16|.bf16}{D:.f16|.f32} {D:.f16={0 as v2.b32}|.f32={0 as v4.b32}}, \
     {a as vK/8.b32}, {b as vK/8.b32}, \
     {D:.f16={c as v2.b32}|.f32={c as v4.b32}}, {metadata}, {SELECTOR};",
    volatile,
    convergent,
    sm = 80,
    ptx = 8.5,
    except = "D:.f16 A:.bf16"
)]
unsafe fn half<
    D: Modifier,
    A: Modifier,
    B: Modifier,
    const K: usize,
    const SELECTOR: u32,
    X,
    Y,
    Z,
>(
    a: X,
    b: Y,
    c: Z,
    metadata: u32,
) -> Z;

#[instruction(
    "mma.sp::ordered_metadata.sync.aligned.m16n8k{K:8|16}.row.col{D:.f32}{A:.tf32}{B:.tf32}.f32 \
     {0 as v4.b32}, {a as vK/4.b32}, {b as vK/4.b32}, {c as v4.b32}, {metadata}, {SELECTOR};",
    volatile,
    convergent,
    sm = 80,
    ptx = 8.5
)]
unsafe fn tf32<
    D: Modifier,
    A: Modifier,
    B: Modifier,
    const K: usize,
    const SELECTOR: u32,
    X,
    Y,
    Z,
>(
    a: X,
    b: Y,
    c: Z,
    metadata: u32,
) -> Z;

#[instruction(
    "mma.sp::ordered_metadata.sync.aligned.m16n8k{K:32|64}.row.col\
     {D:.s32|.satfinite.s32}{A:.s8|.u8}{B:.s8|.u8}.s32 \
     {0 as v4.b32}, {a as vK/16.b32}, {b as vK/16.b32}, {c as v4.b32}, {metadata}, {SELECTOR};",
    volatile,
    convergent,
    sm = 80,
    ptx = 8.5
)]
unsafe fn integer<
    D: Modifier,
    A: Modifier,
    B: Modifier,
    const K: usize,
    const SELECTOR: u32,
    X,
    Y,
    Z,
>(
    a: X,
    b: Y,
    c: Z,
    metadata: u32,
) -> Z;

#[instruction(
    "mma.sp::ordered_metadata.sync.aligned.m16n8k{K:32=64|64=128}.row.col\
     {D:.s32|.satfinite.s32}{A:.s4|.u4}{B:.s4|.u4}.s32 \
     {0 as v4.b32}, {a as vK/16.b32}, {b as vK/16.b32}, {c as v4.b32}, {metadata}, {SELECTOR};",
    volatile,
    convergent,
    sm = 80,
    ptx = 8.5
)]
unsafe fn nibbles<
    D: Modifier,
    A: Modifier,
    B: Modifier,
    const K: usize,
    const SELECTOR: u32,
    X,
    Y,
    Z,
>(
    a: X,
    b: Y,
    c: Z,
    metadata: u32,
) -> Z;

#[instruction(
    "mma.sp::ordered_metadata.sync.aligned.m16n8k{K:64}.row.col{D:.f32}{A:.e4m3|.e5m2}{B:.e4m3|.e5m2}.f32 \
     {0 as v4.b32}, {a as vK/16.b32}, {b as vK/16.b32}, {c as v4.b32}, {metadata}, {SELECTOR};",
    volatile,
    convergent,
    sm = 89,
    ptx = 8.5
)]
unsafe fn fp8<D: Modifier, A: Modifier, B: Modifier, const K: usize, const SELECTOR: u32, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
    metadata: u32,
) -> Z;
