//! The approximations of the special function unit. The bounds here are those of the ISA.

use ptxkit_macros::instruction;

use super::{Ftz, NoFtz, Subnormals};
use crate::types::{Bf16, Bf16x2, F16, F16x2, Modifier, holds};

/// A type that [`ex2_approx`] takes with the mode `F`.
///
/// `f32` has both modes. f16 has [`NoFtz`], from sm_75, and bf16 has [`Ftz`], from sm_90.
#[diagnostic::on_unimplemented(message = "PTX has no `ex2.approx` of `{Self}` with `{F}`")]
pub trait Ex2Operand<F>: Modifier {}

/// A type that [`tanh_approx`] takes. bf16 needs sm_90.
pub trait TanhOperand: Modifier {}

holds!(Ex2Operand<NoFtz>: f32, F16[Sm75], F16x2[Sm75]);
holds!(Ex2Operand<Ftz>: f32, Bf16[Sm90], Bf16x2[Sm90]);
holds!(TanhOperand: f32, F16, F16x2, Bf16[Sm90], Bf16x2[Sm90]);

/// `1 / value`, within 1 ulp.
#[instruction("rcp.approx{F:|.ftz}.f32 {0}, {value};", pure)]
pub fn rcp_approx<F: Subnormals>(value: f32) -> f32;

/// `a * (1 / b)`, within 2 ulp. If `b` is above 2^126 in magnitude, `1 / b` counts as 0.
#[instruction("div.approx{F:|.ftz}.f32 {0}, {a}, {b};", pure)]
pub fn div_approx<F: Subnormals>(a: f32, b: f32) -> f32;

/// `a / b`, within 2 ulp over the whole range.
#[instruction("div.full{F:|.ftz}.f32 {0}, {a}, {b};", pure)]
pub fn div_full<F: Subnormals>(a: f32, b: f32) -> f32;

/// The square root, with a relative error of at most 2^-23.
#[instruction("sqrt.approx{F:|.ftz}.f32 {0}, {value};", pure)]
pub fn sqrt_approx<F: Subnormals>(value: f32) -> f32;

/// The reciprocal of the square root, with a relative error of at most 2^-22.9.
#[instruction("rsqrt.approx{F:|.ftz}.f32 {0}, {value};", pure)]
pub fn rsqrt_approx<F: Subnormals>(value: f32) -> f32;

/// The sine, with an absolute error of at most 2^-20.5 within ±2π, and 2^-14.7 within ±100π.
#[instruction("sin.approx{F:|.ftz}.f32 {0}, {radians};", pure)]
pub fn sin_approx<F: Subnormals>(radians: f32) -> f32;

/// The cosine, with the bounds of [`sin_approx`]. Hopper exceeds the first by 5%.
#[instruction("cos.approx{F:|.ftz}.f32 {0}, {radians};", pure)]
pub fn cos_approx<F: Subnormals>(radians: f32) -> f32;

/// The logarithm to base 2. The error is at most 2^-22: absolute from 0.5 to 2, and else relative.
#[instruction("lg2.approx{F:|.ftz}.f32 {0}, {value};", pure)]
pub fn lg2_approx<F: Subnormals>(value: f32) -> f32;

/// 2 to this power: for `f32` within 2 ulp of the rounded result, and with a relative error of at
/// most 2^-9.9 for f16 and 2^-7 for bf16.
#[instruction(
    "ex2.approx{F:|.ftz}{T:.f32|.f16|.f16x2|.bf16|.bf16x2} {0}, {power};",
    pure,
    except = "F:.ftz T:.f16|.f16x2",
    except = "F: T:.bf16|.bf16x2"
)]
pub fn ex2_approx<F: Subnormals, T: Ex2Operand<F>>(power: T) -> T;

/// The hyperbolic tangent: for `f32` with a relative error of at most 2^-11, and with an absolute
/// one of at most 2^-10.987 for f16 and 2^-8 for bf16.
#[instruction("tanh.approx{T:.f32|.f16|.f16x2|.bf16|.bf16x2} {0}, {value};", pure, sm = 75)]
pub fn tanh_approx<T: TanhOperand>(value: T) -> T;
