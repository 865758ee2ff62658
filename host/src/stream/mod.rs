//! Streams, and what orders their work.

mod call;
mod event;
mod graph;
mod loan;
mod queue;

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ptxkit::launch::Kernel;
use ptxkit::mem::Plain;
use ptxkit_ptx::Usage;

pub(crate) use call::Call;
pub use event::Event;
pub use graph::Graph;
pub use loan::Loan;
pub(crate) use ptxkit_ptx::order::Access;
pub(crate) use queue::Queue;

use self::graph::Kept;
use crate::allocation::Allocation;
use crate::backend::Handle;
use crate::{Arguments, Buffer, Device, Error, Launch, Module, View, ViewMut};

/// Another library's value, which keeps its stream, context or memory alive.
pub(crate) type Owner = Arc<dyn Any + Send + Sync>;

/// A stream's place in a queue, which it gives up when this is dropped.
pub(crate) struct Lease {
    pub queue: Arc<Queue>,
    number: usize,
    handle: Handle,
    /// What the graph must keep alive, if this is a stream of a capture.
    kept: Option<Arc<Kept>>,
    #[cfg_attr(not(feature = "cudarc"), expect(dead_code, reason = "it is only kept alive"))]
    pub owner: Option<Owner>,
}

impl Lease {
    pub fn main(queue: Queue, handle: Handle, is_lent: bool, owner: Option<Owner>) -> Self {
        let number = queue.open(handle, is_lent, false).expect("it asks nothing of the back end");
        Self { queue: Arc::new(queue), number, handle, kept: None, owner }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // The back end looks after the main stream, and a capture after its own.
        if self.number != queue::MAIN {
            self.queue.close(self.number);
        }
    }
}

/// A line of work on a [`Device`], which runs in order, and at the same time as that of other streams.
/// Clones share it. Dropping it does not wait.
///
/// The device's buffers and modules serve all its streams. If work on one stream writes memory that
/// work on another uses, order the two with an [`Event`]. The simulator reports a missing event. On a
/// card the later work then waits for all that the other stream has been given, which is right but slow.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let [first, second] = [device.new_stream()?, device.new_stream()?];
/// let mut ones = first.alloc::<u8>(4)?;
/// let mut copy = second.alloc::<u8>(4)?;
/// first.fill_bytes(&mut ones, 1)?;
///
/// let error = second.copy(&mut copy, &ones).unwrap_err();
/// assert_eq!(error.findings()[0].kind.name(), "stream-race");
///
/// second.wait(&first.record()?)?;
/// second.copy(&mut copy, &ones)?;
/// assert_eq!(copy.to_vec()?, [1; 4]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[doc(alias("CUstream", "cudaStream_t"))]
#[derive(Clone)]
pub struct Stream {
    // The lease is dropped first, while the device still has its context.
    pub(crate) lease: Arc<Lease>,
    device: Device,
}

impl Stream {
    pub(crate) fn main(device: &Device) -> Self {
        Self { lease: device.0.main.clone(), device: device.clone() }
    }

    pub(crate) fn new(device: &Device) -> Result<Self, Error> {
        let handle = device.backend().create_stream()?;
        Self::open(device, handle, false, None)
            .inspect_err(|_| device.backend().destroy_stream(handle))
    }

    pub(crate) fn open(
        device: &Device,
        handle: Handle,
        is_lent: bool,
        owner: Option<Owner>,
    ) -> Result<Self, Error> {
        let queue = device.0.main.queue.clone();
        let number = queue.open(handle, is_lent, !is_lent)?;
        let lease = Arc::new(Lease { queue, number, handle, kept: None, owner });
        Ok(Self { lease, device: device.clone() })
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its `CUstream`, for other libraries to queue work on. On the simulator there is none.
    ///
    /// ptxkit does not know which memory that work uses, so order it with events. Inside
    /// [`Device::capture`] it becomes part of the graph.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        self.device.is_gpu().then(|| std::ptr::with_exposed_provenance_mut(self.lease.handle.0))
    }

    pub(crate) fn require_own(&self, device: &Device, what: &str) -> Result<(), Error> {
        match device.is(&self.device) {
            true => Ok(()),
            false => Err(Error::Stream(format!(
                "{what} belongs to another `Device` than the stream: make it on the stream's device"
            ))),
        }
    }

    #[inline]
    pub(crate) fn submit(
        &self,
        accesses: &[Access],
        call: Call,
        work: impl FnOnce(Handle) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Lease { queue, number, kept, .. } = &*self.lease;
        queue.submit(*number, accesses, call, work)?;
        if let Some(kept) = kept {
            let addresses = accesses.iter().map(|access| access.addresses.start);
            addresses.filter_map(|at| Allocation::at(&self.device, at)).for_each(|it| kept.add(it));
        }
        Ok(())
    }

    /// Finishes the launch of a kernel of `code`, which was queued with these accesses.
    pub(crate) fn after_launch(
        &self,
        code: &Arc<impl Any + Send + Sync>,
        accesses: &[Access],
        call: Call,
    ) -> Result<(), Error> {
        let Lease { queue, number, kept, .. } = &*self.lease;
        match kept {
            Some(kept) => kept.add(code.clone()),
            None if self.device.is_gpu() => {}
            None => queue.check_undeclared(*number, accesses, call)?,
        }
        Ok(())
    }

    /// [`Module::launch`], on this stream.
    ///
    /// # Safety
    /// As for `Module::launch`.
    #[track_caller]
    pub unsafe fn launch<P>(
        &self,
        module: &Module,
        kernel: impl FnOnce() -> Kernel<P>,
        launch: Launch,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { module.launch_on(self, kernel(), launch, arguments) }
    }

