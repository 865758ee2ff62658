//! Finds data races by the PTX memory model.
//!
//! Each access is stamped with its thread and its cluster's time, which ticks at every release. A
//! [`Clock`] says up to which time the accesses of each thread are known to have happened before.
//! Clocks are persistent trees, so a barrier gives all its threads one shared value, and only
//! resident threads hold one. A [`History`] keeps, for each word, the accesses that a later one
//! could still race with; as in FastTrack that is mostly one write and one read.
//!
//! An access needs only an [`Observer`], and an ordering only a [`Clock`] to hand over, so other
//! ways to synchronise need nothing new here. Asynchronous accesses are checked against a history,
//! but kept apart in [`Flights`], since they end at a wait and not where they are issued.
//!
//! Departures from the model:
//! - `fence.sc` orders as `fence.acq_rel` does. The order among such fences is an accident of the
//!   schedule, and counting it would hide races. It does bound the values that a load may return.
//! - A relaxed read joins an acquire pattern through a later fence, but not through a later
//!   acquiring read of a newer write.

mod clock;
mod completion;
mod crowd;
mod flight;
mod history;
mod order;
mod paged;
mod proxy;
mod record;
mod sequence;
mod trace;

pub use clock::{Clock, Epoch};
pub use completion::{Completion, Queue, Witnesses};
pub use flight::{Flight, Flights};
pub use history::{History, HistoryKey, Provenance};
pub use order::{Ordering, Released, WarpOrder};
pub use proxy::{Fenced, Fences, Proxy, Stamp, Stamps};
use rustc_hash::FxHashSet;
pub use sequence::Sequence;
pub use trace::{Touch, Trace};

use crate::lanes::Mask;

pub type Time = u32;

/// A block's serial number in the launch, above 10 bits for the thread within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadId(u32);

/// A [`ThreadId`] without the lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WarpId(u32);

impl ThreadId {
    pub fn warp(self) -> WarpId {
        WarpId(self.0 / 32)
    }

    pub fn lane(self) -> usize {
        self.0 as usize % 32
    }
}

impl WarpId {
    pub fn new(block: u32, index: u32) -> Self {
        Self(block * 32 + index)
    }

    pub fn block(self) -> u32 {
        self.0 / 32
    }

    /// Within its block.
    pub fn index(self) -> usize {
        self.0 as usize % 32
    }

    pub fn thread(self, lane: usize) -> ThreadId {
        ThreadId(self.0 * 32 + lane as u32)
    }
}

/// With one device and a host that waits, `.sys` covers the same threads as `.gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Block,
    Cluster,
    Device,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Block, Self::Cluster, Self::Device];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// `atom`
    Update,
    /// `red`, an update whose thread learns nothing.
    Reduce,
}

impl Effect {
    pub fn writes(self) -> bool {
        self != Self::Read
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Update | Self::Reduce => "update",
        }
    }

    pub fn observes(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }
}

/// What decides whether two overlapping accesses may be unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub effect: Effect,
    /// Present for a strong access.
    pub scope: Option<Scope>,
    /// Of one element of a vector.
    pub size: u8,
}

impl Kind {
    pub fn weak(effect: Effect) -> Self {
        Self { effect, scope: None, size: 0 }
    }
}

/// An instruction with its call stack.
pub type SiteId = u32;

pub const LAST_SITE: SiteId = (1 << 25) - 1;

#[derive(Clone, Copy)]
pub struct Access {
    pub kind: Kind,
    pub site: SiteId,
    /// A write that left the bytes as they were.
    pub is_unchanged: bool,
    /// `ld.global.nc`, which may miss even a write that happened before it.
    pub is_non_coherent: bool,
}

/// The faults that a launch can survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    Race,
    SameValue,
    Stale,
    InFlight,
    Unfenced,
    Undefined,
    Early,
}

/// A fault, by the site at which it shows and that of the earlier access or the origin.
pub type Fault = (Hazard, SiteId, u32);

/// The earlier access that a new one conflicts with.
#[derive(Clone, Copy)]
pub struct Conflict {
    pub hazard: Hazard,
    pub thread: ThreadId,
    pub site: SiteId,
    pub kind: Kind,
}

/// The launch's clusters, as far as ordering goes.
pub struct Topology {
    pub cluster_blocks: u32,
    /// For each retired cluster, the last time that it released to other clusters.
    exported: Vec<Option<Time>>,
    /// Off once such a race is allowed, or is already found.
    pub reports_same_value: bool,
    /// Those that are allowed or have been reported, which the checks now pass over.
    pub settled: FxHashSet<Fault>,
}

impl Topology {
    pub fn new(cluster_blocks: u32, reports_same_value: bool) -> Self {
        Self { cluster_blocks, exported: Vec::new(), reports_same_value, settled: <_>::default() }
    }

    pub fn retire(&mut self, cluster: u32, exported: Time) {
        let cluster = cluster as usize;
        if self.exported.len() <= cluster {
            self.exported.resize(cluster + 1, None);
        }
        self.exported[cluster] = Some(exported);
    }

    /// The narrowest scope that holds both blocks.
    pub fn distance(&self, block: u32, other: u32) -> Scope {
        if block == other {
            Scope::Block
        } else if block / self.cluster_blocks == other / self.cluster_blocks {
            Scope::Cluster
        } else {
            Scope::Device
        }
    }

    fn exported(&self, block: u32) -> Option<Time> {
        *self.exported.get((block / self.cluster_blocks) as usize)?
    }

    /// Whether an access can never be ordered before any that is still to come.
    fn is_sealed(&self, warp: WarpId, time: Time) -> bool {
        self.exported(warp.block()).is_some_and(|exported| time > exported)
    }
}

/// What every thread of a block knows, from its last barrier for all of them.
#[derive(Default)]
pub struct BlockOrder {
    pub barrier_time: Time,
    pub view: Clock,
}

/// The time of one cluster.
pub struct Timeline {
    pub now: Time,
    /// When any of its threads last released at device scope.
    pub exported: Time,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { now: 1, exported: 0 }
    }
}

impl Timeline {
    /// Separates what was just released from what follows. A cluster that releases 2^32 times
    /// stops the clock, which can hide races but not invent them.
    pub fn tick(&mut self, scope: Scope) {
        if scope == Scope::Device {
            self.exported = self.now;
        }
        self.now = self.now.saturating_add(1);
    }
}

/// A thread at the moment of an access.
pub struct Observer<'a> {
    pub thread: ThreadId,
    pub now: Time,
    pub view: &'a Clock,
    pub block: &'a BlockOrder,
    pub topology: &'a Topology,
    /// Whether no other block can reach the memory.
    pub is_private: bool,
}

impl Observer<'_> {
    /// Whether an access has happened before every one that is still to come.
    #[inline]
    fn is_past(&self, warp: WarpId, time: Time) -> bool {
        self.is_private
            && time <= self.block.barrier_time
            && warp.block() == self.thread.warp().block()
    }

    /// The lanes of `epoch` whose accesses happened before this one.
    #[inline]
    pub fn knows(&self, epoch: Epoch) -> Mask {
        let warp = self.thread.warp();
        if epoch.warp.block() == warp.block() && epoch.time <= self.block.barrier_time {
            return epoch.lanes;
        }
        let own = if epoch.warp == warp { epoch.lanes & 1 << self.thread.lane() } else { 0 };
        if own == epoch.lanes { own } else { own | self.view.knows(epoch) }
    }
}
