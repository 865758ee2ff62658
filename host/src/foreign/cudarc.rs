use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut};
use ptxkit::launch::Element;
use ptxkit::mem::{Global, Plain, ReadOnly};
use ptxkit_ptx::Usage;

use crate::argument::{Encoder, memory_arguments, usage_of};
use crate::backend::Handle;
use crate::{Argument, Device, Error, RawSlice, Stream};

/// `CU_STREAM_PER_THREAD`
const PER_THREAD: Handle = Handle(2);

fn handle(stream: &CudaStream) -> Result<Handle, Error> {
    match Handle(stream.cu_stream().expose_provenance()) {
        PER_THREAD => Err(Error::Stream(
            "the per-thread stream differs from thread to thread: use cudarc's `new_stream`"
                .to_owned(),
        )),
        handle => Ok(handle),
    }
}

impl Device {
    /// Works in the context of a stream of `cudarc`, with that as the main stream. It keeps both alive.
    ///
    /// A launch on such a stream takes cudarc's slices and views as arguments, and keeps up the events by
    /// which cudarc orders their use.
    ///
    /// ```no_run
    /// use ptxkit::prelude::*;
    /// use ptxkit_host::{Device, Launch};
    ///
    /// #[kernel]
    /// pub fn double(_: Block<256>, _input: &[f32], _output: Global<[f32]>) { /* … */ }
    ///
    /// # let ptx = "";
    /// let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    /// let input = stream.clone_htod(&[1.0_f32, 2.0])?;
    /// let mut output = stream.alloc_zeros::<f32>(2)?;
    ///
    /// // SAFETY: nothing captures the stream.
    /// let module = unsafe { Device::from_cudarc(&stream)? }.load(ptx)?;
    /// // SAFETY: cudarc frees the slices only after the kernel.
    /// unsafe { module.launch(double, Launch::threads(2), (&input, &mut output))? };
    /// assert_eq!(stream.clone_dtoh(&output)?, [2.0, 4.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    /// cudarc can capture the stream in a graph of its own, whose replays ptxkit does not see. Whoever does
    /// that must keep what the graph uses alive, and order its replays with other work and with the host.
    pub unsafe fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self, Error> {
        let context = Handle(stream.context().cu_ctx().expose_provenance());
        // SAFETY: the device shares the stream, which keeps its context alive. The rest is the caller's promise.
        unsafe { Self::lent(Some(context), handle(stream)?, Some(stream.clone())) }
    }
}

impl Stream {
    /// A stream of `cudarc` as a stream of `device`: see [`Device::from_cudarc`].
    ///
    /// # Errors
    /// [`Error::Stream`] on the simulator, or if the stream belongs to another context.
    ///
    /// # Safety
    /// As for `Device::from_cudarc`.
    pub unsafe fn from_cudarc(device: &Device, stream: &Arc<CudaStream>) -> Result<Self, Error> {
        // SAFETY: the result shares the stream. The rest is the caller's promise.
        unsafe { device.lent_stream(handle(stream)?, Some(stream.clone())) }
    }
}

impl<'a> Encoder<'a> {
    /// The launch's stream, which must suit memory that cudarc allocated on `home`.
    fn cudarc_stream(&self, home: &CudaStream) -> Result<&'a CudaStream, Error> {
        let owner = self.stream.and_then(|stream| stream.lease.owner.as_deref());
        match owner.and_then(|owner| owner.downcast_ref::<CudaStream>()) {
            Some(stream) if stream.context().cu_ctx() == home.context().cu_ctx() => Ok(stream),
            Some(_) => {
                Err(self.refusal("is in another context than the stream: make it on the same card"))
            }
            None => Err(self.refusal(
                "belongs to cudarc, which must see the stream that uses it: launch on one from \
                 `Device::from_cudarc` or `Stream::from_cudarc`",
            )),
        }
    }

    fn read<T: Plain>(&mut self, items: &'a impl DevicePtr<T>) -> Result<RawSlice<T>, Error> {
        let (address, guard) = items.device_ptr(self.cudarc_stream(items.stream())?);
        self.guards.push(guard);
        self.foreign(RawSlice::new(address, items.len()))
    }

    fn write<T: Plain>(
        &mut self,
        items: &'a mut impl DevicePtrMut<T>,
    ) -> Result<RawSlice<T>, Error> {
        let len = items.len();
        let (address, guard) = items.device_ptr_mut(self.cudarc_stream(items.stream())?);
        self.guards.push(guard);
        self.foreign(RawSlice::new(address, len))
    }
}

memory_arguments! {
    reads [] &CudaSlice<T> = |slice, encoder| encoder.read(slice)?;
    reads [] &CudaView<'_, T> = |view, encoder| encoder.read(view)?;
    writes [] &mut CudaSlice<T> = |slice, encoder| encoder.write(slice)?;
    writes [] &mut CudaViewMut<'_, T> = |view, encoder| encoder.write(view)?;
}
