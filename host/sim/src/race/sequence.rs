//! The order of `fence.sc`, which is the order in which they run.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Clock, Scope, Topology};

/// For each block, each cluster and the device, what came before the fences whose scope holds all of it.
#[derive(Default)]
pub struct Sequence(FxHashMap<(Scope, u32), Rc<Clock>>);

impl Sequence {
    /// Adds a fence by threads of `block` that know `view`, and gives all that comes before it. Two
    /// fences are ordered only if the scope of each includes the other.
    pub fn fence(
        &mut self,
        view: Clock,
        scope: Scope,
        block: u32,
        topology: &Topology,
    ) -> Rc<Clock> {
        let all = [
            (Scope::Block, block),
            (Scope::Cluster, block / topology.cluster_blocks),
            (Scope::Device, 0),
        ];
        let domains = &all[..=scope as usize];
        let mut before = view.flattened();
        domains
            .iter()
            .filter_map(|domain| self.0.get(domain))
            .for_each(|earlier| before.join(earlier));
        let before = Rc::new(before);
        self.0.extend(domains.iter().map(|&domain| (domain, Rc::clone(&before))));
        before
    }
}
