//! `cvt`, where `as` does not give it.

use ptxkit_macros::instruction;

use super::{FullFloat, Relu, ReluSatFinite, Rn, Rna, Rounding, Rz, SatFinite, Unclamped};
use crate::raw::Integer;
use crate::types::{Bf16, Bf16x2, E4M3x2, E5M2x2, F16, F16x2, Modifier, Tf32, holds};

/// A float that [`cvt`] makes from the wider float `From`.
///
/// [`Bf16`] needs sm_80 from `f32`, and sm_90 from `f64`.
#[diagnostic::on_unimplemented(message = "`cvt` does not round `{From}` to `{Self}`")]
pub trait NarrowerThan<From>: Modifier {}

/// A pair of 16-bit floats.
pub trait HalfPair: Modifier {}

/// A pair of 8-bit floats.
pub trait Fp8Pair: Modifier {}

/// The rounding of [`cvt_pair`]: [`Rn`] or [`Rz`].
#[diagnostic::on_unimplemented(message = "a pair is rounded by `Rn` or `Rz`, not `{Self}`")]
pub trait PairRounding: Modifier {}

/// The clamp of [`cvt_pair`]: [`Unclamped`], [`Relu`], [`SatFinite`] or [`ReluSatFinite`].
pub trait PairClamp: Modifier {}

/// [`Unclamped`] or [`Relu`].
#[diagnostic::on_unimplemented(message = "this conversion takes `Unclamped` or `Relu`")]
pub trait OptionalRelu: Modifier {}

/// A rounding that [`cvt_tf32`] has with the clamp `C`.
///
/// [`Rna`] goes with [`Unclamped`] and [`SatFinite`]. From sm_90, [`Rn`] and [`Rz`] go with
/// [`Unclamped`] and [`Relu`].
#[diagnostic::on_unimplemented(message = "PTX has no conversion to tf32 with `{Self}` and `{C}`")]
pub trait Tf32Rounding<C>: Modifier {}

holds!(NarrowerThan<f32>: F16, Bf16[Sm80]);
holds!(NarrowerThan<f64>: F16, Bf16[Sm90], f32);
holds!(HalfPair: F16x2, Bf16x2);
holds!(Fp8Pair: E4M3x2, E5M2x2);
holds!(PairRounding: Rn, Rz);
holds!(PairClamp: Unclamped, Relu, SatFinite, ReluSatFinite);
holds!(OptionalRelu: Unclamped, Relu);
holds!(Tf32Rounding<Unclamped>: Rna, Rn[Sm90], Rz[Sm90]);
holds!(Tf32Rounding<Relu>: Rn[Sm90], Rz[Sm90]);
holds!(Tf32Rounding<SatFinite>: Rna);

/// Rounds a float to a narrower one.
#[doc(alias("__float2half_rz", "__float2half_rd", "__float2half_ru", "__double2float_rz"))]
#[instruction(
    "cvt{R:.rn|.rz|.rm|.rp}{To:.f16|.bf16|.f32}{From:.f32|.f64} {0}, {value};",
    pure,
    except = "To:.f32 From:.f32"
)]
pub fn cvt<R: Rounding, To: NarrowerThan<From>, From: FullFloat>(value: From) -> To;

/// Widens an f16, exactly.
#[instruction("cvt.f32.f16 {0}, {value as b16};", pure)]
pub fn cvt_f32_f16(value: F16) -> f32;

/// Rounds a float to a whole number of the same type.
#[instruction("cvt{R:.rn|.rz|.rm|.rp}i{T:.f32|.f64}{T:.f32|.f64} {0}, {value};", pure)]
pub fn cvt_integral<R: Rounding, T: FullFloat>(value: T) -> T;

/// Rounds a float to an integer, which stops at the ends of its range.
///
/// A NaN gives 0 if both types have 32 bits, and else the integer with only its top bit set.
#[doc(alias("__float2int_rn", "__float2int_rd", "__float2int_ru", "__double2ll_rn", "lrintf"))]
#[instruction(
    "cvt{R:.rn|.rz|.rm|.rp}i{To:.u32|.s32|.u64|.s64}{From:.f32|.f64} {0}, {value};",
    pure
)]
pub fn cvt_to_integer<R: Rounding, To: Integer, From: FullFloat>(value: From) -> To;

/// Rounds an integer to a float.
#[doc(alias("__int2float_rz", "__uint2float_ru", "__ll2float_rd", "__ll2double_rz"))]
#[instruction("cvt{R:.rn|.rz|.rm|.rp}{To:.f32|.f64}{From:.u32|.s32|.u64|.s64} {0}, {value};", pure)]
pub fn cvt_from_integer<R: Rounding, To: FullFloat, From: Integer>(value: From) -> To;

/// Rounds two floats to a pair. Mind the order: the second element comes first.
#[instruction(
    "cvt{R:.rn|.rz}{C:|.relu|.satfinite|.relu.satfinite}{To:.f16x2|.bf16x2}.f32 {0}, {high}, {low};",
    pure,
    sm = 80,
    ptx = 8.1 if "C:.satfinite|.relu.satfinite"
)]
pub fn cvt_pair<R: PairRounding, C: PairClamp, To: HalfPair>(high: f32, low: f32) -> To;

/// Rounds a float to the 10 fraction bits that the tensor cores read.
#[instruction(
    "cvt{R:.rna|.rn|.rz}{C:|.relu|.satfinite}.tf32.f32 {0 as b32}, {value};",
    pure,
    sm = 80,
    ptx = 8.1 if "C:.satfinite",
    except = "R:.rna C:.relu",
    except = "R:.rn|.rz C:.satfinite"
)]
pub fn cvt_tf32<R: Tf32Rounding<C>, C: Modifier>(value: f32) -> Tf32;

/// Rounds two floats to 8 bits each, stopping at the largest finite value. Mind the order: the
/// second element comes first.
#[instruction(
    "cvt.rn.satfinite{C:|.relu}{To:.e4m3x2|.e5m2x2}.f32 {0 as b16}, {high}, {low};",
    pure,
    sm = 89,
    ptx = 8.1
)]
pub fn cvt_fp8x2_f32<C: OptionalRelu, To: Fp8Pair>(high: f32, low: f32) -> To;

/// Rounds a pair of f16 to 8 bits each, stopping at the largest finite value.
#[instruction(
    "cvt.rn.satfinite{C:|.relu}{To:.e4m3x2|.e5m2x2}.f16x2 {0 as b16}, {pair as b32};",
    pure,
    sm = 89,
    ptx = 8.1
)]
pub fn cvt_fp8x2_f16x2<C: OptionalRelu, To: Fp8Pair>(pair: F16x2) -> To;

/// Widens a pair of 8-bit floats, exactly.
#[instruction(
    "cvt.rn{C:|.relu}.f16x2{From:.e4m3x2|.e5m2x2} {0 as b32}, {pair as b16};",
    pure,
    sm = 89,
    ptx = 8.1
)]
pub fn cvt_f16x2_fp8x2<C: OptionalRelu, From: Fp8Pair>(pair: From) -> F16x2;
