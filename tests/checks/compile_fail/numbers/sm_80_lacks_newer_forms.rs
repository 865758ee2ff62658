//@ arch: sm_80
use ptxkit::math::{Bf16, E4M3x2};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Rn, Unclamped};

#[kernel]
pub unsafe fn too_old(brain: Bf16, word: Global<u32>) {
    raw::add::<Rn, _>(brain, brain); //~ sm_90
    raw::cvt_tf32::<Rn, Unclamped>(1.0); //~ sm_90
    raw::cvt_fp8x2_f32::<Unclamped, E4M3x2>(1.0, 2.0); //~ sm_89
    raw::aggr_smem_size(); //~ sm_90
    unsafe { raw::multimem_st(word.as_ptr(), 1) }; //~ sm_90
}
