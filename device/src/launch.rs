//! What passes between the host and a kernel.
//!
//! # What a launch promises
//! Launching is `unsafe`, and this crate's safe functions are sound because of it. Whoever launches
//! a kernel, from any host, promises that:
//!
//! - Each argument has the layout of its [`Parameter`], and its memory stays allocated until the
//!   kernel ends. The kernel keeps no reference to it after that.
//! - No `&[T]`, `ReadOnly` or `TensorMap` argument overlaps memory that is written meanwhile.
//! - Every member of a group, warpgroup, block, named barrier or cluster that has not exited reaches
//!   each of its collectives and barriers, in the same order. Two calls are the same only if they
//!   have the same method, and the same types of token, value and operator. A segment's calls are
//!   made by all of the group that it was cut from. An operator makes no such call itself.
//! - No member exits before or during a call that needs every member or a chosen one: a reduction, a
//!   scan, `once`, `broadcast`, `elect`, a stage's `release`, or a look-back's `prefix`.
//! - All threads at a [named barrier](crate::barrier) give it the same count, the lanes of a warp
//!   make the same call there, and no warp comes back before it has completed. If one thread votes
//!   there, all do, with the same method.
//! - A thread that has [arrived](crate::cluster::Cluster::arrive) at the cluster's barrier waits
//!   before it arrives again, whether by `arrive`, by `sync` or by a collective of the cluster.
//! - All lanes of a warp, or threads of a warpgroup, make each [matrix](crate::matrix) call
//!   together: at the same place in the source, and by the same path to it.
//! - A kernel with a dependent launch calls [`wait_for_previous_kernel`] before it touches memory
//!   that earlier kernels may still be using, and before it ends.
//! - Threads that use one [`Atomic`] at the same time are in each other's scope, and nothing else
//!   touches it meanwhile.
//! - If the kernel has an [`Out`](crate::safe::Out), the grid has no more dimensions than its layout says.
//!   If it has a [`Scratch`](crate::safe::Scratch), the launch gives the dynamic shared memory that
//!   [`SafeKernel::shared_bytes`](crate::safe::SafeKernel::shared_bytes) says.
//! - The `# Safety` section of the kernel holds, if it has one.
//!
//! In CUDA's terms, most of these say that `__syncthreads` and the `_sync` functions are called by
//! all the threads that they name. The simulator checks the races and the collectives on each run.

use core::fmt;
use core::marker::PhantomData;

use crate::atomic::Atomic;
use crate::mem::{Global, Plain, ReadOnly};
use crate::raw::marker;
use crate::space::Ptr;
use crate::tensor::{Map, Shape, Swizzle, Tile};
use crate::types::sealed::Sealed;

/// The host's handle to a [kernel](macro@crate::kernel) whose parameters are the tuple `P`.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn set(_: Block<1>, value: u32, out: Global<u32>) {
///     // SAFETY: there is no other thread.
///     unsafe { out.write(value) };
/// }
///
/// let handle: ptxkit::launch::Kernel<(u32, Global<u32>)> = set();
/// assert_eq!(handle.name(), "set");
/// assert_eq!(handle.min_arch(), Some("sm_80"));
///
/// let mut out = 0;
/// simulate(set, 1, (7, &mut out));
/// assert_eq!(out, 7);
/// ```
pub struct Kernel<P> {
    name: &'static str,
    min_arch: Option<&'static str>,
    parameters: PhantomData<fn(P)>,
}

impl<P> Kernel<P> {
    /// The name of the PTX entry point.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The oldest architecture whose builds hold this kernel, such as `sm_90`, unless all do.
    pub const fn min_arch(&self) -> Option<&'static str> {
        self.min_arch
    }
}

