use ptxkit::prelude::*;
use ptxkit::raw;

#[kernel]
pub fn wrong(out: Global<[u32]>) {
    out.at(0).write(1); //~ is unsafe
    out.discard(); //~ is unsafe
    raw::vote_sync_ballot(true, 1); //~ is unsafe
}
