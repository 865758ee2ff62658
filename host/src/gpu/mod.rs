//! A real card as a back end.
//!
//! Each call makes the device's context current, and restores the caller's afterwards.

mod backend;
mod driver;
mod graph;
mod kernel;
mod memory;
mod module;
mod panic_slot;
mod status;
mod tensor_map;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

pub use driver::Driver;

use self::driver::CardId;
use self::panic_slot::PanicSlot;
use self::status::Status;
use crate::Error;
use crate::backend::{Backend, Handle, lock};
use crate::driver::Card;
use crate::stream::Owner;

/// `CU_STREAM_CAPTURE_MODE_RELAXED`
const RELAXED_CAPTURE: u32 = 2;

pub struct Gpu {
    driver: &'static Driver,
    id: CardId,
    card: Card,
    multiprocessors: u32,
    max_shared: u32,
    has_pool: bool,
    context: Handle,
    stream: Handle,
    /// Whether it has retained the primary context and made the stream, and not borrowed them.
    is_own: bool,
    /// For the host's own copies, which must not wait for queued work.
    copy_stream: Mutex<Option<Handle>>,
    pool: Mutex<Option<Handle>>,
    /// One for each loaded module that can panic.
    panic_slots: Mutex<Vec<PanicSlot>>,
    time_limit: Mutex<Option<Duration>>,
    /// A kernel has outlasted the limit, so a call that frees something would block.
    is_overdue: AtomicBool,
    /// A kernel has been launched whose need of stack is not known.
    may_lack_stack: AtomicBool,
    owner: Option<Owner>,
}

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self, Error> {
        let driver = Driver::get()?;
        let id = driver.card(ordinal)?;
        let mut gpu = Self::new(driver, id, Handle::default(), Handle::default(), None)?;
        // SAFETY: the card exists, and the pointer is to a field.
        driver.at_start(unsafe { driver.cuDevicePrimaryCtxRetain(&mut gpu.context, id) })?;
        gpu.is_own = true;
        gpu.stream = gpu.create_stream()?;
        Ok(gpu)
    }

    /// # Safety
    /// As for `Device::lent`.
    pub unsafe fn borrow(
        context: Option<Handle>,
        stream: Handle,
        owner: Option<Owner>,
    ) -> Result<Self, Error> {
        let driver = Driver::get()?;
        let mut current = Handle::default();
        // SAFETY: the pointer is to a local.
        unsafe { driver.cuCtxGetCurrent(&mut current) };
        let context = context.unwrap_or(current);
        if context == Handle::default() {
            let why = "this thread has no current CUDA context; make one, or use `Device::gpu`";
            return Err(Error::NoGpu(why.to_owned()));
        }
        let mut id = 0;
        // SAFETY: the caller's promise, and the pointer is to a local.
        let status = unsafe { driver.within(context, |driver| driver.cuCtxGetDevice(&mut id)) };
        driver.at_start(status)?;
        let gpu = Self::new(driver, id, context, stream, owner)?;
        gpu.require_own_stream(stream)?;
        Ok(gpu)
    }

    fn new(
        driver: &'static Driver,
        id: CardId,
        context: Handle,
        stream: Handle,
        owner: Option<Owner>,
    ) -> Result<Self, Error> {
        Ok(Self {
            driver,
            id,
            card: driver.describe(id)?,
            multiprocessors: driver.attribute(id, driver::MULTIPROCESSORS)?,
            max_shared: driver.attribute(id, driver::MOST_SHARED_BYTES)?,
            has_pool: driver.attribute(id, driver::HAS_POOLS)? != 0,
            context,
            stream,
            is_own: false,
            copy_stream: Mutex::default(),
            pool: Mutex::default(),
            panic_slots: Mutex::default(),
            time_limit: Mutex::default(),
            is_overdue: AtomicBool::new(false),
            may_lack_stack: AtomicBool::new(false),
            owner,
        })
    }

    #[inline]
    fn status(&self, call: impl FnOnce(&Driver) -> Status) -> Status {
        // SAFETY: the context lives as long as `self`.
        unsafe { self.driver.within(self.context, call) }
    }

    /// Turns a status into an error, with the panic that caused it if there was one.
    #[inline]
    fn check(&self, status: Status) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        Err(match self.driver.error(status) {
            Error::Fault(fault) => {
                match lock(&self.panic_slots).iter().find_map(PanicSlot::panic) {
                    Some(panic) => Error::Panic(panic),
                    None if self.may_lack_stack.load(Ordering::Relaxed) => Error::Fault(format!(
                        "{fault}. If the kernel recurses deeply, call `Device::reserve_stack`"
                    )),
                    None => Error::Fault(fault),
                }
            }
            other => other,
        })
    }

    /// Makes a call that the driver would forbid while some other stream is captured, though it has nothing
    /// to do with that stream.
    fn call(&self, call: impl FnOnce(&Driver) -> Status) -> Result<(), Error> {
        self.check(self.relaxed(call))
    }

    fn relaxed(&self, call: impl FnOnce(&Driver) -> Status) -> Status {
        self.status(|driver| {
            let mut mode = RELAXED_CAPTURE;
            // SAFETY: the pointer is to a local.
            let mut exchange = || unsafe { driver.cuThreadExchangeStreamCaptureMode(&mut mode) };
            exchange();
            let status = call(driver);
            exchange();
            status
        })
    }

    /// Makes a call that puts work on a stream.
    #[inline]
    fn enqueue(&self, call: impl FnOnce(&Driver) -> Status) -> Result<(), Error> {
        self.check(self.status(call))
    }

    /// Polls with `query` up to the time limit, if there is one, and then makes the blocking call.
    fn wait_with(
        &self,
        query: impl Fn(&Driver) -> Status,
        block: impl FnOnce(&Driver) -> Status,
    ) -> Result<(), Error> {
        let limit = *lock(&self.time_limit);
        let start = Instant::now();
        while let Some(limit) = limit.filter(|_| self.relaxed(&query) == status::NOT_READY) {
            let waited = start.elapsed();
            if waited > limit {
                self.is_overdue.store(true, Ordering::Relaxed);
                return Err(Error::TimeLimit(limit));
            }
            thread::sleep((waited / 16).min(Duration::from_millis(5)));
        }
        self.is_overdue.store(false, Ordering::Relaxed);
        self.call(block)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.is_overdue() {
            return std::mem::forget(self.owner.take());
        }
        let own_stream =
            Some(self.stream).filter(|&stream| self.is_own && stream != Handle::default());
        for stream in [own_stream, *lock(&self.copy_stream)].into_iter().flatten() {
            self.destroy_stream(stream);
        }
        // SAFETY: modules and buffers keep their device alive, so nothing uses these any more. The driver
        // keeps a pool until its queued frees are over.
        unsafe {
            if let Some(pool) = *lock(&self.pool) {
                let _ = self.call(|driver| driver.cuMemPoolDestroy(pool));
            }
            if self.is_own {
                self.driver.cuDevicePrimaryCtxRelease_v2(self.id);
            }
        }
    }
}
