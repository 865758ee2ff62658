//! `mma.sync`.

use core::num::Saturating;

use ptxkit_macros::{instruction, isa_link};

use super::{
    B1x8, FactorItem, FactorRegisters, HalfItem, Hamming, I4x2, SumItem, SumRegisters, U4x2,
};
use crate::types::arch::{Sm75, Sm80, Sm89, Sm90, Target};
use crate::types::{Bf16, E4M3, E5M2, F16, Modifier, Tf32};

/// Holds if [`mma_sync`] can add an `M` × `K` matrix of `A`, times a `K` × 8 one of `B`, to `Self`.
#[diagnostic::on_unimplemented(
    message = "`mma.sync` has no m{M}n8k{K} form that adds `{A}` × `{B}` to `{Self}` on this target",
    note = "the docs of `ptxkit::raw::mma_sync` list the forms, and the architecture that each needs"
)]
pub trait Mma<A: FactorItem<M, K>, B: FactorItem<8, K>, const M: usize, const K: usize>:
    SumItem<M, 8>
{
    #[doc(hidden)]
    unsafe fn mma(a: A::Registers, b: B::Registers, c: Self::Registers) -> Self::Registers;
}

/// A × B + C, for an A of `M` × `K` and a B of `K` × 8, which the lanes of a warp hold together.
///
/// | `D` | `A`, `B` | `M` × `K` | needs |
/// |---|---|---|---|
/// | `f32`, `F16` | `F16` | 16 × 8; 16 × 16 | sm_75; sm_80 |
/// | `f32` | `Bf16` | 16 × 8, 16 × 16 | sm_80 |
/// | `f32` | `Tf32` | 16 × 4, 16 × 8 | sm_80 |
/// | `f64` | `f64` | 8 × 4; 16 × 4, 16 × 8, 16 × 16 | sm_80; sm_90 |
/// | `i32`, `Saturating<i32>` | each `i8` or `u8` | 8 × 16; 16 × 16, 16 × 32 | sm_75; sm_80 |
/// | `f32`, `F16` | each `E4M3` or `E5M2` | 16 × 16, 16 × 32 | sm_89, and PTX 8.7 (8.4 for `f32` at 16 × 32) |
/// | `i32`, `Saturating<i32>` | each [`I4x2`] or [`U4x2`] | 8 × 16; 16 × 16, 16 × 32 | sm_75; sm_80 |
/// | `i32`, [`Hamming`] | [`B1x8`] | 8 × 16, 16 × 16, 16 × 32 | sm_80 |
///
/// `K` counts items, so PTX's `k` is twice as large for 4-bit integers, and 8 times for bits.
///
/// Except with `f64`, PTX leaves the order and the rounding of a floating-point sum open.
///
/// # Safety
/// All 32 lanes make [this very call](crate::raw#aligned-instructions).
///
/// # PTX
/// ```text
/// mma.sync.aligned.mMn8kK.row.col{.satfinite}.D.A.B.D result, a, b, c;
/// ```
#[doc(alias = "mma.sync")]
#[isa_link]
#[inline(always)]
pub unsafe fn mma_sync<D, A, B, const M: usize, const K: usize>(
    a: FactorRegisters<A, M, K>,
    b: FactorRegisters<B, 8, K>,
    c: SumRegisters<D, M, 8>,
) -> SumRegisters<D, M, 8>
where
    D: Mma<A, B, M, K>,
    A: FactorItem<M, K>,
    B: FactorItem<8, K>,
{
    // SAFETY: the caller's promise.
    unsafe { D::mma(a, b, c) }
}

/// Each row gives a declaration below, its gate, and `(D, A, B, M, K)` for each of its forms.
macro_rules! forms {
    ($($function:ident, $gate:ident: $($([$half:ident])? ($d:ty, $a:ty, $b:ty, $m:literal, $k:literal))*;)*) => {$($(
        impl$(<$half: HalfItem>)? Mma<$a, $b, $m, $k> for $d
        where
            for<'gate> Target: $gate,
        {
            #[inline(always)]
            unsafe fn mma(
                a: FactorRegisters<$a, $m, $k>,
                b: FactorRegisters<$b, 8, $k>,
                c: SumRegisters<$d, $m, 8>,
            ) -> SumRegisters<$d, $m, 8> {
                // SAFETY: the caller's promise. The registers are those of this form.
                unsafe { $function::<$d, $a, $b, $k, _, _, _>(a, b, c) }
            }
        }
    )*)*};
}

type Sat = Saturating<i32>;

