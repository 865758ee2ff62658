//! A real card as a back end.
//!
//! Each call makes the device's context current, and restores the caller's afterwards.

mod kernel;
mod module;
mod panic_slot;
mod status;
mod tensor_map;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use cust::device::DeviceAttribute;
use cust::error::CudaError;
use cust::sys::{self, CUcontext, CUstream};

use crate::Error;
use crate::backend::{Backend, Loaded};
use panic_slot::PanicSlot;
use status::Status;

pub struct Gpu {
    name: String,
    sm: u32,
    multiprocessors: u32,
    max_shared: u32,
    context: CUcontext,
    stream: CUstream,
    /// The card whose primary context this holds, if the context and the stream are not borrowed.
    owned: Option<sys::CUdevice>,
    /// One for each loaded module that can panic.
    panic_slots: Mutex<Vec<PanicSlot>>,
    time_limit: Mutex<Option<Duration>>,
    /// A kernel has outlasted the limit, so a call that frees something would block.
    is_overdue: AtomicBool,
    /// A kernel has been launched whose need of stack is not known.
    may_lack_stack: AtomicBool,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

fn no_gpu(error: CudaError) -> Error {
    // `cust`'s own `Display` panics without a working driver.
    Error::NoGpu(match error {
        CudaError::NoDevice => "the NVIDIA driver finds no card; check `nvidia-smi` and \
                                CUDA_VISIBLE_DEVICES, or use the simulator"
            .to_owned(),
        other => format!(
            "the NVIDIA driver does not work ({other:?}); check `nvidia-smi`, or use the simulator"
        ),
    })
}

/// Runs driver calls with `context` current.
fn within<T>(context: CUcontext, calls: impl FnOnce() -> T) -> Result<T, Error> {
    // SAFETY: a `Gpu`'s context lives as long as it does, and the push has its pop.
    unsafe {
        status::to_result(sys::cuCtxPushCurrent_v2(context) as Status)?;
        let result = calls();
        sys::cuCtxPopCurrent_v2(ptr::null_mut());
        Ok(result)
    }
}

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self, Error> {
        cust::init(cust::CudaFlags::empty()).map_err(no_gpu)?;
        let count = cust::device::Device::num_devices().map_err(no_gpu)?;
        if ordinal >= count {
            return Err(Error::NoGpu(format!(
                "there is no card {ordinal}: the driver finds {count}"
            )));
        }
        let card = cust::device::Device::get_device(ordinal).map_err(no_gpu)?;
        let mut context = ptr::null_mut();
        let mut stream = ptr::null_mut();
        let non_blocking = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the card exists, and the pointers are to locals. `cust`'s `Context` would also
        // replace the thread's current context.
        unsafe {
            status::to_result(sys::cuDevicePrimaryCtxRetain(&mut context, card.as_raw()) as Status)?;
            let created = within(context, || sys::cuStreamCreate(&mut stream, non_blocking))?;
            status::to_result(created as Status)?;
        }
        Self::new(card, context, stream, Some(card.as_raw()))
    }

    /// # Safety
    /// As for `Device::from_current_context`.
    pub unsafe fn borrow(stream: CUstream) -> Result<Self, Error> {
        let mut context = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { sys::cuCtxGetCurrent(&mut context) };
        if context.is_null() {
            let why = "this thread has no current CUDA context; make one, or use `Device::gpu`";
            return Err(Error::NoGpu(why.to_owned()));
        }
        Self::new(
            cust::context::CurrentContext::get_device().map_err(no_gpu)?,
            context,
            stream,
            None,
        )
    }

    fn new(
        card: cust::device::Device,
        context: CUcontext,
        stream: CUstream,
        owned: Option<sys::CUdevice>,
    ) -> Result<Self, Error> {
        let attribute = |which: DeviceAttribute| card.get_attribute(which).map_err(no_gpu);
        let major = attribute(DeviceAttribute::ComputeCapabilityMajor)?;
        let minor = attribute(DeviceAttribute::ComputeCapabilityMinor)?;
        let mut max_shared = 0;
        let opt_in = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        // SAFETY: the pointer is to a local.
        let asked = unsafe { sys::cuDeviceGetAttribute(&mut max_shared, opt_in, card.as_raw()) };
        status::to_result(asked as Status)?;
        Ok(Self {
            name: card.name().map_err(no_gpu)?,
            sm: (major * 10 + minor) as u32,
            multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)? as u32,
            max_shared: max_shared as u32,
            context,
            stream,
            owned,
            panic_slots: Mutex::default(),
            time_limit: Mutex::new(None),
            is_overdue: AtomicBool::new(false),
            may_lack_stack: AtomicBool::new(false),
        })
    }

    fn panic_slots(&self) -> MutexGuard<'_, Vec<PanicSlot>> {
        self.panic_slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Turns a status into an error, with the panic that caused it if there was one.
    fn check(&self, status: Status) -> Result<(), Error> {
        status::to_result(status).map_err(|error| match error {
            Error::Fault(fault) => match self.panic_slots().iter().find_map(PanicSlot::panic) {
                Some(panic) => Error::Panic(panic),
                None if self.may_lack_stack.load(Ordering::Relaxed) => Error::Fault(format!(
                    "{fault}. If the kernel recurses deeply, call `Device::reserve_stack`"
                )),
                None => Error::Fault(fault),
            },
            _ => error,
        })
    }

    fn call(&self, call: impl FnOnce() -> sys::CUresult) -> Result<(), Error> {
        self.check(within(self.context, call)? as Status)
    }

    fn wait_at_most(&self, limit: Duration) -> Result<(), Error> {
        let start = Instant::now();
        // SAFETY: the stream lives as long as `self`.
        let query = || unsafe { sys::cuStreamQuery(self.stream) as Status };
        while within(self.context, query)? == status::NOT_READY {
            let waited = start.elapsed();
            if waited > limit {
                self.is_overdue.store(true, Ordering::Relaxed);
                return Err(Error::TimeLimit(limit));
            }
            thread::sleep((waited / 16).min(Duration::from_millis(5)));
        }
        Ok(())
    }
}

