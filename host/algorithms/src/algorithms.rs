//! The loaded kernels, and what all jobs share.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use ptxkit::mem::Plain;
use ptxkit_algorithms_device::clear_state;
use ptxkit_host::{Buffer, Device, Error, Launch, Module, PtxSource, ViewMut};

/// Sum, scan, sort and top-k, loaded on a device. They need sm_80.
///
/// Every job is queued on the device's stream, and returns without waiting for it. To use a stream
/// of your own, make the device with `Device::from_current_context`.
///
/// Each job has two forms. The plain one allocates its result, and uses scratch memory that this
/// value keeps, and grows, until it is dropped. The `_into` one allocates nothing: it takes the
/// outputs, of which it writes the start if they are longer than needed, and scratch memory of
/// [the job's size](crate::scratch), which may hold anything and have any alignment.
///
/// Bad input is an [`Error::Launch`], and no output has then been written.
///
/// ```
/// # #[cfg(feature = "embed")] {
/// use ptxkit_algorithms::{Algorithms, scratch};
///
/// let device = ptxkit_host::Device::simulator(Default::default());
/// let algorithms = Algorithms::new(&device)?;
/// let keys = device.upload(&[3, 1, 2])?;
/// assert_eq!(algorithms.sort(&keys)?.to_vec()?, [1, 2, 3]);
///
/// let mut sorted = device.alloc(keys.len())?;
/// let mut scratch = device.alloc(scratch::sort(keys.len()))?;
/// algorithms.sort_into(&keys, &mut sorted, &mut scratch)?;
/// assert_eq!(sorted.to_vec()?, [1, 2, 3]);
/// # }
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Algorithms {
    pub(crate) module: Module,
    scratch: Mutex<Buffer<u8>>,
}

impl Algorithms {
    /// Loads the kernels that are built into this crate.
    #[cfg(feature = "embed")]
    pub fn new(device: &Device) -> Result<Self, Error> {
        // SAFETY: the build script made this PTX from that crate.
        unsafe { Self::from_ptx(device, ptxkit_host::include_ptx!("ptxkit-algorithms-device")) }
    }

    /// Loads kernels that were built some other way.
    ///
    /// # Safety
    /// `ptx` must have been built from the same version of `ptxkit-algorithms-device` that this
    /// crate depends on. The safe methods launch its kernels by name, and rely on what they do.
    pub unsafe fn from_ptx(
        device: &Device,
        ptx: &(impl PtxSource + ?Sized),
    ) -> Result<Self, Error> {
        Ok(Self { module: device.load(ptx)?, scratch: Mutex::new(device.alloc(0)?) })
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        self.module.device()
    }

    /// Queues a job with this value's own scratch memory. The stream keeps its users apart.
    pub(crate) fn with_scratch(
        &self,
        bytes: usize,
        job: impl FnOnce(ViewMut<'_, u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut scratch = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        if scratch.len() < bytes {
            // The old memory goes first, in case there is no room for both.
            *scratch = self.device().alloc(0)?;
            *scratch = self.device().alloc(bytes)?;
        }
        job(scratch.as_view_mut())
    }

    /// Zeroes `words` with a kernel, which unlike a `memset` lets its dependent start early.
    pub(crate) fn clear(&self, words: ViewMut<'_, u64>) -> Result<(), Error> {
        let launch = Launch::threads(words.as_view().len());
        // SAFETY: the kernel asks for nothing more.
        unsafe { self.module.launch(clear_state, launch, (words,)) }
    }
}

impl fmt::Debug for Algorithms {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Algorithms(on {})", self.device().name())
    }
}

/// The first `len` items of an output.
pub(crate) fn start_of<'a, T: Plain>(
    output: impl Into<ViewMut<'a, T>>,
    len: usize,
    name: &str,
) -> Result<ViewMut<'a, T>, Error> {
    let output = output.into();
    match output.as_view().len() {
        room if room < len => Err(Error::Launch(format!(
            "`{name}` has {room} items, and the result has {len}: pass a longer buffer"
        ))),
        _ => Ok(output.split_at_mut(len).0),
    }
}

/// A grid of this many blocks.
pub(crate) fn grid(blocks: usize, what: &str) -> Result<u32, Error> {
    i32::try_from(blocks).map(i32::cast_unsigned).map_err(|_| {
        Error::Launch(format!("{blocks} {what} are more than a grid has blocks: split the input"))
    })
}
