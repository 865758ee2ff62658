//! Notices that a launch cannot end, and says who waits where.

use rustc_hash::{FxHashMap, FxHashSet};

use super::barrier::Target;
use super::block::Block;
use super::cluster::Cluster;
use super::flow::Pause;
use super::grid::Grid;
use super::point::{Point, Strand};
use super::warp::Warp;
use crate::decode::Program;
use crate::lanes;
use crate::race::ThreadId;
use crate::{Finding, FindingKind};

/// Warps are watched for this many rounds whenever the count of quiet rounds doubles.
const WATCHED_ROUNDS: u64 = 256;
const FIRST_WATCH: u64 = 64;
/// More than the 32 rounds in which every strand of a warp has a turn.
const REPEATS_NEEDED: u64 = 40;
const SITES_SHOWN: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    /// No warp can run.
    Blocked,
    /// Those that can run repeat themselves, looking for news.
    Spinning,
    /// Those that can run repeat themselves, and look at nothing.
    Looping,
    OutOfSteps,
}

/// If memory does not change and every warp only returns to states that it has been in, nothing
/// new can ever happen.
#[derive(Default)]
pub struct Watchdog {
    quiet_rounds: u64,
    has_spun: bool,
    states: FxHashSet<u64>,
    last_new_state: u64,
}

impl Watchdog {
    pub fn is_watching(&self) -> bool {
        let quiet = self.quiet_rounds;
        quiet >= FIRST_WATCH && quiet - (1 << quiet.ilog2()) < WATCHED_ROUNDS
    }

    pub fn end_turn(&mut self, warp: &Warp, pause: Pause, program: &Program) {
        self.has_spun |= pause == Pause::Spinning;
        if self.is_watching() && self.states.insert(warp.fingerprint(program)) {
            self.last_new_state = self.quiet_rounds;
        }
    }

    pub fn end_round(&mut self, has_changed: bool) {
        if has_changed {
            return self.restart();
        }
        self.quiet_rounds += 1;
        if !self.is_watching() {
            self.states.clear();
            self.last_new_state = self.quiet_rounds;
        }
    }

    /// Whether nothing has changed for a while.
    pub fn is_uneasy(&self) -> bool {
        self.quiet_rounds > FIRST_WATCH / 4
    }

    pub fn restart(&mut self) {
        *self = Self::default();
    }

    /// Whether the resident threads may be waiting for a block that has not started.
    pub fn suspects_waiting(&self) -> bool {
        self.quiet_rounds > if self.has_spun { 0 } else { FIRST_WATCH / 2 }
    }

    pub fn verdict(&self) -> Option<Stall> {
        let stall = if self.has_spun { Stall::Spinning } else { Stall::Looping };
        (self.quiet_rounds - self.last_new_state > REPEATS_NEEDED).then_some(stall)
    }
}

/// The threads that do the same at one point.
struct Party {
    first: ThreadId,
    point: Point,
    action: String,
    threads: u32,
    /// Lower for the parties that are likelier to be the cause.
    precedence: u8,
}

pub fn report(stall: Stall, clusters: &[&Cluster], started: u32, grid: &Grid) -> Finding {
    if stall == Stall::Spinning
        && let Some(finding) = wrong_bytes(clusters, grid)
    {
        return finding;
    }
    let warps = || clusters.iter().flat_map(|cluster| &cluster.warps);
    let lacks_member =
        warps().flat_map(|warp| &warp.waiters).any(|it| it.meeting.members.is_some());
    let mut finding = match stall {
        Stall::Blocked if lacks_member => {
            Finding::new(FindingKind::MemberMask, "lanes that a member mask names never arrive")
                .help("every lane in a mask must reach the same operation, with the same mask")
        }
        Stall::Blocked => Finding::new(FindingKind::Deadlock, "deadlock: every thread waits"),
        Stall::Spinning => Finding::new(
            FindingKind::Deadlock,
            "deadlock: threads wait for a write that cannot come",
        ),
        Stall::Looping => {
            Finding::new(FindingKind::StepLimit, "a loop repeats exactly, and never ends")
        }
        Stall::OutOfSteps => {
            let message = format!("the launch has used all its {} steps", grid.step_limit);
            Finding::new(FindingKind::StepLimit, message)
                .help("if it is only long, raise the step limit")
        }
    };
    let shape = &grid.shape;
    if stall == Stall::Spinning && started < shape.clusters {
        finding = finding.help(format!(
            "only {} of the {} blocks can be resident at once; a block must not wait for one that \
             may start after it",
            shape.resident_clusters * shape.cluster_blocks,
            shape.clusters * shape.cluster_blocks,
        ));
    }
    let parties = parties(clusters);
    for party in parties.iter().take(SITES_SHOWN) {
        let action = match party.threads - 1 {
            0 => party.action.clone(),
            others => format!("{} (and {others} more)", party.action),
        };
        finding = finding.at(grid.site(party.point, party.first, &action));
    }
    match parties.len().saturating_sub(SITES_SHOWN) {
        0 => finding,
        hidden => finding.help(format!("threads are at {hidden} more places")),
    }
}

