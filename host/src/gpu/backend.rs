//! What a card does for each request of the launcher.
//!
//! Handles and addresses are alive, as `Backend` says, and every pointer here is to a local.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ptxkit_ptx::Signature;

use super::module::GpuModule;
use super::{Gpu, status};
use crate::Error;
use crate::backend::{Backend, Handle, Home, Loaded, lock};
use crate::kernels::Embedded;

const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;
const LIMIT_STACK_SIZE: u32 = 0;

impl Backend for Gpu {
    fn name(&self) -> &str {
        &self.card.name
    }

    fn sm(&self) -> u32 {
        self.card.sm
    }

    fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn has_pool(&self) -> bool {
        self.has_pool
    }

    fn alloc(&self, bytes: usize, home: Home) -> Result<u64, Error> {
        self.allocate(bytes, home)
    }

    fn free(&self, address: u64, home: Home) {
        self.release(address, home);
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the source is the slice, which is only read.
        unsafe { self.copy_now(address, bytes.as_ptr().expose_provenance() as u64, bytes.len()) }
    }

    fn read(&self, address: u64, bytes: &mut [u8], _: &dyn Fn(usize) -> bool) -> Result<(), Error> {
        // SAFETY: the destination is the slice.
        unsafe {
            self.copy_now(bytes.as_mut_ptr().expose_provenance() as u64, address, bytes.len())
        }
    }

    fn fill(&self, stream: Handle, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        // SAFETY: see above.
        self.enqueue(|driver| unsafe { driver.cuMemsetD8Async(address, byte, len, stream) })
    }

    fn copy(&self, stream: Handle, to: u64, from: u64, len: usize) -> Result<(), Error> {
        // SAFETY: see above.
        self.enqueue(|driver| unsafe { driver.cuMemcpyAsync(to, from, len, stream) })
    }

    fn encode_tensor_map(&self, fields: &crate::tensor::Fields) -> Result<[u8; 128], Error> {
        self.encode(fields)
    }

    fn load(
        self: Arc<Self>,
        ptx: &str,
        embedded: Option<Embedded>,
    ) -> Result<(Box<dyn Loaded>, Vec<Signature>), Error> {
        let (module, signatures) = GpuModule::load(self, ptx, embedded)?;
        Ok((Box::new(module), signatures))
    }

    fn main_stream(&self) -> Handle {
        self.stream
    }

    fn create_stream(&self) -> Result<Handle, Error> {
        let mut stream = Handle::default();
        // SAFETY: see above.
        self.call(|driver| unsafe { driver.cuStreamCreate(&mut stream, STREAM_NON_BLOCKING) })?;
        Ok(stream)
    }

    fn require_own_stream(&self, stream: Handle) -> Result<(), Error> {
        // The driver cannot be asked this during a capture.
        if self.is_capturing(stream)? {
            return Ok(());
        }
        let mut context = Handle::default();
        // SAFETY: see above.
        self.call(|driver| unsafe { driver.cuStreamGetCtx(stream, &mut context) })?;
        match context == self.context {
            true => Ok(()),
            false => Err(Error::Stream(
                "the stream belongs to another CUDA context than the device: make both in one"
                    .to_owned(),
            )),
        }
    }

    fn destroy_stream(&self, stream: Handle) {
        // SAFETY: see above.
        let _ = self.call(|driver| unsafe { driver.cuStreamDestroy_v2(stream) });
    }

    fn synchronize_stream(&self, stream: Handle) -> Result<(), Error> {
        // SAFETY: see above. The second call also flushes what kernels have printed.
        unsafe {
            self.wait_with(|it| it.cuStreamQuery(stream), |it| it.cuStreamSynchronize(stream))
        }
    }

    fn is_capturing(&self, stream: Handle) -> Result<bool, Error> {
        let mut capture = 0;
        // SAFETY: see above.
        match self.status(|driver| unsafe { driver.cuStreamIsCapturing(stream, &mut capture) }) {
            status::STREAM_CAPTURE_IMPLICIT => Ok(true),
            status => self.check(status).map(|()| capture != 0),
        }
    }

    fn record(&self, stream: Handle, is_timed: bool) -> Result<Handle, Error> {
        let mut event = Handle::default();
        let flags = if is_timed { 0 } else { EVENT_DISABLE_TIMING };
        // SAFETY: see above.
        let recorded = unsafe {
            self.enqueue(|driver| driver.cuEventCreate(&mut event, flags))?;
            self.enqueue(|driver| driver.cuEventRecord(event, stream))
        };
        recorded.map(|()| event).inspect_err(|_| self.destroy_event(event))
    }

    fn destroy_event(&self, event: Handle) {
        // SAFETY: see above.
        self.status(|driver| unsafe { driver.cuEventDestroy_v2(event) });
    }

    fn wait(&self, stream: Handle, event: Handle) -> Result<(), Error> {
        // SAFETY: see above.
        self.enqueue(|driver| unsafe { driver.cuStreamWaitEvent(stream, event, 0) })
    }

    fn synchronize_event(&self, event: Handle) -> Result<(), Error> {
        // SAFETY: see above.
        unsafe { self.wait_with(|it| it.cuEventQuery(event), |it| it.cuEventSynchronize(event)) }
    }

    fn is_done(&self, event: Handle) -> Result<bool, Error> {
        // SAFETY: see above.
        match self.relaxed(|driver| unsafe { driver.cuEventQuery(event) }) {
            status::NOT_READY => Ok(false),
            status => self.check(status).map(|()| true),
        }
    }

    fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration, Error> {
        let mut milliseconds = 0.0;
        // SAFETY: see above.
        self.call(|driver| unsafe { driver.cuEventElapsedTime(&mut milliseconds, start, end) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn begin_capture(&self, streams: &[Handle]) -> Result<(), Error> {
        self.fork(streams)
    }

    fn end_capture(&self, streams: &[Handle], old: Option<Handle>) -> Result<Handle, Error> {
        self.join(streams)?.instantiate(old)
    }

    fn abandon_capture(&self, streams: &[Handle]) {
        let _ = self.join(streams);
    }

    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.enqueue(|driver| unsafe { driver.cuGraphLaunch(graph, stream) })
    }

    fn destroy_graph(&self, graph: Handle) {
        // SAFETY: see above. The driver frees it when its replays are over.
        let _ = self.call(|driver| unsafe { driver.cuGraphExecDestroy(graph) });
    }

    fn reserve_stack(&self, bytes: usize) -> Result<(), Error> {
        self.may_lack_stack.store(true, Ordering::Relaxed);
        let mut current = 0;
        // SAFETY: see above.
        self.call(|driver| unsafe { driver.cuCtxGetLimit(&mut current, LIMIT_STACK_SIZE) })?;
        if current >= bytes {
            return Ok(());
        }
        // SAFETY: the driver checks the size.
        let raised = self.call(|driver| unsafe { driver.cuCtxSetLimit(LIMIT_STACK_SIZE, bytes) });
        raised.map_err(|error| match error {
            Error::Driver(status) | Error::Memory(status) => Error::Memory(format!(
                "{} has no room for a stack of {bytes} bytes for each thread: {status}",
                self.name()
            )),
            other => other,
        })
    }

    fn set_time_limit(&self, limit: Option<Duration>) {
        *lock(&self.time_limit) = limit;
    }

    fn is_overdue(&self) -> bool {
        self.is_overdue.load(Ordering::Relaxed)
    }
}
