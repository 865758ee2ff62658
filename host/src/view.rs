//! Borrowed device memory.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::{fmt, slice};

use ptxkit::mem::Plain;
use ptxkit_ptx::Usage;

use crate::stream::Access;
use crate::{Device, Error};

/// The bytes of `items`, with 0 for padding.
pub(crate) fn bytes_of<T: Plain>(items: &[T]) -> Cow<'_, [u8]> {
    let (start, len) = (items.as_ptr().cast::<u8>(), size_of_val(items));
    if !T::HAS_PADDING {
        // SAFETY: every byte belongs to a field, and so is initialised.
        return Cow::Borrowed(unsafe { slice::from_raw_parts(start, len) });
    }
    let mut bytes = vec![0; len];
    let data = Vec::from_iter((0..size_of::<T>()).filter(|&offset| T::is_data(offset)));
    for (item, target) in bytes.chunks_mut(size_of::<T>().max(1)).enumerate() {
        for &offset in &data {
            // SAFETY: the byte is in `items`, and belongs to a field.
            target[offset] = unsafe { start.add(item * size_of::<T>() + offset).read() };
        }
    }
    bytes.into()
}

/// `address`, or for no items one that a kernel may take.
#[track_caller]
pub(crate) fn checked_address<T>(address: u64, len: usize) -> u64 {
    let align = align_of::<T>() as u64;
    let address = if len == 0 { align } else { address };
    assert!(
        address != 0 && address.is_multiple_of(align),
        "the device address {address:#x} must be aligned to {align} bytes, and not null"
    );
    address
}

/// Borrowed items in a device's memory, to read.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let buffer = device.upload(&[1_u32, 2, 3, 4])?;
/// let middle = buffer.slice(1..3);
/// assert_eq!(middle.address(), buffer.address() + 4);
/// assert_eq!(middle.to_vec()?, [2, 3]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T: Plain> {
    device: &'a Device,
    address: u64,
    len: usize,
    items: PhantomData<fn(T) -> T>,
}

impl<'a, T: Plain> View<'a, T> {
    /// Borrows memory that something else allocated. If `len` is 0, `address` may be anything.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// let words = device.upload(&[0x0403_0201_u32])?;
    /// // SAFETY: the four bytes are in `words`, which outlives the view and is not written meanwhile.
    /// let bytes = unsafe { ptxkit_host::View::<u8>::from_raw(&device, words.address(), 4) };
    /// assert_eq!(bytes.to_vec()?, [1, 2, 3, 4]);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `address` is null or misaligned.
    ///
    /// # Safety
    /// `address` must point to `len` items that `device` can read. They must stay allocated, and
    /// nothing may write them through any view or on any stream, until the view is no longer used
    /// and all queued work that was given the view has finished.
    #[track_caller]
    pub unsafe fn from_raw(device: &'a Device, address: u64, len: usize) -> Self {
        Self::new(device, checked_address::<T>(address, len), len)
    }

    pub(crate) fn new(device: &'a Device, address: u64, len: usize) -> Self {
        Self { device, address, len, items: PhantomData }
    }

    /// The number of items.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The device address of the first item.
    pub fn address(self) -> u64 {
        self.address
    }

