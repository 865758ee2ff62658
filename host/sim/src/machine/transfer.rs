//! Asynchronous accesses: checking them when they start, and later accesses against them.
//!
//! The bytes move at once. What stays behind is a claim on them, which lasts for each thread until
//! it is ordered after a wait that showed the operation complete.

use std::ops::Range;
use std::rc::Rc;

use super::access::{Batch, Home};
use super::block::{Block, Underway};
use super::executor::Executor;
use super::flow::Checked;
use super::grid::Claims;
use super::span::Span;
use crate::FindingKind;
use crate::lanes::{self, Mask};
use crate::race::{
    Access, Clock, Completion, Conflict, Effect, Fenced, Flight, Hazard, HistoryKey, Kind,
    Observer, Proxy, Stamp, ThreadId, Time, Topology, Witnesses,
};

/// How many asynchronous reads or reductions of one piece of memory are remembered.
const SHARED_READERS: usize = 32;
const GLOBAL_READERS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// `cp.async`, which needs no proxy fence and may outlive its block.
    Small,
    /// `st.async` and `red.async`.
    Remote,
    /// Bulk and tensor copies.
    Bulk,
    Matrix,
}

/// One thread's asynchronous operation.
pub struct Transfer {
    pub lane: usize,
    pub engine: Engine,
    pub completion: Completion,
}

/// A read of shared memory by the tensor cores. Clones stand for the same read.
#[derive(Clone, Default)]
pub struct AsyncRead(Rc<Witnesses>);

pub(super) fn observer<'a>(
    thread: ThreadId,
    now: Time,
    view: &'a Clock,
    block: &'a Block,
    topology: &'a Topology,
) -> Observer<'a> {
    Observer { thread, now, view, block: &block.order, topology, is_private: false }
}

