use ptxkit::cache::*;
use ptxkit::math::{Bf16, E4M3x2, F16, F16x2, I8x4, U8x4};
use ptxkit::prelude::*;
use ptxkit::raw::{self, *};

#[kernel]
pub fn arithmetic(half: F16, brain: Bf16, bytes: U8x4) {
    raw::add::<Rz, _>(half, half); //~ cannot add or multiply `F16` with rounding `Rz`
    raw::fma::<Rp, _>(brain, brain, brain); //~ no `fma` of `Bf16` with rounding `Rp`
    raw::add::<Rna, _>(1.0_f32, 2.0); //~ Rna
    raw::ex2_approx::<Ftz, _>(half); //~ mismatched types
    raw::min_nan(1.0_f64, 2.0); //~ MinMaxNanOperand
    raw::cvt::<Rn, f32, f32>(1.0); //~ does not round `f32` to `f32`
    raw::cvt_pair::<Rm, Unclamped, F16x2>(1.0, 2.0); //~ a pair is rounded by `Rn` or `Rz`
    raw::cvt_tf32::<Rna, Relu>(1.0); //~ no conversion to tf32 with `Rna` and `Relu`
    raw::cvt_fp8x2_f32::<SatFinite, E4M3x2>(1.0, 2.0); //~ takes `Unclamped` or `Relu`
    raw::addc_cc(1_u32, 2, raw::sub_cc(1_u32, 2).1); //~ mismatched types
    bytes.dot(I8x4::splat(1), 0_u32); //~ mismatched types
    let _ = half + brain; //~ mismatched types
}

#[kernel]
pub unsafe fn memory(word: Global<u32>, long: Global<i64>) {
    let _ = Hints::new().l1(EvictUnchanged); //~ not a priority for the L1 cache
    Policy::uniform(NoAllocate); //~ not a priority for the L2 cache
    Policy::fractional(EvictFirst, 0.5, EvictLast); //~ second priority
    word.prefetch_with(EvictFirst); //~ a prefetch gives `EvictLast` or `EvictNormal`
    unsafe {
        word.write_with(1, Hints::new().prefetch(Prefetch256)); //~ mismatched types
        shared!(u32).read_with(Hints::new()); //~ no method named `read_with`
        raw::prefetch::<L2, _>(shared!(u8).as_ptr()); //~ no cache holds the space `SharedCta`
        raw::multimem_ld_reduce::<Sum, _>(long.as_ptr()); //~ multimem cannot reduce `i64`
        raw::multimem_red::<Acquire, Sys, Sum, _>(word.as_ptr(), 1); //~ StoreSemantics
    }
}
