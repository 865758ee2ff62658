//! Starts clusters, and gives each runnable warp one turn in each round.
//!
//! Only a few clusters run at first, which keeps their registers in the cache. More join them, up
//! to the resident limit, when those few seem to be waiting for the others.

use std::sync::Arc;

use ptxkit_ptx::{LaunchShape, volume};

use super::cluster::Cluster;
use super::counting;
use super::device::Device;
use super::executor::Executor;
use super::flow::{Checked, Pause};
use super::grid::{Grid, Overlap};
use super::point::Point;
use super::stall::{self, Stall, Watchdog};
use crate::decode::Program;
use crate::{Chain, Error, Finding, FindingKind, Run, Settings, limits};

const TURN_STEPS: u64 = 2048;
const EAGER_BLOCKS: u32 = 4;
/// Even while all goes well another cluster starts this often, so that none waits for ever.
const ROUNDS_PER_START: u64 = 1024;

pub fn run(
    program: &Arc<Program>,
    device: &mut Device,
    settings: &Settings,
    launch: &LaunchShape,
    chain: &mut Chain,
) -> Result<Run, Error> {
    check_size(program, launch).map_err(Error::Launch)?;
    let mut grid = Grid::new(program, settings, launch);
    fit_residents(&mut grid).map_err(Error::Launch)?;
    device.launches += 1;
    let previous = std::mem::take(chain);
    if launch.dependent && settings.checks {
        grid.overlap.previous = previous;
    }
    let mut scheduler = Scheduler {
        program,
        device,
        grid,
        clusters: Vec::new(),
        resident: 0,
        started: 0,
        queue: Vec::new(),
        watchdog: Watchdog::default(),
    };
    let mut last = scheduler.run().err().map(|finding| *finding);
    scheduler.device.steps += scheduler.grid.run.steps;
    scheduler.device.profile.extend(counting::by_line(program, &scheduler.grid));
    let Grid { mut log, overlap, run, .. } = scheduler.grid;
    let Overlap { own, previous, waits, early_releases } = overlap;
    if last.is_none() && log.is_empty() && !previous.traces.is_empty() && waits.is_empty() {
        last = log.add(never_waited(program)).err().map(|finding| *finding);
    }
    if last.is_none() {
        // One block that waits first keeps the next launch from meeting the earlier ones.
        if waits.keys().all(|block| early_releases.contains(block)) {
            *chain = previous;
        }
        chain.push(own);
    }
    match log.finish(last) {
        findings if findings.is_empty() => Ok(run),
        findings => Err(Error::Findings(findings)),
    }
}

fn never_waited(program: &Program) -> Finding {
    let name = &program.image.unit.functions[program.kernel].name;
    let message =
        format!("`{name}` has a dependent launch, but never waits for the kernel before it");
    Finding::new(FindingKind::MissingWait, message).help(
        "call `wait_for_previous_kernel`, or launch it without `dependent`: work that waits for this \
         kernel expects the one before it to have ended too",
    )
}

fn check_size(program: &Program, launch: &LaunchShape) -> Result<(), String> {
    let blocks = volume(launch.grid);
    let limit = limits::GRID_BLOCKS;
    if blocks > limit {
        return Err(format!("a grid of {blocks} blocks is over the simulator's limit of {limit}"));
    }
    let fixed = program.shared.static_bytes;
    let dynamic = launch.dynamic_shared;
    let limit = limits::SHARED_BYTES;
    if dynamic > limit - fixed {
        return Err(format!(
            "{fixed} static and {dynamic} dynamic bytes of shared memory are over the limit of {limit}"
        ));
    }
    Ok(())
}

/// As on a card, fewer blocks are resident when each needs much room.
fn fit_residents(grid: &mut Grid) -> Result<(), String> {
    let bytes = Cluster::starting_bytes(grid);
    let limit = limits::RESIDENT_BYTES;
    let shape = &mut grid.shape;
    let at_once = if shape.launch.cooperative { shape.clusters } else { 1 };
    let blocks = at_once * shape.cluster_blocks;
    let room = limit / bytes.max(1);
    if at_once > shape.resident_clusters {
        return Err(format!(
            "a cooperative launch of {blocks} blocks needs as many `resident_blocks`"
        ));
    }
    if u64::from(at_once) > room {
        return Err(format!(
            "{blocks} resident blocks of {} bytes each are over the simulator's limit of {limit}; \
             use fewer or smaller blocks",
            bytes / u64::from(shape.cluster_blocks),
        ));
    }
    shape.resident_clusters = room.min(shape.resident_clusters.into()) as u32;
    Ok(())
}

