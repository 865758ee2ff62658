//! Floating-point instructions whose results are exactly defined.
//!
//! Each names its rounding, so ptxas never fuses a [`mul`] with an [`add`].

use ptxkit_macros::instruction;

use super::{Comparison, Rn, Rounding};
use crate::types::{Bf16, Bf16x2, F16, F16x2, Modifier, holds};

/// The floats that have every operation with every rounding: `f32` and `f64`.
pub trait FullFloat: Modifier {}

/// A type that [`add`], [`sub`] and [`mul`] take with the rounding `R`.
///
/// The 16-bit types and their pairs have only [`Rn`], and bf16 needs sm_90.
#[diagnostic::on_unimplemented(message = "PTX cannot add or multiply `{Self}` with rounding `{R}`")]
pub trait AddOperand<R>: Modifier {}

/// A type that [`fma`] takes with the rounding `R`.
///
/// The 16-bit types and their pairs have only [`Rn`], and bf16 needs sm_80.
#[diagnostic::on_unimplemented(message = "PTX has no `fma` of `{Self}` with rounding `{R}`")]
pub trait FmaOperand<R>: Modifier {}

/// The 16-bit floats and their pairs. bf16 needs sm_80.
pub trait HalfOperand: Modifier {}

/// A type that [`min`] and [`max`] take. The 16-bit floats and their pairs need sm_80.
pub trait MinMaxOperand: Modifier {}

/// A type that [`min_nan`] and [`max_nan`] take: those of [`min`], but not `f64`.
pub trait MinMaxNanOperand: MinMaxOperand {}

/// A type that [`setp`] takes: [`F16`], and from sm_90 [`Bf16`].
pub trait SetpOperand: Modifier {}

impl<R: Rounding, T: FullFloat> AddOperand<R> for T {}
impl<R: Rounding, T: FullFloat> FmaOperand<R> for T {}
holds!(FullFloat: f32, f64);
holds!(AddOperand<Rn>: F16, F16x2, Bf16[Sm90], Bf16x2[Sm90]);
holds!(FmaOperand<Rn>: F16, F16x2, Bf16[Sm80], Bf16x2[Sm80]);
holds!(HalfOperand: F16, F16x2, Bf16[Sm80], Bf16x2[Sm80]);
holds!(MinMaxOperand: f32, f64, F16[Sm80], F16x2[Sm80], Bf16[Sm80], Bf16x2[Sm80]);
holds!(MinMaxNanOperand: f32, F16[Sm80], F16x2[Sm80], Bf16[Sm80], Bf16x2[Sm80]);
holds!(SetpOperand: F16, Bf16[Sm90]);

/// `a + b`, rounded by `R`.
#[doc(alias("__fadd_rn", "__fadd_rz", "__fadd_rd", "__fadd_ru", "__dadd_rn", "__hadd_rn"))]
#[instruction(
    "add{R:.rn|.rz|.rm|.rp}{T:.f32|.f64|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};",
    pure,
    except = "R:.rz|.rm|.rp T:.f16|.f16x2|.bf16|.bf16x2"
)]
pub fn add<R: Rounding, T: AddOperand<R>>(a: T, b: T) -> T;

/// `a - b`, rounded by `R`.
#[doc(alias("__fsub_rn", "__fsub_rz", "__fsub_rd", "__fsub_ru", "__dsub_rn", "__hsub_rn"))]
#[instruction(
    "sub{R:.rn|.rz|.rm|.rp}{T:.f32|.f64|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};",
    pure,
    except = "R:.rz|.rm|.rp T:.f16|.f16x2|.bf16|.bf16x2"
)]
pub fn sub<R: Rounding, T: AddOperand<R>>(a: T, b: T) -> T;

/// `a * b`, rounded by `R`.
#[doc(alias("__fmul_rn", "__fmul_rz", "__fmul_rd", "__fmul_ru", "__dmul_rn", "__hmul_rn"))]
#[instruction(
    "mul{R:.rn|.rz|.rm|.rp}{T:.f32|.f64|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};",
    pure,
    except = "R:.rz|.rm|.rp T:.f16|.f16x2|.bf16|.bf16x2"
)]
pub fn mul<R: Rounding, T: AddOperand<R>>(a: T, b: T) -> T;

