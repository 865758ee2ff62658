//! `wgmma.mma_async.sp`.

use core::num::Saturating;

use ptxkit_macros::{instruction, isa_link};

use super::{HalfItem, SumItem, SumRegisters, Wgmma, WgmmaA, WgmmaB};
use crate::types::arch::{Sm90a, Target};
use crate::types::{E4M3, E5M2, F16, Modifier, Tf32};

/// Holds if [`wgmma_mma_async_sp`] can add a product of a sparse `A` and a dense `B` to `Self`.
#[diagnostic::on_unimplemented(
    message = "sparse `wgmma` has no form that adds `{A}` × `{B}` to `{Self}` on this target",
    note = "it needs sm_90a, and has the types of the dense `wgmma`, except single bits"
)]
pub trait SparseWgmma<A, B>: Wgmma<A, B> {
    #[doc(hidden)]
    unsafe fn sparse<const N: usize, const SELECTOR: u32, X: WgmmaA<A>, Y: WgmmaB<B>>(
        d: &mut SumRegisters<Self, 16, N>,
        a: X,
        b: Y,
        metadata: u32,
        scale_d: bool,
    ) where
        Self: SumItem<16, N>;
}

/// [`wgmma_mma_async`](super::wgmma_mma_async) with twice its K, for an A that keeps two items of every
/// four. It has the same types and widths, except single bits. Needs sm_90a and PTX 8.2.
///
/// `a` holds the kept items. Each warp gives the `metadata` of its 16 rows as for the deepest
/// [`mma_sp`](super::mma_sp) of its type. `SELECTOR` is 0, or for items of 16 or 32 bits 0 or 1.
///
/// # Safety
/// As for `wgmma_mma_async`, and the metadata is valid for `mma_sp`. Like an A in registers, it is
/// written before the fence, and does not change before the wait.
///
/// # PTX
/// ```text
/// wgmma.mma_async.sp.sync.aligned.m64nNkK{.satfinite}.D.A.B d, a, b, metadata, SELECTOR, scale_d{, scales{, transposes}};
/// ```
#[doc(alias = "wgmma.mma_async.sp")]
#[isa_link]
#[inline(always)]
pub unsafe fn wgmma_mma_async_sp<D, A, B, const N: usize, const SELECTOR: u32>(
    d: &mut SumRegisters<D, 16, N>,
    a: impl WgmmaA<A>,
    b: impl WgmmaB<B>,
    metadata: u32,
    scale_d: bool,
) where
    D: SparseWgmma<A, B> + SumItem<16, N>,
{
    const {
        let selectors = if size_of::<A>() == 1 { 1 } else { 2 };
        assert!(SELECTOR < selectors, "this form of sparse `wgmma` has no such selector");
    }
    // SAFETY: the caller's promise.
    unsafe { D::sparse::<N, SELECTOR, _, _>(d, a, b, metadata, scale_d) }
}

/// Each row gives a declaration below, and `(D, A, B)` for each of its forms.
macro_rules! forms {
    ($($function:ident: $($([$half:ident])? ($d:ty, $a:ty, $b:ty))*;)*) => {$($(
        impl$(<$half: HalfItem>)? SparseWgmma<$a, $b> for $d
        where
            for<'gate> Target: Sm90a,
        {
            #[inline(always)]
            unsafe fn sparse<const N: usize, const SELECTOR: u32, X: WgmmaA<$a>, Y: WgmmaB<$b>>(
                d: &mut SumRegisters<Self, 16, N>,
                a: X,
                b: Y,
                metadata: u32,
                scale_d: bool,
            ) where
                Self: SumItem<16, N>,
            {
                // SAFETY: the caller's promise.
                unsafe { $function::<$d, $a, $b, N, SELECTOR, X, Y>(d, a, b, metadata, scale_d) }
            }
        }
    )*)*};
}

type Sat = Saturating<i32>;

forms! {
    half: [T] (f32, T, T) (F16, F16, F16);
    tf32: (f32, Tf32, Tf32);
    fp8:
        (f32, E4M3, E4M3) (f32, E4M3, E5M2) (f32, E5M2, E4M3) (f32, E5M2, E5M2)
        (F16, E4M3, E4M3) (F16, E4M3, E5M2) (F16, E5M2, E4M3) (F16, E5M2, E5M2);
    integer:
        (i32, i8, i8) (i32, i8, u8) (i32, u8, i8) (i32, u8, u8)
        (Sat, i8, i8) (Sat, i8, u8) (Sat, u8, i8) (Sat, u8, u8);
}

#[instruction(
    "wgmma.mma_async.sp.sync.aligned.m64n{N:8|16|..|256}k32{D:.f16|.f32}{A:.f16|.bf16}{A:.f16|.bf16} \
     {D:.f16={d as vN/4.b32}|.f32={d as vN/2.b32}}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, \
     {metadata}, {SELECTOR}, {scale_d}, \
     {X.SCALE}, {Y.SCALE}{X:shared=, {X.TRANSPOSE}|*=}, {Y.TRANSPOSE};",
    orders,
    convergent,
    sm = 90a,
    ptx = 8.2,
    except = "D:.f16 A:.bf16"
)]
unsafe fn half<
    D: SumItem<16, N>,
    A: Modifier,
    B: Modifier,
    const N: usize,
    const SELECTOR: u32,
    X,
    Y,
>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    metadata: u32,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sp.sync.aligned.m64n{N:8|16|..|256}k16{D:.f32}{A:.tf32}{B:.tf32} {d as vN/2.b32}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, \
     {metadata}, {SELECTOR}, {scale_d}, \
     {X.SCALE}, {Y.SCALE};",
    orders,
    convergent,
    sm = 90a,
    ptx = 8.2
)]
unsafe fn tf32<
    D: SumItem<16, N>,
    A: Modifier,
    B: Modifier,
    const N: usize,
    const SELECTOR: u32,
    X,
    Y,
>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    metadata: u32,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sp.sync.aligned.m64n{N:8|16|..|256}k64{D:.f16|.f32}{A:.e4m3|.e5m2}{B:.e4m3|.e5m2} \
     {D:.f16={d as vN/4.b32}|.f32={d as vN/2.b32}}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, \
     {metadata}, {SELECTOR}, {scale_d}, \
     {X.SCALE}, {Y.SCALE};",
    orders,
    convergent,
    sm = 90a,
    ptx = 8.2
)]
unsafe fn fp8<
    D: SumItem<16, N>,
    A: Modifier,
    B: Modifier,
    const N: usize,
    const SELECTOR: u32,
    X,
    Y,
>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    metadata: u32,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sp.sync.aligned.m64n{N:8|16|24|32|48|..|256}\
     k64{D:.s32|.satfinite.s32}{A:.s8|.u8}{B:.s8|.u8} {d as vN/2.b32}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, \
     {metadata}, {SELECTOR}, {scale_d};",
    orders,
    convergent,
    sm = 90a,
    ptx = 8.2,
    ptx = 8.4 if "A:.s8 B:.u8",
    ptx = 8.4 if "A:.u8 B:.s8"
)]
unsafe fn integer<
    D: SumItem<16, N>,
    A: Modifier,
    B: Modifier,
    const N: usize,
    const SELECTOR: u32,
    X,
    Y,
>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    metadata: u32,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;
