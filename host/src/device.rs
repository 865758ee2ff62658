use std::collections::BTreeSet;
use std::ffi::{OsStr, c_void};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, fmt};

use ptxkit::mem::Plain;
use ptxkit_sim::Settings;

use crate::allocation::{Allocation, Allocations};
use crate::backend::{Backend, Handle, Home, lock};
use crate::gpu::Gpu;
use crate::safe::Proofs;
use crate::simulated::Simulated;
use crate::status::Statuses;
use crate::stream::{Lease, Owner, Queue};
use crate::{Buffer, Error, Graph, Module, Pinned, PtxSource, Stream};

/// A GPU or a simulator, with its buffers, modules and streams. Clones share it.
///
/// Work that names no [`Stream`] goes on the device's main stream, and runs in the order that it was
/// asked for. On a GPU a launch returns at once, and a kernel's failure comes from the next call that
/// waits: [`synchronize`](Self::synchronize), or a copy between the host and the device.
///
/// ```
/// use ptxkit_host::{Device, sim};
///
/// let device = Device::simulator(sim::Settings::default().seed(1));
/// assert_eq!((device.is_gpu(), device.sm()), (false, 90));
/// assert_eq!(device.upload(&[1_u32, 2])?.to_vec()?, [1, 2]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub statuses: Statuses,
    backend: Arc<dyn Backend>,
    pub main: Arc<Lease>,
    pub allocations: Allocations,
    /// The kernels that have been launched, once somebody has asked.
    launched: OnceLock<Mutex<BTreeSet<String>>>,
}

/// The card that a value of `PTXKIT_DEVICE` names, or none for the simulator.
fn chosen_card(value: &OsStr) -> Result<Option<u32>, Error> {
    match value.to_string_lossy().trim() {
        "" => Ok(cfg!(feature = "gpu").then_some(0)),
        "simulator" => Ok(None),
        other => other.parse().map(Some).map_err(|_| {
            Error::Unsupported(format!(
                "PTXKIT_DEVICE is {other:?}: set it to `simulator` or to a card's number, such as 0"
            ))
        }),
    }
}

impl Device {
    /// The device that the environment variable `PTXKIT_DEVICE` names: `simulator`, or a card's number.
    ///
    /// Without that variable it is the first card if the `gpu` feature is on, and otherwise the simulator.
    /// The simulator has all checks on.
    pub fn new() -> Result<Self, Error> {
        match chosen_card(&env::var_os("PTXKIT_DEVICE").unwrap_or_default())? {
            Some(ordinal) => Self::gpu(ordinal),
            None => Ok(Self::simulator(Settings::default())),
        }
    }

    /// A simulator, with memory of its own.
    pub fn simulator(settings: Settings) -> Self {
        Self::on(Arc::new(Simulated::new(settings)), false, None)
    }

    /// The card with this number, in its primary context and with a new main stream. The NVIDIA driver is
    /// loaded at the first such call, so a program starts without one.
    ///
    /// ```
    /// use ptxkit_host::{Device, Error};
    ///
    /// match Device::gpu(0) {
    ///     Ok(card) => println!("using {}", card.name()),
    ///     Err(Error::NoGpu(why)) => println!("using the processor, since {why}"),
    ///     Err(other) => return Err(other),
    /// }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NoGpu`], which says whether the driver is missing, too old or broken, or the card is.
    pub fn gpu(ordinal: u32) -> Result<Self, Error> {
        Ok(Self::on(Arc::new(Gpu::open(ordinal)?), false, None))
    }

