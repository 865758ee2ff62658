//@ arch: sm_61
use ptxkit::prelude::*;

#[kernel]
pub fn too_old(block: Block<32>) {
    block.sync(); //~ ]: this instruction needs sm_70
    lane::active(); //~ ]: this instruction needs sm_70
    // SAFETY: it never runs.
    unsafe { ptxkit::raw::shfl_sync::<ptxkit::raw::Up>(1, 1, 0, u32::MAX) }; //~ ]: this instruction needs sm_70
}