    /// The device that holds the items.
    pub fn device(self) -> &'a Device {
        self.device
    }

    pub(crate) fn byte_len(self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn access(self, usage: Usage) -> Access {
        Access::new(self.address, self.byte_len(), usage)
    }

    /// Whether there is anything to copy here from a source of `len` items.
    pub(crate) fn takes(self, len: usize) -> Result<bool, Error> {
        if len != self.len {
            let room = self.len;
            return Err(Error::Memory(format!(
                "cannot copy {len} items over {room}: slice one side"
            )));
        }
        Ok(self.byte_len() != 0)
    }

    /// Some of the items.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    #[must_use]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let bounds: (Bound<usize>, Bound<usize>) =
            (range.start_bound().cloned(), range.end_bound().cloned());
        // A slice of units takes no memory, and has the standard bounds checks.
        let units = vec![(); self.len];
        let len = units[bounds].len();
        let start = self.len - units[(bounds.0, Bound::Unbounded)].len();
        Self { address: self.address + (start * size_of::<T>()) as u64, len, ..self }
    }

    /// Waits for the device, and copies the items to the host.
    ///
    /// # Errors
    /// The failure of an earlier kernel, or the simulator's finding that an item is undefined.
    pub fn to_vec(self) -> Result<Vec<T>, Error> {
        self.device.synchronize()?;
        self.download(&|at| T::is_data(at % size_of::<T>()))
    }

    /// Copies items that no queued work writes.
    pub(crate) fn download(self, is_data: &dyn Fn(usize) -> bool) -> Result<Vec<T>, Error> {
        let mut items = Vec::<T>::new();
        items.try_reserve_exact(self.len).map_err(|_| {
            Error::Memory(format!("the host has no room for {} bytes", self.byte_len()))
        })?;
        let start = items.as_mut_ptr().cast::<u8>();
        // SAFETY: the vector has room for these bytes, and they are zeroed first.
        let bytes = unsafe {
            start.write_bytes(0, self.byte_len());
            slice::from_raw_parts_mut(start, self.byte_len())
        };
        if !bytes.is_empty() {
            self.device.backend().read(self.address, bytes, is_data)?;
        }
        // SAFETY: any bytes are valid `Plain` items.
        unsafe { items.set_len(self.len) };
        Ok(items)
    }
}

impl<T: Plain> fmt::Debug for View<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{}; {}] at {:#x}", std::any::type_name::<T>(), self.len, self.address)
    }
}

/// Borrowed items in a device's memory, to write.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let mut buffer = device.zeroed::<u32>(4)?;
/// let (mut front, mut back) = buffer.as_view_mut().split_at_mut(2);
/// front.copy_from_host(&[7, 8])?;
/// back.copy_from(front.as_view())?;
/// assert_eq!(buffer.to_vec()?, [7, 8, 7, 8]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct ViewMut<'a, T: Plain>(pub(crate) View<'a, T>);

impl<'a, T: Plain> ViewMut<'a, T> {
    /// [`View::from_raw`], for memory that may be written.
    ///
    /// # Safety
    /// `address` must point to `len` items that `device` can read and write. They must stay
    /// allocated, and nothing else may read or write them through any view or on any stream, until
    /// the view is no longer used and all queued work that was given the view has finished.
    #[track_caller]
    pub unsafe fn from_raw(device: &'a Device, address: u64, len: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { View::from_raw(device, address, len) })
    }

    pub(crate) fn into_view(self) -> View<'a, T> {
        self.0
    }

    /// The same items, to read.
    pub fn as_view(&self) -> View<'_, T> {
        self.0
    }

    /// Some of the items. With `..` it lends this view to a launch.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        ViewMut(self.0.slice(range))
    }

    /// The items before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is above the length.
    #[track_caller]
    pub fn split_at_mut(self, middle: usize) -> (Self, Self) {
        (Self(self.0.slice(..middle)), Self(self.0.slice(middle..)))
    }

    /// Sets every byte, on the device's main stream and without waiting.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// let mut buffer = device.alloc::<u16>(2)?;
    /// buffer.as_view_mut().fill_bytes(0x7f)?;
    /// assert_eq!(buffer.to_vec()?, [0x7f7f; 2]);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[track_caller]
    pub fn fill_bytes(&mut self, byte: u8) -> Result<(), Error> {
        self.0.device.main_stream().fill_bytes(self.slice_mut(..), byte)
    }

    /// Waits for the device, and overwrites the items with as many from the host.
    pub fn copy_from_host(&mut self, items: &[T]) -> Result<(), Error> {
        if self.0.takes(items.len())? {
            self.0.device.synchronize()?;
            self.0.device.backend().write(self.0.address, &bytes_of(items))?;
        }
        Ok(())
    }

    /// Overwrites the items with as many from the same device, on its main stream and without waiting.
    #[track_caller]
    pub fn copy_from(&mut self, source: View<'_, T>) -> Result<(), Error> {
        self.0.device.main_stream().copy(self.slice_mut(..), source)
    }
}

impl<T: Plain> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
