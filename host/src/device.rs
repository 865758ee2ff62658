use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ptxkit::mem::Plain;
use ptxkit_sim::Settings;

use crate::backend::Backend;
use crate::simulated::Simulated;
use crate::{Buffer, Error, Module, PtxSource};

/// A GPU with one stream on it, or a simulator. Clones share it.
///
/// Work runs in the order that it was asked for. On a GPU a launch returns at once, and a kernel's
/// failure comes from the next call that waits: [`synchronize`](Self::synchronize), or a copy
/// between the host and the device.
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
pub struct Device(pub(crate) Arc<dyn Backend>, Arc<Launched>);

/// The kernels that have been launched, once somebody has asked.
type Launched = Mutex<Option<BTreeSet<String>>>;

impl Device {
    /// The first card if the `gpu` feature is on, and otherwise the simulator with all checks on.
    pub fn new() -> Result<Self, Error> {
        #[cfg(feature = "gpu")]
        return Self::gpu(0);
        #[cfg(not(feature = "gpu"))]
        Ok(Self::simulator(Settings::default()))
    }

    /// A simulator, with memory of its own.
    pub fn simulator(settings: Settings) -> Self {
        Self::on(Arc::new(Simulated::new(settings)))
    }

    /// The card with this number, in its primary context and on a new stream.
    ///
    /// ```no_run
    /// let card = ptxkit_host::Device::gpu(0)?;
    /// assert!(card.is_gpu());
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[cfg(feature = "gpu")]
    pub fn gpu(ordinal: u32) -> Result<Self, Error> {
        Ok(Self::on(Arc::new(crate::gpu::Gpu::open(ordinal)?)))
    }

    /// Works in this thread's current context and on `stream`, a `CUstream` or null. It owns
    /// neither. [`View::from_raw`](crate::View::from_raw) brings in the caller's memory.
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
    /// the stream must not be destroyed until this device, its clones, its modules and its buffers
    /// have all been dropped. If `stream` is `CU_STREAM_PER_THREAD`, only the calling thread may
    /// use them, since that handle means a different stream on each thread.
    #[cfg(feature = "gpu")]
    pub unsafe fn from_current_context(stream: *mut std::ffi::c_void) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        Ok(Self::on(Arc::new(unsafe { crate::gpu::Gpu::borrow(stream.cast()) }?)))
    }

    /// The card's name, or "the ptxkit simulator".
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The compute capability as one number, such as 80. The simulator's is 90.
    pub fn sm(&self) -> u32 {
        self.0.sm()
    }

    /// The number of multiprocessors. The simulator's is its setting for resident blocks.
    #[doc(alias = "multiProcessorCount")]
    pub fn multiprocessors(&self) -> u32 {
        self.0.multiprocessors()
    }

    /// Whether this is a real card.
    pub fn is_gpu(&self) -> bool {
        self.0.is_gpu()
    }

    /// Loads one text of PTX, or of several the one for the newest architecture that this device
    /// runs.
    pub fn load(&self, ptx: &(impl PtxSource + ?Sized)) -> Result<Module, Error> {
        let texts: Vec<&str> = ptx.texts().into_iter().map(without_wrapping).collect();
        Module::load(self, crate::target::choose(&texts, self)?)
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
        Buffer::new(self, len)
    }

    /// A buffer of `len` items whose bytes are 0.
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

    /// Waits for all work so far, and reports a kernel's failure.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.0.synchronize()
    }

    /// Makes each wait on a GPU give up after `limit`, with [`Error::TimeLimit`]. There is none at
    /// first. The simulator has a step limit in its [`Settings`] instead.
    ///
    /// Until a later wait succeeds, buffers and modules that are dropped are leaked, since freeing
    /// them would block.
    pub fn set_time_limit(&self, limit: Option<Duration>) {
        self.0.set_time_limit(limit);
    }

    /// Gives each thread of later launches on a GPU a stack of at least `bytes`, for deep recursion.
    ///
    /// Without this, a kernel that recurses has about 4 KiB for it. The card sets the memory aside for
    /// as many threads as it can run at once. The simulator always allows 512 KiB.
    pub fn reserve_stack(&self, bytes: usize) -> Result<(), Error> {
        self.0.reserve_stack(bytes)
    }

    /// The kernels that were launched since the last call, which starts the list. It is for ptxkit's
    /// own record of what its checks have run.
    #[doc(hidden)]
    pub fn take_launched(&self) -> BTreeSet<String> {
        let mut launched = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        launched.replace(BTreeSet::new()).unwrap_or_default()
    }

    pub(crate) fn note_launch(&self, kernel: &str) {
        if let Some(launched) = &mut *self.1.lock().unwrap_or_else(PoisonError::into_inner) {
            launched.insert(kernel.to_owned());
        }
    }

    pub(crate) fn on(backend: Arc<dyn Backend>) -> Self {
        Self(backend, Arc::default())
    }

    /// Waits until no queued work can use a buffer or a module, and says whether that came about. The
    /// driver does not promise to wait when it frees one. A kernel's failure ends all work, and is
    /// left for the next call to report.
    pub(crate) fn settle(&self) -> bool {
        !self.0.is_overdue() && !matches!(self.0.synchronize(), Err(Error::TimeLimit(_)))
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

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({})", self.name())
    }
}
