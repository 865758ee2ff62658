//! A deprecated kernel for sm_80 and later, which takes only `Bf16`. It shares the loop of [`ptxkit_gemm::ampere`].

use ptxkit::math::Bf16;
use ptxkit::matrix::Rows;
use ptxkit::prelude::*;

use ptxkit_gemm::ampere::loader::Loader;
pub use ptxkit_gemm::ampere::{BLOCK_TILE, SHARED_BYTES};
use ptxkit_gemm::ampere::{product, share};

use crate::{Sizes, TileOrder};

/// C = A × Bᵀ. It needs a block for each tile of `order`, with [`SHARED_BYTES`].
///
/// # Safety
/// `order` is for C's shape and for [`BLOCK_TILE`], and no extent is above 2³¹ − 512. Each matrix
/// lies inside its slice, and each row starts at a multiple of 16 bytes. C's rows do not overlap.
#[deprecated = "use `ptxkit_algorithms::gemm::Gemm`, which also splits K"]
#[kernel(min_blocks = 2)]
pub unsafe fn gemm_sm80(
    block: Block<128>,
    a: &[Bf16],
    b: &[Bf16],
    c: Global<[Bf16]>,
    order: TileOrder,
    sizes: Sizes,
) {
    let Sizes { extents: [m, n, k], strides } = sizes;
    let [row, column] = order.position(block.index().x);
    let (top, left) = (row * BLOCK_TILE[0], column * BLOCK_TILE[1]);
    let (part, outbox) = share(block);
    // SAFETY: the launch's promise. Each warp has an outbox and a part of C of its own.
    unsafe {
        let a = Loader::new(block, a, strides[0], [m, k], top);
        let b = Loader::new(block, b, strides[1], [n, k], left);
        let results = product::run::<_, _, 64, 16>(block, a, b, k, part).round::<Bf16>();
        let c = Rows::new_unchecked(c, 0, [m, n], strides[2]);
        unroll!(for band in 0..4 {
            let corner = [top + 64 * part[0] + 16 * band as u32, left + 64 * part[1]];
            results.band(band).send(block.warp(), outbox, c.starting_at(corner));
        });
    }
}
