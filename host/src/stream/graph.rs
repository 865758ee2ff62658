//! Work that is captured once, and replayed with one call.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ptxkit_ptx::order::{Access, Clock};

use super::call::Call;
use super::queue::{CAPTURING, Queue};
use super::{Lease, Loan, Owner, Stream};
use crate::backend::{Handle, lock};
use crate::{Device, Error};

/// The buffers and modules that a graph uses, by the addresses of their owners.
#[derive(Default)]
pub struct Kept {
    owners: Mutex<HashMap<usize, Owner>>,
    pub has_unsafe_launch: AtomicBool,
}

impl Kept {
    pub fn add(&self, owner: Owner) {
        lock(&self.owners).entry(Arc::as_ptr(&owner).addr()).or_insert(owner);
    }
}

/// Launches, copies and fills that [`Device::capture`] has recorded. Replaying them costs the host
/// about as much as one launch.
///
/// A graph keeps its modules alive, and the buffers that it was given. It holds their addresses, so a
/// replay sees what they hold by then. To change an argument, use [`update`](Self::update).
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let stream = device.main_stream();
/// let mut buffer = device.zeroed::<u8>(4)?;
/// let mut graph = device.capture(|[stream]| stream.fill_bytes(&mut buffer, 1))?;
/// assert_eq!(buffer.to_vec()?, [0; 4], "nothing has run yet");
///
/// // SAFETY: nothing has borrowed the buffer.
/// unsafe { graph.replay(&stream)? };
/// assert_eq!(buffer.to_vec()?, [1; 4]);
///
/// graph.update(|[stream]| stream.fill_bytes(buffer.slice_mut(2..), 7))?;
/// // SAFETY: as above.
/// unsafe { graph.replay(&stream)? };
/// assert_eq!(buffer.to_vec()?, [1, 1, 7, 7]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[doc(alias("CUgraphExec", "cudaGraphExec_t"))]
pub struct Graph {
    handle: Handle,
    work: Work,
    /// The end of the latest replay, which the driver makes the next one wait for.
    replayed: Mutex<Clock>,
    device: Device,
}

/// What a graph does, and what it must keep alive.
struct Work {
    accesses: Vec<Access>,
    has_unsafe_launch: bool,
    _kept: Vec<Owner>,
}

/// A capture that is under way. Dropping it gives the capture up.
struct Capture<'a> {
    device: &'a Device,
    queue: Arc<Queue>,
    kept: Arc<Kept>,
    streams: Vec<Handle>,
    is_open: bool,
    outer: usize,
}

impl<'a> Capture<'a> {
    fn begin(device: &'a Device, streams: usize) -> Result<Self, Error> {
        let backend = device.backend();
        let mut capture = Self {
            device,
            queue: Arc::new(Queue::new(backend.clone())),
            kept: Arc::default(),
            streams: Vec::new(),
            is_open: false,
            outer: CAPTURING.replace(Arc::as_ptr(&device.0.main.queue).addr()),
        };
        for _ in 0..streams {
            capture.streams.push(backend.create_stream()?);
        }
        capture.is_open = true;
        backend.begin_capture(&capture.streams)?;
        Ok(capture)
    }

    fn stream(&self, index: usize) -> Stream {
        let handle = self.streams[index];
        let queue = self.queue.clone();
        let number = queue.open(handle, false, false).expect("it asks nothing of the back end");
        let lease = Lease { queue, number, handle, kept: Some(self.kept.clone()), owner: None };
        Stream { lease: Arc::new(lease), device: self.device.clone() }
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        let backend = self.device.backend();
        if self.is_open {
            backend.abandon_capture(&self.streams);
        }
        self.streams.iter().for_each(|&stream| backend.destroy_stream(stream));
        CAPTURING.set(self.outer);
    }
}

/// Keeps clones of a capture's streams from reaching the back end, even if the closure panics.
struct Streams<const N: usize>([Stream; N]);

impl<const N: usize> Drop for Streams<N> {
    fn drop(&mut self) {
        self.0[0].lease.queue.seal();
    }
}