forms! {
    f16_k8, Sm75: (f32, F16, F16, 16, 8) (F16, F16, F16, 16, 8);
    bf16_k8, Sm80: (f32, Bf16, Bf16, 16, 8);
    half_k16, Sm80: [T] (f32, T, T, 16, 16) (F16, F16, F16, 16, 16);
    tf32, Sm80: (f32, Tf32, Tf32, 16, 4) (f32, Tf32, Tf32, 16, 8);
    f64_m8, Sm80: (f64, f64, f64, 8, 4);
    f64_m16, Sm90: (f64, f64, f64, 16, 4) (f64, f64, f64, 16, 8) (f64, f64, f64, 16, 16);
    integer_m8, Sm75:
        (i32, i8, i8, 8, 16) (i32, i8, u8, 8, 16) (i32, u8, i8, 8, 16) (i32, u8, u8, 8, 16)
        (Sat, i8, i8, 8, 16) (Sat, i8, u8, 8, 16) (Sat, u8, i8, 8, 16) (Sat, u8, u8, 8, 16);
    integer_m16, Sm80:
        (i32, i8, i8, 16, 16) (i32, i8, u8, 16, 16) (i32, u8, i8, 16, 16) (i32, u8, u8, 16, 16)
        (Sat, i8, i8, 16, 16) (Sat, i8, u8, 16, 16) (Sat, u8, i8, 16, 16) (Sat, u8, u8, 16, 16)
        (i32, i8, i8, 16, 32) (i32, i8, u8, 16, 32) (i32, u8, i8, 16, 32) (i32, u8, u8, 16, 32)
        (Sat, i8, i8, 16, 32) (Sat, i8, u8, 16, 32) (Sat, u8, i8, 16, 32) (Sat, u8, u8, 16, 32);
    nibbles_m8, Sm75:
        (i32, I4x2, I4x2, 8, 16) (i32, I4x2, U4x2, 8, 16)
        (i32, U4x2, I4x2, 8, 16) (i32, U4x2, U4x2, 8, 16)
        (Sat, I4x2, I4x2, 8, 16) (Sat, I4x2, U4x2, 8, 16)
        (Sat, U4x2, I4x2, 8, 16) (Sat, U4x2, U4x2, 8, 16);
    nibbles_m16, Sm80:
        (i32, I4x2, I4x2, 16, 16) (i32, I4x2, U4x2, 16, 16)
        (i32, U4x2, I4x2, 16, 16) (i32, U4x2, U4x2, 16, 16)
        (Sat, I4x2, I4x2, 16, 16) (Sat, I4x2, U4x2, 16, 16)
        (Sat, U4x2, I4x2, 16, 16) (Sat, U4x2, U4x2, 16, 16)
        (i32, I4x2, I4x2, 16, 32) (i32, I4x2, U4x2, 16, 32)
        (i32, U4x2, I4x2, 16, 32) (i32, U4x2, U4x2, 16, 32)
        (Sat, I4x2, I4x2, 16, 32) (Sat, I4x2, U4x2, 16, 32)
        (Sat, U4x2, I4x2, 16, 32) (Sat, U4x2, U4x2, 16, 32);
    bits_m8, Sm80: (i32, B1x8, B1x8, 8, 16) (Hamming, B1x8, B1x8, 8, 16);
    bits_m16, Sm80:
        (i32, B1x8, B1x8, 16, 16) (Hamming, B1x8, B1x8, 16, 16)
        (i32, B1x8, B1x8, 16, 32) (Hamming, B1x8, B1x8, 16, 32);
    fp8, Sm89:
        (f32, E4M3, E4M3, 16, 16) (f32, E4M3, E5M2, 16, 16) (f32, E5M2, E4M3, 16, 16)
        (f32, E5M2, E5M2, 16, 16) (f32, E4M3, E4M3, 16, 32) (f32, E4M3, E5M2, 16, 32)
        (f32, E5M2, E4M3, 16, 32) (f32, E5M2, E5M2, 16, 32) (F16, E4M3, E4M3, 16, 16)
        (F16, E4M3, E5M2, 16, 16) (F16, E5M2, E4M3, 16, 16) (F16, E5M2, E5M2, 16, 16)
        (F16, E4M3, E4M3, 16, 32) (F16, E4M3, E5M2, 16, 32) (F16, E5M2, E4M3, 16, 32)
        (F16, E5M2, E5M2, 16, 32);
}

// In these, `X`, `Y` and `Z` are the registers of A, B and C.

