//! The barriers of blocks and clusters. They count warps, each of which arrives as a whole.

use smallvec::SmallVec;

use super::flow::Checked;
use super::grid::Grid;
use super::point::{Point, Strand};
use crate::lanes::{self, Mask};
use crate::poison::Poison;
use crate::race::{Clock, ThreadId};
use crate::{Finding, FindingKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierMode {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

impl BarrierMode {
    /// `arrive` and `sync` can share a barrier, but a reduction needs the same one from everybody.
    fn family(self) -> Self {
        if self == Self::Arrive { Self::Sync } else { self }
    }
}

/// The predicates given to a reducing barrier.
#[derive(Clone, Copy, Default)]
pub struct Votes {
    pub ayes: u32,
    pub noes: u32,
    pub poison: Poison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Named { id: u32, threads: Option<u32>, mode: BarrierMode },
    ClusterArrive { releases: bool },
    ClusterWait,
}

/// A warp at a barrier.
pub struct Arrival {
    pub target: Target,
    pub strands: SmallVec<[Strand; 1]>,
    pub votes: Votes,
    /// For a reduction, the register slot of each strand's result.
    pub result_slots: SmallVec<[usize; 1]>,
}

pub struct NamedBarrier {
    /// Absent if it waits for every warp that has not exited.
    pub threads: Option<u32>,
    pub mode: BarrierMode,
    /// One bit for each warp of the block.
    pub arrived: Mask,
    pub waiting: Mask,
    pub first: (ThreadId, Point),
    pub votes: Votes,
    pub view: Clock,
}

pub struct ClusterBarrier {
    pub phase: u64,
    /// The live warps that have yet to arrive in this phase.
    pub missing: usize,
    pub gathering: Clock,
    /// What the last complete phase released.
    pub released: Clock,
}

impl ClusterBarrier {
    pub fn new(warps: usize) -> Self {
        Self { phase: 0, missing: warps, gathering: Clock::default(), released: Clock::default() }
    }
}

impl NamedBarrier {
    pub fn check(
        &self,
        id: u32,
        threads: Option<u32>,
        mode: BarrierMode,
        (thread, point): (ThreadId, Point),
        grid: &Grid,
    ) -> Checked {
        let everybody = grid.shape.block_warps() as u32 * 32;
        let (ours, theirs) = (threads.unwrap_or(everybody), self.threads.unwrap_or(everybody));
        let (problem, here, there) = if ours != theirs {
            let expects = |count| format!("expects {count} threads here");
            ("gets two different counts", expects(ours), expects(theirs))
        } else if mode.family() != self.mode.family() {
            ("is used for two different operations", "uses it here".into(), "used it here".into())
        } else if lanes::contains(self.arrived, thread.warp().index()) {
            let there = "was the first to arrive, here".into();
            (
                "gets a second arrival from one warp before it completes",
                "arrives here".into(),
                there,
            )
        } else {
            return Ok(());
        };
        let finding = Finding::new(FindingKind::BarrierMismatch, format!("barrier {id} {problem}"));
        let earlier = grid.site(self.first.1, self.first.0, &there);
        Err(finding.at(grid.site(point, thread, &here)).at(earlier).into())
    }

    pub fn result(&self) -> (u64, Poison) {
        let Votes { ayes, noes, poison } = self.votes;
        let unless = |is_decided: bool| if is_decided { Poison::NONE } else { poison.masked(1) };
        match self.mode {
            BarrierMode::All => ((noes == 0).into(), unless(noes > 0)),
            BarrierMode::Any => ((ayes > 0).into(), unless(ayes > 0)),
            _ => (ayes.into(), poison.everywhere().masked(u32::MAX.into())),
        }
    }
}
