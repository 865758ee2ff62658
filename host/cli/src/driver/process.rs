//! All that the driver keeps for one process.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ptxkit_host::Signature;
use ptxkit_host::sim::{Chain, ModuleId, Simulator};
use ptxkit_ptx::LaunchShape;
use ptxkit_ptx::order::{Clock, Order};
use ptxkit_ptx::panic::PanicTable;

use super::card::Card;
use super::status::{Done, INVALID_HANDLE, Status, refuse};
use crate::checking::Checking;
use crate::report::Report;

/// What all the processes of a run have in common.
pub struct Rules {
    pub card: &'static Card,
    pub keep_going: bool,
    pub allow_traps: bool,
    pub checking: Checking,
    pub report: Report,
}

/// No two objects have the same one, whatever their kinds, and none is used again.
pub type Handle = u64;

pub const LEGACY_STREAM: Handle = 1;
pub const PRIMARY_CONTEXT: Handle = 0x100;
pub const DEFAULT_POOL: Handle = 0x200;

pub struct Table<T>(pub BTreeMap<Handle, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    fn unknown<R>(handle: Handle) -> Done<R> {
        let noun =
            std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase();
        refuse(INVALID_HANDLE, format!("{handle:#x} is no {noun}, or it has been destroyed"))
    }

    pub fn get(&mut self, handle: Handle) -> Done<&mut T> {
        self.0.get_mut(&handle).map_or_else(|| Self::unknown(handle), Ok)
    }

    pub fn remove(&mut self, handle: Handle) -> Done<T> {
        self.0.remove(&handle).map_or_else(|| Self::unknown(handle), Ok)
    }
}

#[derive(Default)]
pub struct Context {
    pub flags: u32,
    pub limits: HashMap<u32, u64>,
}

#[derive(Default)]
pub struct Thread {
    pub contexts: Vec<Handle>,
    pub default_stream: Option<Handle>,
    pub capture_mode: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Device,
    Pinned,
    Managed,
    /// The program's own memory.
    Registered,
}

pub struct Allocation {
    pub home: Home,
    pub bytes: u64,
    pub flags: u32,
    /// 0 for the memory of a pool, which outlives a context.
    pub context: Handle,
}

pub struct Module {
    pub id: ModuleId,
    pub context: Handle,
    pub functions: HashMap<String, Handle>,
    pub panics: Option<PanicTable>,
}

pub struct Function {
    pub module: Handle,
    pub signature: Signature,
    /// Those that the program has set, by their `CUfunction_attribute`.
    pub attributes: HashMap<u32, i32>,
}

/// The graph that a stream is being captured into, and the nodes that its next one comes after.
#[derive(Clone)]
pub struct Capture {
    pub graph: Handle,
    pub tips: Vec<usize>,
}

#[derive(Default)]
pub struct Stream {
    /// Its number in the [`Order`].
    pub lane: usize,
    /// Further ones, for the branches of the graphs that it runs.
    pub side_lanes: Vec<usize>,
    pub flags: u32,
    pub priority: i32,
    pub context: Handle,
    pub capture: Option<Capture>,
}

impl Stream {
    /// Whether it takes turns with the legacy stream.
    pub fn is_blocking(&self) -> bool {
        self.flags & 1 == 0
    }
}

#[derive(Default)]
pub struct Event {
    pub flags: u32,
    /// With the simulator's steps at that time.
    pub recorded: Option<(Clock, u64)>,
    pub capture: Option<Capture>,
}

/// The start of a box of bytes, and the distances between its rows and between its planes.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: u64,
    pub pitches: [u64; 2],
}

#[derive(Clone)]
pub enum Work {
    Nothing,
    Launch {
        function: Handle,
        shape: LaunchShape,
        arguments: Vec<Vec<u8>>,
    },
    /// The extents are the bytes of a row, the rows and the planes.
    Copy {
        to: Rows,
        from: Rows,
        extents: [u64; 3],
    },
    Fill {
        to: Rows,
        pattern: Vec<u8>,
        extents: [u64; 3],
    },
    /// A function of the program, and its arguments.
    Callback([u64; 4]),
    Graph(Arc<Graph>),
}

#[derive(Clone)]
pub struct Node {
    pub handle: Handle,
    pub work: Work,
    pub after: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The stream that began its capture, while that lasts.
    pub origin: Option<Handle>,
    pub is_invalidated: bool,
}

#[derive(Default)]
pub struct Process {
    pub id: u64,
    pub simulator: Simulator,
    pub is_initialised: bool,
    /// What every call gives once a kernel has failed.
    pub fault: Option<Status>,
    pub handles: Handle,
    pub threads: HashMap<u64, Thread>,
    pub contexts: Table<Context>,
    pub primary_users: u32,
    pub primary_flags: u32,
    pub allocations: BTreeMap<u64, Allocation>,
    /// The attributes of each pool.
    pub pools: Table<HashMap<u32, u64>>,
    pub modules: Table<Module>,
    pub functions: Table<Function>,
    pub streams: Table<Stream>,
    pub events: Table<Event>,
    pub graphs: Table<Graph>,
    pub executables: Table<Arc<Graph>>,
    /// The graph of each node, and its place there.
    pub nodes: Table<(Handle, usize)>,
    /// Each piece of work is named by its function, if it is a launch, and else by its call.
    pub order: Order<(Handle, &'static str)>,
    /// For each lane.
    pub chains: Vec<Chain>,
    pub spare_lanes: Vec<usize>,
    /// Where the program has a copy of each text that it has been given a pointer to.
    pub texts: HashMap<String, u64>,
}

impl Process {
    pub fn new(id: u64, rules: &Rules) -> Self {
        let mut process = Self {
            id,
            simulator: Simulator::new(rules.checking.settings()),
            handles: 0x1000,
            ..Self::default()
        };
        let legacy = Stream { lane: process.new_lane(), ..Stream::default() };
        process.streams.0.insert(LEGACY_STREAM, legacy);
        process.pools.0.insert(DEFAULT_POOL, HashMap::new());
        process
    }

    pub fn new_handle(&mut self) -> Handle {
        self.handles += 16;
        self.handles
    }

    pub fn new_lane(&mut self) -> usize {
        let idle = self.spare_lanes.iter().position(|&lane| self.order.is_idle(lane));
        idle.map(|index| self.spare_lanes.swap_remove(index)).unwrap_or_else(|| {
            self.order.add_stream();
            self.chains.push(Chain::default());
            self.chains.len() - 1
        })
    }

    /// Notes that the host has waited for this work.
    pub fn finish(&mut self, clock: &Clock) {
        self.order.finish(clock);
        for (lane, chain) in self.chains.iter_mut().enumerate() {
            chain.keep_latest(self.order.unfinished(lane) as usize);
        }
    }

    /// The allocation that holds an address, with its start.
    pub fn allocation(&self, address: u64) -> Option<(u64, &Allocation)> {
        let (&start, found) = self.allocations.range(..=address).next_back()?;
        (address - start < found.bytes).then_some((start, found))
    }

    /// Whether the bytes there are the simulator's, and not the program's.
    pub fn is_on_device(&self, address: u64) -> bool {
        let is_hosts =
            |start: &u64| self.allocations.get(start).is_some_and(|it| it.home != Home::Device);
        self.simulator.extent(address).is_some_and(|extent| !is_hosts(&extent.start))
    }
}
