//! State spaces, and unchecked pointers into them.

use core::fmt;
use core::marker::PhantomData;

use super::arch::{Sm90, Target};
use super::{Modifier, tags};
use address::Address;

pub use crate::deprecated::space::*;

/// A kind of GPU memory, with instructions and an address size of its own.
pub trait Space: Modifier {
    #[doc(hidden)]
    type Address: Address;
}

tags! {
    /// Any memory: the address says which. Rust's pointers and references are generic.
    Generic = [""];
    /// Memory that every thread reaches.
    GlobalMemory = [".global"];
    /// The shared memory of the caller's block. Addresses have 32 bits, and 0 is valid.
    #[doc(alias = "shared::cta")]
    SharedCta = [".shared"];
    /// The shared memory of any block in the caller's cluster. Needs sm_90.
    #[doc(alias = "shared::cluster")]
    SharedCluster = [".shared::cluster"];
}

impl Space for Generic {
    type Address = *mut u8;
}

// The address stays a generic one, so that Rust can read and write through it. An instruction that
// needs a global address converts it, and ptxas drops that conversion.
impl Space for GlobalMemory {
    type Address = *mut u8;
}

impl Space for SharedCta {
    type Address = u32;
}

impl Space for SharedCluster
where
    for<'gate> Target: Sm90,
{
    type Address = u32;
}

pub(crate) mod address {
    /// The bits of a pointer.
    pub trait Address: Copy + Eq + core::fmt::Debug {
        fn offset<T>(self, count: usize) -> Self;

        /// Enough of the address to tell its alignment.
        fn low_bits(self) -> u32;

        /// The pointer, in the spaces that Rust can read and write by itself.
        fn native(self) -> Option<*mut u8>;
    }

    impl Address for *mut u8 {
        #[inline(always)]
        fn offset<T>(self, count: usize) -> Self {
            self.cast::<T>().wrapping_add(count).cast()
        }

        #[inline(always)]
        fn low_bits(self) -> u32 {
            self.addr() as u32
        }

        #[inline(always)]
        fn native(self) -> Option<*mut u8> {
            Some(self)
        }
    }

    impl Address for u32 {
        #[inline(always)]
        fn offset<T>(self, count: usize) -> Self {
            self.wrapping_add((count as u32).wrapping_mul(size_of::<T>() as u32))
        }

        #[inline(always)]
        fn low_bits(self) -> u32 {
            self
        }

        #[inline(always)]
        fn native(self) -> Option<*mut u8> {
            None
        }
    }
}

/// What `*mut T` is to Rust, for the state space `A`: an address that promises nothing.
///
/// The [raw layer](crate::raw) takes these. Kernels use [`Ref`](crate::mem::Ref), which knows its
/// bounds.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::raw;
/// use ptxkit::space::{Ptr, SharedCta};
///
/// # #[kernel] fn ptr_example(block: Block<1>) {
/// // In a kernel with `block: Block<1>`:
/// let first: Ptr<SharedCta, u32> = shared!([u32; 4]).as_ptr().cast();
/// let third = first.wrapping_add(2);
/// assert_eq!(third.addr() - first.addr(), 8);
/// // SAFETY: the address is inside the array, and there is no other thread.
/// unsafe {
///     raw::st(third, 7);
///     assert_eq!(raw::ld(third), 7);
/// }
/// # }
/// # ptxkit_examples::simulate(ptr_example, 1, ());
/// ```
#[repr(transparent)]
pub struct Ptr<A: Space, T> {
    pub(crate) address: A::Address,
    pointee: PhantomData<*mut T>,
}

impl<A: Space, T> Ptr<A, T> {
    #[inline(always)]
    pub(crate) const fn at(address: A::Address) -> Self {
        Self { address, pointee: PhantomData }
    }

    /// The same address, with another type.
    #[inline(always)]
    pub const fn cast<U>(self) -> Ptr<A, U> {
        Ptr::at(self.address)
    }

    /// The address `count` values further on.
    #[inline(always)]
    #[must_use]
    pub fn wrapping_add(self, count: usize) -> Self {
        Self::at(self.address.offset::<T>(count))
    }
}

impl<A: Space<Address = *mut u8>, T> Ptr<A, T> {
    /// Takes a Rust pointer to be in the space `A`.
    #[inline(always)]
    pub const fn new(pointer: *mut T) -> Self {
        Self::at(pointer.cast())
    }

    /// The Rust pointer.
    #[inline(always)]
    pub const fn get(self) -> *mut T {
        self.address.cast()
    }
}

impl<A: Space<Address = u32>, T> Ptr<A, T> {
    /// The pointer with this address in shared memory.
    #[inline(always)]
    pub const fn from_addr(address: u32) -> Self {
        Self::at(address)
    }

    /// The address in shared memory. It is not a generic address.
    #[inline(always)]
    pub const fn addr(self) -> u32 {
        self.address
    }
}

impl<A: Space, T> Clone for Ptr<A, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Space, T> Copy for Ptr<A, T> {}

impl<A: Space, T> PartialEq for Ptr<A, T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<A: Space, T> Eq for Ptr<A, T> {}

impl<A: Space, T> fmt::Debug for Ptr<A, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(formatter)
    }
}