    /// [`Module::launch_raw`], on this stream.
    ///
    /// # Safety
    /// As for `Module::launch_raw`.
    #[track_caller]
    pub unsafe fn launch_raw(
        &self,
        module: &Module,
        name: &str,
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        self.note_unsafe_launch();
        // SAFETY: the caller's promise.
        unsafe { module.start(self, module.index_of(name)?, launch, arguments, &[]) }
    }

    /// Queues a copy of as many items as `to` has. Either side may be [`Pinned`](crate::Pinned), which
    /// makes this an upload or a download that does not wait.
    #[doc(alias("cudaMemcpyAsync", "upload", "download"))]
    #[track_caller]
    pub fn copy<'a, T: Plain>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        from: impl Into<View<'a, T>>,
    ) -> Result<(), Error> {
        let (to, from) = (to.into().into_view(), from.into());
        if !from.device().is(to.device()) {
            return Err(Error::Memory(
                "cannot copy between devices: go through the host".to_owned(),
            ));
        }
        self.require_own(to.device(), "the buffer")?;
        if !to.takes(from.len())? {
            return Ok(());
        }
        let accesses = [from.access(Usage::Read), to.access(Usage::Write)];
        self.submit(&accesses, Call::here("a copy"), |stream| {
            self.device.backend().copy(stream, to.address(), from.address(), to.byte_len())
        })
    }

    /// Queues the setting of every byte.
    #[doc(alias = "cudaMemsetAsync")]
    #[track_caller]
    pub fn fill_bytes<'a, T: Plain>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        byte: u8,
    ) -> Result<(), Error> {
        let to = to.into().into_view();
        self.require_own(to.device(), "the buffer")?;
        if to.byte_len() == 0 {
            return Ok(());
        }
        self.submit(&[to.access(Usage::Write)], Call::here("a fill"), |stream| {
            self.device.backend().fill(stream, to.address(), to.byte_len(), byte)
        })
    }

    /// A buffer of `len` items that hold anything, which exists from this point of the stream on.
    ///
    /// Neither this call nor dropping the buffer waits. The memory goes back to the device's pool when
    /// the work that was given the buffer is over, and the pool keeps it for later calls. Inside
    /// [`Device::capture`] the memory is allocated once, and lives as long as the graph. While another
    /// library captures the stream, this is [`Device::alloc`].
    #[doc(alias = "cudaMallocAsync")]
    #[track_caller]
    pub fn alloc<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let Lease { queue, number, kept, .. } = &*self.lease;
        if kept.is_some() || !queue.can_use_pool(*number)? {
            return self.device.alloc(len);
        }
        let call = Call::here("an allocation");
        Buffer::new(len, |bytes| {
            Ok(Allocation::pooled(&self.device, queue.alloc(*number, bytes, call)?, bytes))
        })
    }

    /// Whether another library is capturing this stream. Its graph keeps none of our buffers alive, so work
    /// that is queued now must use no memory that is about to be dropped.
    pub fn is_captured_by_others(&self) -> Result<bool, Error> {
        self.lease.queue.is_captured(self.lease.number)
    }

    /// An event that happens when the stream's work so far is over.
    #[doc(alias = "cudaEventRecord")]
    pub fn record(&self) -> Result<Event, Error> {
        Event::record(self, false)
    }

    /// As [`record`](Self::record), for [`Event::since`]. Such an event costs the card a little more.
    pub fn record_timed(&self) -> Result<Event, Error> {
        Event::record(self, true)
    }

    /// Makes the stream's later work wait for the event. The host does not wait.
    #[doc(alias = "cudaStreamWaitEvent")]
    pub fn wait(&self, event: &Event) -> Result<(), Error> {
        self.lease.queue.wait(self.lease.number, event.marker_for(self)?)
    }

    /// Waits for the stream's work so far, and reports a kernel's failure.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.require_live()?;
        self.lease.queue.synchronize_stream(self.lease.number)?;
        self.device.0.statuses.report()
    }

    /// Waits for the work that `queue` puts on this stream, and gives the time that the device took.
    ///
    /// If the stream was idle, that includes the few microseconds that the host needs to queue the work.
    /// The simulator counts a nanosecond for each step, which says nothing of a card's speed.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// use ptxkit_host::Launch;
    ///
    /// let module = device.load(".version 8.0 .target sm_80 .entry idle() .reqntid 128 { ret; }")?;
    /// // SAFETY: the kernel does nothing.
    /// let run = || unsafe { module.launch_raw("idle", Launch::blocks(10), &[]) };
    /// assert!(!device.main_stream().time(run)?.is_zero());
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    pub fn time(&self, queue: impl FnOnce() -> Result<(), Error>) -> Result<Duration, Error> {
        let start = self.record_timed()?;
        queue()?;
        self.record_timed()?.since(&start)
    }

    /// If this is a capture's stream, its graph now rests on a promise that a replay must make again.
    #[inline]
    pub(crate) fn note_unsafe_launch(&self) {
        if let Some(kept) = &self.lease.kept {
            kept.has_unsafe_launch.store(true, Ordering::SeqCst);
        }
    }

    fn require_live(&self) -> Result<(), Error> {
        match self.lease.kept {
            None => Ok(()),
            Some(_) => Err(Error::Stream(
                "a capture's streams run nothing, so the host cannot wait for them or replay a graph on \
                 them: do that outside `Device::capture`"
                    .to_owned(),
            )),
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.lease.kept.is_some() { "a capture on " } else { "" };
        write!(formatter, "Stream({} of {kind}{})", self.lease.number, self.device.name())
    }
}
