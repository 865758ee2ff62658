//@ arch: sm_80
use ptxkit::prelude::*;

#[kernel]
pub fn too_old(wide: Global<Atomic<u128, Gpu>>) {
    Cluster::current(); //~ ]: this instruction needs sm_90
    ptxkit::raw::cluster_ctarank(); //~ ]: this instruction needs sm_90
    fence(SeqCst, scope::ClusterScope); //~ sm_90
    wide.swap(1, Relaxed); //~ sm_90
}
