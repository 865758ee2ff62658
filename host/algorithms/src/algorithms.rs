//! The loaded kernels, and what all jobs share.

use std::fmt;
use std::sync::Arc;

use ptxkit::mem::Plain;
use ptxkit_algorithms_device::scan::exclusive_scan_of_few;
use ptxkit_algorithms_device::{JOBS, clear_state};
use ptxkit_host::{
    Buffer, Device, Error, Launch, Module, PtxSource, RawSlice, Status, Stream, View, ViewMut,
};
use ptxkit_jobs::Instances;

use crate::keeper::Keeper;
use crate::split::BAD_OFFSETS;

/// Reductions, scans, sorts, selections, histograms and top-k, loaded on a device. They need sm_80.
///
/// [`sum`](Self::sum), [`exclusive_scan`](Self::exclusive_scan), [`sort`](Self::sort),
/// [`sort_pairs`](Self::sort_pairs) and [`top_k`](Self::top_k) have fixed types, and are always there. The other
/// jobs are generic, and each needs its instance: from [the crate's features](crate#features), or from
/// [`with_instances`](Self::with_instances).
///
/// Every job is queued on the device's main stream, and returns without waiting for it. For another stream,
/// or a graph, see [`on`](Self::on).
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
    /// That module, and those that have more instances.
    pub(crate) modules: Arc<[(Module, Instances)]>,
    pub(crate) bad_offsets: Status,
    pub(crate) stream: Stream,
    scratch: Keeper,
}

impl Algorithms {
    /// Loads the kernels that are built into this crate.
    #[cfg(feature = "embed")]
    pub fn new(device: &Device) -> Result<Self, Error> {
        // SAFETY: the build script made these from that crate.
        unsafe {
            Self::from_ptx(device, &ptxkit_host::include_kernels!("ptxkit-algorithms-device"))
        }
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
        let scratch = Keeper::own(device)?;
        let (module, bad_offsets) = (device.load(ptx)?, device.status(BAD_OFFSETS)?);
        // An older build has the same names for kernels with other tiles.
        if module.kernel(exclusive_scan_of_few().name()).is_err() {
            let why = "this is not the PTX of the ptxkit-algorithms-device that ptxkit-algorithms depends on: \
                       build it again from that crate";
            return Err(Error::Launch(why.to_owned()));
        }
        let modules = [(module.clone(), JOBS)].into();
        Ok(Self { module, modules, bad_offsets, stream: device.main_stream(), scratch })
    }

    /// Adds the jobs that a kernel crate has listed in [`ptxkit_jobs::instances!`]. `module` is that crate's PTX,
    /// loaded on the same device.
    ///
    /// # Safety
    /// `module` must have been built from the source that made `instances`. The safe methods launch its kernels
    /// by name, and rely on what they do. Your operators and predicates must call no collective and no barrier.
    #[must_use]
    pub unsafe fn with_instances(self, module: &Module, instances: Instances) -> Self {
        let modules = self.modules.iter().cloned().chain([(module.clone(), instances)]).collect();
        Self { modules, ..self }
    }

    /// The same kernels, with their jobs queued on `stream`. It costs next to nothing.
    ///
    /// The plain forms then take their results and scratch memory from [`Stream::alloc`], and so never
    /// wait. All forms can be captured in a graph.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let mut keys = device.upload(&[3, 1, 2])?;
    /// let mut largest = device.alloc(1)?;
    /// let graph = device.capture(|[stream]| {
    ///     let sorted = algorithms.on(stream).sort(&keys)?;
    ///     stream.copy(&mut largest, sorted.slice(2..))
    /// })?;
    ///
    /// keys.as_view_mut().copy_from_host(&[5, 9, 7])?;
    /// // SAFETY: nothing has borrowed the buffers, and a sort takes any keys.
    /// unsafe { graph.replay(&device.main_stream())? };
    /// assert_eq!(largest.to_vec()?, [9]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[must_use]
    pub fn on(&self, stream: &Stream) -> Self {
        Self {
            module: self.module.clone(),
            modules: self.modules.clone(),
            bad_offsets: self.bad_offsets.clone(),
            stream: stream.clone(),
            scratch: Keeper::Pool,
        }
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        self.module.device()
    }

    pub(crate) fn alloc<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        self.scratch.alloc(&self.stream, len)
    }

    /// Queues a job with scratch memory.
    pub(crate) fn with_scratch(
        &self,
        bytes: usize,
        job: impl FnOnce(ViewMut<'_, u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.scratch.lend(&self.stream, bytes, job)
    }

    /// The items, if they are on this device.
    pub(crate) fn own<T: Plain>(
        &self,
        items: View<'_, T>,
        name: &str,
    ) -> Result<RawSlice<T>, Error> {
        require_own(self.device(), items, name).map(|()| items.into())
    }

    /// The first `len` items of an output, if it is on this device.
    pub(crate) fn output<'a, T: Plain>(
        &self,
        output: impl Into<ViewMut<'a, T>>,
        len: usize,
        name: &str,
    ) -> Result<RawSlice<T>, Error> {
        self.own(start_of(output, len, name)?.as_view(), name)
    }

    /// Zeroes `words` with a kernel, which unlike a `memset` lets its dependent start early.
    pub(crate) fn clear(&self, words: ViewMut<'_, u64>) -> Result<(), Error> {
        let launch = Launch::threads(words.as_view().len());
        // SAFETY: the kernel asks for nothing more.
        unsafe { self.stream.launch(&self.module, clear_state, launch, (words,)) }
    }
}

impl fmt::Debug for Algorithms {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Algorithms(on {})", self.device().name())
    }
}

pub(crate) fn require_own<T: Plain>(
    device: &Device,
    items: View<'_, T>,
    name: &str,
) -> Result<(), Error> {
    match items.device() == device {
        true => Ok(()),
        false => Err(Error::Launch(format!(
            "`{name}` is a buffer of another `Device`: make it on the one that the algorithms are loaded on"
        ))),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_ptx_is_refused() {
        let ptx = ".version 8.0 .target sm_80 .address_size 64 .entry exclusive_scan() { ret; }";
        // SAFETY: no job is run.
        let loaded = unsafe { Algorithms::from_ptx(&Device::simulator(Default::default()), ptx) };
        assert!(loaded.unwrap_err().to_string().contains("build it again"));
    }
}