struct Scheduler<'a> {
    program: &'a Program,
    device: &'a mut Device,
    grid: Grid,
    clusters: Vec<Option<Cluster>>,
    resident: u32,
    started: u32,
    /// The runnable warps, each as its cluster's place and its index there.
    queue: Vec<(usize, usize)>,
    watchdog: Watchdog,
}

impl Scheduler<'_> {
    fn run(&mut self) -> Checked {
        let more = self.grid.hunt.as_mut().map_or(0, |hunt| hunt.random.u32(..3));
        let eager = (EAGER_BLOCKS << more).div_ceil(self.grid.shape.cluster_blocks);
        let mut turns = Vec::new();
        for round in 1_u64.. {
            while self.resident < eager && self.start_cluster() {}
            if self.queue.is_empty() {
                break;
            }
            let changes = self.grid.changes;
            std::mem::swap(&mut turns, &mut self.queue);
            if let Some(random) = &mut self.grid.random {
                random.shuffle(&mut turns);
            }
            if let Some(hunt) = &mut self.grid.hunt {
                hunt.takes_chances = !self.watchdog.is_uneasy();
            }
            for (place, warp) in turns.drain(..) {
                self.give_turn(place, warp)?;
            }
            self.watchdog.end_round(changes != self.grid.changes);
            let wants_company = self.watchdog.suspects_waiting() || round % ROUNDS_PER_START == 0;
            if wants_company && self.start_cluster() {
                self.watchdog.restart();
            }
            if let Some(stall) = self.watchdog.verdict() {
                return Err(self.stalled(stall));
            }
        }
        if self.resident == 0 { Ok(()) } else { Err(self.stalled(Stall::Blocked)) }
    }

    fn start_cluster(&mut self) -> bool {
        let shape = &self.grid.shape;
        if self.started == shape.clusters || self.resident == shape.resident_clusters {
            return false;
        }
        let place = self.clusters.iter().position(Option::is_none).unwrap_or_else(|| {
            self.clusters.push(None);
            self.clusters.len() - 1
        });
        let entry = Point { pc: self.program.routines[&self.program.kernel].entry, frame: 0 };
        let cluster =
            Cluster::new(&self.grid, self.started, place as u32 * shape.cluster_blocks, entry);
        self.queue.extend((0..cluster.warps.len()).map(|warp| (place, warp)));
        self.clusters[place] = Some(cluster);
        self.grid.resident_bytes += Cluster::starting_bytes(&self.grid);
        self.started += 1;
        self.resident += 1;
        true
    }

    fn give_turn(&mut self, place: usize, index: usize) -> Checked {
        let steps = match &mut self.grid.random {
            // A repeat is easier to see without chance.
            Some(random) if !self.watchdog.is_watching() => {
                let longest = [16, 256, TURN_STEPS][random.usize(..3)];
                random.u64(1..=longest)
            }
            _ => TURN_STEPS,
        };
        let cluster = self.clusters[place].as_mut().expect("only resident warps are queued");
        if self.grid.hunt.as_mut().is_some_and(|hunt| hunt.holds_back(cluster.warps[index].id)) {
            self.queue.push((place, index));
            return Ok(());
        }
        let pause = Executor::new(self.program, self.device, &mut self.grid, cluster, index)
            .run_turn(steps)?;
        self.watchdog.end_turn(&cluster.warps[index], pause, self.program);
        match pause {
            Pause::Blocked if cluster.warps[index].live == 0 => {
                cluster.finish_warp(index, &mut self.grid)?
            }
            Pause::Blocked => cluster.arrive(index, &self.grid)?,
            Pause::OutOfTime if self.grid.run.steps >= self.grid.step_limit => {
                return Err(self.stalled(Stall::OutOfSteps));
            }
            Pause::OutOfTime | Pause::Spinning => self.queue.push((place, index)),
        }
        self.queue.extend(cluster.woken.drain(..).map(|warp| (place, warp)));
        if let Some(cluster) = self.clusters[place].take_if(|cluster| cluster.is_finished()) {
            cluster.retire(&mut self.grid);
            self.resident -= 1;
        }
        Ok(())
    }

    fn stalled(&self, stall: Stall) -> Box<Finding> {
        let mut clusters: Vec<_> = self.clusters.iter().flatten().collect();
        clusters.sort_by_key(|cluster| cluster.serial);
        stall::report(stall, &clusters, self.started, &self.grid).into()
    }
}
