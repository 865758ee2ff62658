//! A launch in one line, with the host's own arrays in place of buffers.

use std::slice;

use ptxkit::launch::{ByValue, Element, Kernel};
use ptxkit::mem::{Global, Plain, ReadOnly};
use ptxkit::safe::{Layout, Out, SafeKernel};
use ptxkit_host::{Argument, Buffer, Device, Error, Launch, Module};

/// Launches `kernel` on the simulator, and copies what it wrote back into the `&mut` arguments.
///
/// # Panics
/// If the launch fails, the kernel panics, or the simulator has a finding.
#[track_caller]
pub fn simulate<P>(kernel: fn() -> Kernel<P>, grid: impl Grid, arguments: impl Loans<P>) {
    if let Err(error) =
        arguments.launch(&crate::module(), Start::Unsafe(kernel(), grid.into_launch()))
    {
        panic!("{error}");
    }
}

/// The same for a safe kernel with an `Out`.
#[track_caller]
pub fn run<P>(kernel: fn() -> SafeKernel<P>, arguments: impl Loans<P>) {
    if let Err(error) = arguments.launch(&crate::module(), Start::Safe(kernel())) {
        panic!("{error}");
    }
}

/// A kernel, and how to launch it.
pub enum Start<P> {
    Unsafe(Kernel<P>, Launch),
    Safe(SafeKernel<P>),
}

/// A number of blocks, or a whole [`Launch`].
pub trait Grid {
    fn into_launch(self) -> Launch;
}

impl Grid for u32 {
    fn into_launch(self) -> Launch {
        Launch::blocks(self)
    }
}

impl Grid for Launch {
    fn into_launch(self) -> Launch {
        self
    }
}

/// A value of the host that stands for the parameter `P`.
pub trait Loan<P>: Sized {
    type Held;
    type Passed<'a>: Argument<P>;

    fn hold(&self, device: &Device) -> Result<Self::Held, Error>;
    fn pass(held: &mut Self::Held) -> Self::Passed<'_>;

    fn take_back(self, _held: Self::Held) -> Result<(), Error> {
        Ok(())
    }
}

impl<T: ByValue + Copy> Loan<T> for T {
    type Held = T;
    type Passed<'a> = T;

    fn hold(&self, _: &Device) -> Result<T, Error> {
        Ok(*self)
    }

    fn pass(held: &mut T) -> T {
        *held
    }
}

macro_rules! inputs {
    ($($parameter:ty),*) => {$(
        impl<T: Plain, const N: usize> Loan<$parameter> for &[T; N] {
            type Held = Buffer<T>;
            type Passed<'a> = &'a Buffer<T>;

            fn hold(&self, device: &Device) -> Result<Buffer<T>, Error> {
                device.upload(*self)
            }

            fn pass(held: &mut Buffer<T>) -> &Buffer<T> {
                held
            }
        }
    )*};
}

inputs!(&'static [T], ReadOnly<[T]>);

macro_rules! outputs {
    ($([$($generics:tt)*] $host:ty => $parameter:ty, $items:expr, $items_mut:expr;)*) => {$(
        impl<T: Element, $($generics)*> Loan<$parameter> for &mut $host {
            type Held = Buffer<T::Host>;
            type Passed<'a> = &'a mut Buffer<T::Host>;

            fn hold(&self, device: &Device) -> Result<Self::Held, Error> {
                device.upload($items(&**self))
            }

            fn pass(held: &mut Self::Held) -> &mut Self::Held {
                held
            }

            fn take_back(self, held: Self::Held) -> Result<(), Error> {
                $items_mut(self).copy_from_slice(&held.to_vec()?);
                Ok(())
            }
        }
    )*};
}

outputs! {
    [const N: usize] [T::Host; N] => Global<[T]>, <[_; N]>::as_slice, <[_; N]>::as_mut_slice;
    [] T::Host => Global<T>, slice::from_ref, slice::from_mut;
}

impl<T: Plain, L: Layout<Extent = usize>, const N: usize> Loan<Out<T, L>> for &mut [T; N] {
    type Held = Buffer<T>;
    type Passed<'a> = &'a mut Buffer<T>;

    fn hold(&self, device: &Device) -> Result<Buffer<T>, Error> {
        device.upload(self.as_slice())
    }

    fn pass(held: &mut Buffer<T>) -> &mut Buffer<T> {
        held
    }

    fn take_back(self, held: Buffer<T>) -> Result<(), Error> {
        self.copy_from_slice(&held.to_vec()?);
        Ok(())
    }
}

/// A tuple with a [`Loan`] for each parameter in the tuple `P`.
pub trait Loans<P> {
    fn launch(self, module: &Module, start: Start<P>) -> Result<(), Error>;
}

macro_rules! tuples {
    ($(($($host:ident $parameter:ident $index:tt),*))*) => {$(
        impl<$($parameter, $host: Loan<$parameter>),*> Loans<($($parameter,)*)> for ($($host,)*) {
            #[allow(unused_variables, unused_mut, reason = "a kernel may have no parameter")]
            fn launch(self, module: &Module, start: Start<($($parameter,)*)>) -> Result<(), Error> {
                let mut held = ($(self.$index.hold(module.device())?,)*);
                let arguments = ($($host::pass(&mut held.$index),)*);
                match start {
                    // SAFETY: the module was built from this kernel. A broken promise harms nothing on
                    // the simulator, which reports it.
                    Start::Unsafe(kernel, launch) => unsafe { module.launch(|| kernel, launch, arguments)? },
                    Start::Safe(kernel) => module.run(|| kernel, arguments)?,
                }
                $(self.$index.take_back(held.$index)?;)*
                Ok(())
            }
        }
    )*};
}

tuples!(() (A P 0) (A P 0, B Q 1) (A P 0, B Q 1, C R 2) (A P 0, B Q 1, C R 2, D S 3));
