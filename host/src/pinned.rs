//! Host memory that a device can reach.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::{fmt, ptr, slice};

use ptxkit::mem::Plain;
use ptxkit_ptx::Usage;

use crate::view::bytes_of;
use crate::{Buffer, Error, View, ViewMut};

/// Items in page-locked host memory, which a [`Stream`](crate::Stream) can copy while the host goes on.
/// Its views go wherever a buffer's do, so a kernel can also use it directly, though slowly.
///
/// The host reaches the items through [`read`](Self::read) and [`write`](Self::write). Those first wait
/// for any stream whose queued work still uses them. Dropping it waits as a [`Buffer`] does.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let stream = device.new_stream()?;
/// let mut staging = device.pinned::<u32>(4)?;
/// let mut buffer = stream.alloc(2)?;
///
/// staging.write(..2)?.copy_from_slice(&[7, 8]);
/// stream.copy(&mut buffer, staging.slice(..2))?;
/// stream.copy(staging.slice_mut(2..), &buffer)?;
/// assert_eq!(*staging.read(..)?, [7, 8, 7, 8]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[doc(alias("cudaMallocHost", "cuMemHostAlloc"))]
pub struct Pinned<T: Plain>(pub(crate) Buffer<T>);

/// The simulator keeps the items itself, so there the host works on a copy.
enum Items<'a, T: Plain> {
    InPlace(&'a mut [T]),
    Copied(Vec<T>, View<'a, T>),
}

impl<T: Plain> Pinned<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Some items, for the device to read.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.0.slice(range)
    }

    /// Some items, for the device to write.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        self.0.slice_mut(range)
    }

    /// Waits until no queued work writes these items, and gives them to the host. On a card nothing is
    /// copied.
    ///
    /// If the host has already waited for an event after that work, this returns at once. Otherwise it
    /// waits for all that the work's stream has been given.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<Cow<'_, [T]>, Error> {
        let view = self.slice(range);
        view.device().queue().synchronize_for(&view.access(Usage::Read))?;
        view.device().0.statuses.report()?;
        if !view.device().is_gpu() {
            return view.download(&|at| T::is_data(at % size_of::<T>())).map(Cow::Owned);
        }
        let start = ptr::with_exposed_provenance(view.address() as usize);
        // SAFETY: the items are in host memory, where any bits are valid. No queued work writes them,
        // and none can be queued while they are borrowed.
        Ok(Cow::Borrowed(unsafe { slice::from_raw_parts(start, view.len()) }))
    }

    /// As [`read`](Self::read), for the host to change the items. It also waits for work that reads them.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn write(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<impl DerefMut<Target = [T]>, Error> {
        let view = self.0.slice(range);
        view.device().queue().synchronize_for(&view.access(Usage::Write))?;
        view.device().0.statuses.report()?;
        if !view.device().is_gpu() {
            return Ok(Items::Copied(view.download(&|_| false)?, view));
        }
        let start = ptr::with_exposed_provenance_mut(view.address() as usize);
        // SAFETY: as in `read`, and no queued work reads them either.
        Ok(Items::InPlace(unsafe { slice::from_raw_parts_mut(start, view.len()) }))
    }
}

impl<T: Plain> Deref for Items<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::InPlace(items) => items,
            Self::Copied(items, _) => items,
        }
    }
}

impl<T: Plain> DerefMut for Items<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::InPlace(items) => items,
            Self::Copied(items, _) => items,
        }
    }
}

impl<T: Plain> Drop for Items<'_, T> {
    fn drop(&mut self) {
        if let Self::Copied(items, view) = self {
            let written = view.device().backend().write(view.address(), &bytes_of(items));
            written.expect("the items were read from there");
        }
    }
}

impl<'a, T: Plain> From<&'a Pinned<T>> for View<'a, T> {
    fn from(pinned: &'a Pinned<T>) -> Self {
        pinned.slice(..)
    }
}

impl<'a, T: Plain> From<&'a mut Pinned<T>> for ViewMut<'a, T> {
    fn from(pinned: &'a mut Pinned<T>) -> Self {
        pinned.slice_mut(..)
    }
}

impl<T: Plain> fmt::Debug for Pinned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "pinned {:?}", self.0)
    }
}
