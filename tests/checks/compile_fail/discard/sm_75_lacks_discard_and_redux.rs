//@ arch: sm_75
use ptxkit::prelude::*;
use ptxkit::raw;

#[kernel]
pub fn too_old(bytes: Global<[u8]>) {
    // SAFETY: it never runs.
    unsafe {
        raw::discard_global_l2(bytes.as_ptr()); //~ ]: this instruction needs sm_80
        raw::redux_sync::<Sum, u32>(1, u32::MAX); //~ ]: this instruction needs sm_80
    }
}