fn parties(clusters: &[&Cluster]) -> Vec<Party> {
    let mut parties: Vec<Party> = Vec::new();
    let mut indices = FxHashMap::default();
    for cluster in clusters {
        for warp in &cluster.warps {
            for (Strand { lanes, point }, precedence, action) in
                activities(warp, &cluster.blocks[warp.rank])
            {
                let index = *indices.entry((point, action.clone())).or_insert_with(|| {
                    let first = warp.id.thread(lanes::first(lanes));
                    parties.push(Party { first, point, action, threads: 0, precedence });
                    parties.len() - 1
                });
                parties[index].threads += lanes.count_ones();
            }
        }
    }
    parties.sort_by_key(|party| party.precedence);
    parties
}

fn activities(warp: &Warp, block: &Block) -> Vec<(Strand, u8, String)> {
    let mut activities = Vec::new();
    let mut running = warp.ready.iter().fold(0, |lanes, strand| lanes | strand.lanes);
    for (waiting, barrier, point) in warp.waits.awaited(block) {
        activities.push((Strand { lanes: waiting & running, point }, 1, barrier.describe_wait()));
        running &= !waiting;
    }
    for &Strand { lanes, point } in &warp.ready {
        activities.push((
            Strand { lanes: lanes & running, point },
            0,
            "is running here".to_owned(),
        ));
    }
    activities.retain(|(strand, ..)| strand.lanes != 0);
    for waiter in &warp.waiters {
        let (precedence, whom) = match waiter.meeting.members {
            Some(mask) => (1, format!("the lanes of mask {mask:#010x}")),
            None => (2, "the rest of its warp".to_owned()),
        };
        activities.push((waiter.strand, precedence, format!("waits here for {whom}")));
    }
    if let Some(arrival) = &warp.arrival {
        let action = match arrival.target {
            Target::Named { id, .. } => {
                let barrier = &block.barriers[&id];
                let needed =
                    barrier.threads.map_or(block.live_warps as u32, |threads| threads / 32);
                format!(
                    "waits at barrier {id}, which has {} of {needed} warps",
                    barrier.arrived.count_ones()
                )
            }
            _ if warp.cluster_arrivals == warp.cluster_waits => {
                "waits at the cluster barrier without having arrived".to_owned()
            }
            _ => "waits at the cluster barrier".to_owned(),
        };
        activities.extend(arrival.strands.iter().map(|&strand| (strand, 3, action.clone())));
    }
    activities
}

/// The finding for a launch that cannot end because some phase has the wrong bytes.
fn wrong_bytes(clusters: &[&Cluster], grid: &Grid) -> Option<Finding> {
    let mut warps =
        clusters.iter().flat_map(|it| it.warps.iter().map(|warp| (warp, &it.blocks[warp.rank])));
    warps.find_map(|(warp, block)| {
        warp.waits.awaited(block).find_map(|(lanes, barrier, point)| {
            let lane = lanes::each(lanes & warp.live).next()?;
            barrier.wrong_bytes((warp.id.thread(lane), point), grid)
        })
    })
}