/// Holds for each instance of a generic [kernel](macro@crate::kernel), which also names a type.
///
/// Host code that is generic over `T` can launch `scale::<T>` if it has the bound
/// `scale<T>: Instance`.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::launch::Instance;
/// use ptxkit::prelude::*;
///
/// #[kernel(instances(<u8>, <f64>))]
/// fn measure<T: Plain>(_: Block<1>, size: Global<usize>) {
///     // SAFETY: there is no other thread.
///     unsafe { size.write(size_of::<T>()) };
/// }
///
/// # #[cfg(not(target_arch = "nvptx64"))]
/// fn size_on_gpu<T: Plain>() -> usize
/// where
///     measure<T>: Instance,
/// {
///     let mut size = 0;
///     simulate(measure::<T>, 1, (&mut size,));
///     size
/// }
///
/// assert_eq!(size_on_gpu::<f64>(), 8);
/// ```
#[diagnostic::on_unimplemented(
    message = "the kernel `{Self}` is not built",
    note = "add these generic arguments to its `#[kernel(instances(..))]`"
)]
pub trait Instance {
    /// The name of the PTX entry point.
    const NAME: &'static str;
}

impl<P> Clone for Kernel<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Kernel<P> {}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kernel({})", self.name)
    }
}

/// What a [`Global`] parameter can hold: a [`Plain`] type, an [`Atomic`], or an array of those.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    note = "use integers, floats, arrays, an `Atomic`, or a `#[repr(C)]` struct with `#[derive(Plain)]`"
)]
pub trait Element: element::Sealed {
    /// The type of the host's buffer, which has the same layout.
    type Host: Plain;

    /// Whether a kernel can reach it only by atomic operations.
    #[doc(hidden)]
    const IS_ATOMIC: bool = false;
}

mod element {
    pub trait Sealed {}
    impl<T: super::Plain> Sealed for T {}
    impl<T, S> Sealed for super::Atomic<T, S> {}
    impl<T, S, const N: usize> Sealed for [super::Atomic<T, S>; N] {}
}

impl<T: Plain> Element for T {
    type Host = T;
}

impl<T: Plain, S> Element for Atomic<T, S> {
    type Host = T;
    const IS_ATOMIC: bool = true;
}

impl<T: Plain, S, const N: usize> Element for [Atomic<T, S>; N] {
    type Host = [T; N];
    const IS_ATOMIC: bool = true;
}

/// A type that a kernel can take from the host.
///
/// | Rust | PTX parameters, in order |
/// |---|---|
/// | a [`Plain`] type, aligned to at most 16 | one, with its size and alignment; none if it is empty |
/// | `bool` | `.u8`, 0 or 1 |
/// | `&[T]`, `ReadOnly<[T]>`, `Global<[T]>` | `.u64` address, `.u64` number of items |
/// | `Global<T>` | `.u64` address |
/// | [`TensorMap<B>`](crate::tensor::TensorMap), [`TensorMapMut<B>`](crate::tensor::TensorMapMut) | the descriptor's 128 bytes, aligned to 64 |
///
/// An address is aligned and not null, even for an empty slice. An `Option` of a `&[T]` or a `ReadOnly<[T]>`
/// has a null address for `None`. The types of [`safe`](crate::safe) are parameters too.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// struct Line {
///     slope: f32,
///     offset: f32,
/// }
///
/// #[kernel]
/// fn on_line(_: Block<1>, line: Line, negate: bool, x: &[f32], y: Global<f32>) {
///     let value = line.slope * x[0] + line.offset;
///     // SAFETY: there is no other thread.
///     unsafe { y.write(if negate { -value } else { value }) };
/// }
///
/// let mut y = 0.0;
/// simulate(on_line, 1, (Line { slope: 2.0, offset: 1.0 }, true, &[3.0], &mut y));
/// assert_eq!(y, -7.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` from the host",
    note = "it takes `&[T]` to read, `Global<[T]>` or `Global<T>` to write, `bool`, `Plain` values and tensor maps"
)]
pub trait Parameter: Sized + parameter::Sealed {
    #[doc(hidden)]
    type Head;
    #[doc(hidden)]
    type Tail;

    /// # Safety
    /// The parts are what the host passed for this parameter, from the PTX parameter `INDEX` on, and
    /// the caller is the kernel's entry point.
    #[doc(hidden)]
    unsafe fn assemble<const INDEX: usize>(head: Self::Head, tail: Self::Tail) -> Self;
}

#[doc(hidden)]
pub mod parameter {
    pub trait Sealed {}

    /// A tensor map as rustc can pass it. The build step raises the alignment.
    #[repr(C, align(16))]
    pub struct DescriptorBytes([u8; 128]);
}

/// A [`Parameter`] that the host passes as it is: a [`Plain`] type, or `bool`.
pub trait ByValue: Parameter + by_value::Sealed {
    /// What the PTX parameter holds.
    type Plain: Plain;