// The driver checks device addresses, and these come from buffers that are alive.
impl Backend for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn sm(&self) -> u32 {
        self.sm
    }

    fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn alloc(&self, bytes: usize) -> Result<u64, Error> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        match self.call(|| unsafe { sys::cuMemAlloc_v2(&mut address, bytes.max(1)) }) {
            Err(Error::Memory(_)) => Err(Error::Memory(format!(
                "{} has no room for {bytes} more bytes: free some buffers, or use smaller ones",
                self.name
            ))),
            outcome => outcome.map(|()| address),
        }
    }

    fn free(&self, address: u64) {
        // SAFETY: the address came from `alloc`, and is freed once.
        let _ = self.call(|| unsafe { sys::cuMemFree_v2(address) });
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.synchronize()?;
        let (start, len) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the copy has ended before `bytes` is given back.
        unsafe {
            self.call(|| sys::cuMemcpyHtoDAsync_v2(address, start, len, self.stream))?;
            self.call(|| sys::cuStreamSynchronize(self.stream))
        }
    }

    fn fill(&self, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        // SAFETY: it touches device memory alone.
        self.call(|| unsafe { sys::cuMemsetD8Async(address, byte, len, self.stream) })
    }

    fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        // SAFETY: it touches device memory alone.
        self.call(|| unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, len, self.stream) })
    }

    fn read(&self, address: u64, bytes: &mut [u8], _: &dyn Fn(usize) -> bool) -> Result<(), Error> {
        self.synchronize()?;
        let (start, len) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: the copy has ended before `bytes` is given back.
        unsafe {
            self.call(|| sys::cuMemcpyDtoHAsync_v2(start, address, len, self.stream))?;
            self.call(|| sys::cuStreamSynchronize(self.stream))
        }
    }

    fn encode_tensor_map(&self, fields: &crate::tensor::Fields) -> Result<[u8; 128], Error> {
        self.encode(fields)
    }

    fn load(self: Arc<Self>, ptx: &str) -> Result<Box<dyn Loaded>, Error> {
        Ok(Box::new(module::GpuModule::load(self, ptx)?))
    }

    fn synchronize(&self) -> Result<(), Error> {
        let limit = *self.time_limit.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(limit) = limit {
            self.wait_at_most(limit)?;
        }
        self.is_overdue.store(false, Ordering::Relaxed);
        // SAFETY: the stream lives as long as `self`. This call also flushes what kernels printed.
        self.call(|| unsafe { sys::cuStreamSynchronize(self.stream) })
    }

    fn reserve_stack(&self, bytes: usize) -> Result<(), Error> {
        self.may_lack_stack.store(true, Ordering::Relaxed);
        let limit = sys::CUlimit::CU_LIMIT_STACK_SIZE;
        let mut current = 0;
        // SAFETY: the pointer is to a local.
        self.call(|| unsafe { sys::cuCtxGetLimit(&mut current, limit) })?;
        if current >= bytes {
            return Ok(());
        }
        // SAFETY: the driver checks the size.
        self.call(|| unsafe { sys::cuCtxSetLimit(limit, bytes) }).map_err(|error| match error {
            Error::Driver(status) | Error::Memory(status) => Error::Memory(format!(
                "{} has no room for a stack of {bytes} bytes for each thread: {status}",
                self.name
            )),
            other => other,
        })
    }

    fn set_time_limit(&self, limit: Option<Duration>) {
        *self.time_limit.lock().unwrap_or_else(PoisonError::into_inner) = limit;
    }

    fn is_overdue(&self) -> bool {
        self.is_overdue.load(Ordering::Relaxed)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: modules and buffers keep their device alive, so nothing uses these any more.
        unsafe {
            if let Some(card) = self.owned.filter(|_| !*self.is_overdue.get_mut()) {
                let _ = self.call(|| sys::cuStreamDestroy_v2(self.stream));
                sys::cuDevicePrimaryCtxRelease_v2(card);
            }
        }
    }
}
