//! `wgmma.mma_async`, and the instructions that order it.

use core::num::Saturating;

use ptxkit_macros::{instruction, isa_link};

use super::{B1, B1x8, HalfItem, SumItem, SumRegisters, WgmmaA, WgmmaB};
use crate::types::arch::{Sm90a, Target};
use crate::types::{E4M3, E5M2, F16, Modifier, Plain, Tf32};

/// Orders earlier accesses to registers before the [`wgmma_mma_async`]s that follow.
///
/// It does not keep the compiler from moving register accesses past it: [`wgmma_pin`] does.
///
/// # Safety
/// All 128 threads of the warpgroup make [this very call](crate::raw#aligned-instructions).
#[doc(alias = "warpgroup_arrive")]
#[instruction("wgmma.fence.sync.aligned;", orders, convergent, sm = 90a)]
pub unsafe fn wgmma_fence();

/// Makes a group of the [`wgmma_mma_async`]s that are in none yet.
///
/// # Safety
/// As for [`wgmma_fence`].
#[doc(alias = "warpgroup_commit_batch")]
#[instruction("wgmma.commit_group.sync.aligned;", orders, convergent, sm = 90a)]
pub unsafe fn wgmma_commit_group();

/// Waits for all groups but the latest `PENDING`.
///
/// # Safety
/// As for [`wgmma_fence`].
#[doc(alias = "warpgroup_wait")]
#[instruction("wgmma.wait_group.sync.aligned {PENDING};", orders, convergent, sm = 90a)]
pub unsafe fn wgmma_wait_group<const PENDING: u32>();

/// Has the compiler compute up to 128 registers before this point, and use them only after.
///
/// The compiler takes a `wgmma`'s result to be there at once, and may use it before the wait. So pin
/// an accumulator after [`wgmma_wait_group`], and before [`wgmma_fence`] pin what other code wrote.
/// It is no instruction.
#[doc(alias = "warpgroup_fence_operand")]
#[inline(always)]
#[must_use]
pub fn wgmma_pin<R: Plain>(mut registers: R) -> R {
    const {
        assert!(
            align_of::<R>() >= 4 && size_of::<R>() <= 512 && !R::HAS_PADDING,
            "only up to 128 whole registers can be pinned"
        );
    }
    let words = (&raw mut registers).cast::<u32>();
    crate::unroll!(for index in 0..128 {
        if index < size_of::<R>() / 4 {
            // SAFETY: the value is whole, aligned words with no padding, and this is one of them.
            pin_word(unsafe { &mut *words.add(index) });
        }
    });
    registers
}

#[inline(always)]
#[allow(unused_variables, reason = "the host has nothing to pin")]
fn pin_word(word: &mut u32) {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: it is a comment.
    unsafe {
        core::arch::asm!("// {}", inout(reg32) * word, options(nomem, nostack));
    }
}

/// Holds if [`wgmma_mma_async`] can add a product of `A` and `B` to `Self`.
#[cfg_attr(
    any(target_feature = "sm_90a", target_feature = "compute_90a", not(target_arch = "nvptx64")),
    diagnostic::on_unimplemented(
        message = "`wgmma` has no form that adds `{A}` × `{B}` to `{Self}`",
        note = "a factor is a tile of two dimensions, with items that `ptxkit::raw::wgmma_mma_async` lists"
    )
)]
#[cfg_attr(
    not(any(
        target_feature = "sm_90a",
        target_feature = "compute_90a",
        not(target_arch = "nvptx64")
    )),
    diagnostic::on_unimplemented(
        message = "`wgmma` needs sm_90a, and no other architecture has it"
    )
)]
pub trait Wgmma<A, B>: Modifier {
    #[doc(hidden)]
    unsafe fn wgmma<const N: usize, X: WgmmaA<A>, Y: WgmmaB<B>>(
        d: &mut SumRegisters<Self, 16, N>,
        a: X,
        b: Y,
        scale_d: bool,
    ) where
        Self: SumItem<16, N>;
}

