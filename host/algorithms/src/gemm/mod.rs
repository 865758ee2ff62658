//! Matrix products on tensor cores: C = A × Bᵀ, summed in `f32`, as in a linear layer.
//!
//! [`Gemm::multiply`] takes `Bf16`. [`Gemm::product`] also takes `F16` and fp8, and fuses scales, a bias and an
//! activation, or your own function. A [`Layout`] has strides, transposed factors and batches.
//!
//! ```
//! # #[cfg(all(feature = "embed", not(feature = "gpu")))] {
//! use ptxkit::math::Bf16;
//! use ptxkit_algorithms::gemm::Gemm;
//! use ptxkit_host::Device;
//!
//! let device = Device::new()?;
//! let [m, n, k] = [3, 8, 16];
//! let a = device.upload(&vec![Bf16::from_f32(0.5); m * k])?;
//! let b = device.upload(&vec![Bf16::from_f32(3.0); n * k])?;
//! let mut c = device.alloc(m * n)?;
//!
//! Gemm::new(&device)?.multiply(&a, &b, &mut c, [m, n, k])?;
//! assert_eq!(c.to_vec()?, [Bf16::from_f32(24.0); 24]);
//! # }
//! # Ok::<(), ptxkit_host::Error>(())
//! ```

mod estimate;
mod first_release;
mod job;
mod kernels;
mod launch;
mod layout;
mod plan;
mod product;
mod room;

use std::sync::Arc;

use ptxkit::math::Bf16;
use ptxkit::matrix::Half;
use ptxkit::tensor::TensorElement;
use ptxkit_gemm::Instances;
use ptxkit_gemm_device::PRODUCTS;
use ptxkit_host::{Device, Error, Module, PtxSource, Stream, View, ViewMut};

use crate::keeper::Keeper;
use kernels::Kernels;
pub use layout::Layout;
pub use plan::Plan;
pub use product::Product;
pub use ptxkit_gemm::{Activation, Epilogue};
use room::Room;

/// The matrix product kernels, loaded on a device. They need sm_80.
///
/// On sm_90 it uses tensor copies and `wgmma`, and elsewhere `cp.async` and `mma.sync`. It picks each product's tile and
/// split of K from its sizes and the card, with no trial run.
/// Each `Gemm` loads its kernels anew, and keeps its scratch memory, so keep one `Gemm` for many products.
///
/// ```
/// # #[cfg(feature = "embed")] {
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// use ptxkit::math::Bf16;
/// use ptxkit_algorithms::gemm::Gemm;
///
/// // A is one row of eight, and so is B.
/// let a = device.upload(&[Bf16::from_f32(0.5); 8])?;
/// let b = device.upload(&[Bf16::from_f32(3.0); 8])?;
/// let mut c = device.alloc(1)?;
/// Gemm::new(&device)?.multiply(&a, &b, &mut c, [1, 1, 8])?;
/// assert_eq!(c.to_vec()?, [Bf16::from_f32(12.0)]);
/// # }
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Debug)]
pub struct Gemm {
    module: Module,
    kernels: Arc<Kernels>,
    stream: Stream,
    scratch: Keeper,
    uses_wgmma: bool,
    room: Room,
}

impl Gemm {
    /// Loads the kernels that are built into this crate.
    #[cfg(feature = "embed")]
    pub fn new(device: &Device) -> Result<Self, Error> {
        // SAFETY: the build script made these from that crate.
        unsafe { Self::from_ptx(device, &ptxkit_host::include_kernels!("ptxkit-gemm-device")) }
    }

    /// Loads kernels that were built some other way.
    ///
    /// # Safety
    /// `ptx` must have been built from the same version of `ptxkit-gemm-device` that this crate
    /// depends on. The safe methods launch its kernels by name, and rely on what they do.
    pub unsafe fn from_ptx(
        device: &Device,
        ptx: &(impl PtxSource + ?Sized),
    ) -> Result<Self, Error> {
        let module = device.load(ptx)?;
        let mut kernels = Kernels::default();
        kernels.add(&module, PRODUCTS);
        let room = match kernels.is_empty() {
            true => Room { multiprocessors: device.multiprocessors(), largest_clusters: 0 },
            false => Room::of(&module)?,
        };
        Ok(Self {
            module,
            kernels: kernels.into(),
            stream: device.main_stream(),
            scratch: Keeper::own(device)?,
            uses_wgmma: true,
            room,
        })
    }

