//! Words a conflict between two accesses as a finding.

use super::access::Home;
use super::executor::Executor;
use crate::race::{Conflict, Hazard, Kind, Scope};
use crate::{Finding, FindingKind};

impl Executor<'_> {
    #[cold]
    pub(super) fn race(
        &self,
        earlier: Conflict,
        kind: Kind,
        lane: usize,
        home: Home,
        offset: usize,
    ) -> Finding {
        let place = self.describe(home, offset);
        let (finding_kind, message, help) = match earlier.hazard {
            Hazard::Race => {
                (FindingKind::DataRace, format!("data race at {place}"), self.cure(earlier, kind))
            }
            Hazard::SameValue => (
                FindingKind::SameValueRace,
                format!("two unordered writes of the same value at {place}"),
                "let one thread write, use relaxed atomic stores, or allow same-value races",
            ),
            Hazard::Stale => (
                FindingKind::StaleRead,
                format!("a non-coherent read at {place}, which this launch has written"),
                "`ld.global.nc` needs memory that the kernel does not write; use a plain load",
            ),
        };
        let before = format!("{} here, earlier", describe(earlier.kind));
        self.finding(finding_kind, message, lane, &format!("{} here", describe(kind)))
            .at(self.grid.site(self.grid.point_of(earlier.site), earlier.thread, &before))
            .help(help)
    }

    fn cure(&self, earlier: Conflict, kind: Kind) -> &'static str {
        let (ours, theirs) = (self.warp.id, earlier.thread.warp());
        let are_strong = kind.scope.is_some() && earlier.kind.scope.is_some();
        match self.grid.topology.distance(ours.block(), theirs.block()) {
            _ if are_strong && kind.size != earlier.kind.size => {
                "strong accesses of different sizes are not atomic together; use one size"
            }
            _ if are_strong => "each access needs a scope that includes the other thread",
            _ if ours == theirs => {
                "the lanes of a warp do not run in lockstep; order them with a warp or block barrier"
            }
            Scope::Block => "order them with a barrier, or with a release and an acquire",
            Scope::Cluster => {
                "order them with a cluster barrier, or with a release and an acquire at cluster scope"
            }
            Scope::Device => {
                "threads of different blocks are ordered only by a release and an acquire, both at \
                 `.gpu` scope or wider"
            }
        }
    }
}

fn describe(kind: Kind) -> String {
    let manner = match kind.scope {
        None => "",
        Some(Scope::Block) => " atomically, at block scope,",
        Some(Scope::Cluster) => " atomically, at cluster scope,",
        Some(Scope::Device) => " atomically",
    };
    format!("{}s{manner}", kind.effect.noun())
}
