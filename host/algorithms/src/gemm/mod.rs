//! Matrix products on tensor cores: C = A × Bᵀ in `Bf16`, summed in `f32`, as in a linear layer.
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

mod layout;

use ptxkit::math::Bf16;
use ptxkit_gemm_device::{Sizes, TileOrder, ampere, hopper};
use ptxkit_host::{
    Device, Error, L2Promotion, Launch, Module, PtxSource, Stream, Tensor, TensorLayout, TensorMut,
    View, ViewMut,
};

use layout::CHUNK;
pub use layout::Layout;

/// The matrix product kernels, loaded on a device. They need sm_80.
///
/// On sm_90 it uses tensor copies and `wgmma`, and elsewhere `cp.async` and `mma.sync`. The second
/// kernel also takes the last N mod 8 columns on sm_90, so an N that is a multiple of 8 is faster.
/// Each `Gemm` loads its kernels anew, so keep one `Gemm` for many products.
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
    stream: Stream,
    uses_wgmma: bool,
    multiprocessors: u32,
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
        let uses_wgmma = module.kernel(hopper::gemm_sm90a().name()).is_ok();
        let multiprocessors = device.multiprocessors();
        Ok(Self { module, stream: device.main_stream(), uses_wgmma, multiprocessors })
    }

    /// The same kernels and settings, with their products queued on `stream`, which may be a capture's.
    #[must_use]
    pub fn on(&self, stream: &Stream) -> Self {
        Self { module: self.module.clone(), stream: stream.clone(), ..*self }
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
        Self { multiprocessors: count.min(self.module.device().multiprocessors()), ..self }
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
        let a = a.into();
        let b = b.into();
        let mut c = c.into();
        let sizes = layout.into().check([a, b, c.as_view()]).map_err(Error::Launch)?;
        let Sizes { extents: [m, n, k], strides } = sizes;
        if m == 0 {
            return Ok(());
        }
        // A tensor map cannot be empty, and a tensor store writes whole chunks even past a row's end.
        let fast = if self.uses_wgmma && k > 0 { n - n % CHUNK as u32 } else { 0 };
        if fast > 0 {
            self.on_hopper(a, b, c.slice_mut(..), Sizes { extents: [m, fast, k], strides })?;
        }
        if fast < n {
            let b = b.slice(fast as usize * strides[1]..);
            let c = c.slice_mut(fast as usize..);
            self.on_ampere(a, b, c, Sizes { extents: [m, n - fast, k], strides })?;
        }
        Ok(())
    }

    fn on_hopper(
        &self,
        a: View<'_, Bf16>,
        b: View<'_, Bf16>,
        c: ViewMut<'_, Bf16>,
        sizes: Sizes,
    ) -> Result<(), Error> {
        let Sizes { extents: [m, n, k], strides } = sizes;
        let layout = |rows: u32, columns: u32, stride| {
            let dense = TensorLayout::new([rows as usize, columns as usize]);
            dense.strides([stride, 1]).l2_promotion(L2Promotion::Bytes128)
        };
        let a = Tensor::new(a, layout(m, k, strides[0]))?;
        let b = Tensor::new(b, layout(n, k, strides[1]))?;
        let mut c = TensorMut::new(c, layout(m, n, strides[2]))?;

        let order = tile_order([m, n], hopper::CLUSTER_TILE)?;
        // More clusters than this would not end any sooner, and would only draw more power.
        let rounds = order.count().div_ceil((self.multiprocessors / hopper::PAIR).max(1));
        let blocks = order.count().div_ceil(rounds) * hopper::PAIR;
        let launch = Launch::blocks(blocks).dynamic_shared(hopper::SHARED_BYTES);
        let arguments = (&a, &b, &mut c, order, k.div_ceil(hopper::DEPTH));
        // SAFETY: the layout was checked, and C is borrowed alone.
        unsafe { self.stream.launch(&self.module, hopper::gemm_sm90a, launch, arguments) }
    }

    fn on_ampere(
        &self,
        a: View<'_, Bf16>,
        b: View<'_, Bf16>,
        c: ViewMut<'_, Bf16>,
        sizes: Sizes,
    ) -> Result<(), Error> {
        let [m, n, k] = sizes.extents;
        // Even a copy of no bytes needs an aligned source, which an empty factor need not be. C is.
        // SAFETY: it is C's first item, and the kernel gets none of it.
        let aligned = unsafe { View::from_raw(self.module.device(), c.as_view().address(), 1) };
        let (a, b) = if k == 0 { (aligned.slice(..0), aligned.slice(..0)) } else { (a, b) };
        let order = tile_order([m, n], ampere::BLOCK_TILE)?;
        let launch = Launch::blocks(order.count()).dynamic_shared(ampere::SHARED_BYTES);
        // SAFETY: as in `on_hopper`.
        unsafe {
            self.stream.launch(&self.module, ampere::gemm_sm80, launch, (a, b, c, order, sizes))
        }
    }
}

/// The rows of C in a band. About as many columns are then in work at once.
const BAND_ROWS: u32 = 2048;

fn tile_order(shape: [u32; 2], tile: [u32; 2]) -> Result<TileOrder, Error> {
    TileOrder::new(shape, tile, BAND_ROWS / tile[0])
        .ok_or_else(|| Error::Launch(format!("a C of {shape:?} has too many tiles: split it")))
}