fn capture<const N: usize>(
    device: &Device,
    old: Option<Handle>,
    queue: impl FnOnce(&[Stream; N]) -> Result<(), Error>,
) -> Result<(Handle, Work), Error> {
    const { assert!(N > 0, "a capture needs at least one stream") }
    let mut capture = Capture::begin(device, N)?;
    let streams = Streams(std::array::from_fn(|index| capture.stream(index)));
    queue(&streams.0)?;
    let accesses = capture.queue.seal();
    capture.is_open = false;
    let handle = device.backend().end_capture(&capture.streams, old)?;
    let _kept = lock(&capture.kept.owners).drain().map(|(_, owner)| owner).collect();
    let has_unsafe_launch = capture.kept.has_unsafe_launch.load(Ordering::SeqCst);
    Ok((handle, Work { accesses, has_unsafe_launch, _kept }))
}

impl Graph {
    pub(crate) fn new<const N: usize>(
        device: &Device,
        queue: impl FnOnce(&[Stream; N]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (handle, work) = capture(device, None, queue)?;
        Ok(Self { handle, work, replayed: Mutex::default(), device: device.clone() })
    }

    /// Captures anew, in place of the graph's work. Replays that are already queued do not change.
    ///
    /// If only arguments, addresses and sizes differ, that is much quicker than making a new graph. After
    /// an error the graph is as it was.
    #[doc(alias = "cudaGraphExecUpdate")]
    pub fn update<const N: usize>(
        &mut self,
        queue: impl FnOnce(&[Stream; N]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (handle, work) = capture(&self.device, Some(self.handle), queue)?;
        if handle != self.handle {
            self.device.backend().destroy_graph(std::mem::replace(&mut self.handle, handle));
            self.replayed = Mutex::default();
        }
        self.work = work;
        Ok(())
    }

    /// [`replay`](Self::replay), for a graph of safe launches, copies and fills. The capture's borrows have
    /// ended, so `loans` lends the graph its memory again. [`Loan`] has an example.
    ///
    /// # Errors
    /// If the graph holds an `unsafe` launch, or uses memory in a way that no loan allows.
    #[track_caller]
    pub fn run(&self, stream: &Stream, loans: &[Loan<'_>]) -> Result<(), Error> {
        if self.work.has_unsafe_launch {
            let why =
                "the graph holds an `unsafe` launch, whose promises it cannot check: use `replay`";
            return Err(Error::Stream(why.to_owned()));
        }
        Loan::cover(loans, &self.device, &self.work.accesses)?;
        // SAFETY: the loans are borrows of all the memory, and a safe launch has no conditions.
        unsafe { self.replay(stream) }
    }

    /// Queues the graph's work on a stream. To other streams and to the host it is one piece of work,
    /// which uses all the memory that the capture was given.
    ///
    /// # Safety
    /// The capture's borrows have ended, so the compiler cannot check this call as it did those.
    /// - Memory that the graph writes must not be borrowed during this call, and memory that it reads must
    ///   not be borrowed mutably. That includes slices of a [`Pinned`](crate::Pinned).
    /// - The safety conditions of each captured launch must hold again, with what the memory holds now.
    /// - Memory that no [`Buffer`](crate::Buffer) or `Pinned` owns, or that a kernel reaches only by its
    ///   address, must still be allocated.
    #[doc(alias = "cudaGraphLaunch")]
    #[track_caller]
    pub unsafe fn replay(&self, stream: &Stream) -> Result<(), Error> {
        stream.require_own(&self.device, "the graph")?;
        stream.require_live()?;
        let Lease { queue, number, .. } = &*stream.lease;
        let mut replayed = lock(&self.replayed);
        let call = Call::here("a graph");
        *replayed =
            queue.submit_after(*number, &replayed, &self.work.accesses, call, |stream| {
                // SAFETY: the caller's promise.
                unsafe { self.device.backend().replay(stream, self.handle) }
            })?;
        Ok(())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.device.backend().destroy_graph(self.handle);
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Graph(on {})", self.device.name())
    }
}
