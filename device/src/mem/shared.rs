//! Static and dynamic shared memory.

use super::Shared;
use crate::block::Block;
use crate::raw::{self, marker};
use crate::space::Ptr;

/// Declares a variable in shared memory, and gives a [`Shared`] reference to it.
///
/// Each block has its own, uninitialised when the block starts. As with `__shared__`, one place in
/// the source is one variable however often it runs, and each instance of a generic function has
/// its own. A kernel can have 48 KiB of them; for more use [`Block::dynamic_shared`].
///
/// This needs `ptxkit-build`. With `cuda_builder` alone, declare an `#[address_space(shared)]` static and
/// pass it to [`Ptr::from_generic`].
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn shared_example(block: Block<128>) {
/// // In a kernel with `block: Block<128>`:
/// let tile = shared!([u32; 128]);
/// // SAFETY: each thread writes its own slot, and the barrier orders all writes before the reads.
/// let opposite = unsafe {
///     tile.at(block.rank()).write(block.rank());
///     block.sync();
///     tile.at(127 - block.rank()).read()
/// };
/// assert_eq!(opposite, 127 - block.rank());
/// # }
/// # ptxkit_examples::simulate(shared_example, 1, ());
/// ```
#[doc(alias("__shared__", "shared_array"))]
#[macro_export]
macro_rules! shared {
    ($ty:ty) => {
        $crate::__private::static_shared::<$ty, _, { ::core::line!() }>(|| ())
    };
}

/// A block's memory starts after 1 KiB that the system keeps, and ptxas aligns only the offset.
const fn check_alignment<T>() {
    assert!(align_of::<T>() <= 1024, "shared memory can be aligned to at most 1024 bytes");
}

/// The closure's type tells one use of [`shared!`] from another.
#[inline(always)]
pub fn static_shared<T, Site, const LINE: u32>(site: Site) -> Shared<T> {
    raw::proof::own_shared();
    library_shared::<T, Site, LINE>(site)
}

/// The same for a collective of this crate, which a safe kernel may use too.
#[inline(always)]
pub(crate) fn library_shared<T, Site, const LINE: u32>(_: Site) -> Shared<T> {
    const {
        check_alignment::<T>();
        assert!(
            size_of::<T>() <= 48 * 1024,
            "static shared memory is limited to 48 KiB: use `Block::dynamic_shared`"
        );
        assert!(
            marker::IS_READ,
            "`shared!` and a block's collectives need ptxkit-build: in build.rs, call `cuda_builder` \
             through `ptxkit_build::Builder::rust_cuda`"
        );
    }
    // SAFETY: the build step declares a variable of this size and alignment.
    unsafe { Shared::from_ptr(Ptr::from_addr(marker::static_shared::<T, Site, LINE>())) }
}

impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z> {
    /// The shared memory that the launch asked for, as many whole `T` as fit. It starts
    /// uninitialised.
    ///
    /// Every call refers to the same bytes: to hold two things, [split](Shared::split_at) it. `T` can
    /// be aligned to at most 1024 bytes.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn two_arrays(block: Block<32>) {
    ///     let (keys, values) = block.dynamic_shared::<u32>().split_at(100);
    ///     assert_eq!([keys.len(), values.len()], [100, 156]);
    /// }
    ///
    /// simulate(two_arrays, ptxkit_host::Launch::blocks(1).dynamic_shared(1024), ());
    /// ```
    #[doc(alias("dynamic_shared_mem", "extern __shared__"))]
    #[inline(always)]
    pub fn dynamic_shared<T>(self) -> Shared<[T]> {
        const {
            assert!(size_of::<T>() != 0, "the items of dynamic shared memory must have a size");
            check_alignment::<T>();
        }
        raw::proof::own_shared();
        let len = raw::dynamic_smem_size() as usize / size_of::<T>();
        // SAFETY: the memory is aligned for `T`, and the launch gave this much of it.
        unsafe { Shared::from_raw_parts(Ptr::from_addr(marker::dynamic_shared::<T>()), len) }
    }
}
