//! Functions that no single instruction defines. Each also runs on the host.

use ptxkit::bits;
use ptxkit::math::{self, Bf16, F16, Float, U8x4};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Limb};

/// A sum, a difference, the two halves of a product, and the carry and the borrow.
pub type LongResults<T, const N: usize> = [[T; N]; 5];

#[inline(always)]
pub fn long<T: Limb + From<bool>, const N: usize>([a, b]: [[T; N]; 2]) -> LongResults<T, N> {
    let (sum, carry) = bits::add_limbs(a, b);
    let (difference, borrow) = bits::sub_limbs(a, b);
    let (low, high) = bits::mul_limbs(a, b);
    let mut flags = [carry.into(); N];
    flags[1] = borrow.into();
    [sum, difference, low, high, flags]
}

#[kernel(instances(<u32, 8>, <u64, 3>))]
pub fn long_numbers<T: Limb + Plain + From<bool>, const N: usize>(
    block: Block<128>,
    operands: &[[[T; N]; 2]],
    out: Global<[LongResults<T, N>]>,
) {
    if let Some(&operands) = operands.get(block.global_index()) {
        crate::support::report(out, long(operands));
    }
}

/// Rounds five values to `T`, and gives those, the quotient of two, and a root.
#[inline(always)]
pub fn through<T: Float>(values: [f32; 5]) -> [f32; 7] {
    let [a, b, c, d, e] = T::from_f32s(values);
    T::to_f32s([a, b, c, d, e, a / b, math::sqrt(c)])
}

#[kernel(instances(<f32>, <f64>, <F16>, <Bf16>))]
pub fn generic_floats<T: Float>(block: Block<128>, values: &[[f32; 5]], out: Global<[[f32; 7]]>) {
    if let Some(&values) = values.get(block.global_index()) {
        crate::support::report(out, through::<T>(values));
    }
}

/// Three truth tables, and a permutation by the bytes of `c`.
#[inline(always)]
pub fn logic([a, b, c]: [u32; 3]) -> [u32; 4] {
    [
        raw::lop3::<{ 0xf0 & 0xcc | 0xaa }>(a, b, c),
        raw::lop3::<{ 0xf0 ^ !0xcc & 0xaa }>(a, b, c),
        raw::lop3::<{ !0xf0 & 0xcc | 0xf0 & !0xaa }>(a, b, c),
        U8x4::from_bits(a).permute(U8x4::from_bits(b), c.to_le_bytes()).to_bits(),
    ]
}

#[kernel]
pub fn three_word_logic(block: Block<128>, operands: &[[u32; 3]], out: Global<[[u32; 4]]>) {
    if let Some(&operands) = operands.get(block.global_index()) {
        crate::support::report(out, logic(operands));
    }
}

/// `a * b + c` as written and fused, in `f32` and then in f16.
#[kernel]
pub fn fusion(single: [f32; 3], half: [F16; 3], out: Global<[[f32; 4]]>) {
    let [a, b, c] = single;
    let [x, y, z] = half;
    crate::support::report(
        out,
        [a * b + c, math::fma(a, b, c), (x * y + z).into(), math::fma(x, y, z).into()],
    );
}
