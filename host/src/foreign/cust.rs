use std::sync::Arc;

use cust::context::Context;
use cust::memory::{DeviceBuffer, DeviceCopy, DeviceSlice};
use ptxkit::launch::Element;
use ptxkit::mem::{Global, Plain, ReadOnly};
use ptxkit_ptx::Usage;

use crate::argument::{Encoder, memory_arguments, usage_of};
use crate::backend::Handle;
use crate::{Argument, Buffer, Device, Error, RawSlice, Stream};

fn handle(stream: &cust::stream::Stream) -> Handle {
    Handle(stream.as_inner().expose_provenance())
}

impl Device {
    /// Works in a context of `cust`, with one of its streams as the main stream. It keeps both alive.
    ///
    /// ```no_run
    /// use cust::prelude::*;
    ///
    /// let context = cust::quick_init()?;
    /// let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    /// let device = ptxkit_host::Device::from_cust(context, stream)?;
    ///
    /// let buffer = ptxkit_host::Buffer::from_cust(&device, DeviceBuffer::from_slice(&[1_u32, 2])?)?;
    /// assert_eq!(buffer.to_vec()?, [1, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Stream`] if the stream belongs to another context.
    pub fn from_cust(
        context: Context,
        stream: impl Into<Arc<cust::stream::Stream>>,
    ) -> Result<Self, Error> {
        let stream = stream.into();
        let raw = Handle(context.as_raw().expose_provenance());
        // SAFETY: the device owns both, and drops the stream first.
        unsafe { Self::lent(Some(raw), handle(&stream), Some(Arc::new((stream, context)))) }
    }
}

impl Stream {
    /// A stream of `cust` as a stream of `device`. It keeps that stream alive.
    ///
    /// # Errors
    /// [`Error::Stream`] on the simulator, or if the stream belongs to another context.
    pub fn from_cust(
        device: &Device,
        stream: impl Into<Arc<cust::stream::Stream>>,
    ) -> Result<Self, Error> {
        let stream = stream.into();
        // SAFETY: the result owns the stream.
        unsafe { device.lent_stream(handle(&stream), Some(stream)) }
    }
}

impl<T: Plain + DeviceCopy + Send + Sync + 'static> Buffer<T> {
    /// Takes over a buffer of `cust`, which must be on the same card. It first waits for the default stream,
    /// on which `cust` fills a new buffer.
    ///
    /// # Errors
    /// [`Error::Stream`] on the simulator.
    pub fn from_cust(device: &Device, buffer: DeviceBuffer<T>) -> Result<Self, Error> {
        // SAFETY: the default stream lives as long as the context.
        unsafe { device.borrow_stream(std::ptr::null_mut()) }?.synchronize()?;
        // SAFETY: the buffer owns its items, and is moved.
        Ok(unsafe { Self::from_raw(device, buffer.as_device_ptr().as_raw(), buffer.len(), buffer) })
    }
}

fn items<T: Plain + DeviceCopy>(slice: &DeviceSlice<T>) -> RawSlice<T> {
    RawSlice::new(slice.as_device_ptr().as_raw(), slice.len())
}

memory_arguments! {
    reads [DeviceCopy] &DeviceBuffer<T> = |buffer, encoder| encoder.foreign(items(buffer))?;
    reads [DeviceCopy] &DeviceSlice<T> = |slice, encoder| encoder.foreign(items(slice))?;
    writes [DeviceCopy] &mut DeviceBuffer<T> = |buffer, encoder| encoder.foreign(items(buffer))?;
    writes [DeviceCopy] &mut DeviceSlice<T> = |slice, encoder| encoder.foreign(items(slice))?;
}
