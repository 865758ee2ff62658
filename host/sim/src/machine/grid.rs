//! What all threads of a launch have in common.

use std::sync::Arc;

use fastrand::Rng;
use ptxkit_ptx::LaunchShape;
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Checked;
use super::frames::Frames;
use super::geometry::Geometry;
use super::hunt::Hunt;
use super::log::{Log, Verdict};
use super::point::Point;
use crate::decode::Program;
use crate::memory::SharedLayout;
use crate::poison::OriginId;
use crate::race::{
    Fault, Fences, Flights, Hazard, History, HistoryKey, LAST_SITE, SiteId, Stamps, ThreadId,
    Topology, Trace, Witnesses,
};
use crate::{Chain, Counts, Finding, Run, Settings, Site, Thread};

/// Beyond this many, an access is remembered without its call stack.
const NESTED_SITES: usize = 1 << 22;

/// What asynchronous operations have left on one region.
#[derive(Default)]
pub struct Claims {
    pub flights: Flights,
    pub stamps: Stamps,
}

/// This launch, beside those that may still be running.
#[derive(Default)]
pub struct Overlap {
    pub own: Trace,
    /// Empty unless the launch is dependent.
    pub previous: Chain,
    /// Each block's waits for those.
    pub waits: FxHashMap<u32, Witnesses>,
    /// The blocks that let the next launch start before they have waited.
    pub early_releases: FxHashSet<u32>,
}

pub struct Grid {
    pub overlap: Overlap,
    program: Arc<Program>,
    pub shape: Geometry,
    pub shared: SharedLayout,
    pub checks: bool,
    pub collectives_order_memory: bool,
    pub step_limit: u64,
    /// Absent while the schedule is the plain one.
    pub random: Option<Rng>,
    pub run: Run,
    /// Counts whatever could end another thread's wait, or shows that a thread is not just waiting.
    pub changes: u64,
    pub resident_bytes: u64,
    pub frames: Frames,
    pub topology: Topology,
    pub histories: FxHashMap<HistoryKey, History>,
    /// Whether ordinary writes are stamped, since the kernel also reads through other proxies.
    pub has_proxies: bool,
    pub claims: FxHashMap<HistoryKey, Claims>,
    pub fences: Fences,
    pub origins: FxHashMap<(Point, &'static str), OriginId>,
    pub log: Log,
    pub volatile_is_ordinary: bool,
    pub hunt: Option<Box<Hunt>>,
    /// For each instruction; empty unless the launch is profiled.
    pub counts: Vec<Counts>,
    nested_sites: Vec<Point>,
    nested_site_ids: FxHashMap<Point, SiteId>,
}

impl Grid {
    pub fn new(program: &Arc<Program>, settings: &Settings, launch: &LaunchShape) -> Self {
        let shape = Geometry::new(launch, settings);
        Self {
            overlap: Overlap::default(),
            program: Arc::clone(program),
            topology: Topology::new(shape.cluster_blocks, !settings.allow_same_value_races),
            shape,
            shared: program.shared.with_dynamic(launch.dynamic_shared),
            checks: settings.checks,
            collectives_order_memory: settings.collectives_order_memory,
            step_limit: settings.step_limit,
            random: (settings.seed != 0 || settings.hunt).then(|| Rng::with_seed(settings.seed)),
            run: Run::default(),
            changes: 0,
            resident_bytes: 0,
            frames: Frames::new(program),
            histories: FxHashMap::default(),
            has_proxies: settings.checks
                && program.code.iter().any(|it| it.operation.reads_through_proxy()),
            claims: FxHashMap::default(),
            fences: Fences::default(),
            origins: FxHashMap::default(),
            log: Log::new(settings),
            volatile_is_ordinary: settings.volatile_is_ordinary,
            hunt: settings.hunt.then(|| Hunt::new(settings.seed).into()),
            counts: vec![Counts::default(); if settings.profile { program.code.len() } else { 0 }],
            nested_sites: Vec::new(),
            nested_site_ids: FxHashMap::default(),
        }
    }

    /// Whether a fault is still to be [raised](Self::raise).
    pub fn is_new(&self, fault: Fault) -> bool {
        !self.topology.settled.contains(&fault)
    }

    /// Reports a fault that the launch can survive. It is an error if the launch is to end here.
    #[cold]
    pub fn raise(&mut self, fault: Fault, finding: Finding) -> Checked {
        /// How long a launch goes on after a finding that a later one might explain.
        const STEPS_AFTER_SUSPICION: u64 = 1 << 20;
        self.topology.settled.insert(fault);
        if self.log.add(finding)? == Verdict::LastSuspicion {
            self.step_limit = self.step_limit.min(self.run.steps + STEPS_AFTER_SUSPICION);
            // Threads that write different values may be yet to come.
            self.topology.reports_same_value &= fault.0 != Hazard::SameValue;
        }
        Ok(())
    }

    /// A point in the kernel itself is its own number.
    #[inline]
    pub fn site_id(&mut self, point: Point) -> SiteId {
        let sites = self.program.code.len() + self.nested_sites.len();
        if point.frame == 0 || self.nested_sites.len() >= NESTED_SITES || sites > LAST_SITE as usize
        {
            return point.pc.min(LAST_SITE);
        }
        *self.nested_site_ids.entry(point).or_insert_with(|| {
            self.nested_sites.push(point);
            (self.program.code.len() + self.nested_sites.len() - 1) as SiteId
        })
    }

    pub fn point_of(&self, site: SiteId) -> Point {
        match (site as usize).checked_sub(self.program.code.len()) {
            Some(nested) => self.nested_sites[nested],
            None => Point { pc: site, frame: 0 },
        }
    }

    pub fn thread(&self, thread: ThreadId) -> Thread {
        let warp = thread.warp();
        let shape = &self.shape;
        let index =
            shape.thread_indices[warp.index()].each_ref().map(|axis| axis[thread.lane()] as u32);
        Thread { block: shape.block_index(warp.block()), index }
    }

    /// A site whose label says that `thread` does `action`.
    pub fn site(&self, point: Point, thread: ThreadId, action: &str) -> Site {
        let thread = self.thread(thread);
        Site { thread: Some(thread), ..self.place(point, format!("{thread} {action}")) }
    }

    /// A site with no thread.
    pub fn place(&self, point: Point, label: String) -> Site {
        let Program { image, code, .. } = &*self.program;
        let stack = std::iter::successors(Some(point), |point| self.frames.get(point.frame).call);
        let frames =
            stack.flat_map(|point| image.unit.lines.source_lines(code[point.pc as usize].location));
        let position = code[point.pc as usize].position;
        Site {
            label,
            thread: None,
            ptx_line: image.source.line(position),
            ptx_text: image.source.statement(position),
            frames: frames.take(crate::limits::SOURCE_FRAMES).map(crate::Frame::of).collect(),
        }
    }
}
