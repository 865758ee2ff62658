//! Hands each access to the race checker.

use super::access::{Batch, Footprint, Home};
use super::executor::Executor;
use super::flow::Checked;
use super::mbarrier::Visit;
use crate::lanes::{self, Mask};
use crate::race::{Access, Conflict, Effect, Epoch, HistoryKey, Kind, Observer, Ordering};

/// What the memory model needs to know about an instruction.
#[derive(Clone, Copy)]
pub struct Semantics {
    pub effect: Effect,
    /// Present for a strong access.
    pub ordering: Option<Ordering>,
    /// The bytes of one element, which is accessed as a whole.
    pub size: u8,
    pub elements: u8,
    pub is_non_coherent: bool,
    pub is_volatile: bool,
}

impl Semantics {
    pub fn weak(effect: Effect, size: u8) -> Self {
        Self {
            effect,
            ordering: None,
            size,
            elements: 1,
            is_non_coherent: false,
            is_volatile: false,
        }
    }

    pub fn footprint(&self) -> Footprint {
        Footprint { bytes: u32::from(self.size) * u32::from(self.elements), effect: self.effect }
    }

    fn kind(&self) -> Kind {
        Kind {
            effect: self.effect,
            scope: self.ordering.map(|ordering| ordering.scope),
            size: self.size,
        }
    }
}

/// A conflict, with the lane and the offset of the new access.
type Collision = (Conflict, usize, usize);