/// Starts D = A × B, or D += A × B if `scale_d`, for an A of 64 × K and a B of K × `N`.
///
/// Each warp of the warpgroup holds 16 rows of D, and of an A in registers. `N` is a multiple of 8
/// up to 256, and for integer sums above 32 a multiple of 16. Needs sm_90a.
///
/// | `D` | `A`, `B` | K |
/// |---|---|---|
/// | `f32`, `F16` | `F16` | 16 |
/// | `f32` | `Bf16` | 16 |
/// | `f32` | `Tf32` | 8 |
/// | `f32`, `F16` | each `E4M3` or `E5M2` | 32 |
/// | `i32`, `Saturating<i32>` | each `i8` or `u8`; a mix needs PTX 8.4 | 32 |
/// | `i32` | [`B1`], or as bytes [`B1x8`] | 256 bits |
///
/// # Safety
/// - All 128 threads of the warpgroup make [this very call](crate::raw#aligned-instructions), with
///   the same descriptors and `scale_d`.
/// - A [`wgmma_fence`] comes before it, and after any other access to `d` or to the registers of
///   `a`. Only an earlier `wgmma` of the same shape on `d` needs none.
/// - Nothing else uses `d` before a [`wgmma_wait_group`] has waited for this, and [`wgmma_pin`] has
///   followed. Nothing changes the registers of `a` before that wait, as a loop's next turn would.
/// - The descriptors name initialised shared memory, which nothing writes before that wait. Writes
///   that were not made through the asynchronous proxy reach this through a `fence.proxy.async`.
///
/// # PTX
/// ```text
/// wgmma.mma_async.sync.aligned.m64nNkK{.satfinite}.D.A.B d, a, b, scale_d{, scales{, transposes}};
/// ```
#[doc(alias("wgmma", "wgmma.mma_async"))]
#[isa_link]
#[inline(always)]
pub unsafe fn wgmma_mma_async<D: Wgmma<A, B> + SumItem<16, N>, A, B, const N: usize>(
    d: &mut SumRegisters<D, 16, N>,
    a: impl WgmmaA<A>,
    b: impl WgmmaB<B>,
    scale_d: bool,
) {
    // SAFETY: the caller's promise.
    unsafe { D::wgmma::<N, _, _>(d, a, b, scale_d) }
}

/// Each row gives a declaration below, and `(D, A, B)` for each of its forms.
macro_rules! forms {
    ($($function:ident: $($([$half:ident])? ($d:ty, $a:ty, $b:ty))*;)*) => {$($(
        impl$(<$half: HalfItem>)? Wgmma<$a, $b> for $d
        where
            for<'gate> Target: Sm90a,
        {
            #[inline(always)]
            unsafe fn wgmma<const N: usize, X: WgmmaA<$a>, Y: WgmmaB<$b>>(
                d: &mut SumRegisters<Self, 16, N>,
                a: X,
                b: Y,
                scale_d: bool,
            ) where
                Self: SumItem<16, N>,
            {
                // SAFETY: the caller's promise.
                unsafe { $function::<$d, $a, $b, N, X, Y>(d, a, b, scale_d) }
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
    bits: (i32, B1, B1) (i32, B1x8, B1x8);
}

#[instruction(
    "wgmma.mma_async.sync.aligned.m64n{N:8|16|..|256}k16{D:.f16|.f32}{A:.f16|.bf16}{A:.f16|.bf16} \
     {D:.f16={d as vN/4.b32}|.f32={d as vN/2.b32}}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, {scale_d}, \
     {X.SCALE}, {Y.SCALE}{X:shared=, {X.TRANSPOSE}|*=}, {Y.TRANSPOSE};",
    orders,
    convergent,
    sm = 90a,
    except = "D:.f16 A:.bf16"
)]
unsafe fn half<D: SumItem<16, N>, A: Modifier, B: Modifier, const N: usize, X, Y>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sync.aligned.m64n{N:8|16|..|256}k8{D:.f32}{A:.tf32}{B:.tf32} {d as vN/2.b32}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, {scale_d}, \
     {X.SCALE}, {Y.SCALE};",
    orders,
    convergent,
    sm = 90a
)]
unsafe fn tf32<D: SumItem<16, N>, A: Modifier, B: Modifier, const N: usize, X, Y>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sync.aligned.m64n{N:8|16|..|256}k32{D:.f16|.f32}{A:.e4m3|.e5m2}{B:.e4m3|.e5m2} \
     {D:.f16={d as vN/4.b32}|.f32={d as vN/2.b32}}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, {scale_d}, \
     {X.SCALE}, {Y.SCALE};",
    orders,
    convergent,
    sm = 90a
)]
unsafe fn fp8<D: SumItem<16, N>, A: Modifier, B: Modifier, const N: usize, X, Y>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sync.aligned.m64n{N:8|16|24|32|48|..|256}\
     k32{D:.s32|.satfinite.s32}{A:.s8|.u8}{B:.s8|.u8} {d as vN/2.b32}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, {scale_d};",
    orders,
    convergent,
    sm = 90a,
    ptx = 8.4 if "A:.s8 B:.u8",
    ptx = 8.4 if "A:.u8 B:.s8"
)]
unsafe fn integer<D: SumItem<16, N>, A: Modifier, B: Modifier, const N: usize, X, Y>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;

#[instruction(
    "wgmma.mma_async.sync.aligned.m64n{N:8|16|24|32|48|..|256}\
     k256{D:.s32}{A:.b1}{B:.b1}.and.popc {d as vN/2.b32}, \
     {X:shared={a as b64}|registers={a as v4.b32}}, {b as b64}, {scale_d};",
    orders,
    convergent,
    sm = 90a
)]
unsafe fn bits<D: SumItem<16, N>, A: Modifier, B: Modifier, const N: usize, X, Y>(
    d: &mut D::Registers,
    a: X,
    b: Y,
    scale_d: bool,
) where
    X: WgmmaA<A>,
    Y: WgmmaB<B>;
