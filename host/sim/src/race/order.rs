//! Release and acquire: what each thread knows, and what a strong write carries.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Clock, Epoch, Scope, ThreadId, Topology};
use crate::lanes::{self, Mask};

/// One clock for each [`Scope`].
type ByScope = [Clock; 3];

/// The memory semantics of an access or a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ordering {
    pub scope: Scope,
    pub acquires: bool,
    pub releases: bool,
}

/// What the release patterns that end in a location's value have published.
#[derive(Clone, Default)]
pub struct Released {
    device: Clock,
    /// For readers near the writer: a scope, a block in it, and what was released to it.
    nearby: SmallVec<[(Scope, u32, Clock); 1]>,
    /// A thread's own plain write continues its release pattern; any other ends it.
    releaser: Option<ThreadId>,
}

impl Released {
    /// What a thread of `block` can acquire, each with the scope that it takes.
    fn visible(&self, block: u32, topology: &Topology) -> impl Iterator<Item = (Scope, &Clock)> {
        let nearby = self.nearby.iter().filter_map(move |(scope, writer, clock)| {
            (topology.distance(*writer, block) <= *scope).then_some((*scope, clock))
        });
        [(Scope::Device, &self.device)].into_iter().chain(nearby)
    }

    /// Adds what threads outside `block` have released, at whatever scope, to `clock`.
    pub fn gather_foreign(&self, block: u32, clock: &mut Clock) {
        for (scope, writer, released) in &self.nearby {
            if *writer != block || *scope != Scope::Block {
                clock.join(released);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.device.is_empty() && self.nearby.is_empty()
    }

    /// Adds all that `other` carries, on behalf of `thread`.
    pub fn merge(&mut self, other: &Self, thread: ThreadId, topology: &Topology) {
        self.releaser = Some(thread);
        self.device.join(&other.device);
        for (scope, block, clock) in &other.nearby {
            self.add_nearby(*scope, *block, clock, topology);
        }
    }

    pub fn overwrite(&mut self, thread: ThreadId) {
        if self.releaser != Some(thread) {
            *self = Self::default();
        }
    }

    fn add(&mut self, thread: ThreadId, scope: Scope, clock: &Clock, topology: &Topology) {
        self.releaser = Some(thread);
        if scope == Scope::Device {
            return self.device.join(clock);
        }
        self.add_nearby(scope, thread.warp().block(), clock, topology);
    }

    fn add_nearby(&mut self, scope: Scope, block: u32, clock: &Clock, topology: &Topology) {
        let is_ours = |entry: &&mut (Scope, u32, Clock)| {
            entry.0 == scope && topology.distance(entry.1, block) <= scope
        };
        if let Some((_, _, released)) = self.nearby.iter_mut().find(is_ours) {
            return released.join(clock);
        }
        self.nearby.retain(|(_, writer, _)| topology.exported(*writer).is_none());
        self.nearby.push((scope, block, clock.clone()));
    }
}

#[derive(Clone, Default)]
struct LaneOrder {
    view: Clock,
    /// What the last release fence of at least each scope covered.
    fenced: ByScope,
    /// What an acquire fence of each scope would gain from the strong reads so far.
    pending: ByScope,
}

/// What has happened before each lane of a warp.
#[derive(Default)]
pub struct WarpOrder {
    /// The view of every lane outside `apart`.
    common: Clock,
    apart: Mask,
    /// Empty until a lane needs state of its own.
    lanes: Vec<LaneOrder>,
}

impl WarpOrder {
    #[inline]
    pub fn view(&self, lane: usize) -> &Clock {
        if lanes::contains(self.apart, lane) { &self.lanes[lane].view } else { &self.common }
    }

    /// Whether all of `lanes` are sure to have one view.
    pub fn is_united(&self, lanes: Mask) -> bool {
        self.apart & lanes == 0
    }

    /// Adds the views of `lanes` to `clock`.
    pub fn gather(&self, lanes: Mask, clock: &mut Clock) {
        if lanes & !self.apart != 0 {
            clock.join(&self.common);
        }
        for lane in lanes::each(lanes & self.apart) {
            clock.join(&self.lanes[lane].view);
        }
    }

    /// Adds what the release fences of `lanes` have covered at `scope` to `clock`.
    pub fn gather_fenced(&self, lanes: Mask, scope: Scope, clock: &mut Clock) {
        for order in lanes::each(lanes).filter_map(|lane| self.lanes.get(lane)) {
            clock.join(&order.fenced[scope as usize]);
        }
    }

    /// Gives every lane one view, which must include all of theirs.
    pub fn unite(&mut self, view: Clock) {
        self.common = view;
        self.apart = 0;
    }

    pub fn acquire_all(&mut self, clock: &Clock) {
        self.common.join(clock);
        for lane in lanes::each(self.apart) {
            self.lanes[lane].view.join(clock);
        }
    }

    /// `bar.warp.sync` among the lanes of `members`.
    pub fn synchronise(&mut self, members: Epoch, live: Mask) {
        let mut view = Clock::default();
        self.gather(members.lanes, &mut view);
        view.add(members);
        if members.lanes == live {
            return self.unite(view);
        }
        for lane in lanes::each(members.lanes) {
            self.own(lane).view = view.clone();
        }
    }

    /// A fence by the lanes of `epoch`, each for itself.
    pub fn fence(&mut self, epoch: Epoch, ordering: Ordering) {
        let scopes = ..=ordering.scope as usize;
        for lane in lanes::each(epoch.lanes) {
            let LaneOrder { view, fenced, pending } = self.own(lane);
            if ordering.acquires {
                pending[scopes].iter_mut().for_each(|clock| view.join(&std::mem::take(clock)));
            }
            if ordering.releases {
                let mut covered = view.clone();
                covered.add(Epoch { lanes: 1 << lane, ..epoch });
                fenced[scopes].fill(covered);
            }
        }
    }

    /// Notes what a `fence.sc` by `lanes` has put before them.
    pub fn sequence_after(&mut self, lanes: Mask, before: &Rc<Clock>) {
        lanes::each(lanes).for_each(|lane| self.own(lane).view.sequence_after(before));
    }

    /// Whether an acquire fence would tell the lane of anything in `block`.
    pub fn could_acquire(&self, lane: usize, block: u32) -> bool {
        self.lanes.get(lane).is_some_and(|it| it.pending.iter().any(|clock| clock.knows_of(block)))
    }

    /// The read half of a strong access.
    pub fn observe(
        &mut self,
        thread: ThreadId,
        ordering: Ordering,
        released: &Released,
        topology: &Topology,
    ) {
        let order = self.own(thread.lane());
        for (scope, clock) in released.visible(thread.warp().block(), topology) {
            if ordering.acquires && scope <= ordering.scope {
                order.view.join(clock);
            } else {
                order.pending[scope as usize].join(clock);
            }
        }
    }

    /// [`observe`](Self::observe) for the lanes of `epoch`, which keeps a whole warp's view one.
    pub fn observe_together(
        &mut self,
        epoch: Epoch,
        live: Mask,
        ordering: Ordering,
        released: &Released,
        topology: &Topology,
    ) {
        let visible =
            || released.visible(epoch.warp.block(), topology).filter(|it| !it.1.is_empty());
        if epoch.lanes == live
            && visible().all(|(scope, _)| ordering.acquires && scope <= ordering.scope)
        {
            return visible().for_each(|(_, clock)| self.acquire_all(clock));
        }
        for lane in lanes::each(epoch.lanes) {
            self.observe(epoch.warp.thread(lane), ordering, released, topology);
        }
    }

    /// Whether a strong write by `lane` would carry anything.
    pub fn carries(&self, lane: usize, ordering: Ordering) -> bool {
        let has_fenced = |order: &LaneOrder| !order.fenced[Scope::Block as usize].is_empty();
        ordering.releases || self.lanes.get(lane).is_some_and(has_fenced)
    }

    /// The write half of a strong access by the one lane of `epoch`.
    pub fn publish(
        &self,
        epoch: Epoch,
        ordering: Ordering,
        released: &mut Released,
        topology: &Topology,
    ) {
        let lane = lanes::first(epoch.lanes);
        let present = ordering.releases.then(|| {
            let mut view = self.view(lane).clone();
            view.add(epoch);
            view
        });
        // A cluster of one block adds no readers to the block's own.
        let is_distinct = |&scope: &Scope| scope != Scope::Cluster || topology.cluster_blocks > 1;
        for scope in Scope::ALL.into_iter().filter(is_distinct) {
            let fenced = self.lanes.get(lane).map(|order| &order.fenced[scope as usize]);
            let carried = present.as_ref().filter(|_| scope <= ordering.scope).or(fenced);
            if let Some(clock) = carried.filter(|clock| !clock.is_empty()) {
                released.add(epoch.warp.thread(lane), scope, clock, topology);
            }
        }
    }

    fn own(&mut self, lane: usize) -> &mut LaneOrder {
        self.lanes.resize_with(32, LaneOrder::default);
        if !lanes::contains(self.apart, lane) {
            self.lanes[lane].view = self.common.clone();
            self.apart |= 1 << lane;
        }
        &mut self.lanes[lane]
    }
}
