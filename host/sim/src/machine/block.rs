//! A resident block: its shared memory, its barriers, and what must be over when it exits.

use std::collections::BTreeMap;

use super::barrier::NamedBarrier;
use super::flow::Checked;
use super::grid::Grid;
use super::mbarrier::{Mbarrier, Visit};
use super::point::Point;
use crate::finding::Coordinates;
use crate::lanes;
use crate::memory::Region;
use crate::race::{BlockOrder, Clock, Completion, Effect, Hazard, ThreadId, WarpId};
use crate::{Finding, FindingKind};

#[derive(Default)]
pub struct Block {
    pub live_warps: usize,
    /// One region for each shared variable.
    pub shared: Vec<Region>,
    /// Those at which some warp has arrived, by their number.
    pub barriers: BTreeMap<u32, NamedBarrier>,
    pub order: BlockOrder,
    /// What the threads that have exited knew.
    pub exited_view: Clock,
    pub last_exit: (ThreadId, Point),
    /// The most cluster barriers that any of its warps has passed.
    pub cluster_waits: u64,
    /// The last weak access to its shared memory by each warp of the other blocks.
    pub visits: BTreeMap<WarpId, Visit>,
    /// The live ones, by their variable and their offset in it.
    pub mbarriers: BTreeMap<(usize, usize), Mbarrier>,
    /// What other blocks had done when they arrived at a phase that this block has waited for. Even
    /// where the scopes are too narrow to publish their writes, their reads are over.
    pub released_from_afar: Clock,
    pub underway: Vec<Underway>,
    /// Those that have used `wgmma`, and any before them.
    pub warpgroups: Vec<crate::isa::Warpgroup>,
}

/// An operation on a block's shared memory, which must be over when the block exits.
pub struct Underway {
    pub completion: Completion,
    pub effect: Effect,
    pub thread: ThreadId,
    pub point: Point,
}

impl Block {
    /// A visit that came before the block's exit only by luck is as wrong as one after it.
    pub fn check_exit(&self, grid: &mut Grid) -> Checked {
        self.check_underway(grid)?;
        let visits = self.visits.values().chain(self.unawaited_arrivals());
        for visit in visits.filter(|visit| visit.cluster_arrivals >= self.cluster_waits) {
            let unordered = visit.epoch.lanes & !self.exited_view.knows(visit.epoch);
            if unordered != 0 {
                let visitor = visit.epoch.warp.thread(lanes::first(unordered));
                return Err(self.exited_too_soon(grid, visitor, visit.point).into());
            }
        }
        Ok(())
    }

    pub fn exited_too_soon(&self, grid: &Grid, visitor: ThreadId, point: Point) -> Finding {
        let (last, exit) = self.last_exit;
        let owner = Coordinates(grid.thread(last).block);
        let message = format!("block {owner} can exit while another block uses its shared memory");
        Finding::new(FindingKind::AbsentBlock, message)
            .at(grid.site(point, visitor, "uses that memory here"))
            .at(grid.site(exit, last, "is the last of its block, and exits here"))
            .help(
                "end the kernel with a cluster barrier, so that every block outlives its visitors",
            )
    }

    /// Another block may get this one's shared memory as soon as it has exited.
    fn check_underway(&self, grid: &mut Grid) -> Checked {
        let Some(copy) = self.underway.iter().find(|it| !it.completion.is_seen(it.effect)) else {
            return Ok(());
        };
        let (last, exit) = self.last_exit;
        let owner = Coordinates(grid.thread(last).block);
        let noun = copy.effect.noun();
        let message =
            format!("block {owner} exits while a copy may still {noun} its shared memory");
        let help = match copy.completion {
            Completion::Event(_) => {
                "wait for the copy's phase; for a copy to another block, end with a cluster barrier"
            }
            Completion::Queued { .. } => {
                "commit the copy, and end with `cp.async.bulk.wait_group.read 0`"
            }
        };
        let finding = Finding::new(FindingKind::InFlight, message)
            .at(grid.site(copy.point, copy.thread, "starts the copy here"))
            .at(grid.site(exit, last, "is the last of its block, and exits here"))
            .help(help);
        let fault = (Hazard::InFlight, grid.site_id(exit), grid.site_id(copy.point));
        grid.raise(fault, finding)
    }

    /// The arrivals from other blocks whose phase this block has not waited for.
    fn unawaited_arrivals(&self) -> impl Iterator<Item = &Visit> {
        let phases = self.mbarriers.values().flat_map(|it| [&it.previous, &it.current]);
        phases.filter(|phase| !phase.witnesses.is_seen()).filter_map(|phase| phase.visit.as_ref())
    }
}
