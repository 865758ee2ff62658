//@ arch: sm_80
use ptxkit::pipeline::{Mbarrier, bulk};
use ptxkit::prelude::*;
use ptxkit::raw;

#[kernel]
pub fn too_old(block: Block<32>) {
    // SAFETY: it never runs.
    let barrier = unsafe { shared!(Mbarrier).init(block, 1) };
    let _ = barrier.arrive_expecting_bytes(16); //~ sm_90
    bulk::commit(); //~ needs sm_90
    raw::fence::<Release, Gpu>(); //~ sm_90
    // SAFETY: as above.
    unsafe { raw::setmaxnreg_dec::<24>() }; //~ needs sm_90a
}