    /// The value of the PTX parameter.
    fn into_plain(self) -> Self::Plain;
}

/// A struct that derives `Fields` is a `Parameter` too, and must not choose the bits of its own addresses.
mod by_value {
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be passed by value",
        note = "derive `Plain`; for a struct that derives `Fields`, pass what its `argument` gives"
    )]
    pub trait Sealed {}

    #[diagnostic::do_not_recommend]
    impl<T: super::Plain> Sealed for T {}
    impl Sealed for bool {}
}

impl<T: Plain> ByValue for T {
    type Plain = T;

    fn into_plain(self) -> T {
        self
    }
}

impl ByValue for bool {
    type Plain = u8;

    fn into_plain(self) -> u8 {
        self.into()
    }
}

macro_rules! parameters {
    ($([$($generics:tt)*] $ty:ty = |$head:tt: $head_ty:ty, $tail:tt: $tail_ty:ty| $value:expr;)*) => {$(
        impl<$($generics)*> $crate::launch::parameter::Sealed for $ty {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::launch::Parameter for $ty {
            type Head = $head_ty;
            type Tail = $tail_ty;

            #[inline(always)]
            unsafe fn assemble<const INDEX: usize>($head: $head_ty, $tail: $tail_ty) -> Self {
                #[allow(unused_unsafe)]
                // SAFETY: the launch promises that the memory is there, and who else touches it.
                unsafe { $value }
            }
        }
    )*};
}

pub(crate) use parameters;

parameters! {
    [T: Plain] T = |value: T, _: ()| value;
    [] bool = |value: u8, _: ()| value != 0;
    [T: Plain] &[T] = |start: *const T, len: usize| core::slice::from_raw_parts(start, len);
    [T: Plain] ReadOnly<[T]> = |start: *const T, len: usize| Self::new(core::slice::from_raw_parts(start, len));
    [T: Plain] Option<&[T]> = |start: *const T, len: usize| (!start.is_null()).then(|| core::slice::from_raw_parts(start, len));
    [T: Plain] Option<ReadOnly<[T]>> = |start: *const T, len: usize| (!start.is_null()).then(|| ReadOnly::new(core::slice::from_raw_parts(start, len)));
    [T: Element] Global<T> = |start: *mut T, _: ()| Self::from_ptr(Ptr::new(start));
    [T: Element] Global<[T]> = |start: *mut T, len: usize| Self::from_raw_parts(Ptr::new(start), len);
    [A: Shape, S: Swizzle, Access] Map<Tile<A, S>, Access> = |_: parameter::DescriptorBytes, _: ()|
        Self::from_ptr(marker::tensor_map_parameter::<INDEX>().cast());
}

/// Lets the next kernel start, if it has a dependent launch, once every block of this one has made
/// this call or ended: `griddepcontrol.launch_dependents`. Below sm_90 it does nothing.
///
/// That hides the next kernel's start-up behind the end of this one. It publishes nothing.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
/// use ptxkit::prelude::*;
///
/// /// One step of a chain, in which each launch starts while the one before it is still running.
/// #[kernel]
/// fn count_up(_: Block<1>, value: Global<u32>) {
///     start_next_kernel();
///     wait_for_previous_kernel();
///     // SAFETY: the kernel before this one has ended, and the next one waits for this one.
///     unsafe { value.write(value.read() + 1) };
/// }
///
/// let mut value = 0;
/// simulate(count_up, ptxkit_host::Launch::blocks(1).dependent(), (&mut value,));
/// assert_eq!(value, 1);
/// ```
#[doc(alias("cudaTriggerProgrammaticLaunchCompletion", "griddepcontrol.launch_dependents", "PDL"))]
#[inline(always)]
pub fn start_next_kernel() {
    crate::if_sm!(90 { crate::raw::griddepcontrol_launch_dependents() });
}

/// Waits until the kernel before this one has ended, and sees what it wrote: `griddepcontrol.wait`.
/// It returns at once unless this launch is dependent, and below sm_90 it does nothing.
///
/// A dependent kernel calls this before it touches memory that the other one writes, or writes what
/// the other reads. It takes what the other writes as a [`Global`]: the compiler may read a `&[T]`
/// at any time.
#[doc(alias("cudaGridDependencySynchronize", "griddepcontrol.wait"))]
#[inline(always)]
pub fn wait_for_previous_kernel() {
    crate::if_sm!(90 { crate::raw::griddepcontrol_wait() });
}

/// Picks the entry point for stock rustc. It passes the item on whole, which keeps its place in the source.
#[cfg(not(target_feature = "compute_50"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __entry_point {
    ({ $($stock:tt)* } $rust_cuda:tt) => { $($stock)* };
}

