//! Arithmetic, conversions and the elementary functions.

use ptxkit::math::{self, Bf16, Bf16x2, F16, F16x2, Float, I8x4, Tf32, U8x4, fast};
use ptxkit::prelude::*;
use ptxkit::{bits, raw};

/// Sixteen bytes that one instruction moves.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Vector<T>(T);

/// A kernel in which each thread maps its own item.
macro_rules! rows {
    ($($name:ident $(@ $sm:tt)?: |$item:tt: $from:ty| -> $to:ty { $($body:tt)* })*) => {$(
        #[kernel$((min_sm = $sm))?]
        pub fn $name(block: Block<128>, from: Global<[$from; 128]>, to: Global<[$to; 128]>) {
            // SAFETY: each thread has its own items.
            let $item = unsafe { from.at(block.rank()).read() };
            let result = { $($body)* };
            // SAFETY: as above.
            unsafe { to.at(block.rank()).write(result) };
        }
    )*};
}

rows! {
    f16_arithmetic: |[a, b, c]: [F16; 3]| -> F16 { math::max(math::fma(a, b, -c) * a - b, c + a) }
    f16x2_arithmetic: |[a, b, c]: [F16x2; 3]| -> F16x2 { math::max(math::fma(a, b, -c) * a - b, c + a) }
    bf16_arithmetic: |[a, b, c]: [Bf16; 3]| -> Bf16 { math::max(math::fma(a, b, -c) * a - b, c + a) }
    bf16x2_arithmetic: |[a, b, c]: [Bf16x2; 3]| -> Bf16x2 { math::max(math::fma(a, b, -c) * a - b, c + a) }
    f16_compare: |[a, b]: [F16; 2]| -> u32 { (a < b).into() }
    f16_scale_vector: |items: Vector<[F16; 8]>| -> Vector<[F16; 8]> {
        Vector(F16::from_f32s(F16::to_f32s(items.0).map(|item| item * 0.3)))
    }
    bf16_scale_vector: |items: Vector<[Bf16; 8]>| -> Vector<[Bf16; 8]> {
        Vector(Bf16::from_f32s(Bf16::to_f32s(items.0).map(|item| item * 0.3)))
    }
    tf32_from_f32: |x: f32| -> Tf32 { Tf32::from_f32(x) }
    fp8_round_trip @ 89: |pair: [f32; 2]| -> [f32; 2] { math::E4M3x2::from_f32s(pair).to_f32s() }
    directed_rounding: |[a, b]: [f32; 2]| -> i32 {
        raw::cvt_to_integer::<raw::Rm, _, _>(raw::add::<raw::Rz, _>(a, b))
    }

    math_fma_min_floor: |[a, b, c]: [f32; 3]| -> f32 { math::floor(math::min(math::fma(a, b, -c), math::abs(a))) }
    math_sqrt: |x: f32| -> f32 { math::sqrt(x) }
    math_rsqrt: |x: f32| -> f32 { math::rsqrt(x) }
    math_ln: |x: f32| -> f32 { math::ln(x) }
    math_log2: |x: f32| -> f32 { math::log2(x) }
    math_sin: |x: f32| -> f32 { math::sin(x) }
    math_cos: |x: f32| -> f32 { math::cos(x) }
    math_sin_cos: |x: f32| -> [f32; 2] { math::sin_cos(x).into() }
    math_tanh: |x: f32| -> f32 { math::tanh(x) }
    math_exp_within_1_ulp: |x: f32| -> f32 { math::exp(x) }
    math_exp2_within_1_ulp: |x: f32| -> f32 { math::exp2(x) }
    fast_exp: |x: f32| -> f32 { fast::exp(x) }
    fast_ln: |x: f32| -> f32 { fast::ln(x) }
    fast_sin: |x: f32| -> f32 { fast::sin(x) }
    fast_tanh: |x: f32| -> f32 { fast::tanh(x) }
    fast_div: |[a, b]: [f32; 2]| -> f32 { fast::div(a, b) }

    bytes_dot: |[a, b, c]: [I8x4; 3]| -> i32 { a.dot(b, b.dot(c, 0)) }
    bytes_add: |[a, b]: [U8x4; 2]| -> U8x4 { a.wrapping_add(b) }
    bytes_sub: |[a, b]: [U8x4; 2]| -> U8x4 { a.wrapping_sub(b) }
    bytes_saturating_add: |[a, b]: [U8x4; 2]| -> U8x4 { a.saturating_add(b) }
    bytes_saturating_sub: |[a, b]: [U8x4; 2]| -> U8x4 { a.saturating_sub(b) }
    bytes_signed_saturating_add: |[a, b]: [I8x4; 2]| -> I8x4 { a.saturating_add(b) }
    bytes_signed_saturating_sub: |[a, b]: [I8x4; 2]| -> I8x4 { a.saturating_sub(b) }
    bytes_signed_abs_diff: |[a, b]: [I8x4; 2]| -> U8x4 { a.abs_diff(b) }
    bytes_sum_abs_diff: |[a, b]: [U8x4; 2]| -> u32 { a.sum_abs_diff(b, 0) }
    bytes_average: |[a, b]: [U8x4; 2]| -> U8x4 { a.average(b) }
    bytes_min: |[a, b]: [U8x4; 2]| -> U8x4 { a.simd_min(b) }
    bytes_signed_max: |[a, b]: [I8x4; 2]| -> I8x4 { a.simd_max(b) }
    bytes_equal: |[a, b]: [U8x4; 2]| -> u32 { a.simd_eq(b).to_bits() }
    bytes_signed_less: |[a, b]: [I8x4; 2]| -> u32 { a.simd_lt(b).to_bits() }
    bytes_permute: |[a, b]: [U8x4; 2]| -> U8x4 { a.permute(b, [1, 7, 0, 4]) }

    prmt_forward: |[a, b, c]: [u32; 3]| -> u32 { raw::prmt::<raw::F4e>(a, b, c) }
    bfind_highest: |x: i64| -> u32 { x.highest_significant_bit().unwrap_or(u32::MAX) }
    bmsk_mask: |[pos, len]: [u32; 2]| -> u32 { bits::mask(pos, len) }
    shl_shr: |[a, b, c]: [u32; 3]| -> i32 { raw::shr(raw::shl(a, b).cast_signed(), c) }
    funnel_shift: |[a, b, c]: [u32; 3]| -> u32 { bits::funnel_shl(a, b, c) }
    lop3_table: |[a, b, c]: [u32; 3]| -> u32 { raw::lop3::<0xea>(a, b, c) }
    carry_chain_add: |[a, b]: [[u32; 4]; 2]| -> [u32; 4] { bits::add_limbs(a, b).0 }
    carry_chain_sub: |[a, b]: [[u64; 2]; 2]| -> [u64; 2] { bits::sub_limbs(a, b).0 }
}
