//! The handle of a safe kernel, and what its entry point calls.

use core::fmt;
use core::ops::Deref;

use super::parameter::fingerprint;
use crate::block::Block;
use crate::launch::Kernel;
use crate::launch::support::Token;
use crate::raw::proof;

/// The host's handle to a `#[kernel(safe)]` whose parameters are the tuple `P`. It is also a [`Kernel`].
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[kernel(safe)]
/// fn takes_much_memory(_: Block<32>, _tile: Scratch<f32, 128, 128>) {}
///
/// let handle: SafeKernel<()> = takes_much_memory();
/// assert_eq!((handle.name(), handle.shared_bytes()), ("takes_much_memory", 64 << 10));
/// ptxkit_examples::module().run_blocks(takes_much_memory, 1, ())?;
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct SafeKernel<P> {
    kernel: Kernel<P>,
    fingerprint: u64,
    shared_bytes: u32,
}

impl<P> SafeKernel<P> {
    /// The dynamic shared memory that its parameters need. A safe launch supplies it.
    pub const fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// A digest of its parameters' kinds and sizes. The build writes the GPU's own into the PTX.
    #[doc(hidden)]
    pub const fn fingerprint(&self) -> u64 {
        self.fingerprint
    }
}

impl<P> Deref for SafeKernel<P> {
    type Target = Kernel<P>;

    fn deref(&self) -> &Kernel<P> {
        &self.kernel
    }
}

impl<P> Clone for SafeKernel<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for SafeKernel<P> {}

impl<P> fmt::Debug for SafeKernel<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SafeKernel({})", self.name())
    }
}

/// # Safety
/// The fingerprint and the bytes are those of the kernel's tokens and of `P`.
pub const unsafe fn safe_handle<P>(
    kernel: Kernel<P>,
    fingerprint: u64,
    shared_bytes: u32,
) -> SafeKernel<P> {
    SafeKernel { kernel, fingerprint, shared_bytes }
}

/// # Safety
/// The caller is the entry point of a `#[kernel(safe)]` with this fingerprint.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "it delays the check until a call")]
pub unsafe fn ask_for_proof<T>(fingerprint: u64) {
    const {
        assert!(
            cfg!(any(
                ptxkit_marks_convergence,
                target_feature = "compute_50",
                not(target_arch = "nvptx64")
            )),
            "the proof of a `#[kernel(safe)]` needs the toolchain's libLLVM: use a toolchain that has one, \
             or remove `safe`"
        );
    }
    proof::safe(fingerprint);
}

/// The token that a safe kernel takes.
#[diagnostic::on_unimplemented(
    message = "a safe kernel cannot take `{Self}`",
    note = "the build has no proof for the barriers of a cluster: remove `safe`"
)]
pub trait SafeToken: Token {
    /// Its part of the kernel's fingerprint.
    const PRINT: u64;
}

impl<const X: u32, const Y: u32, const Z: u32> SafeToken for Block<X, Y, Z> {
    const PRINT: u64 = {
        assert!(
            Self::SHAPE.is_some(),
            "a safe kernel fixes its block's shape, as with `Block<256>`"
        );
        fingerprint("block", &[X as u64, Y as u64, Z as u64])
    };
}
