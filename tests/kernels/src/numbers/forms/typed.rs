//! The typed layer, which runs everywhere: each row names the instruction whose meaning it has,
//! whether or not the architecture has that.

use ptxkit::bits;
use ptxkit::math::*;
use ptxkit::prelude::*;

use super::{Named, Table, Visitor, form};
use crate::each;

#[derive(Clone, Copy, Debug)]
pub struct Typed;

impl Table for Typed {
    #[inline(always)]
    fn visit(v: &mut impl Visitor) {
        arithmetic(v);
        conversions(v);
        bytes(v);
        form!(v, ["bmsk.clamp.b32"], |pos: u32, len: u32| bits::mask(pos, len));
        form!(v, ["shf.l.clamp.b32"], |low: u32, high: u32, n: u32| bits::funnel_shl(high, low, n));
        form!(v, ["shf.r.clamp.b32"], |low: u32, high: u32, n: u32| bits::funnel_shr(high, low, n));
        form!(v, ["bfind.s64"], |a: i64| a.highest_significant_bit().unwrap_or(u32::MAX));
    }
}

#[inline(always)]
fn arithmetic(v: &mut impl Visitor) {
    each!(type T in [F16, F16x2, Bf16, Bf16x2] {
        form!(v, ["add.rn", T::NAME], |a: T, b: T| a + b);
        form!(v, ["sub.rn", T::NAME], |a: T, b: T| a - b);
        form!(v, ["mul.rn", T::NAME], |a: T, b: T| a * b);
        form!(v, ["neg", T::NAME], |a: T| -a);
    });
    each!(type T in [f32, f64, F16, F16x2, Bf16, Bf16x2] {
        form!(v, ["fma.rn", T::NAME], |a: T, b: T, c: T| fma(a, b, c));
        form!(v, ["abs", T::NAME], |a: T| abs(a));
        form!(v, ["min", T::NAME], |a: T, b: T| min(a, b));
        form!(v, ["max", T::NAME], |a: T, b: T| max(a, b));
    });
    each!(type T in [f32, F16, F16x2, Bf16, Bf16x2] {
        form!(v, ["min.NaN", T::NAME], |a: T, b: T| minimum(a, b));
        form!(v, ["max.NaN", T::NAME], |a: T, b: T| maximum(a, b));
    });
    each!(type T in [F16, Bf16] {
        form!(v, ["setp.eq", T::NAME], |a: T, b: T| a == b);
        form!(v, ["setp.neu", T::NAME], |a: T, b: T| a != b);
        form!(v, ["setp.lt", T::NAME], |a: T, b: T| a < b);
        form!(v, ["setp.le", T::NAME], |a: T, b: T| a <= b);
        form!(v, ["setp.gt", T::NAME], |a: T, b: T| a > b);
        form!(v, ["setp.ge", T::NAME], |a: T, b: T| a >= b);
        form!(v, ["setp.nan", T::NAME], |a: T, b: T| a.is_nan() || b.is_nan());
    });
    each!(type T in [f32, f64, F16, Bf16] {
        form!(v, ["cvt.rmi", T::NAME, T::NAME], |a: T| floor(a));
        form!(v, ["cvt.rpi", T::NAME, T::NAME], |a: T| ceil(a));
        form!(v, ["cvt.rzi", T::NAME, T::NAME], |a: T| trunc(a));
        form!(v, ["cvt.rni", T::NAME, T::NAME], |a: T| round_ties_even(a));
    });
    form!(v, ["sqrt.rn.f64"], |a: f64| sqrt(a));
    form!(v, ["rcp.approx.ftz.f32"], |a: f32| fast::recip(a));
    form!(v, ["div.approx.ftz.f32"], |a: f32, b: f32| fast::div(a, b));
    form!(v, ["ex2.approx.ftz.f32"], |a: f32| fast::exp2(a));
    form!(v, ["lg2.approx.ftz.f32"], |a: f32| fast::log2(a));
    form!(v, ["sqrt.approx.ftz.f32"], |a: f32| fast::sqrt(a));
    form!(v, ["rsqrt.approx.ftz.f32"], |a: f32| fast::rsqrt(a));
}