impl Executor<'_> {
    pub(super) fn observer(&self, lane: usize) -> Observer<'_> {
        let thread = self.warp.id.thread(lane);
        let view = self.warp.order.view(lane);
        observer(thread, self.timeline.now, view, &self.blocks[self.warp.rank], &self.grid.topology)
    }

    pub(super) fn key_of(&self, home: Home) -> Option<HistoryKey> {
        match home {
            _ if !self.grid.checks => None,
            Home::ReadOnly { .. } | Home::Local => None,
            Home::Global { slot } => Some(HistoryKey::Global { slot }),
            Home::Shared { rank, variable } => {
                Some(HistoryKey::Shared { block: self.block_of_rank(rank), variable })
            }
        }
    }

    /// Starts one side of a transfer.
    pub fn claim(&mut self, transfer: &Transfer, span: Span, kind: Kind) -> Checked {
        self.claim_span(transfer, span, kind, false)
    }

    /// The same for the side that is to get these bytes.
    pub fn claim_to_write(&mut self, transfer: &Transfer, span: Span, bytes: &[u8]) -> Checked {
        let is_unchanged = self.region(span.home).bytes(span.range()) == bytes;
        self.claim_span(transfer, span, Kind::weak(Effect::Write), is_unchanged)
    }

    fn claim_span(
        &mut self,
        transfer: &Transfer,
        span: Span,
        kind: Kind,
        is_unchanged: bool,
    ) -> Checked {
        self.grid.changes += 1;
        self.claim_ranges(transfer, span.home, [span.range()].into_iter(), kind, is_unchanged)?;
        if let (Home::Shared { rank, .. }, Engine::Bulk | Engine::Remote) =
            (span.home, transfer.engine)
            && self.grid.checks
        {
            let thread = self.warp.id.thread(transfer.lane);
            let completion = transfer.completion.clone();
            let underway = &mut self.blocks[rank].underway;
            if underway.len() == underway.capacity() {
                underway.retain(|it| !it.completion.is_seen(it.effect));
                underway.reserve(underway.len());
            }
            underway.push(Underway { completion, effect: kind.effect, thread, point: self.point });
        }
        Ok(())
    }

    /// In place of [`track`](Self::track), for `bytes` at each address of a batch that the tensor
    /// cores read until [`end_async_read`](Self::end_async_read).
    pub fn track_async_read(&mut self, batch: &Batch, bytes: usize, read: &AsyncRead) -> Checked {
        let lane = lanes::first(batch.lanes);
        let completion = Completion::Event(read.0.clone());
        let transfer = Transfer { lane, engine: Engine::Matrix, completion };
        let ranges = batch.each().map(|(_, start)| start..start + bytes);
        self.claim_ranges(&transfer, batch.home, ranges, Kind::weak(Effect::Read), false)
    }

    /// Tells `lanes` that the read is over.
    pub fn end_async_read(&mut self, read: &AsyncRead, lanes: Mask) {
        read.0.add(self.epoch(lanes));
    }

    fn claim_ranges(
        &mut self,
        transfer: &Transfer,
        home: Home,
        ranges: impl Iterator<Item = Range<usize>> + Clone,
        kind: Kind,
        is_unchanged: bool,
    ) -> Checked {
        let Some(key) = self.key_of(home) else { return Ok(()) };
        let lane = transfer.lane;
        if let Home::Global { slot } = home {
            self.touch(slot, kind.usage(), 1 << lane, ranges.clone().map(|range| (lane, range)))?;
        }
        if let Some(hunt) = self.grid.hunt.as_mut().filter(|_| kind.effect.writes()) {
            ranges.clone().for_each(|range| hunt.overwrite(key, range));
        }
        let is_shared = matches!(home, Home::Shared { .. });
        let site = self.grid.site_id(self.point);
        let thread = self.warp.id.thread(lane);
        let now = self.timeline.now;
        let mut view = self.warp.order.view(lane).clone();
        if kind.effect.writes() && is_shared {
            view.join(&self.blocks[self.warp.rank].released_from_afar);
        }
        let access = Access { kind, site, is_unchanged: false, is_non_coherent: false };
        let proxy = if is_shared { Proxy::AsyncShared } else { Proxy::AsyncGlobal };
        // This comes first, since a write clears what it inspects; but a race is the better finding.
        let mut unfenced = match transfer.engine {
            Engine::Bulk | Engine::Matrix => self.find_unfenced(
                key,
                ranges.clone(),
                kind,
                proxy,
                &Observer { view: &view, ..self.observer(lane) },
            ),
            Engine::Small | Engine::Remote => None,
        };
        while let Some(history) = self.grid.histories.get_mut(&key)
            && let observer =
                observer(thread, now, &view, &self.blocks[self.warp.rank], &self.grid.topology)
            && let Err((conflict, offset)) =
                ranges.clone().try_for_each(|range| history.inspect(range, &access, &observer))
        {
            unfenced = None;
            self.raise_race(conflict, kind, lane, home, offset)?;
        }
        while let Some(Claims { flights, .. }) = self.grid.claims.get(&key)
            && let observer = (Observer { view: &view, ..self.observer(lane) })
            && let Some(found) = ranges
                .clone()
                .find_map(|it| flights.find(it, &Access { is_unchanged, ..access }, &observer))
        {
            self.raise_too_early(found, &access, lane, home)?;
        }
        let Claims { flights, stamps } = self.grid.claims.entry(key).or_default();
        let completion = transfer.completion.clone();
        let most = if is_shared { SHARED_READERS } else { GLOBAL_READERS };
        flights.add(
            ranges.clone(),
            &Flight { effect: kind.effect, thread, site, completion },
            most,
        );
        match (transfer.engine, kind.effect) {
            (Engine::Small, Effect::Write) if self.grid.has_proxies => {
                ranges.for_each(|range| stamps.set(range, Stamp { thread, time: now, site }));
            }
            (_, Effect::Write) => ranges.for_each(|range| stamps.clear(range)),
            _ => {}
        }
        unfenced.map_or(Ok(()), |earlier| self.raise_unfenced(earlier, kind, proxy, home, lane))
    }

    /// Checks the read of a tensor map, which goes through a proxy of its own.
    pub fn check_tensor_map(&mut self, span: Span, lane: usize) -> Checked {
        let (Some(key), read) = (self.key_of(span.home), Kind::weak(Effect::Read)) else {
            return Ok(());
        };
        for proxy in [Proxy::TensorMapRelease, Proxy::TensorMapAcquire] {
            let ranges = [span.range()].into_iter();
            if let Some(write) = self.find_unfenced(key, ranges, read, proxy, &self.observer(lane))
            {
                return self.raise_unfenced(write, read, proxy, span.home, lane);
            }
        }
        Ok(())
    }

    /// An ordinary access that conflicts with one through `proxy`, and has no fence after it.
    fn find_unfenced(
        &self,
        key: HistoryKey,
        mut ranges: impl Iterator<Item = Range<usize>> + Clone,
        kind: Kind,
        proxy: Proxy,
        observer: &Observer,
    ) -> Option<(Conflict, usize)> {
        let mut fenced = Fenced::new(&self.grid.fences, proxy, observer);
        let claims = self.grid.claims.get(&key);
        if let Some((Stamp { thread, site, .. }, offset)) =
            claims.and_then(|it| it.stamps.find_unfenced(ranges.clone(), &mut fenced))
        {
            let kind = Kind::weak(Effect::Write);
            return Some((Conflict { hazard: Hazard::Race, thread, site, kind }, offset));
        }
        let history = self.grid.histories.get(&key).filter(|_| kind.effect == Effect::Write)?;
        ranges.find_map(|range| history.find_unknown(range, |epoch| fenced.knows(epoch)))
    }

    #[cold]
    fn raise_unfenced(
        &mut self,
        (earlier, offset): (Conflict, usize),
        kind: Kind,
        proxy: Proxy,
        home: Home,
        lane: usize,
    ) -> Checked {
        let fault = (Hazard::Unfenced, self.grid.site_id(self.point), earlier.site);
        if !self.grid.is_new(fault) {
            return Ok(());
        }
        let help = match proxy {
            Proxy::AsyncShared => {
                "put `fence.proxy.async.shared::cta` after the ordinary reads and writes, and before \
                 the barrier or the arrival that follows them"
            }
            Proxy::AsyncGlobal => "put `fence.proxy.async.global` between that access and this",
            Proxy::TensorMapRelease => {
                "publish an edited map with `tensormap.cp_fenceproxy` or \
                 `fence.proxy.tensormap::generic.release`, ordered before its use"
            }
            Proxy::TensorMapAcquire => {
                "put `fence.proxy.tensormap::generic.acquire` between a map's publication and its use"
            }
        };
        let (theirs, ours) = (earlier.kind.effect.noun(), kind.effect.noun());
        let message =
            format!("no proxy fence after the {theirs} at {}", self.describe(home, offset));
        let point = self.grid.point_of(earlier.site);
        let action = format!("{ours}s it through another proxy here");
        let finding = self
            .finding(FindingKind::ProxyFence, message, lane, &action)
            .at(self.grid.site(point, earlier.thread, &format!("{theirs}s here")));
        self.grid.raise(fault, finding.help(help))
    }

    /// Hands what `lanes` have done or seen on to a proxy.
    pub fn proxy_fence(&mut self, proxy: Proxy, lanes: Mask) {
        if self.grid.has_proxies {
            let epoch = self.epoch(lanes);
            let mut view = Clock::default();
            self.warp.order.gather(lanes, &mut view);
            self.grid.fences.add(proxy, epoch, view);
            self.timeline.tick(crate::race::Scope::Block);
        }
    }

    /// Checks ordinary accesses against the claims on their region, and stamps their writes.
    pub(super) fn respect_claims(
        &mut self,
        key: HistoryKey,
        batch: &Batch,
        kind: Kind,
        bytes: usize,
    ) -> Checked {
        let site = self.grid.site_id(self.point);
        let access = Access { kind, site, is_unchanged: false, is_non_coherent: false };
        while let Some(Claims { flights, .. }) = self.grid.claims.get(&key)
            && let Some((found, lane)) = batch.each().find_map(|(lane, start)| {
                Some((flights.find(start..start + bytes, &access, &self.observer(lane))?, lane))
            })
        {
            self.raise_too_early(found, &access, lane, batch.home)?;
        }
        if self.grid.has_proxies && kind.effect.writes() {
            let time = self.timeline.now;
            let stamps = &mut self.grid.claims.entry(key).or_default().stamps;
            for (lane, start) in batch.each() {
                stamps.set(
                    start..start + bytes,
                    Stamp { thread: self.warp.id.thread(lane), time, site },
                );
            }
        }
        Ok(())
    }

    #[cold]
    fn raise_too_early(
        &mut self,
        (hazard, flight, offset): (Hazard, Flight, usize),
        &Access { kind, site, .. }: &Access,
        lane: usize,
        home: Home,
    ) -> Checked {
        if hazard == Hazard::SameValue {
            let earlier = Conflict { hazard, thread: flight.thread, site: flight.site, kind };
            return self.raise_race(earlier, kind, lane, home, offset);
        }
        let ours = kind.effect.noun();
        let theirs = flight.effect.noun();
        let place = self.describe(home, offset);
        let message =
            format!("a {ours} at {place}, while an asynchronous {theirs} of it may be in flight");
        let help = match flight.completion {
            _ if flight.completion.is_seen(flight.effect) => {
                "a wait has shown its end, but nothing orders this after that wait; wait too, or \
                 put a barrier after the wait"
            }
            Completion::Event(_) => {
                "first wait for its phase of the mbarrier, or its `wgmma` group"
            }
            Completion::Queued { .. } => {
                "commit it to a group, and wait with a count that covers that group; a `.read` wait \
                 frees only the source"
            }
        };
        let start = format!("starts the {theirs} here");
        let finding = self
            .finding(FindingKind::InFlight, message, lane, &format!("{ours}s here"))
            .at(self.grid.site(self.grid.point_of(flight.site), flight.thread, &start));
        self.grid.raise((hazard, site, flight.site), finding.help(help))
    }
}
