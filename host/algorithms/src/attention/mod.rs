//! Attention on tensor cores: softmax(Q × Kᵀ × scale) × V for each head, in `Bf16` or `F16`, summed in `f32`.
//!
//! [`Attention::forward`] takes whole sequences, and [`Attention::decode`] a few queries against a paged cache. Each is
//! one safe call that a graph can capture.
//!
//! ```no_run
//! # #[cfg(all(feature = "embed", feature = "attention"))] {
//! use ptxkit::math::Bf16;
//! use ptxkit_algorithms::attention::{Attention, Shape};
//!
//! let device = ptxkit_host::Device::new()?;
//! let attention = Attention::new(&device)?;
//! let shape = Shape { batch: 1, heads: 32, key_heads: 8, queries: 100, keys: 100, dimension: 128 };
//! let q = device.zeroed::<Bf16>(100 * 32 * 128)?;
//! let (k, v) = (device.zeroed::<Bf16>(100 * 8 * 128)?, device.zeroed::<Bf16>(100 * 8 * 128)?);
//! let mut output = device.alloc::<Bf16>(q.len())?;
//! attention.forward([&q, &k, &v], &mut output, shape).causal().run()?;
//! # }
//! # Ok::<(), ptxkit_host::Error>(())
//! ```

mod call;
mod decode;
mod forward;
mod shape;

use std::any::{TypeId, type_name};
use std::sync::Arc;

use ptxkit::matrix::Half;
use ptxkit_attention_device::{Instance, KERNELS, Role};
use ptxkit_host::{Device, Error, Module, PtxSource, Status, Stream, View, ViewMut};

use crate::keeper::Keeper;
pub use call::Call;
pub use decode::Pages;
pub use forward::Sequences;
pub use ptxkit_attention_device::Strides;
pub use shape::Shape;

const BAD_OFFSETS: &str = "the offsets of packed sequences must not fall, must end within the tokens, and must give no sequence \
                           more than `most_queries`: attention has written nothing";
const BAD_PAGES: &str = "a page number is not below the cache's number of pages, or a length is above the keys that the page \
                         table has room for: check the table and the lengths of this attention";

/// The attention kernels, loaded on a device. They need sm_80.
///
/// On sm_90 whole sequences use tensor copies and `wgmma`, and elsewhere `cp.async` and `mma.sync`, with at most 64 KiB of
/// shared memory. [The module](self) has an example.
#[derive(Debug)]
pub struct Attention {
    module: Module,
    /// Those that the module has: only its own architecture's, and its features'.
    kernels: Arc<[Instance]>,
    stream: Stream,
    scratch: Keeper,
    bad_offsets: Status,
    bad_pages: Status,
    uses_wgmma: bool,
    multiprocessors: u32,
}

impl Attention {
    /// Loads the kernels that are built into this crate.
    #[cfg(all(feature = "embed", feature = "attention"))]
    pub fn new(device: &Device) -> Result<Self, Error> {
        // SAFETY: the build script made these from that crate.
        unsafe { Self::from_ptx(device, &ptxkit_host::include_kernels!("ptxkit-attention-device")) }
    }

    /// Loads kernels that were built some other way.
    ///
    /// # Safety
    /// `ptx` must have been built from the same version of `ptxkit-attention-device` that this crate depends on. The safe
    /// methods launch its kernels by name, and rely on what they do.
    pub unsafe fn from_ptx(
        device: &Device,
        ptx: &(impl PtxSource + ?Sized),
    ) -> Result<Self, Error> {
        let module = device.load(ptx)?;
        let all = KERNELS.iter().copied().flatten().copied();
        Ok(Self {
            kernels: all.filter(|it| module.kernel(it.name).is_ok()).collect(),
            module,
            stream: device.main_stream(),
            scratch: Keeper::own(device)?,
            bad_offsets: device.status(BAD_OFFSETS)?,
            bad_pages: device.status(BAD_PAGES)?,
            uses_wgmma: true,
            multiprocessors: device.multiprocessors(),
        })
    }

    /// The same kernels, with their work queued on `stream`, which may be a capture's. Scratch memory then comes from
    /// [`Stream::alloc`].
    #[must_use]
    pub fn on(&self, stream: &Stream) -> Self {
        Self {
            module: self.module.clone(),
            kernels: self.kernels.clone(),
            stream: stream.clone(),
            scratch: Keeper::Pool,
            bad_offsets: self.bad_offsets.clone(),
            bad_pages: self.bad_pages.clone(),
            ..*self
        }
    }

    /// Uses the kernel for sm_80, even on a card that has a faster one.
    #[must_use]
    pub fn without_wgmma(self) -> Self {
        Self { uses_wgmma: false, ..self }
    }

    /// Plans for `count` multiprocessors, or for one if that is more. The kernel for sm_90 then leaves the others to other streams.
    #[must_use]
    pub fn multiprocessors(self, count: u32) -> Self {
        Self { multiprocessors: count.clamp(1, self.module.device().multiprocessors()), ..self }
    }

    /// Attention of whole sequences. Q, K, V and the output are `[batch, token, head, dimension]`, unless
    /// [`strides`](Call::strides) says otherwise. It needs no scratch memory.
    #[doc(alias("flash_attention", "scaled_dot_product_attention", "sdpa"))]
    pub fn forward<'a, T: Half>(
        &'a self,
        inputs: [impl Into<View<'a, T>>; 3],
        output: impl Into<ViewMut<'a, T>>,
        shape: Shape,
    ) -> Call<'a, T, Sequences<'a>> {
        Call::new(self, inputs.map(Into::into), output.into(), shape, Sequences::default())
    }

    /// Attention of each sequence's last few tokens. Q and the output are as for [`forward`](Self::forward). K and V are
    /// caches of `[page, token, head, dimension]`, which already hold those tokens. `shape.keys` is how many keys a row of the
    /// page table has room for.
    #[doc(alias("paged_attention", "flash_decoding"))]
    pub fn decode<'a, T: Half>(
        &'a self,
        inputs: [impl Into<View<'a, T>>; 3],
        output: impl Into<ViewMut<'a, T>>,
        shape: Shape,
        pages: Pages<'a>,
    ) -> Call<'a, T, Pages<'a>> {
        Call::new(self, inputs.map(Into::into), output.into(), shape, pages)
    }

    /// The loaded kernels for these heads.
    fn kernels<T: 'static>(&self, dimension: usize) -> impl Iterator<Item = Instance> {
        self.kernels
            .iter()
            .copied()
            .filter(move |it| it.item == TypeId::of::<T>() && it.dimension == dimension)
    }

    fn kernel<T: 'static>(&self, dimension: usize, role: Role) -> Result<Instance, Error> {
        self.kernels::<T>(dimension).find(|it| it.role == role).ok_or_else(missing::<T>)
    }
}

fn missing<T>() -> Error {
    Error::Launch(format!(
        "no attention kernel is loaded for `{}`: for `F16`, turn on ptxkit-algorithms's feature `f16`",
        type_name::<T>()
    ))
}
