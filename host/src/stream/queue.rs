//! The streams of a device, or of one capture. All work passes through here, so that none meets other
//! work on the same memory.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use ptxkit_ptx::Usage;
use ptxkit_ptx::order::{Access, Clock, Order, Use};

use super::call::Call;
use crate::Error;
use crate::backend::{Backend, Handle, Home, lock};

/// The number of a device's main stream.
pub const MAIN: usize = 0;

thread_local! {
    /// The address of the queue of the device for which this thread is capturing a graph.
    pub static CAPTURING: Cell<usize> = const { Cell::new(0) };
}

/// An event of the back end, and the work that it comes after.
pub struct Marker {
    backend: Arc<dyn Backend>,
    pub handle: Handle,
    clock: Clock,
}

impl Drop for Marker {
    fn drop(&mut self) {
        self.backend.destroy_event(self.handle);
    }
}

enum Lane {
    Open {
        handle: Handle,
        is_lent: bool,
    },
    /// The stream is gone, but its work may not be over.
    Closed(Arc<Marker>),
    /// So it is here, and no event could be recorded after that work.
    Lost,
    Vacant,
}

struct State {
    lanes: Vec<Lane>,
    order: Order<Call>,
}

pub struct Queue {
    backend: Arc<dyn Backend>,
    is_gpu: bool,
    state: Mutex<State>,
}

fn foreign_capture() -> Error {
    Error::Stream(
        "cannot wait while another library captures one of the device's streams, or for a stream that was \
         dropped during such a capture: wait before the capture begins"
            .into(),
    )
}

