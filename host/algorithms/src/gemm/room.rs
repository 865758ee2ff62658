//! How much of the card a product may fill.

use ptxkit_gemm::hopper::MAX_CLUSTER;
use ptxkit_gemm_device::repack::gemm_repack;
use ptxkit_host::{Error, Launch, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Room {
    pub multiprocessors: u32,
    /// How many of the largest clusters the whole card has multiprocessors for. Cards of one model differ in this.
    pub largest_clusters: u32,
}

impl Room {
    /// All of the card that has loaded these kernels.
    pub fn of(module: &Module) -> Result<Self, Error> {
        let multiprocessors = module.device().multiprocessors();
        // Any kernel will do, given more than half of a multiprocessor's shared memory. This one loads soonest.
        let launch = Launch::blocks(MAX_CLUSTER).cluster(MAX_CLUSTER).dynamic_shared(128 << 10);
        let resources = match module.device().sm() {
            90 => module.resources(gemm_repack::<u8>().name(), launch)?,
            _ => None,
        };
        let largest_clusters = resources.and_then(|it| it.resident_clusters);
        Ok(Self {
            multiprocessors,
            largest_clusters: largest_clusters.unwrap_or(multiprocessors / MAX_CLUSTER),
        })
    }
}
