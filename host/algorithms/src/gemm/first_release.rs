//! Products by PTX that has only `gemm_sm80` and `gemm_sm90a`.

#![allow(deprecated, reason = "such PTX has no other kernels")]

use ptxkit::math::Bf16;
use ptxkit_gemm_device::{Sizes, TileOrder, ampere, hopper};
use ptxkit_host::{Error, L2Promotion, Launch, Tensor, TensorLayout, TensorMut, View, ViewMut};

use super::{Gemm, Layout};

/// The items in the 16 bytes that copies move at a time.
const CHUNK: usize = 8;

impl Gemm {
    pub(super) fn multiply_by_first_kernels(
        &self,
        a: View<'_, Bf16>,
        b: View<'_, Bf16>,
        mut c: ViewMut<'_, Bf16>,
        layout: Layout,
    ) -> Result<(), Error> {
        let views = [a, b, c.as_view()];
        let layout = layout.check(views.map(View::len)).map_err(Error::Launch)?;
        let is_plain = |index: usize| {
            let storage = layout.matrices[index];
            !storage.is_transposed
                && (storage.shape.contains(&0) || storage.is_aligned(views[index].address(), 2))
        };
        if layout.batches != 1 || !(0..3).all(is_plain) {
            let why = "this PTX multiplies only one plain product whose rows start at multiples of 16 bytes: build it again from this version of ptxkit-gemm-device";
            return Err(Error::Launch(why.to_owned()));
        }
        let Sizes { extents: [m, n, k], strides } = layout.sizes();
        if m == 0 {
            return Ok(());
        }
        // A tensor map cannot be empty, and a tensor store writes whole chunks even past a row's end.
        let fast = if self.uses_wgmma
            && k > 0
            && self.module.kernel(hopper::gemm_sm90a().name()).is_ok()
        {
            n - n % CHUNK as u32
        } else {
            0
        };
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
        let rounds = order.count().div_ceil((self.room.multiprocessors / hopper::PAIR).max(1));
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
