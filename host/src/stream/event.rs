//! Points in a stream.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Stream;
use super::queue::{Marker, Queue};
use crate::{Device, Error};

/// A point in a [`Stream`], which the host or another stream can wait for.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let stream = device.new_stream()?;
/// let mut buffer = stream.alloc::<u8>(1 << 10)?;
/// let start = stream.record_timed()?;
/// stream.fill_bytes(&mut buffer, 0)?;
/// let end = stream.record_timed()?;
///
/// println!("the fill took {:?}", end.since(&start)?);
/// assert!(end.is_done()?);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[doc(alias("CUevent", "cudaEvent_t"))]
pub struct Event {
    marker: Marker,
    queue: Arc<Queue>,
    is_timed: bool,
    device: Device,
}

impl Event {
    pub(super) fn record(stream: &Stream, is_timed: bool) -> Result<Self, Error> {
        let queue = stream.lease.queue.clone();
        let marker = queue.record(stream.lease.number, is_timed)?;
        Ok(Self { marker, queue, is_timed, device: stream.device.clone() })
    }

    pub(super) fn marker_for(&self, stream: &Stream) -> Result<&Marker, Error> {
        stream.require_own(&self.device, "the event")?;
        match Arc::ptr_eq(&self.queue, &stream.lease.queue) {
            true => Ok(&self.marker),
            false => Err(Error::Stream(
                "an event cannot pass into or out of a capture: order the replay with other work instead"
                    .to_owned(),
            )),
        }
    }

    fn live_marker(&self) -> Result<&Marker, Error> {
        self.marker_for(&self.device.main_stream())
    }

    /// Waits for it, and reports a kernel's failure.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.queue.synchronize_marker(self.live_marker()?)?;
        self.device.0.statuses.report()
    }

    /// Whether it has happened. On the simulator it always has.
    #[doc(alias = "cudaEventQuery")]
    pub fn is_done(&self) -> Result<bool, Error> {
        self.queue.is_done(self.live_marker()?)
    }

    /// Waits for both events, and gives the time from `start` to this one, or zero if this one was first.
    /// Both must come from [`Stream::record_timed`].
    #[doc(alias = "cudaEventElapsedTime")]
    pub fn since(&self, start: &Self) -> Result<Duration, Error> {
        if !(self.is_timed && start.is_timed) {
            return Err(Error::Stream(
                "an event has no time: make it with `record_timed`".to_owned(),
            ));
        }
        let first = start.marker_for(&self.device.main_stream())?;
        self.synchronize()?;
        start.synchronize()?;
        self.device.backend().elapsed(first.handle, self.marker.handle)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Event(on {})", self.device.name())
    }
}