#[instruction(
    "mma.sync.aligned.m16n8k{K:8}.row.col{D:.f16|.f32}{A:.f16}{B:.f16}{D:.f16|.f32} \
     {D:.f16={0 as v2.b32}|.f32={0 as v4.b32}}, {a as v2.b32}, {b as v1.b32}, \
     {D:.f16={c as v2.b32}|.f32={c as v4.b32}};",
    volatile,
    convergent,
    sm = 75
)]
unsafe fn f16_k8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:16}.row.col{D:.f16|.f32}{A:.f16|.bf16}{A:.f16|.bf16}{D:.f16|.f32} \
     {D:.f16={0 as v2.b32}|.f32={0 as v4.b32}}, {a as v4.b32}, {b as v2.b32}, \
     {D:.f16={c as v2.b32}|.f32={c as v4.b32}};",
    volatile,
    convergent,
    sm = 80,
    except = "D:.f16 A:.bf16"
)]
unsafe fn half_k16<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:8}.row.col{D:.f32}{A:.bf16}{B:.bf16}.f32 \
     {0 as v4.b32}, {a as v2.b32}, {b as v1.b32}, {c as v4.b32};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn bf16_k8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:4|8}.row.col{D:.f32}{A:.tf32}{B:.tf32}.f32 \
     {0 as v4.b32}, {a as vK/2.b32}, {b as vK/4.b32}, {c as v4.b32};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn tf32<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m8n8k{K:4}.row.col{D:.f64}{A:.f64}{B:.f64}.f64 \
     {0 as v2.b64}, {a as v1.b64}, {b as v1.b64}, {c as v2.b64};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn f64_m8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:4|8|16}.row.col{D:.f64}{A:.f64}{B:.f64}.f64 \
     {0 as v4.b64}, {a as vK/2.b64}, {b as vK/4.b64}, {c as v4.b64};",
    volatile,
    convergent,
    sm = 90
)]
unsafe fn f64_m16<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m8n8k{K:16}.row.col{D:.s32|.satfinite.s32}{A:.s8|.u8}{B:.s8|.u8}.s32 \
     {0 as v2.b32}, {a as v1.b32}, {b as v1.b32}, {c as v2.b32};",
    volatile,
    convergent,
    sm = 75
)]
unsafe fn integer_m8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:16|32}.row.col{D:.s32|.satfinite.s32}{A:.s8|.u8}{B:.s8|.u8}.s32 \
     {0 as v4.b32}, {a as vK/8.b32}, {b as vK/16.b32}, {c as v4.b32};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn integer_m16<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:16|32}.row.col{D:.f16|.f32}{A:.e4m3|.e5m2}{B:.e4m3|.e5m2}\
     {D:.f16|.f32} {D:.f16={0 as v2.b32}|.f32={0 as v4.b32}}, {a as vK/8.b32}, {b as vK/16.b32}, \
     {D:.f16={c as v2.b32}|.f32={c as v4.b32}};",
    volatile,
    convergent,
    sm = 89,
    ptx = 8.4,
    ptx = 8.7 if "K:16",
    ptx = 8.7 if "D:.f16"
)]
unsafe fn fp8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m8n8k{K:16=32}.row.col{D:.s32|.satfinite.s32}{A:.s4|.u4}{B:.s4|.u4}.s32 \
     {0 as v2.b32}, {a as v1.b32}, {b as v1.b32}, {c as v2.b32};",
    volatile,
    convergent,
    sm = 75
)]
unsafe fn nibbles_m8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:16=32|32=64}.row.col{D:.s32|.satfinite.s32}{A:.s4|.u4}{B:.s4|.u4}.s32 \
     {0 as v4.b32}, {a as vK/8.b32}, {b as vK/16.b32}, {c as v4.b32};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn nibbles_m16<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m8n8k{K:16=128}.row.col.s32{A:.b1}{B:.b1}.s32{D:.s32=.and|.xor}.popc \
     {0 as v2.b32}, {a as v1.b32}, {b as v1.b32}, {c as v2.b32};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn bits_m8<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;

#[instruction(
    "mma.sync.aligned.m16n8k{K:16=128|32=256}.row.col.s32{A:.b1}{B:.b1}.s32{D:.s32=.and|.xor}.popc \
     {0 as v4.b32}, {a as vK/8.b32}, {b as vK/16.b32}, {c as v4.b32};",
    volatile,
    convergent,
    sm = 80
)]
unsafe fn bits_m16<D: Modifier, A: Modifier, B: Modifier, const K: usize, X, Y, Z>(
    a: X,
    b: Y,
    c: Z,
) -> Z;
