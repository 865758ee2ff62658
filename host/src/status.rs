//! Words through which kernels report bad data without a trap.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use ptxkit::atomic::Atomic;
use ptxkit::mem::Global;
use ptxkit::scope::Sys;
use ptxkit_ptx::Usage;

use crate::argument::Encoder;
use crate::backend::{Backend, Home, lock};
use crate::{Argument, Device, Error, RawSlice};

/// A word that a kernel sets when it finds a bad value in device memory. [`Device::status`] makes one.
///
/// Pass `&status` for a parameter of the type `Global<Atomic<u32, Sys>>`. If the kernel stores anything but 0
/// there, the next wait on any of the device's streams gives [`Error::BadData`] with the status's message,
/// and clears the word. Unlike after a trap, the device can still be used.
///
/// ```
/// let device = ptxkit_host::Device::simulator(Default::default());
/// let status = device.status("a page number is out of range: check the page table")?;
/// // No kernel has set it.
/// device.synchronize()?;
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Status {
    device: Device,
    address: u64,
}

/// The words of a device, in pinned memory, each with its message.
pub(crate) struct Statuses {
    backend: Arc<dyn Backend>,
    words: Mutex<Vec<(&'static str, u64)>>,
}

impl Statuses {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self { backend, words: Mutex::default() }
    }

    fn take(&self, address: u64) -> Result<u32, Error> {
        if self.backend.is_gpu() {
            // SAFETY: the word is in host memory, and kernels touch it only as an atomic of the system.
            let word =
                unsafe { AtomicU32::from_ptr(ptr::with_exposed_provenance_mut(address as usize)) };
            return Ok(word.swap(0, Ordering::Relaxed));
        }
        let mut bytes = [0; 4];
        self.backend.read(address, &mut bytes, &|_| false)?;
        self.backend.write(address, &[0; 4])?;
        Ok(u32::from_ne_bytes(bytes))
    }

    /// Clears the first word that is set, and gives its error.
    pub fn report(&self) -> Result<(), Error> {
        lock(&self.words).iter().try_for_each(|&(message, address)| match self.take(address)? {
            0 => Ok(()),
            _ => Err(Error::BadData(message)),
        })
    }
}

impl Drop for Statuses {
    fn drop(&mut self) {
        // A kernel that is still running may write them, so they are then leaked.
        if !self.backend.is_overdue() {
            lock(&self.words)
                .iter()
                .for_each(|&(_, address)| self.backend.free(address, Home::Pinned));
        }
    }
}

impl Device {
    /// The [`Status`] with this message, which should name the cause and the cure. The first call for each
    /// message allocates a word, which lasts as long as the device.
    pub fn status(&self, message: &'static str) -> Result<Status, Error> {
        let statuses = &self.0.statuses;
        let mut words = lock(&statuses.words);
        let address = match words.iter().find(|(known, _)| *known == message) {
            Some(&(_, address)) => address,
            None => {
                let address = self.backend().alloc(size_of::<u32>(), Home::Pinned)?;
                words.push((message, address));
                statuses.take(address)?;
                address
            }
        };
        Ok(Status { device: self.clone(), address })
    }
}

impl Argument<Global<Atomic<u32, Sys>>> for &Status {
    fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error>
    where
        Self: 'a,
    {
        encoder.belongs_to(&self.device)?;
        encoder.single(RawSlice::<u32>::new(self.address, 1), Usage::Atomic)
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Status(on {})", self.device.name())
    }
}
