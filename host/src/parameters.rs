//! A kernel's arguments, for another host to launch it with.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use ptxkit::launch::Kernel;
use ptxkit::mem::Plain;
use smallvec::SmallVec;

use crate::argument::Encoder;
use crate::view::{bytes_of, checked_address};
use crate::{Arguments, Error, View};

/// The address and length of items that anything may own. As an [`Argument`](crate::Argument) it stands
/// for memory of any kind, and the launch promises that the memory is there.
/// [`Parameters`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawSlice<T: Plain> {
    pub(crate) address: u64,
    pub(crate) len: usize,
    items: PhantomData<fn(T) -> T>,
}

impl<T: Plain> RawSlice<T> {
    /// `len` items at a device address. If `len` is 0, `address` may be anything.
    ///
    /// # Panics
    /// If `address` is null or misaligned.
    #[track_caller]
    pub fn new(address: u64, len: usize) -> Self {
        Self { address: checked_address::<T>(address, len), len, items: PhantomData }
    }
}

impl<T: Plain> From<View<'_, T>> for RawSlice<T> {
    fn from(view: View<'_, T>) -> Self {
        Self { address: view.address(), len: view.len(), items: PhantomData }
    }
}

/// The PTX parameters of one launch. It gives the checks of the typed launch to any host that takes
/// bytes or pointers, and needs no [`Device`](crate::Device).
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit_host::{Parameters, RawSlice};
///
/// #[kernel]
/// pub fn scale(_: Block<256>, _factor: f32, _items: Global<[f32]>) {}
///
/// let items = RawSlice::<f32>::new(0x7000_0000, 1000);
/// let parameters = Parameters::new(scale, (0.5, items))?;
/// let expected: [&[u8]; 3] =
///     [&0.5_f32.to_le_bytes(), &0x7000_0000_u64.to_le_bytes(), &1000_u64.to_le_bytes()];
/// assert!(parameters.iter().eq(expected));
/// assert_eq!(parameters.pointers().len(), 3);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Parameters {
    /// Each parameter starts a chunk, and so is aligned.
    chunks: SmallVec<[u128; 32]>,
    sizes: SmallVec<[usize; 24]>,
}

const CHUNK: usize = size_of::<u128>();

impl Parameters {
    /// Encodes a tuple with one [`Argument`](crate::Argument) for each parameter that is not a token.
    pub fn new<P>(
        kernel: impl FnOnce() -> Kernel<P>,
        arguments: impl Arguments<P>,
    ) -> Result<Self, Error> {
        let mut encoder = Encoder::new(None, kernel().name());
        arguments.encode(&mut encoder)?;
        Ok(encoder.parameters)
    }

    #[inline]
    pub(crate) fn empty() -> Self {
        Self { chunks: SmallVec::new(), sizes: SmallVec::new() }
    }

    #[inline]
    pub(crate) fn push<T: Plain>(&mut self, value: T) {
        self.push_bytes(&bytes_of(&[value]));
    }

    #[inline(always)]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        self.sizes.push(bytes.len());
        for bytes in bytes.chunks(CHUNK) {
            let mut chunk = [0; CHUNK];
            chunk[..bytes.len()].copy_from_slice(bytes);
            self.chunks.push(u128::from_ne_bytes(chunk));
        }
    }

    /// The bytes of each parameter, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let mut rest: &[u8] = bytemuck::cast_slice(&self.chunks);
        self.sizes.iter().map(move |&size| {
            let (own, later) = rest.split_at(size.next_multiple_of(CHUNK));
            rest = later;
            &own[..size]
        })
    }

    /// The `kernelParams` of `cuLaunchKernel`. They point into this value, and are valid until it is moved
    /// or dropped. Nothing may write through them.
    pub fn pointers(&self) -> Vec<*mut c_void> {
        self.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect()
    }
}

impl fmt::Debug for Parameters {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}
