//! The simulator as a back end. Work runs to its end when it is queued, which is one of the orders that
//! its streams allow.

mod inspect;
mod module;

use std::collections::HashMap;
use std::ops::Range;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ptxkit_ptx::{Signature, Usage};
use ptxkit_sim::{Chain, Settings, Simulator};

use self::module::SimulatedModule;
use crate::backend::{Backend, Handle, Home, Loaded, lock};
use crate::kernels::Embedded;
use crate::{Error, Panic};

/// A launch, a copy or a fill. It is given what may still be running in its stream.
type Work = Box<dyn Fn(&mut Simulator, &mut Chain) -> Result<(), Error> + Send + Sync>;

/// Work in the order that it was captured, each piece with its stream.
type Recording = Vec<(Handle, Work)>;

#[derive(Default)]
struct State {
    simulator: Simulator,
    handles: usize,
    chains: HashMap<Handle, Chain>,
    /// For each stream that is being captured, its graph.
    captured: HashMap<Handle, Handle>,
    graphs: HashMap<Handle, Recording>,
    /// The simulator's steps when each event was recorded.
    events: HashMap<Handle, u64>,
}

impl State {
    fn new_handle(&mut self) -> Handle {
        self.handles += 1;
        Handle(self.handles)
    }

    /// Gives the graph that the streams have been captured into.
    fn end_capture(&mut self, streams: &[Handle]) -> Handle {
        let graphs = streams.iter().filter_map(|stream| self.captured.remove(stream));
        graphs.last().expect("a capture has a stream")
    }
}

pub struct Simulated {
    state: Mutex<State>,
    resident_blocks: u32,
}

impl Simulated {
    pub fn new(settings: Settings) -> Self {
        let resident_blocks = settings.resident_blocks;
        let state = State { simulator: Simulator::new(settings), ..State::default() };
        Self { state: Mutex::new(state), resident_blocks }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn run(&self, stream: Handle, work: Work) -> Result<(), Error> {
        let State { simulator, chains, captured, graphs, .. } = &mut *self.lock();
        match captured.get(&stream) {
            Some(graph) => graphs.entry(*graph).or_default().push((stream, work)),
            None => work(simulator, chains.entry(stream).or_default())?,
        }
        Ok(())
    }

    /// No kernel starts before such work is over.
    fn run_alone(
        &self,
        stream: Handle,
        work: impl Fn(&mut Simulator) -> Result<(), ptxkit_sim::Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.run(
            stream,
            Box::new(move |simulator, chain| {
                *chain = Chain::default();
                Ok(work(simulator)?)
            }),
        )
    }
}

impl Backend for Simulated {
    fn simulator(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }

    fn name(&self) -> &str {
        "the ptxkit simulator"
    }

    fn sm(&self) -> u32 {
        90
    }

    fn multiprocessors(&self) -> u32 {
        self.resident_blocks.max(1)
    }

    fn is_gpu(&self) -> bool {
        false
    }

    fn has_pool(&self) -> bool {
        true
    }

    fn alloc(&self, bytes: usize, home: Home) -> Result<u64, Error> {
        let simulator = &mut self.lock().simulator;
        let address = simulator.alloc(bytes)?;
        if home == Home::Pinned {
            simulator.fill(address, bytes, 0)?;
        }
        Ok(address)
    }

    fn free(&self, address: u64, _: Home) {
        let _ = self.lock().simulator.free(address);
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.lock().simulator.write(address, bytes)?)
    }

