//! Dropping scratch data from the L2 cache.

use super::{Global, Sequence};

/// Lets the GPU forget `bytes` bytes from `start` on, so that it need not write them back to memory.
///
/// Only the whole 128-byte lines inside the range are discarded, with `discard.global.L2`. It does
/// nothing on the host, below sm_80, or if `start` is not in global memory.
///
/// [`Global::discard`] has an example.
///
/// # Safety
/// The range is writable memory, and this counts as an ordinary write to all of it: no other
/// thread's access may race with it, and no `&` to it may be in use. The lines are uninitialised
/// afterwards, so write them before reading them.
#[doc(alias = "discard.global.L2")]
#[inline(always)]
pub unsafe fn discard_memory<T>(start: *mut T, bytes: usize) {
    let _ = (start, bytes);
    #[cfg(target_arch = "nvptx64")]
    crate::if_sm!(80 {
        use crate::{raw, space::{self, Ptr}};

        if raw::isspacep::<space::GlobalMemory, T>(Ptr::new(start)) {
            const LINE: usize = 128;
            let end = (start.addr() + bytes) & !(LINE - 1);
            let mut line = start.cast::<u8>().map_addr(|first| (first + LINE - 1) & !(LINE - 1));
            while line.addr() < end {
                // SAFETY: the line is aligned, global, and inside the caller's range.
                unsafe { raw::discard_global_l2(Ptr::new(line)) };
                line = line.wrapping_add(LINE);
            }
        }
    });
}

impl<T: Sequence + ?Sized> Global<T> {
    /// [`discard_memory`] for these items.
    ///
    /// ```
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn through_scratch(_: Block<1>, scratch: Global<[u32; 32]>) {
    ///     // SAFETY: there is no other thread, and nothing reads the line after it has been discarded.
    ///     unsafe {
    ///         scratch.at(0).write(7);
    ///         assert_eq!(scratch.at(0).read(), 7);
    ///         scratch.discard();
    ///     }
    /// }
    ///
    /// # let module = ptxkit_examples::module();
    /// let mut scratch = module.device().alloc::<[u32; 32]>(1)?;
    /// // SAFETY: the kernel has one thread, and the buffer outlives it.
    /// unsafe { module.launch(through_scratch, ptxkit_host::Launch::blocks(1), (&mut scratch,))? };
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for [`discard_memory`].
    #[inline(always)]
    pub unsafe fn discard(self) {
        // SAFETY: a `Ref` is writable; the rest is the caller's promise.
        unsafe { discard_memory(self.as_ptr().get(), self.len() * size_of::<T::Item>()) }
    }
}
