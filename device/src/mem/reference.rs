//! [`Ref`], and how to make one.

use core::fmt;

use crate::raw::{self, SharedSpace};
use crate::space::{self, Ptr, Space};

/// A value or a slice in global memory. As a kernel's parameter, it is a buffer that it may write.
pub type Global<T> = Ref<space::GlobalMemory, T>;

/// A value or a slice in the block's shared memory, from [`shared!`](crate::shared) or
/// [`Block::dynamic_shared`](crate::block::Block::dynamic_shared).
pub type Shared<T> = Ref<space::SharedCta, T>;

/// A value or a slice in the shared memory of some block of the cluster, from
/// [`Cluster::map`](crate::cluster::Cluster::map). Needs sm_90.
pub type ClusterShared<T> = Ref<space::SharedCluster, T>;

/// What a [`Ref`] can refer to: a sized value, or a slice.
pub trait Pointee: sealed::Pointee {
    /// The value itself, or one item of the slice.
    type Unit;
    #[doc(hidden)]
    type Length: Copy;
}

mod sealed {
    pub trait Pointee {}
    impl<T> Pointee for T {}
    impl<T> Pointee for [T] {}
}

impl<T> Pointee for T {
    type Unit = T;
    type Length = ();
}

impl<T> Pointee for [T] {
    type Unit = T;
    type Length = usize;
}

/// Aligned memory for a `T` in the state space `A`, which other threads may also reach.
///
/// It is usually named [`Global`], [`Shared`] or [`ClusterShared`]. The memory stays allocated while
/// the kernel runs, but need not be initialised.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// #[kernel]
/// fn swap_ends(_: Block<1>, items: Global<[u32]>) {
///     assert!(items.get(items.len()).is_none());
///     let first: Global<u32> = items.at(0);
///     let last: Global<u32> = items.at(items.len() - 1);
///     // SAFETY: there is no other thread.
///     unsafe {
///         let was_first = first.read();
///         first.write(last.read());
///         last.write(was_first);
///     }
/// }
///
/// let mut items = [1, 2, 3];
/// simulate(swap_ends, 1, (&mut items,));
/// assert_eq!(items, [3, 2, 1]);
/// ```
pub struct Ref<A: Space, T: Pointee + ?Sized> {
    start: Ptr<A, T::Unit>,
    pub(super) length: T::Length,
}

impl<A: Space, T: Pointee + ?Sized> Ref<A, T> {
    /// The address of the value, or of the slice's first item, for the [raw layer](crate::raw).
    #[inline(always)]
    pub fn as_ptr(self) -> Ptr<A, T::Unit> {
        self.start
    }

    /// A reference of the same type and length somewhere else.
    ///
    /// # Safety
    /// As for [`Ref::from_ptr`].
    #[inline(always)]
    pub(crate) unsafe fn with_start<B: Space>(self, start: Ptr<B, T::Unit>) -> Ref<B, T> {
        Ref { start, length: self.length }
    }
}

impl<A: Space, T> Ref<A, T> {
    /// Refers to the value at `pointer`.
    ///
    /// # Safety
    /// `pointer` is aligned for `T`, and points into the space `A`. For as long as the result is
    /// used, the memory stays readable and writable, and no Rust reference to it is in use. If `T`
    /// holds an `Atomic`, the memory is global or shared, and no ordinary access races with the
    /// atomic ones.
    #[inline(always)]
    pub unsafe fn from_ptr(pointer: Ptr<A, T>) -> Self {
        Self { start: pointer, length: () }
    }
}

impl<A: Space, T> Ref<A, [T]> {
    /// Refers to `len` items from `start` on.
    ///
    /// # Safety
    /// As for [`Ref::from_ptr`], for each item.
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: Ptr<A, T>, len: usize) -> Self {
        Self { start, length: len }
    }
}

impl<A: SharedSpace, T> Ptr<A, T> {
    /// The shared address of a Rust pointer, such as one to a Rust-CUDA shared static:
    /// `cvta.to.shared`. It is meaningless if the pointer is not into this space.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// use ptxkit::space::Ptr;
    ///
    /// # #[kernel] fn from_generic_example(block: Block<1>) {
    /// // In a kernel with `block: Block<1>`:
    /// let slot = shared!(u32).as_ptr();
    /// let pointer: *mut u32 = slot.to_generic();
    /// assert_eq!(Ptr::from_generic(pointer), slot);
    /// # }
    /// # ptxkit_examples::simulate(from_generic_example, 1, ());
    /// ```
    #[doc(alias = "__cvta_generic_to_shared")]
    #[inline(always)]
    pub fn from_generic(pointer: *mut T) -> Self {
        Self::from_addr(raw::cvta_to::<A, T>(Ptr::new(pointer)) as u32)
    }

    /// The Rust pointer for this address: `cvta.shared`. Accesses through it are slower.
    #[doc(alias = "__cvta_shared_to_generic")]
    #[inline(always)]
    pub fn to_generic(self) -> *mut T {
        raw::cvta::<A, T>(self.addr().into()).get()
    }
}

impl<A: Space, T: Pointee + ?Sized> Clone for Ref<A, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Space, T: Pointee + ?Sized> Copy for Ref<A, T> {}

impl<A: Space, T: Pointee + ?Sized> fmt::Debug for Ref<A, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.start.fmt(formatter)
    }
}