    /// Works in this thread's current context, with `stream`, a `CUstream` or null, as its main stream.
    /// It owns neither. [`View::from_raw`](crate::View::from_raw) brings in the caller's memory.
    ///
    /// ```no_run
    /// // SAFETY: null is the default stream of the current context, which this program keeps to its end.
    /// let card = unsafe { ptxkit_host::Device::from_current_context(std::ptr::null_mut())? };
    /// assert!(card.is_gpu());
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Safety
    /// `stream` must be null, or a stream of the calling thread's current context. The context and
    /// the stream must not be destroyed until this device, its clones and all that was made from it
    /// have been dropped. If `stream` is `CU_STREAM_PER_THREAD`, only the calling thread may
    /// use them, since that handle means a different stream on each thread. If another library
    /// captures the stream, [`borrow_stream`](Self::borrow_stream) says what holds.
    pub unsafe fn from_current_context(stream: *mut c_void) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        unsafe { Self::lent(None, Handle(stream.expose_provenance()), None) }
    }

    /// # Safety
    /// As for `from_current_context`, with this context if there is one. `owner` may be what keeps the two
    /// alive.
    pub(crate) unsafe fn lent(
        context: Option<Handle>,
        stream: Handle,
        owner: Option<Owner>,
    ) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        let gpu = unsafe { Gpu::borrow(context, stream, owner.clone()) }?;
        Ok(Self::on(Arc::new(gpu), true, owner))
    }

    /// The card's name, or "the ptxkit simulator".
    pub fn name(&self) -> &str {
        self.backend().name()
    }

    /// The compute capability as one number, such as 80. The simulator's is 90.
    pub fn sm(&self) -> u32 {
        self.backend().sm()
    }

    /// The number of multiprocessors. The simulator's is its setting for resident blocks.
    #[doc(alias = "multiProcessorCount")]
    pub fn multiprocessors(&self) -> u32 {
        self.backend().multiprocessors()
    }

    /// Whether this is a real card.
    pub fn is_gpu(&self) -> bool {
        self.backend().is_gpu()
    }

    /// Loads one text of PTX, or of several the one for the newest architecture that this device
    /// runs. A card compiles all of that text now; [`Kernels`](crate::Kernels) spares it that.
    pub fn load(&self, ptx: &(impl PtxSource + ?Sized)) -> Result<Module, Error> {
        let text = self.choose(ptx)?;
        let kernels = ptx.as_kernels();
        let proofs = kernels.and_then(|it| it.text_of(text)).map(Proofs::of);
        Module::load(self, text, kernels.and_then(|kernels| kernels.embedded(text)), proofs)
    }

    /// As [`load`](Self::load), for text whose safe kernels [`Module::run`] should launch.
    ///
    /// # Safety
    /// `ptxkit-build` must have made the text, and nothing may have changed it since.
    pub unsafe fn load_trusted(&self, ptx: &(impl PtxSource + ?Sized)) -> Result<Module, Error> {
        let text = self.choose(ptx)?;
        Module::load(self, text, None, Some(Proofs::of(text.to_owned())))
    }

    fn choose<'a>(&self, ptx: &'a (impl PtxSource + ?Sized)) -> Result<&'a str, Error> {
        crate::target::choose(&Vec::from_iter(ptx.texts().into_iter().map(without_wrapping)), self)
    }

    /// A buffer of `len` items that hold anything. The simulator reports a use of one that has not
    /// been written.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// let mut buffer = device.alloc::<u32>(2)?;
    /// assert!(buffer.to_vec().is_err(), "nothing has written it");
    /// buffer.as_view_mut().copy_from_host(&[1, 2])?;
    /// assert_eq!(buffer.to_vec()?, [1, 2]);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    pub fn alloc<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Buffer::new(len, |bytes| Allocation::new(self, bytes, Home::Device))
    }

    /// A buffer of `len` items whose bytes are 0.
    #[track_caller]
    pub fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let mut buffer = self.alloc(len)?;
        buffer.as_view_mut().fill_bytes(0)?;
        Ok(buffer)
    }

    /// A buffer that holds a copy of `items`.
    pub fn upload<T: Plain>(&self, items: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.alloc(items.len())?;
        buffer.as_view_mut().copy_from_host(items)?;
        Ok(buffer)
    }

    /// Host memory of `len` items whose bytes are 0, for copies that do not wait.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<T>, Error> {
        Buffer::new(len, |bytes| Allocation::new(self, bytes, Home::Pinned)).map(Pinned)
    }

    /// The stream of all work that names none.
    pub fn main_stream(&self) -> Stream {
        Stream::main(self)
    }

    /// A further stream. It starts after the work that the main stream has been given so far.
    pub fn new_stream(&self) -> Result<Stream, Error> {
        Stream::new(self)
    }

    /// Another library's `CUstream` as a stream of this device. Null is the context's default stream.
    ///
    /// The other library may be capturing it, as under `torch.cuda.graph`. For that time the host cannot
    /// wait for the device, and a buffer or a module that is dropped is leaked. Do not drop the stream
    /// then, unless the host has waited for all that it really ran: the device could never wait again.
    ///
    /// # Errors
    /// [`Error::Stream`] on the simulator, or if the stream belongs to another context.
    ///
    /// # Safety
    /// `stream` must be null or a stream, which is not destroyed until the result and its clones have been
    /// dropped. If it is `CU_STREAM_PER_THREAD`, only the calling thread may use the device for that time.
    /// Whoever captures it must keep what the graph uses alive, and order its replays with other work and with
    /// the host.
    pub unsafe fn borrow_stream(&self, stream: *mut c_void) -> Result<Stream, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.lent_stream(Handle(stream.expose_provenance()), None) }
    }

    /// # Safety
    /// As for `borrow_stream`. `owner` may be what keeps the stream alive.
    pub(crate) unsafe fn lent_stream(
        &self,
        stream: Handle,
        owner: Option<Owner>,
    ) -> Result<Stream, Error> {
        self.backend().require_own_stream(stream)?;
        Stream::open(self, stream, true, owner)
    }

    /// Records as a [`Graph`] the work that `queue` puts on the streams that it is given, and runs none of
    /// it. The closure's pattern chooses how many there are, as in `|[upload, compute]|`.
    ///
    /// In the graph those streams start together, and events order them as usual. The graph ends when all
    /// of them have.
    ///
    /// # Errors
    /// That of `queue`. Inside it, work on any of the device's other streams is an [`Error::Stream`], since
    /// it would be missing from the graph.
    #[doc(alias = "cudaStreamBeginCapture")]
    pub fn capture<const N: usize>(
        &self,
        queue: impl FnOnce(&[Stream; N]) -> Result<(), Error>,
    ) -> Result<Graph, Error> {
        Graph::new(self, queue)
    }

    /// Waits for the work of all its streams so far, and reports a kernel's failure.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.queue().synchronize()?;
        self.0.statuses.report()
    }

    /// Makes each wait on a GPU give up after `limit`, with [`Error::TimeLimit`]. There is none at
    /// first. The simulator has a step limit in its [`Settings`] instead.
    ///
    /// Until a later wait succeeds, buffers and modules that are dropped are leaked, since freeing
    /// them would block.
    pub fn set_time_limit(&self, limit: Option<Duration>) {
        self.backend().set_time_limit(limit);
    }

    /// Gives each thread of later launches on a GPU a stack of at least `bytes`, for deep recursion.
    ///
    /// Without this, a kernel that recurses has about 4 KiB for it. The card sets the memory aside for
    /// as many threads as it can run at once. The simulator always allows 512 KiB.
    pub fn reserve_stack(&self, bytes: usize) -> Result<(), Error> {
        self.backend().reserve_stack(bytes)
    }

    /// The kernels that were launched since the last call, which starts the list. It is for ptxkit's
    /// own record of what its checks have run.
    #[doc(hidden)]
    pub fn take_launched(&self) -> BTreeSet<String> {
        std::mem::take(&mut lock(self.0.launched.get_or_init(Mutex::default)))
    }

    pub(crate) fn note_launch(&self, kernel: &str) {
        if let Some(launched) = self.0.launched.get() {
            lock(launched).insert(kernel.to_owned());
        }
    }

    pub(crate) fn on(backend: Arc<dyn Backend>, is_lent: bool, owner: Option<Owner>) -> Self {
        let main = Lease::main(Queue::new(backend.clone()), backend.main_stream(), is_lent, owner);
        let allocations = Allocations::default();
        Self(Arc::new(Shared {
            statuses: Statuses::new(backend.clone()),
            backend,
            main: Arc::new(main),
            allocations,
            launched: OnceLock::new(),
        }))
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.0.backend
    }

    pub(crate) fn queue(&self) -> &Queue {
        &self.0.main.queue
    }

    /// Waits until no queued work can use a buffer or a module, and says whether that came about. The
    /// driver does not promise to wait when it frees one. A kernel's failure ends all work, and is
    /// left for the next call to report.
    pub(crate) fn settle(&self) -> bool {
        !self.backend().is_overdue()
            && matches!(self.queue().synchronize(), Ok(()) | Err(Error::Panic(_) | Error::Fault(_)))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Editors put a byte-order mark first, and drivers' interfaces a NUL last.
fn without_wrapping(ptx: &str) -> &str {
    let is_filler = |last: char| last == '\0' || last.is_ascii_whitespace();
    ptx.trim_start_matches('\u{feff}').trim_end_matches(is_filler)
}

/// Clones are equal, and share their buffers. Two that were opened separately are not, even on one card.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.is(other)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({})", self.name())
    }
}