impl Queue {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        let is_gpu = backend.is_gpu();
        // On the simulator, a coarse history would give false findings.
        let order = if is_gpu { Order::coarse() } else { Order::default() };
        Self { backend, is_gpu, state: Mutex::new(State { lanes: Vec::new(), order }) }
    }

    /// Gives the stream its number. One of our own starts after the main stream's work so far.
    pub fn open(&self, handle: Handle, is_lent: bool, follows_main: bool) -> Result<usize, Error> {
        let state = &mut *lock(&self.state);
        self.vacate(state);
        let vacant = state.lanes.iter().position(|lane| matches!(lane, Lane::Vacant));
        let stream = vacant.unwrap_or_else(|| {
            state.order.add_stream();
            state.lanes.push(Lane::Vacant);
            state.lanes.len() - 1
        });
        if follows_main && let Some(marker) = self.marker(state, MAIN)? {
            self.backend.wait(handle, marker.handle)?;
            state.order.follow(stream, &marker.clock);
        }
        state.lanes[stream] = Lane::Open { handle, is_lent };
        Ok(stream)
    }

    /// Frees the numbers of dropped streams whose work is over.
    fn vacate(&self, State { lanes, order }: &mut State) {
        for (stream, lane) in lanes.iter_mut().enumerate() {
            let Lane::Closed(marker) = lane else { continue };
            // The simulator is always done, and to learn that here would hide a missing event. On a card the
            // event also covers what other libraries have queued.
            let is_over = match self.is_gpu {
                true => self.backend.is_done(marker.handle).unwrap_or(false),
                false => order.is_idle(stream),
            };
            if is_over {
                if self.is_gpu {
                    order.finish(&marker.clock);
                }
                *lane = Lane::Vacant;
            }
        }
    }

    pub fn close(&self, stream: usize) {
        let state = &mut *lock(&self.state);
        let Lane::Open { handle, is_lent } = state.lanes[stream] else { return };
        let fallback = if state.order.is_idle(stream) { Lane::Vacant } else { Lane::Lost };
        state.lanes[stream] =
            self.marker(state, stream).ok().flatten().map_or(fallback, Lane::Closed);
        if !is_lent {
            self.backend.destroy_stream(handle);
        }
    }

    /// Ends a capture's use of its streams, and gives what their work does.
    pub fn seal(&self) -> Vec<Access> {
        let mut state = lock(&self.state);
        state.lanes.fill_with(|| Lane::Vacant);
        state.order.summary()
    }

    fn handle(state: &State, stream: usize) -> Result<Handle, Error> {
        match state.lanes[stream] {
            Lane::Open { handle, .. } => Ok(handle),
            _ => Err(Error::Stream(
                "this stream belongs to a capture that has ended: use `Device::new_stream`".into(),
            )),
        }
    }

    fn is_captured_by_others(&self, state: &State, stream: usize) -> Result<bool, Error> {
        match state.lanes[stream] {
            Lane::Open { handle, is_lent: true } => self.backend.is_capturing(handle),
            _ => Ok(false),
        }
    }

    fn record_in(&self, state: &State, stream: usize, is_timed: bool) -> Result<Marker, Error> {
        let handle = self.backend.record(Self::handle(state, stream)?, is_timed)?;
        Ok(Marker {
            backend: self.backend.clone(),
            handle,
            clock: state.order.clock(stream).clone(),
        })
    }

    /// An event after all of the stream's work. There is none to be had while another library captures
    /// the stream, or if it is lost.
    fn marker(&self, state: &State, stream: usize) -> Result<Option<Arc<Marker>>, Error> {
        Ok(match &state.lanes[stream] {
            Lane::Closed(marker) => Some(marker.clone()),
            Lane::Open { .. } if !self.is_captured_by_others(state, stream)? => {
                Some(Arc::new(self.record_in(state, stream, false)?))
            }
            _ => None,
        })
    }

    pub fn record(&self, stream: usize, is_timed: bool) -> Result<Marker, Error> {
        self.record_in(&lock(&self.state), stream, is_timed)
    }

    pub fn wait(&self, stream: usize, marker: &Marker) -> Result<(), Error> {
        let mut state = lock(&self.state);
        self.backend.wait(Self::handle(&state, stream)?, marker.handle)?;
        if !self.is_captured_by_others(&state, stream)? {
            state.order.follow(stream, &marker.clock);
        }
        Ok(())
    }

    /// Makes a stream wait for all that another has been given.
    fn wait_for_stream(&self, state: &mut State, stream: usize, other: usize) -> Result<(), Error> {
        let marker = self.marker(state, other)?.ok_or_else(foreign_capture)?;
        self.backend.wait(Self::handle(state, stream)?, marker.handle)?;
        state.order.follow(stream, &marker.clock);
        Ok(())
    }

    /// Where an event is missing, the simulator reports that and a card supplies one.
    fn resolve_rivals(
        &self,
        state: &mut State,
        stream: usize,
        access: &Access,
        call: Call,
    ) -> Result<(), Error> {
        while let Some((address, rival)) = state.order.rival(Some(stream), access) {
            let label = |stream: usize, usage: Usage, call: Call, when: &str| {
                let name = if stream == MAIN {
                    "the first stream".into()
                } else {
                    format!("stream {stream}")
                };
                (format!("{} on {name} {} it{when}", call.what, usage.verb()), call.location)
            };
            let calls = [
                label(stream, access.usage, call, ""),
                label(rival.stream, rival.usage, rival.call, ", and was queued earlier"),
            ];
            if let Some(finding) = self.backend.stream_race(address, calls) {
                return Err(finding);
            }
            self.wait_for_stream(state, stream, rival.stream)?;
        }
        Ok(())
    }

    /// Queues `work`, which makes these accesses, on the stream whose handle it is given.
    #[inline]
    pub fn submit<T>(
        &self,
        stream: usize,
        accesses: &[Access],
        call: Call,
        work: impl FnOnce(Handle) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.submit_in(&mut lock(&self.state), stream, accesses, call, work)
    }

    /// As `submit`, for work that the back end itself puts after `earlier`.
    pub fn submit_after(
        &self,
        stream: usize,
        earlier: &Clock,
        accesses: &[Access],
        call: Call,
        work: impl FnOnce(Handle) -> Result<(), Error>,
    ) -> Result<Clock, Error> {
        let state = &mut *lock(&self.state);
        let before = state.order.clock(stream).clone();
        state.order.follow(stream, earlier);
        let outcome = self.submit_in(state, stream, accesses, call, work);
        if outcome.is_err() {
            state.order.rewind(stream, before);
        }
        outcome.map(|()| state.order.clock(stream).clone())
    }

    #[inline]
    fn submit_in<T>(
        &self,
        state: &mut State,
        stream: usize,
        accesses: &[Access],
        call: Call,
        work: impl FnOnce(Handle) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if CAPTURING.get() == std::ptr::from_ref(self).addr() {
            return Err(Error::Stream(format!(
                "{} inside `Device::capture` would run now, and not be in the graph: queue it on one \
                 of the capture's own streams",
                call.what
            )));
        }
        let handle = Self::handle(state, stream)?;
        // Nothing runs now, and whoever captures the stream answers for the graph.
        if self.is_captured_by_others(state, stream)? {
            return work(handle);
        }
        if !self.is_gpu {
            self.backend.forget_finished(handle, state.order.unfinished(stream));
            // After a finding the work has not been queued, and must leave no trace.
            accesses.iter().try_for_each(|it| self.resolve_rivals(state, stream, it, call))?;
        }
        state.order.advance(stream);
        for access in accesses {
            if !state.order.note_if_repeated(stream, access, call) {
                self.resolve_rivals(state, stream, access, call)?;
                state.order.note(stream, access, call);
            }
        }
        work(handle)
    }

    /// Checks what the stream's latest kernel has reached by other ways than `declared`, where the back
    /// end can tell.
    pub fn check_undeclared(
        &self,
        stream: usize,
        declared: &[Access],
        call: Call,
    ) -> Result<(), Error> {
        let state = &mut *lock(&self.state);
        if state.lanes.len() == 1 {
            return Ok(());
        }
        for (addresses, usage) in self.backend.touched(Self::handle(state, stream)?) {
            let covers = |it: &Access| {
                it.addresses.start <= addresses.start && addresses.end <= it.addresses.end
            };
            if !declared.iter().any(covers) {
                let access = Access { addresses, usage };
                self.resolve_rivals(state, stream, &access, call)?;
                state.order.note(stream, &access, call);
            }
        }
        Ok(())
    }

    /// In another library's graph, memory from the pool would be allocated again at each replay.
    pub fn can_use_pool(&self, stream: usize) -> Result<bool, Error> {
        Ok(self.backend.has_pool() && !self.is_captured(stream)?)
    }

    /// Whether another library is capturing the stream.
    pub fn is_captured(&self, stream: usize) -> Result<bool, Error> {
        self.is_captured_by_others(&lock(&self.state), stream)
    }

    /// Takes memory from the pool. To other streams that counts as a write.
    pub fn alloc(&self, stream: usize, bytes: usize, call: Call) -> Result<u64, Error> {
        let state = &mut *lock(&self.state);
        let take = |handle| self.backend.alloc(bytes, Home::Pool(handle));
        let address = self.submit_in(state, stream, &[], call, take)?;
        state.order.note(stream, &Access::new(address, bytes.max(1), Usage::Write), call);
        Ok(address)
    }

    /// Gives memory back to the pool, on a stream that uses it, after its use on all others.
    pub fn free(&self, addresses: Range<u64>) -> Result<(), Error> {
        let state = &mut *lock(&self.state);
        let is_open = |it: &&Use<Call>| matches!(state.lanes[it.stream], Lane::Open { .. });
        let latest = state.order.uses(&addresses).map(|(_, it)| it).filter(is_open).last();
        let stream = latest.map_or(MAIN, |it| it.stream);
        let access = Access { addresses, usage: Usage::Write };
        if self.is_captured_by_others(state, stream)? {
            return Err(foreign_capture());
        }
        while let Some((_, rival)) = state.order.rival(Some(stream), &access) {
            self.wait_for_stream(state, stream, rival.stream)?;
        }
        self.backend.free(access.addresses.start, Home::Pool(Self::handle(state, stream)?));
        state.order.forget(access.addresses);
        Ok(())
    }

    /// Forgets memory that no queued work uses, before its addresses go to another buffer.
    pub fn forget(&self, addresses: Range<u64>) {
        lock(&self.state).order.forget(addresses);
    }

    pub fn is_done(&self, marker: &Marker) -> Result<bool, Error> {
        let is_done = self.backend.is_done(marker.handle)?;
        if is_done {
            lock(&self.state).order.finish(&marker.clock);
        }
        Ok(is_done)
    }

    // The calls below wait without the lock, so that other threads can go on queueing.

    pub fn synchronize_marker(&self, marker: &Marker) -> Result<(), Error> {
        self.backend.synchronize_event(marker.handle)?;
        lock(&self.state).order.finish(&marker.clock);
        Ok(())
    }

    pub fn synchronize_stream(&self, stream: usize) -> Result<(), Error> {
        let state = lock(&self.state);
        if self.is_captured_by_others(&state, stream)? {
            return Err(foreign_capture());
        }
        let handle = Self::handle(&state, stream)?;
        let clock = state.order.clock(stream).clone();
        drop(state);
        self.backend.synchronize_stream(handle)?;
        lock(&self.state).order.finish(&clock);
        Ok(())
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        let state = lock(&self.state);
        let everything = state.order.everything();
        let others =
            (MAIN + 1..state.lanes.len()).filter(|&it| !matches!(state.lanes[it], Lane::Vacant));
        let markers: Result<Vec<_>, _> =
            others.map(|stream| self.marker(&state, stream)?.ok_or_else(foreign_capture)).collect();
        drop(state);
        // A kernel's failure, which also keeps events from being recorded, is the better error.
        let markers = markers.or_else(|error| self.synchronize_stream(MAIN).and(Err(error)))?;
        markers.iter().try_for_each(|marker| self.backend.synchronize_event(marker.handle))?;
        self.synchronize_stream(MAIN)?;
        lock(&self.state).order.finish(&everything);
        Ok(())
    }

    /// Waits until the host may make this access.
    pub fn synchronize_for(&self, access: &Access) -> Result<(), Error> {
        loop {
            let state = lock(&self.state);
            let Some((_, rival)) = state.order.rival(None, access) else { return Ok(()) };
            let marker = self.marker(&state, rival.stream)?.ok_or_else(foreign_capture)?;
            drop(state);
            self.synchronize_marker(&marker)?;
        }
    }
}
