//! What threads do at an mbarrier, and what that orders.

use super::access::Home;
use super::block::Block;
use super::executor::Executor;
use super::flow::Checked;
use super::mbarrier::{BarrierPlace, Change, LIMIT, Mbarrier, Visit};
use super::span::Span;
use super::tracking::Semantics;
use super::waiting::Waits;
use crate::decode::AddressSpace;
use crate::lanes::{self, Mask};
use crate::poison::Poison;
use crate::race::{Completion, Effect, Ordering};
use crate::{Finding, FindingKind};

/// What a live barrier's bytes hold, so that a write over them shows.
const LIVE: u64 = u64::from_le_bytes(*b"mbarrier");
/// An acquiring fence reaches back over this many relaxed waits.
const RELAXED_WAITS: usize = 64;

impl Executor<'_> {
    fn misused(&self, message: &str, lane: usize, help: &str) -> Box<Finding> {
        self.finding(FindingKind::InvalidAccess, message, lane, "uses it here").help(help).into()
    }

    fn barrier_memory(
        &mut self,
        space: AddressSpace,
        address: u64,
        lane: usize,
    ) -> Checked<(Span, BarrierPlace)> {
        let span = self.span(space, address, (8, 8), Effect::Update, lane)?;
        let Home::Shared { rank, variable } = span.home else {
            return Err(self.misused("an mbarrier is not in shared memory", lane, "it must be"));
        };
        Ok((span, BarrierPlace { rank, key: (variable, span.start) }))
    }

    pub fn require_own(&self, place: BarrierPlace, lane: usize) -> Checked {
        if place.rank == self.warp.rank {
            return Ok(());
        }
        let help = "other blocks can only arrive at it, and count bytes";
        Err(self.misused("this mbarrier belongs to another block", lane, help))
    }

    pub fn barrier(&mut self, place: BarrierPlace) -> &mut Mbarrier {
        self.blocks[place.rank].mbarriers.get_mut(&place.key).expect("the barrier was just found")
    }

    /// The barrier at an address, which `lanes` must know to be live.
    pub fn find_barrier(
        &mut self,
        space: AddressSpace,
        address: u64,
        lanes: Mask,
    ) -> Checked<BarrierPlace> {
        let lane = lanes::first(lanes);
        let (span, place) = self.barrier_memory(space, address, lane)?;
        let is_intact = self.region(span.home).load(span.start, 8) == LIVE;
        let Some(barrier) = self.blocks[place.rank].mbarriers.get(&place.key).filter(|_| is_intact)
        else {
            let message =
                format!("there is no live mbarrier at {}", self.describe(span.home, span.start));
            let help = "initialise it first, with a barrier before other threads use it, and keep \
                        other writes off its bytes";
            return Err(self.misused(&message, lane, help));
        };
        if !self.grid.checks
            || barrier.fenced_at.is_some_and(|count| count < self.warp.cluster_waits)
        {
            return Ok(place);
        }
        let Some(lane) =
            lanes::each(lanes).find(|&lane| self.observer(lane).knows(barrier.made.0) == 0)
        else {
            return Ok(place);
        };
        let message = "an mbarrier is used with nothing to order that after its initialisation";
        let help = "put a block barrier between; for other blocks, `fence.mbarrier_init` and a cluster barrier";
        let finding = self.finding(FindingKind::DataRace, message, lane, "uses it here");
        Err(finding.at(barrier.origin(self.grid)).help(help).into())
    }

    pub fn check_arrivals(&self, count: u64, lane: usize) -> Checked {
        if (1..LIMIT).contains(&count) {
            return Ok(());
        }
        let message = format!("an mbarrier's count of {count} is not between 1 and {}", LIMIT - 1);
        Err(self.finding(FindingKind::BarrierMismatch, message, lane, "gives it here").into())
    }

    /// Makes a barrier that expects `arrivals`, or with `None` ends one.
    pub fn reset_barrier(
        &mut self,
        space: AddressSpace,
        address: u64,
        arrivals: Option<u64>,
        lane: usize,
    ) -> Checked {
        let (span, place) = self.barrier_memory(space, address, lane)?;
        self.require_own(place, lane)?;
        if let Some(arrivals) = arrivals {
            self.check_arrivals(arrivals, lane)?;
            let barrier = Mbarrier::new(arrivals, (self.epoch(1 << lane), self.point));
            self.blocks[place.rank].mbarriers.insert(place.key, barrier);
            self.region_mut(span.home).store(span.start, 8, LIVE, Poison::NONE);
        } else {
            self.find_barrier(space, address, 1 << lane)?;
            self.blocks[place.rank].mbarriers.remove(&place.key);
            let origin = self.origin("this ends the mbarrier that was there");
            self.region_mut(span.home).undefine(span.range(), origin);
        }
        self.track(&span.batch(lane), &Semantics::weak(Effect::Write, 8), 1 << lane)
    }

    /// Changes a barrier's counts. An arrival with an `ordering` publishes what it covers.
    pub fn signal(
        &mut self,
        place: BarrierPlace,
        change: Change,
        ordering: Option<Ordering>,
        lane: usize,
    ) -> Checked {
        let epoch = self.epoch(1 << lane);
        let point = self.point;
        let barrier =
            self.blocks[place.rank].mbarriers.get_mut(&place.key).expect("it was just found");
        if let Some(ordering) = ordering.filter(|_| self.grid.checks) {
            self.warp.order.publish(
                epoch,
                ordering,
                &mut barrier.current.released,
                &self.grid.topology,
            );
            if place.rank != self.warp.rank {
                let cluster_arrivals = self.warp.cluster_arrivals;
                barrier.current.visit = Some(Visit { epoch, point, cluster_arrivals });
            }
        }
        self.grid.changes += 1;
        barrier.apply(change, (self.warp.id.thread(lane), point), self.grid)
    }

    /// Counts the bytes of a copy into `destination`, and tells how its end will be known.
    pub fn deliver(
        &mut self,
        place: BarrierPlace,
        destination: Span,
        lane: usize,
    ) -> Checked<Completion> {
        if !matches!(destination.home, Home::Shared { rank, .. } if rank == place.rank) {
            let message = "a copy's mbarrier is not in the block that the copy writes to";
            return Err(self.misused(message, lane, "map both addresses to the same rank"));
        }
        let completion = Completion::Event(self.barrier(place).current.witnesses.clone());
        self.signal(
            place,
            Change { delivers: destination.len as u64, ..Change::default() },
            None,
            lane,
        )?;
        Ok(completion)
    }

    /// Whether the phase of this parity has completed. If so, `lanes` acquire it.
    pub fn try_wait(
        &mut self,
        place: BarrierPlace,
        parity: u64,
        ordering: Ordering,
        lanes: Mask,
    ) -> bool {
        let epoch = self.epoch(lanes);
        let Block { mbarriers, released_from_afar, .. } = &mut self.blocks[place.rank];
        let Mbarrier { number, previous, .. } = &mbarriers[&place.key];
        let Waits { failed, relaxed } = &mut self.warp.waits;
        failed.retain_mut(|(waiting, ..)| {
            *waiting &= !lanes;
            *waiting != 0
        });
        if number & 1 == parity & 1 {
            failed.push((lanes, place, self.point));
            self.warp.has_polled = true;
            return false;
        }
        previous.witnesses.see();
        if self.grid.checks {
            if ordering.acquires {
                previous.witnesses.add(epoch);
            } else {
                relaxed.push_front((lanes, previous.witnesses.clone()));
                relaxed.truncate(RELAXED_WAITS);
            }
            let released = &previous.released;
            let topology = &self.grid.topology;
            self.warp.order.observe_together(epoch, self.warp.live, ordering, released, topology);
            released.gather_foreign(epoch.warp.block(), released_from_afar);
        }
        true
    }

    /// An acquiring fence makes witnesses of the relaxed waits before it.
    pub fn acquire_relaxed_waits(&mut self, lanes: Mask) {
        for (waited, witnesses) in &self.warp.waits.relaxed {
            witnesses.add(self.epoch(waited & lanes));
        }
    }

    /// Lets the next cluster barrier publish the barriers that `lanes` have made.
    pub fn fence_barrier_inits(&mut self, lanes: Mask) {
        for barrier in self.blocks[self.warp.rank].mbarriers.values_mut() {
            if barrier.made.0.warp == self.warp.id && barrier.made.0.lanes & lanes != 0 {
                barrier.fenced_at.get_or_insert(self.warp.cluster_arrivals);
            }
        }
    }
}