#[inline(always)]
fn conversions(v: &mut impl Visitor) {
    each!(type T in [F16, Bf16] {
        form!(v, ["cvt.rn", T::NAME, ".f32"], |a: f32| T::from_f32(a));
        form!(v, ["cvt.rn", T::NAME, ".f32"], |a: f32| T::from_f32_const(a));
        form!(v, ["cvt.rn", T::NAME, ".f64"], |a: f64| T::from_f64(a));
        form!(v, ["cvt.f32", T::NAME], |a: T| a.to_f32());
    });
    each!(type T in [F16x2, Bf16x2] {
        form!(v, ["cvt.rn", T::NAME, ".f32"], |high: f32, low: f32| T::from_f32s([low, high]));
    });
    form!(v, ["cvt.rna.tf32.f32"], |a: f32| Tf32::from_f32(a));
    each!(type T in [E4M3x2, E5M2x2] {
        form!(v, ["cvt.rn.satfinite", T::NAME, ".f32"], |high: f32, low: f32| T::from_f32s([low, high]));
        form!(v, ["cvt.rn.satfinite", T::NAME, ".f16x2"], |a: F16x2| T::from_f16x2(a));
        form!(v, ["cvt.rn.f16x2", T::NAME], |a: T| a.to_f16x2());
        form!(v, ["cvt.rn.f16x2", T::NAME], |a: T| {
            let [low, high] = a.to_array();
            F16x2::from_f32s([low.to_f32(), high.to_f32()])
        });
    });
    form!(v, ["cvt.rn.satfinite.e4m3x2.f32"], |high: f32, low: f32| {
        E4M3x2::from_array([E4M3::from_f32(low), E4M3::from_f32_const(high)])
    });
    form!(v, ["cvt.rn.satfinite.e5m2x2.f32"], |high: f32, low: f32| {
        E5M2x2::from_array([E5M2::from_f32(low), E5M2::from_f32_const(high)])
    });
}

#[inline(always)]
fn bytes(v: &mut impl Visitor) {
    each!(type T in [U8x4, I8x4] {
        const S: &str = T::NAME;
        form!(v, ["vadd4", S, S, S], |a: T, b: T| a.wrapping_add(b));
        form!(v, ["vsub4", S, S, S], |a: T, b: T| a.wrapping_sub(b));
        form!(v, ["vadd4", S, S, S, ".sat"], |a: T, b: T| a.saturating_add(b));
        form!(v, ["vsub4", S, S, S, ".sat"], |a: T, b: T| a.saturating_sub(b));
        form!(v, ["vmin4", S, S, S], |a: T, b: T| a.simd_min(b));
        form!(v, ["vmax4", S, S, S], |a: T, b: T| a.simd_max(b));
        form!(v, ["vabsdiff4.u32", S, S], |a: T, b: T| a.abs_diff(b));
        form!(v, ["vabsdiff4.u32", S, S, ".add"], |a: T, b: T, sum: u32| a.sum_abs_diff(b, sum));
        // `vset4` gives 1 where a mask has 0xff.
        form!(v, ["vset4", S, S, ".eq"], |a: T, b: T| a.simd_eq(b).to_bits() / 0xff);
        form!(v, ["vset4", S, S, ".lt"], |a: T, b: T| a.simd_lt(b).to_bits() / 0xff);
        form!(v, ["vset4", S, S, ".gt"], |a: T, b: T| {
            (!(a.simd_lt(b) | a.simd_eq(b))).to_bits() / 0xff
        });
        form!(v, ["dp4a", S, ".s32"], |a: T, b: I8x4, sum: i32| a.dot(b, sum));
    });
    form!(v, ["dp4a.u32.u32"], |a: U8x4, b: U8x4, sum: u32| a.dot(b, sum));
    form!(v, ["dp4a.s32.u32"], |a: I8x4, b: U8x4, sum: i32| a.dot(b, sum));
    form!(v, ["vavrg4.u32.u32.u32"], |a: U8x4, b: U8x4| a.average(b));
}