    /// Adds the products that a kernel crate has listed in [`ptxkit_gemm::instances!`]. `module` is that crate's
    /// PTX, loaded on the same device.
    ///
    /// # Safety
    /// `module` must have been built from the source that made `instances`, and your epilogues must keep the rules
    /// of [`Epilogue::apply`]. The safe methods launch its kernels by name, and rely on what they do.
    #[must_use]
    pub unsafe fn with_instances(mut self, module: &Module, instances: Instances) -> Self {
        Arc::make_mut(&mut self.kernels).add(module, instances);
        self
    }

    /// The same kernels and settings, with their products queued on `stream`, which may be a capture's. Their
    /// scratch memory then comes from [`Stream::alloc`].
    #[must_use]
    pub fn on(&self, stream: &Stream) -> Self {
        Self {
            module: self.module.clone(),
            kernels: self.kernels.clone(),
            stream: stream.clone(),
            scratch: Keeper::Pool,
            ..*self
        }
    }

    /// Uses the kernel for sm_80, even on a card that has a faster one.
    #[must_use]
    pub fn without_wgmma(self) -> Self {
        Self { uses_wgmma: false, ..self }
    }

    /// Keeps the kernel for sm_90 to `count` multiprocessors, or to two if that is more, and so
    /// leaves the others to other streams.
    #[must_use]
    pub fn multiprocessors(self, count: u32) -> Self {
        let multiprocessors = count.max(2).min(self.module.device().multiprocessors());
        Self { room: Room { multiprocessors, ..self.room }, ..self }
    }

    /// Queues C = A × Bᵀ on the device's main stream, or [another](Self::on). A is M × K, B is N × K and C is M × N, all
    /// row-major. `layout` is `[m, n, k]` for dense matrices, or a [`Layout`].
    ///
    /// Each item of C is within 2⁻⁸ |c| + K × 2⁻²² × Σ|a × b| of the exact sum c, unless something
    /// overflows or is subnormal. On one card the same inputs always give the same bits.
    ///
    /// # Errors
    /// [`Error::Launch`], naming the matrix and the [rule](Layout) that it breaks. Nothing has then
    /// been written.
    #[doc(alias("cublasGemmEx", "matmul", "linear"))]
    pub fn multiply<'a>(
        &self,
        a: impl Into<View<'a, Bf16>>,
        b: impl Into<View<'a, Bf16>>,
        c: impl Into<ViewMut<'a, Bf16>>,
        layout: impl Into<Layout>,
    ) -> Result<(), Error> {
        let (a, b, c): (View<'_, Bf16>, View<'_, Bf16>, ViewMut<'_, Bf16>) =
            (a.into(), b.into(), c.into());
        match self.kernels.is_empty() {
            true => self.multiply_by_first_kernels(a, b, c, layout.into()),
            false => self.product(a, b, c, layout).run(),
        }
    }

    /// [`multiply`](Self::multiply) for any types, with options.
    ///
    /// | A and B | C | feature |
    /// |---|---|---|
    /// | `Bf16` | `Bf16` | |
    /// | `F16` | `F16` | `f16` |
    /// | `E4M3` | `Bf16`, and with `f16` also `F16` | `fp8`; it needs sm_89 |
    ///
    /// `E5M2` and your own epilogues come from [`with_instances`](Self::with_instances). A transposed factor is
    /// first copied, except that with the feature `transposed` sm_90 reads one of 16-bit items in place.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// use ptxkit::math::Bf16;
    /// use ptxkit_algorithms::gemm::{Activation, Gemm, Layout};
    ///
    /// let gemm = Gemm::new(&device)?;
    /// let inputs = device.upload(&[1.0, 2.0].map(Bf16::from_f32))?;
    /// // Two rows of three.
    /// let weights = device.upload(&[1.0, 2.0, 3.0, 1.0, -4.0, 1.0].map(Bf16::from_f32))?;
    /// let bias = device.upload(&[Bf16::from_f32(0.5); 3])?;
    /// let mut outputs = device.alloc::<Bf16>(3)?;
    ///
    /// let layout = Layout::new([1, 3, 2]).b_transposed();
    /// gemm.product(&inputs, &weights, &mut outputs, layout).bias(&bias).activation(Activation::Relu).run()?;
    /// assert_eq!(outputs.to_vec()?, [3.5, 0.0, 5.5].map(Bf16::from_f32));
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias = "cublasLtMatmul")]
    pub fn product<'a, A: TensorElement, B: TensorElement, C: Half>(
        &'a self,
        a: impl Into<View<'a, A>>,
        b: impl Into<View<'a, B>>,
        c: impl Into<ViewMut<'a, C>>,
        layout: impl Into<Layout>,
    ) -> Product<'a, A, B, C> {
        Product {
            gemm: self,
            a: a.into(),
            b: b.into(),
            c: c.into(),
            layout: layout.into(),
            options: product::Options::none(),
        }
    }
}