/// `a * b + c`, rounded once, by `R`.
#[doc(alias("__fmaf_rn", "__fmaf_rz", "__fmaf_rd", "__fmaf_ru", "__fma_rn", "mad"))]
#[instruction(
    "fma{R:.rn|.rz|.rm|.rp}{T:.f32|.f64|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b}, {c};",
    pure,
    except = "R:.rz|.rm|.rp T:.f16|.f16x2|.bf16|.bf16x2"
)]
pub fn fma<R: Rounding, T: FmaOperand<R>>(a: T, b: T, c: T) -> T;

/// `a * b + c`, rounded once to nearest, or 0 if that is negative.
#[doc(alias("__hfma_relu", "__hfma2_relu"))]
#[instruction("fma.rn.relu{T:.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b}, {c};", pure, sm = 80)]
pub fn fma_relu<T: HalfOperand>(a: T, b: T, c: T) -> T;

/// `a / b`, rounded by `R`.
#[doc(alias("__fdiv_rn", "__fdiv_rz", "__fdiv_rd", "__fdiv_ru", "__ddiv_rn"))]
#[instruction("div{R:.rn|.rz|.rm|.rp}{T:.f32|.f64} {0}, {a}, {b};", pure)]
pub fn div<R: Rounding, T: FullFloat>(a: T, b: T) -> T;

/// `1 / value`, rounded by `R`.
#[doc(alias("__frcp_rn", "__frcp_rz", "__frcp_rd", "__frcp_ru", "__drcp_rn"))]
#[instruction("rcp{R:.rn|.rz|.rm|.rp}{T:.f32|.f64} {0}, {value};", pure)]
pub fn rcp<R: Rounding, T: FullFloat>(value: T) -> T;

/// The square root, rounded by `R`.
#[doc(alias("__fsqrt_rn", "__fsqrt_rz", "__fsqrt_rd", "__fsqrt_ru", "__dsqrt_rn"))]
#[instruction("sqrt{R:.rn|.rz|.rm|.rp}{T:.f32|.f64} {0}, {value};", pure)]
pub fn sqrt<R: Rounding, T: FullFloat>(value: T) -> T;

/// The value with the other sign. A NaN gives some NaN.
#[instruction("neg{T:.f16|.f16x2|.bf16|.bf16x2} {0}, {value};", pure)]
pub fn neg<T: HalfOperand>(value: T) -> T;

/// The value without its sign. A NaN gives some NaN.
#[instruction("abs{T:.f16|.f16x2|.bf16|.bf16x2} {0}, {value};", pure)]
pub fn abs<T: HalfOperand>(value: T) -> T;

/// The lesser value, with -0 below +0. If one is a NaN, it is the other.
#[instruction("min{T:.f32|.f64|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};", pure)]
pub fn min<T: MinMaxOperand>(a: T, b: T) -> T;

/// The greater value, with -0 below +0. If one is a NaN, it is the other.
#[instruction("max{T:.f32|.f64|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};", pure)]
pub fn max<T: MinMaxOperand>(a: T, b: T) -> T;

/// The lesser value, with -0 below +0. If either is a NaN, it is a NaN.
#[instruction("min.NaN{T:.f32|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};", pure, sm = 80)]
pub fn min_nan<T: MinMaxNanOperand>(a: T, b: T) -> T;

/// The greater value, with -0 below +0. If either is a NaN, it is a NaN.
#[instruction("max.NaN{T:.f32|.f16|.f16x2|.bf16|.bf16x2} {0}, {a}, {b};", pure, sm = 80)]
pub fn max_nan<T: MinMaxNanOperand>(a: T, b: T) -> T;

/// Whether the relation `C` holds between `a` and `b`.
#[instruction("setp{C:.eq|.ne|.lt|.le|.gt|.ge}{T:.f16|.bf16} {0}, {a}, {b};", pure)]
pub fn setp<C: Comparison, T: SetpOperand>(a: T, b: T) -> bool;
