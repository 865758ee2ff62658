//@ arch: sm_75
use ptxkit::cache::{EvictFirst, Hints, Policy, Prefetch256};
use ptxkit::prelude::*;

#[kernel]
pub fn too_old(words: Global<[u32]>) {
    Policy::uniform(EvictFirst); //~ sm_80
    let _ = Hints::new().prefetch(Prefetch256); //~ sm_80
    words.reset_priority(); //~ sm_80
}
