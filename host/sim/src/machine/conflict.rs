//! Words a conflict between two accesses as a finding.

use super::access::Home;
use super::executor::Executor;
use super::flow::Checked;
use crate::FindingKind;
use crate::race::{Conflict, Hazard, Kind, Scope};

impl Executor<'_> {
    #[cold]
    pub(super) fn raise_race(
        &mut self,
        earlier: Conflict,
        kind: Kind,
        lane: usize,
        home: Home,
        offset: usize,
    ) -> Checked {
        let place = self.describe(home, offset);
        let finding = |finding_kind: FindingKind, message: String| {
            let before = format!("{} here, earlier", describe(earlier.kind));
            self.finding(finding_kind, message, lane, &format!("{} here", describe(kind)))
                .at(self.grid.site(self.grid.point_of(earlier.site), earlier.thread, &before))
        };
        let finding = match earlier.hazard {
            Hazard::SameValue => {
                let message = format!("two unordered writes of the same value at {place}");
                finding(FindingKind::SameValueRace, message).help(
                    "let one thread write, or use relaxed atomic stores; `--allow-same-value-races` lets all \
                     such writes pass",
                )
            }
            Hazard::Stale => {
                let message =
                    format!("a non-coherent read at {place}, which this launch has written");
                finding(FindingKind::StaleRead, message).help(
                    "`ld.global.nc` needs memory that the kernel does not write; use a plain load",
                )
            }
            _ => {
                let mut race = finding(FindingKind::DataRace, format!("data race at {place}"));
                race.help.push(self.cure(earlier, kind, lane).to_owned());
                if matches!(home, Home::Global { .. })
                    && [earlier.kind, kind].iter().any(|it| !it.effect.writes())
                    && earlier.thread.warp().block() == self.warp.id.block()
                {
                    race.help.push("if the value that is read is never used, let only the threads that need it read".to_owned());
                }
                race
            }
        };
        let site = self.grid.site_id(self.point);
        self.grid.raise((earlier.hazard, site, earlier.site), finding)
    }

    fn cure(&self, earlier: Conflict, kind: Kind, lane: usize) -> &'static str {
        let (ours, theirs) = (self.warp.id, earlier.thread.warp());
        let are_strong = kind.scope.is_some() && earlier.kind.scope.is_some();
        match self.grid.topology.distance(ours.block(), theirs.block()) {
            _ if are_strong && kind.size != earlier.kind.size => {
                "strong accesses of different sizes are not atomic together; use one size"
            }
            _ if are_strong => "each access needs a scope that includes the other thread",
            _ if self.warp.order.could_acquire(lane, theirs.block()) => {
                "this thread has read what the other released, but without acquiring it: put a fence, such \
                 as `__threadfence()`, after that read, or make the read an acquire of a wide enough scope"
            }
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