impl Executor<'_> {
    /// Accounts for a batch of accesses, of which those in `changed` altered memory.
    #[inline]
    pub fn track(&mut self, batch: &Batch, semantics: &Semantics, changed: Mask) -> Checked {
        self.grid.changes += u64::from(changed != 0);
        self.warp.has_polled |= semantics.ordering.is_some() && semantics.effect.observes();
        let key = match batch.home {
            _ if !self.grid.checks => return Ok(()),
            Home::ReadOnly { .. } | Home::Local => return Ok(()),
            Home::Global { slot } => {
                let bytes = semantics.footprint().bytes as usize;
                let ranges = batch.each().map(|(lane, start)| (lane, start..start + bytes));
                self.touch(slot, semantics.kind().usage(), batch.lanes, ranges)?;
                HistoryKey::Global { slot }
            }
            Home::Shared { rank, variable } => {
                if rank != self.warp.rank && semantics.ordering.is_none() {
                    let epoch = self.epoch(batch.lanes);
                    let cluster_arrivals = self.warp.cluster_arrivals;
                    let visit = Visit { epoch, point: self.point, cluster_arrivals };
                    self.blocks[rank].visits.insert(self.warp.id, visit);
                }
                HistoryKey::Shared { block: self.block_of_rank(rank), variable }
            }
        };
        if let Some(hunt) = self
            .grid
            .hunt
            .as_mut()
            .filter(|_| semantics.ordering.is_none() && semantics.effect.writes())
        {
            let bytes = semantics.footprint().bytes as usize;
            batch.each().for_each(|(_, start)| hunt.overwrite(key, start..start + bytes));
        }
        if self.grid.has_proxies || !self.grid.claims.is_empty() {
            self.respect_claims(
                key,
                batch,
                semantics.kind(),
                semantics.footprint().bytes as usize,
            )?;
        }
        self.check_races(key, batch, semantics, changed)
    }

    fn check_races(
        &mut self,
        key: HistoryKey,
        batch: &Batch,
        semantics: &Semantics,
        changed: Mask,
    ) -> Checked {
        let mut lanes = batch.lanes;
        while let Err((conflict, lane, offset)) = match semantics.ordering {
            None => self.record_weak(key, batch, lanes, semantics, changed),
            Some(ordering) => self.record_strong(key, batch, lanes, semantics, ordering),
        } {
            self.raise_race(conflict, semantics.kind(), lane, batch.home, offset)?;
            // The lanes before it are done, unless the conflict was in a vector's first elements.
            if semantics.elements == 1 || semantics.ordering.is_some() {
                lanes &= Mask::MAX << lane;
            }
        }
        Ok(())
    }

    fn record_weak(
        &mut self,
        key: HistoryKey,
        batch: &Batch,
        lanes: Mask,
        semantics: &Semantics,
        changed: Mask,
    ) -> Result<(), Collision> {
        let site = self.grid.site_id(self.point);
        let history = self.grid.histories.entry(key).or_default();
        let block = &self.blocks[self.warp.rank].order;
        let topology = &self.grid.topology;
        let kind = semantics.kind();
        let is_non_coherent = semantics.is_non_coherent;
        let size = usize::from(semantics.size);
        let now = self.timeline.now;
        let order = &self.warp.order;
        let is_private = batch.is_shared() && topology.cluster_blocks == 1;
        let observer = |lane| {
            let thread = self.warp.id.thread(lane);
            let view = order.view(lane);
            Observer { thread, now, view, block, topology, is_private }
        };
        let mut access = Access { kind, site, is_unchanged: false, is_non_coherent };
        // One lane may be ordered after a write by having made it. If two are, so is their view.
        let is_plain_read = kind.effect == Effect::Read && order.is_united(lanes);
        let broadcast = is_plain_read.then(|| batch.common_offset()).flatten();
        let followers = broadcast.map_or(0, |_| lanes::without_first(lanes::without_first(lanes)));
        for skip in (0..usize::from(semantics.elements)).map(|element| element * size) {
            let mut left = lanes & !followers;
            if size == 4 && kind.scope.is_none() {
                let offset_of = |lane: usize| batch.offsets[lane] as usize + skip;
                left = history.record_unopposed(
                    left,
                    offset_of,
                    &access,
                    &observer(lanes::first(lanes)),
                );
            }
            for (lane, start) in batch.among(left) {
                access.is_unchanged = !lanes::contains(changed, lane);
                let recorded = history.record(start + skip, &access, &observer(lane));
                recorded.map_err(|conflict| (conflict, lane, start + skip))?;
            }
            if let Some(start) = broadcast.filter(|_| followers != 0) {
                let first = observer(lanes::first(followers));
                history.repeat_read(start + skip, &access, followers, &first);
            }
        }
        Ok(())
    }

    fn record_strong(
        &mut self,
        key: HistoryKey,
        batch: &Batch,
        lanes: Mask,
        semantics: &Semantics,
        ordering: Ordering,
    ) -> Result<(), Collision> {
        let site = self.grid.site_id(self.point);
        let history = self.grid.histories.entry(key).or_default();
        let block = &self.blocks[self.warp.rank].order;
        let topology = &self.grid.topology;
        let access =
            Access { kind: semantics.kind(), site, is_unchanged: false, is_non_coherent: false };
        let &Semantics { effect, size, elements, .. } = semantics;
        let now = self.timeline.now;
        let warp = self.warp.id;
        let order = &mut self.warp.order;
        for (lane, start) in batch.among(lanes) {
            let thread = warp.thread(lane);
            for offset in (0..elements).map(|element| start + usize::from(element * size)) {
                match history.released(offset, size) {
                    Some(released) if effect.observes() => {
                        order.observe(thread, ordering, released, topology)
                    }
                    Some(released) if effect == Effect::Write => released.overwrite(thread),
                    _ => {}
                }
                let view = order.view(lane);
                let observer = Observer { thread, now, view, block, topology, is_private: false };
                history
                    .record(offset, &access, &observer)
                    .map_err(|conflict| (conflict, lane, offset))?;
                if effect.writes() && order.carries(lane, ordering) {
                    let epoch = Epoch { warp, lanes: 1 << lane, time: now };
                    order.publish(
                        epoch,
                        ordering,
                        history.released_or_default(offset, size),
                        topology,
                    );
                }
            }
        }
        if ordering.releases {
            self.timeline.tick(ordering.scope);
        }
        Ok(())
    }
}
