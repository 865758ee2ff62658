//@ arch: sm_90
use ptxkit::prelude::*;

#[kernel]
pub fn two_arrays(block: Block<32>) {
    let first = shared!([u32; 8192]); //~ 65536 bytes of static shared memory
    let second = shared!([u32; 8192]); //~ dynamic_shared
    // SAFETY: it never runs.
    unsafe { second.at(block.rank()).write(first.at(block.rank()).read()) }
}
