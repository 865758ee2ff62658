//! What the simulator and a GPU have in common.

use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use ptxkit_ptx::{LaunchShape, Signature, Usage};

use crate::kernels::Embedded;
use crate::{Error, Resources};

/// A back end's name for a stream, an event or a graph. On a card it is the driver's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// Where an allocation comes from, and goes back to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Device,
    /// Host memory that the device can reach, at the same address.
    Pinned,
    /// Device memory that is taken or given back when this stream gets to it.
    Pool(Handle),
}

/// Memory is named by device address. Nothing here orders one stream after another unasked, and
/// every handle and address that it is given is alive.
pub trait Backend: Send + Sync {
    fn simulator(&self) -> Option<&dyn std::any::Any> {
        None
    }

    fn name(&self) -> &str;

    /// The compute capability, such as 90.
    fn sm(&self) -> u32;

    fn multiprocessors(&self) -> u32;

    fn is_gpu(&self) -> bool;

    fn has_pool(&self) -> bool;

    /// The address is aligned to 256 bytes and not null, even for 0 bytes. Pinned memory holds zeros.
    fn alloc(&self, bytes: usize, home: Home) -> Result<u64, Error>;

    /// No queued work uses the memory, but for that of a pool's stream.
    fn free(&self, address: u64, home: Home);

    /// It has ended on return. No queued work uses the memory.
    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;

    /// As `write`. `is_data` tells the offsets that must be defined from padding.
    fn read(
        &self,
        address: u64,
        bytes: &mut [u8],
        is_data: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error>;

    fn fill(&self, stream: Handle, address: u64, len: usize, byte: u8) -> Result<(), Error>;

    fn copy(&self, stream: Handle, to: u64, from: u64, len: usize) -> Result<(), Error>;

    fn encode_tensor_map(&self, fields: &crate::tensor::Fields) -> Result<[u8; 128], Error>;

    /// `embedded` is what the build step made of this very text, if that is known.
    fn load(
        self: Arc<Self>,
        ptx: &str,
        embedded: Option<Embedded>,
    ) -> Result<(Box<dyn Loaded>, Vec<Signature>), Error>;

    fn main_stream(&self) -> Handle;

    fn create_stream(&self) -> Result<Handle, Error>;

    /// Fails unless another library's stream can take this back end's work.
    fn require_own_stream(&self, _stream: Handle) -> Result<(), Error> {
        Err(Error::Stream(format!("{} cannot use a stream of the NVIDIA driver", self.name())))
    }

    /// Its queued work goes on.
    fn destroy_stream(&self, stream: Handle);

    fn synchronize_stream(&self, stream: Handle) -> Result<(), Error>;

    /// Whether another library is making a graph of this stream's work.
    fn is_capturing(&self, _stream: Handle) -> Result<bool, Error> {
        Ok(false)
    }

    fn record(&self, stream: Handle, is_timed: bool) -> Result<Handle, Error>;

    fn destroy_event(&self, event: Handle);

    fn wait(&self, stream: Handle, event: Handle) -> Result<(), Error>;

    fn synchronize_event(&self, event: Handle) -> Result<(), Error>;

    fn is_done(&self, event: Handle) -> Result<bool, Error>;

    /// Both are timed, and done.
    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration, Error>;

    /// From now on, the work of these new streams goes into a graph.
    fn begin_capture(&self, streams: &[Handle]) -> Result<(), Error>;

    /// Gives the graph, which is `old` if that could be changed in place. The capture ends even if this
    /// fails.
    fn end_capture(&self, streams: &[Handle], old: Option<Handle>) -> Result<Handle, Error>;

    fn abandon_capture(&self, streams: &[Handle]);

    /// # Safety
    /// As for `Graph::replay`.
    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<(), Error>;

    /// Its queued replays go on.
    fn destroy_graph(&self, graph: Handle);

    /// The report of two unordered uses of `address`, if this back end makes one.
    fn stream_race(&self, _address: u64, _calls: [(String, &Location<'_>); 2]) -> Option<Error> {
        None
    }

    /// Tells the simulator that the host has seen all of a stream's work end, but for the latest pieces.
    fn forget_finished(&self, _stream: Handle, _unfinished: u64) {}

    /// What the stream's latest kernel has in fact touched, if that is known.
    fn touched(&self, _stream: Handle) -> Vec<(Range<u64>, Usage)> {
        Vec::new()
    }

    fn reserve_stack(&self, _bytes: usize) -> Result<(), Error> {
        Ok(())
    }

    fn set_time_limit(&self, _limit: Option<Duration>) {}

    /// Whether the last wait gave up at the time limit.
    fn is_overdue(&self) -> bool {
        false
    }
}

/// A module, which is unloaded when this is dropped. No queued work may use it then. A kernel is named
/// by its place among the signatures.
pub trait Loaded: Send + Sync {
    /// The address and the size of a variable.
    fn variable(&self, name: &str) -> Option<(u64, usize)>;

    /// Does what can be slow in the first such launch.
    fn prepare(&self, _kernel: usize, _launch: &LaunchShape) -> Result<(), Error> {
        Ok(())
    }

    /// # Safety
    /// The kernel's `Signature::check` has accepted `launch` and `arguments`, and `prepare` has
    /// accepted `launch`. The safety conditions of `Module::launch` must hold.
    unsafe fn launch(
        &self,
        stream: Handle,
        kernel: usize,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error>;

    fn resources(&self, _kernel: usize, _launch: &LaunchShape) -> Result<Option<Resources>, Error> {
        Ok(None)
    }
}

/// Locks past a panic, which leaves none of this crate's tables half changed.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