/// Picks the one for Rust-CUDA.
#[cfg(target_feature = "compute_50")]
#[doc(hidden)]
#[macro_export]
macro_rules! __entry_point {
    ($stock:tt { $($rust_cuda:tt)* }) => { $($rust_cuda)* };
}

/// What the expansion of `#[kernel]` calls.
pub(crate) mod support {
    use super::*;
    use crate::arch::{Sm90, Target};
    use crate::block::Block;
    use crate::cluster::Cluster;

    /// Makes a kernel's handle.
    pub const fn handle<P>(name: &'static str, min_arch: Option<&'static str>) -> Kernel<P> {
        Kernel { name, min_arch, parameters: PhantomData }
    }

    /// Refuses what would crash rustc.
    pub const fn check_parameter<P: Parameter>() {
        assert!(
            align_of::<P::Head>() <= 16,
            "a kernel's parameter can be aligned to at most 16 bytes: pass it in a buffer"
        );
    }

    /// How many PTX parameters `P` takes.
    pub const fn parts<P: Parameter>() -> usize {
        (size_of::<P::Head>() != 0) as usize + (size_of::<P::Tail>() != 0) as usize
    }

    /// Refuses a build by `cuda_builder` alone, whose PTX would not load.
    #[inline(always)]
    #[allow(clippy::extra_unused_type_parameters, reason = "it delays the check until a call")]
    pub fn check_back_end<T>() {
        const {
            assert!(
                marker::IS_READ,
                "ptxkit's `#[kernel]` needs ptxkit-build: in build.rs, call `cuda_builder` through \
                 `ptxkit_build::Builder::rust_cuda`"
            );
        }
    }

    /// Sets `.maxntid`.
    #[inline(always)]
    pub fn max_threads<const N: u32>() {
        const { assert!(matches!(N, 1..=1024), "`max_threads` must be in 1..=1024") }
        marker::maxntid::<N>();
    }

    /// Sets `.minnctapersm`.
    #[inline(always)]
    pub fn min_blocks<const N: u32>() {
        const { assert!(matches!(N, 1..=32), "`min_blocks` must be in 1..=32") }
        marker::minnctapersm::<N>();
    }

    /// Sets `.maxnreg`.
    #[inline(always)]
    pub fn max_registers<const N: u32>() {
        const { assert!(matches!(N, 24..=255), "`max_registers` must be in 24..=255") }
        marker::maxnreg::<N>();
    }

    /// A parameter that the host does not pass.
    pub trait Token: Sealed {
        /// Makes the token, and marks the kernel with the directive that makes it true.
        ///
        /// # Safety
        /// The caller is a kernel's entry point.
        unsafe fn declare() -> Self;
    }

    impl<const X: u32, const Y: u32, const Z: u32> Sealed for Block<X, Y, Z> {}

    impl<const X: u32, const Y: u32, const Z: u32> Token for Block<X, Y, Z> {
        #[inline(always)]
        unsafe fn declare() -> Self {
            if Self::SHAPE.is_some() {
                marker::reqntid::<X, Y, Z>();
            }
            // SAFETY: the driver refuses any other shape.
            unsafe { Self::new_unchecked() }
        }
    }

    impl<const X: u32, const Y: u32, const Z: u32> Sealed for Cluster<X, Y, Z> {}

    impl<const X: u32, const Y: u32, const Z: u32> Token for Cluster<X, Y, Z>
    where
        for<'gate> Target: Sm90,
    {
        #[inline(always)]
        unsafe fn declare() -> Self {
            if Self::SHAPE.is_some() {
                marker::reqnctapercluster::<X, Y, Z>();
            }
            // SAFETY: the driver refuses any other shape.
            unsafe { Self::new_unchecked() }
        }
    }
}
