//! From the host's values to the bytes of a kernel's parameters.

use ptxkit::launch::{ByValue, Element};
use ptxkit::mem::{Global, Plain, ReadOnly};

use crate::buffer::bytes_of;
use crate::{Buffer, Device, Error, View, ViewMut};

/// Collects the PTX parameters of one launch. Being unnameable, it seals the traits that take it.
pub struct Encoder<'a> {
    device: &'a Device,
    kernel: &'a str,
    parameters: Vec<Vec<u8>>,
}

impl<'a> Encoder<'a> {
    pub(crate) fn new(device: &'a Device, kernel: &'a str) -> Self {
        Self { device, kernel, parameters: Vec::new() }
    }

    pub(crate) fn parameters(&self) -> Vec<&[u8]> {
        self.parameters.iter().map(Vec::as_slice).collect()
    }

    pub(crate) fn value<T: Plain>(&mut self, value: T) -> Result<(), Error> {
        if size_of::<T>() != 0 {
            self.parameters.push(bytes_of(&[value]).into_owned());
        }
        Ok(())
    }

    fn refuse(&self, why: &str) -> Result<(), Error> {
        Err(Error::Launch(format!("an argument of `{}` {why}", self.kernel)))
    }

    pub(crate) fn belongs_to(&self, device: &Device) -> Result<(), Error> {
        if !device.is(self.device) {
            return self.refuse("is a buffer of another `Device`: make it on the module's device");
        }
        Ok(())
    }

    fn address<T: Plain>(&mut self, view: View<'_, T>) -> Result<(), Error> {
        self.belongs_to(view.device())?;
        self.value(view.address())
    }

    fn slice<T: Plain>(&mut self, view: View<'_, T>) -> Result<(), Error> {
        self.address(view)?;
        self.value(view.len() as u64)
    }

    fn single<T: Plain>(&mut self, view: View<'_, T>) -> Result<(), Error> {
        match view.len() {
            1 => self.address(view),
            len => self.refuse(&format!("has {len} items, but the kernel takes exactly one")),
        }
    }
}

/// What the host passes for a kernel's parameter of type `P`.
///
/// | parameter | argument |
/// |---|---|
/// | a `Plain` type, or `bool` | a value of that type |
/// | `&[T]`, `ReadOnly<[T]>` | `&Buffer<T>` or `View<T>` |
/// | `Global<[T]>`, `Global<[Atomic<T, _>]>` | `&mut Buffer<T>` or `ViewMut<T>` |
/// | `Global<T>`, `Global<Atomic<T, _>>` | the same, with one item |
/// | `TensorMap<B>`, `TensorMapMut<B>` | [`&Tensor<B>`](crate::Tensor), [`&mut TensorMut<B>`](crate::TensorMut) |
///
/// The borrows keep one buffer from being both read and written by a launch.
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
    fn encode(self, encoder: &mut Encoder<'_>) -> Result<(), Error>;
}

macro_rules! arguments {
    ($([$($generics:tt)*] $host:ty => $parameter:ty, $method:ident(|$this:ident| $value:expr);)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument<$parameter> for $host {
            fn encode(self, encoder: &mut Encoder<'_>) -> Result<(), Error> {
                let $this = self;
                encoder.$method($value)
            }
        }
    )*};
}

arguments! {
    [T: ByValue] T => T, value(|value| value.into_plain());
    [T: Plain] &Buffer<T> => &'static [T], slice(|buffer| buffer.as_view());
    [T: Plain] View<'_, T> => &'static [T], slice(|view| view);
    [T: Plain] &Buffer<T> => ReadOnly<[T]>, slice(|buffer| buffer.as_view());
    [T: Plain] View<'_, T> => ReadOnly<[T]>, slice(|view| view);
    [T: Element] &mut Buffer<T::Host> => Global<[T]>, slice(|buffer| buffer.as_view());
    [T: Element] ViewMut<'_, T::Host> => Global<[T]>, slice(|view| view.as_view());
    [T: Element] &mut Buffer<T::Host> => Global<T>, single(|buffer| buffer.as_view());
    [T: Element] ViewMut<'_, T::Host> => Global<T>, single(|view| view.as_view());
}

/// A tuple of up to 16 [`Argument`]s, one for each parameter in the tuple `P`.
/// [`Module::launch`](crate::Module::launch) has an example.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}`, but the arguments are `{Self}`",
    note = "pass a tuple with one item for each parameter but `Block` and `Cluster`; one item is `(x,)`"
)]
pub trait Arguments<P> {
    #[doc(hidden)]
    fn encode(self, encoder: &mut Encoder<'_>) -> Result<(), Error>;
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
            fn encode(self, encoder: &mut Encoder<'_>) -> Result<(), Error> {
                let ($($host,)*) = self;
                $($host.encode(encoder)?;)*
                Ok(())
            }
        }
    };
}

tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12 A13 P13 A14 P14 A15 P15);
