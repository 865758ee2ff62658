//! From the host's values to the bytes of a kernel's parameters.

use ptxkit::launch::{ByValue, Element};
use ptxkit::mem::{Global, Plain, ReadOnly};
use ptxkit_ptx::Usage;
use smallvec::SmallVec;

use crate::stream::Access;
use crate::view::bytes_of;
use crate::{Buffer, Device, Error, Parameters, RawSlice, Stream, View, ViewMut};

/// Collects the PTX parameters of one launch. Being unnameable, it seals the traits that take it.
pub struct Encoder<'a> {
    /// Absent if another host will make the launch.
    pub(crate) stream: Option<&'a Stream>,
    kernel: &'a str,
    pub(crate) parameters: Parameters,
    pub(crate) accesses: SmallVec<[Access; 12]>,
    pub(crate) safe: crate::safe::Encoding,
    /// When these are dropped they tell cudarc that the launch has been queued.
    #[cfg(feature = "cudarc")]
    pub(crate) guards: Vec<cudarc::driver::SyncOnDrop<'a>>,
}

impl<'a> Encoder<'a> {
    #[inline]
    pub(crate) fn new(stream: Option<&'a Stream>, kernel: &'a str) -> Self {
        Self {
            stream,
            kernel,
            parameters: Parameters::empty(),
            accesses: SmallVec::new(),
            safe: Default::default(),
            #[cfg(feature = "cudarc")]
            guards: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn value<T: Plain>(&mut self, value: T) -> Result<(), Error> {
        match &mut self.safe.open_struct {
            Some(fields) => fields.push(&bytes_of(&[value]), align_of::<T>()),
            None => self.parameters.push(value),
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn refusal(&self, why: &str) -> Error {
        Error::Launch(format!("an argument of `{}` {why}", self.kernel))
    }

    #[inline]
    pub(crate) fn belongs_to(&self, device: &Device) -> Result<(), Error> {
        match self.stream {
            Some(stream) if !device.is(stream.device()) => {
                Err(self.refusal("is a buffer of another `Device`: make it on the module's device"))
            }
            _ => Ok(()),
        }
    }

    /// Memory whose borrows and queued work ptxkit does not know.
    #[inline]
    pub(crate) fn foreign<T: Plain>(&self, items: RawSlice<T>) -> Result<RawSlice<T>, Error> {
        match self.safe.threads {
            None => Ok(items),
            Some(_) => Err(self.refusal(
                "is memory that ptxkit does not own, which a safe launch cannot vouch for: make a \
                 view of it with `View::from_raw` or `ViewMut::from_raw`",
            )),
        }
    }

    pub(crate) fn own<T: Plain>(&self, view: View<'_, T>) -> Result<RawSlice<T>, Error> {
        self.belongs_to(view.device())?;
        Ok(view.into())
    }

    #[inline]
    pub(crate) fn address<T: Plain>(
        &mut self,
        items: RawSlice<T>,
        usage: Usage,
    ) -> Result<(), Error> {
        self.accesses.push(Access::new(
            items.address,
            items.len.saturating_mul(size_of::<T>()),
            usage,
        ));
        self.value(items.address)
    }

    #[inline]
    pub(crate) fn slice<T: Plain>(
        &mut self,
        items: RawSlice<T>,
        usage: Usage,
    ) -> Result<(), Error> {
        self.address(items, usage)?;
        self.value(items.len as u64)
    }

    pub(crate) fn single<T: Plain>(
        &mut self,
        items: RawSlice<T>,
        usage: Usage,
    ) -> Result<(), Error> {
        match items.len {
            1 => self.address(items, usage),
            len => Err(self.refusal(&format!("has {len} items, but the kernel takes exactly one"))),
        }
    }
}

pub(crate) const fn usage_of<T: Element>() -> Usage {
    if T::IS_ATOMIC { Usage::Atomic } else { Usage::Write }
}

/// What the host passes for a kernel's parameter of type `P`.
///
/// | parameter | argument |
/// |---|---|
/// | a `Plain` type, or `bool` | a value of that type |
/// | `&[T]`, `ReadOnly<[T]>` | `&Buffer<T>` or `View<T>` |
/// | `Global<[T]>`, `Global<[Atomic<T, _>]>` | `&mut Buffer<T>` or `ViewMut<T>` |
/// | `Global<T>`, `Global<Atomic<T, _>>` | the same, with one item |
/// | `Option<&[T]>`, `Option<ReadOnly<[T]>>` | `Option<View<T>>` |
/// | `Array<T, R>` | [`Array<T, R>`](crate::Array) |
/// | `Out<T, _>` | `&mut Buffer<T>` or `ViewMut<T>`; for `Rows` and `Tiles`, [`ArrayMut<T>`](crate::ArrayMut) |
/// | `Appender<T>` | `(&mut Buffer<T>, &mut Buffer<usize>)`, or views: the items, and their count |
/// | a struct that derives `Fields` | what its function `argument` gives |
/// | `TensorMap<B>`, `TensorMapMut<B>` | [`&Tensor<B>`](crate::Tensor), [`&mut TensorMut<B>`](crate::TensorMut) |
///
/// The borrows keep one buffer from being both read and written by a launch.
///
/// With the features `cust` and `cudarc`, those crates' buffers and slices go where a `Buffer` does. For
/// any other memory there is [`RawSlice`].
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// # use ptxkit::prelude::*;
/// # use ptxkit_host::Launch;
/// # #[kernel]
/// # pub fn store(_: Block<1>, out: Global<u32>, value: u32) {
/// #     // SAFETY: the launch has one thread.
/// #     unsafe { out.write(value) };
/// # }
/// #
/// # let module = device.load(
/// #     ".version 8.0 .target sm_80 .address_size 64
/// #     .entry store(.param .u64 out, .param .u32 value) .reqntid 1 {
/// #         .reg .b32 %value; .reg .b64 %out;
/// #         ld.param.u64 %out, [out];
/// #         ld.param.u32 %value, [value];
/// #         st.u32 [%out], %value;
/// #     }",
/// # )?;
/// // For `fn store(_: Block<1>, out: Global<u32>, value: u32)`:
/// let mut buffer = device.zeroed::<u32>(3)?;
/// // SAFETY: the module holds this kernel, and one thread runs it.
/// unsafe { module.launch(store, Launch::blocks(1), (buffer.slice_mut(1..2), 7))? };
/// assert_eq!(buffer.to_vec()?, [0, 7, 0]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}` here, which `{Self}` cannot stand for",
    note = "pass `&buffer` for `&[T]`, `&mut buffer` for `Global<[T]>` or `Global<T>`, `&tensor` or `&mut tensor` for a tensor map, and other values as they are"
)]
pub trait Argument<P> {
    #[doc(hidden)]
    fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error>
    where
        Self: 'a;
}

#[diagnostic::do_not_recommend]
impl<T: ByValue> Argument<T> for T {
    fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error>
    where
        Self: 'a,
    {
        encoder.value(self.into_plain())
    }
}

/// Lets a type stand for memory that a kernel `reads` or `writes`. The expression gives a `RawSlice<T>`.
macro_rules! memory_arguments {
    ($($way:ident [$($bound:path)?] $host:ty = |$this:ident, $encoder:tt| $items:expr;)*) => {$(
        memory_arguments!(@$way [$($bound)?] $host = |$this, $encoder| $items);
    )*};
    (@reads $($rest:tt)*) => {
        memory_arguments!(@one [] &'static [T], slice(Usage::Read) $($rest)*);
        memory_arguments!(@one [] ReadOnly<[T]>, slice(Usage::Read) $($rest)*);
    };
    (@writes $($rest:tt)*) => {
        memory_arguments!(@one [E: Element<Host = T>] Global<[E]>, slice(usage_of::<E>()) $($rest)*);
        memory_arguments!(@one [E: Element<Host = T>] Global<E>, single(usage_of::<E>()) $($rest)*);
    };
    (@one [$($element:tt)*] $parameter:ty, $method:ident($usage:expr)
        [$($bound:path)?] $host:ty = |$this:ident, $encoder:tt| $items:expr) => {
        #[diagnostic::do_not_recommend]
        impl<T: Plain $(+ $bound)?, $($element)*> Argument<$parameter> for $host {
            #[inline]
            fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error> where Self: 'a {
                let $this = self;
                let $encoder = &mut *encoder;
                let items = $items;
                encoder.$method(items, $usage)
            }
        }
    };
}

#[cfg(any(feature = "cust", feature = "cudarc"))]
pub(crate) use memory_arguments;

memory_arguments! {
    reads [] &Buffer<T> = |buffer, encoder| encoder.own(buffer.as_view())?;
    reads [] View<'_, T> = |view, encoder| encoder.own(view)?;
    reads [] RawSlice<T> = |items, encoder| encoder.foreign(items)?;
    writes [] &mut Buffer<T> = |buffer, encoder| encoder.own(buffer.as_view())?;
    writes [] ViewMut<'_, T> = |view, encoder| encoder.own(view.as_view())?;
    writes [] RawSlice<T> = |items, encoder| encoder.foreign(items)?;
}

/// A tuple of up to 16 [`Argument`]s, one for each parameter in the tuple `P`.
/// [`Module::launch`](crate::Module::launch) has an example.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}`, but the arguments are `{Self}`",
    note = "pass a tuple with one item for each parameter but `Block` and `Cluster`; one item is `(x,)`"
)]
pub trait Arguments<P> {
    #[doc(hidden)]
    fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error>
    where
        Self: 'a;
}

macro_rules! tuples {
    () => {
        tuples!(@implement);
    };
    ($host:ident $parameter:ident $($rest:ident)*) => {
        tuples!(@implement $host $parameter $($rest)*);
        tuples!($($rest)*);
    };
    (@implement $($host:ident $parameter:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<$($parameter, $host: Argument<$parameter>),*> Arguments<($($parameter,)*)> for ($($host,)*) {
            #[inline]
            fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error> where Self: 'a {
                let ($($host,)*) = self;
                $($host.encode(encoder)?;)*
                Ok(())
            }
        }
    };
}

tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12 A13 P13 A14 P14 A15 P15);