    fn read(
        &self,
        address: u64,
        bytes: &mut [u8],
        is_data: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error> {
        Ok(self.lock().simulator.read(address, bytes, is_data)?)
    }

    fn fill(&self, stream: Handle, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        self.run_alone(stream, move |simulator| simulator.fill(address, len, byte))
    }

    fn copy(&self, stream: Handle, to: u64, from: u64, len: usize) -> Result<(), Error> {
        self.run_alone(stream, move |simulator| simulator.copy(to, from, len))
    }

    fn encode_tensor_map(&self, fields: &crate::tensor::Fields) -> Result<[u8; 128], Error> {
        Ok(fields.map.encode())
    }

    fn load(
        self: Arc<Self>,
        ptx: &str,
        _: Option<Embedded>,
    ) -> Result<(Box<dyn Loaded>, Vec<Signature>), Error> {
        let (module, signatures) = SimulatedModule::load(self, ptx)?;
        Ok((Box::new(module), signatures))
    }

    fn main_stream(&self) -> Handle {
        Handle::default()
    }

    fn create_stream(&self) -> Result<Handle, Error> {
        Ok(self.lock().new_handle())
    }

    fn destroy_stream(&self, stream: Handle) {
        self.lock().chains.remove(&stream);
    }

    fn synchronize_stream(&self, _: Handle) -> Result<(), Error> {
        Ok(())
    }

    fn record(&self, _: Handle, _: bool) -> Result<Handle, Error> {
        let mut state = self.lock();
        let event = state.new_handle();
        let steps = state.simulator.steps();
        state.events.insert(event, steps);
        Ok(event)
    }

    fn destroy_event(&self, event: Handle) {
        self.lock().events.remove(&event);
    }

    fn wait(&self, _: Handle, _: Handle) -> Result<(), Error> {
        Ok(())
    }

    fn synchronize_event(&self, _: Handle) -> Result<(), Error> {
        Ok(())
    }

    fn is_done(&self, _: Handle) -> Result<bool, Error> {
        Ok(true)
    }

    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration, Error> {
        let events = &self.lock().events;
        Ok(Duration::from_nanos(events[&end].saturating_sub(events[&start])))
    }

    fn begin_capture(&self, streams: &[Handle]) -> Result<(), Error> {
        let mut state = self.lock();
        let graph = state.new_handle();
        state.captured.extend(streams.iter().map(|&stream| (stream, graph)));
        Ok(())
    }

    fn end_capture(&self, streams: &[Handle], old: Option<Handle>) -> Result<Handle, Error> {
        let mut state = self.lock();
        let new = state.end_capture(streams);
        let recording = state.graphs.remove(&new).unwrap_or_default();
        let graph = old.unwrap_or(new);
        state.graphs.insert(graph, recording);
        Ok(graph)
    }

    fn abandon_capture(&self, streams: &[Handle]) {
        let mut state = self.lock();
        let graph = state.end_capture(streams);
        state.graphs.remove(&graph);
    }

    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<(), Error> {
        let State { simulator, chains, graphs, .. } = &mut *self.lock();
        chains.remove(&stream);
        let mut own_chains = HashMap::new();
        graphs[&graph]
            .iter()
            .try_for_each(|(stream, work)| work(simulator, own_chains.entry(stream).or_default()))
    }

    fn destroy_graph(&self, graph: Handle) {
        self.lock().graphs.remove(&graph);
    }

    fn stream_race(&self, address: u64, calls: [(String, &Location<'_>); 2]) -> Option<Error> {
        let calls = calls.map(|(label, call)| (label, Some(call)));
        Some(Error::Findings(vec![self.lock().simulator.stream_race(address, calls)?]))
    }

    fn forget_finished(&self, stream: Handle, unfinished: u64) {
        if let Some(chain) = self.lock().chains.get_mut(&stream) {
            chain.keep_latest(unfinished as usize);
        }
    }

    fn touched(&self, stream: Handle) -> Vec<(Range<u64>, Usage)> {
        self.lock().chains.get(&stream).into_iter().flat_map(Chain::touched).collect()
    }
}

impl From<ptxkit_sim::Error> for Error {
    fn from(error: ptxkit_sim::Error) -> Self {
        use ptxkit_sim::Error as Sim;
        match error {
            Sim::Ptx { line, column, message } => {
                Self::Load(format!("line {line}, column {column}: {message}"))
            }
            Sim::Launch(message) => Self::Launch(message),
            Sim::Memory(message) => Self::Memory(message),
            Sim::Findings(findings) => match findings.first().and_then(|f| f.assertion.clone()) {
                Some(ptxkit_sim::Assertion { message, file, line, block, thread, .. }) => {
                    Self::Panic(Panic::new(message, file, line, block, thread))
                }
                None => Self::Findings(findings),
            },
            other => Self::Unsupported(other.to_string()),
        }
    }
}
