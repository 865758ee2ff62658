//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use ptxkit::mem::Plain;

use crate::allocation::Allocation;
use crate::view::checked_address;
use crate::{Device, Error, View, ViewMut};

/// Items in a device's global memory. Dropping it waits for the queued work of all the device's streams,
/// and then frees them. A buffer from [`Stream::alloc`](crate::Stream::alloc) is freed without waiting.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let mut buffer = device.upload(&[1_u32, 2, 3, 4])?;
/// buffer.slice_mut(2..).fill_bytes(0)?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 0, 0]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Buffer<T: Plain> {
    allocation: Arc<Allocation>,
    len: usize,
    items: PhantomData<fn(T) -> T>,
}

impl<T: Plain> Buffer<T> {
    pub(crate) fn new(
        len: usize,
        allocate: impl FnOnce(usize) -> Result<Arc<Allocation>, Error>,
    ) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= 256, "a buffer's items can be aligned to at most 256") }
        let bytes = std::alloc::Layout::array::<T>(len).map_err(|_| {
            Error::Memory(format!(
                "{len} items of {} bytes are more than any memory holds",
                size_of::<T>()
            ))
        })?;
        Ok(Self { allocation: allocate(bytes.size())?, len, items: PhantomData })
    }

    /// Takes over memory that something else allocated. `owner` is dropped when a buffer would be freed.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// use ptxkit_host::Buffer;
    ///
    /// let owner = device.upload(&[1.0_f32])?;
    /// // SAFETY: the owner holds four bytes there, and nothing else can reach it any more.
    /// let bits = unsafe { Buffer::<u32>::from_raw(&device, owner.address(), 1, owner) };
    /// assert_eq!(bits.to_vec()?, [1.0_f32.to_bits()]);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `address` is null or misaligned, and `len` is not 0.
    ///
    /// # Safety
    /// `address` must point to `len` items that `device` can read and write. They must stay allocated for as
    /// long as `owner` lives, and nothing else may use them meanwhile.
    #[track_caller]
    pub unsafe fn from_raw(
        device: &Device,
        address: u64,
        len: usize,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let address = checked_address::<T>(address, len);
        let allocation =
            Allocation::foreign(device, address, len * size_of::<T>(), Arc::new(owner));
        Self { allocation, len, items: PhantomData }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device address of the first item. If ptxkit allocated it, it is aligned to 256 bytes.
    pub fn address(&self) -> u64 {
        self.allocation.addresses.start
    }

    /// All items, to read.
    pub fn as_view(&self) -> View<'_, T> {
        View::new(&self.allocation.device, self.address(), self.len)
    }

    /// All items, to write.
    pub fn as_view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.as_view())
    }

    /// Some items, to read.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.as_view().slice(range)
    }

    /// Some items, to write.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        ViewMut(self.slice(range))
    }

    /// Waits for the device, and copies the items to the host.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        self.as_view().to_vec()
    }
}

impl<T: Plain> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(formatter)
    }
}

impl<'a, T: Plain> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.as_view()
    }
}

impl<'a, T: Plain> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.as_view_mut()
    }
}
