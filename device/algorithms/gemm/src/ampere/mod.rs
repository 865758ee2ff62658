//! The kernel for sm_80 and later.
//!
//! A block computes one 128 × 128 tile of C, and each of its four warps 64 × 64 of that. Every thread
//! does every job, in two pipelines, one inside the other:
//!
//! ```text
//!              loader.rs                                  product.rs                       store.rs
//! A, B ── cp.async, two ahead ─▶ stages ── ldmatrix, one ahead ─▶ fragments ── mma.sync ─▶ sums ─▶ C
//! ```

mod loader;
mod product;
mod store;

use ptxkit::math::Bf16;
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, Tile};

use crate::{Sizes, TileOrder};
use loader::Loader;

/// The rows and columns of C that a block computes.
pub const BLOCK_TILE: [u32; 2] = [128, 128];
/// The dynamic shared memory that a block needs. Every card from sm_80 on has this much.
pub const SHARED_BYTES: u32 = size_of::<[Stage; STAGES as usize]>() as u32;

/// How far one stage goes along K.
const DEPTH: u32 = 64;
const STAGES: u32 = 3;
/// The items in 16 bytes, which one copy moves.
const CHUNK: u32 = 8;

/// Rows of A, B or C in shared memory.
type Rows<const COUNT: usize> = Tile<[[Bf16; DEPTH as usize]; COUNT], Swizzle128>;
/// A block's rows of A, and of B.
type Stage = [Rows<128>; 2];

/// C = A × Bᵀ. It needs a block for each tile of `order`, with [`SHARED_BYTES`].
///
/// # Safety
/// `order` is for C's shape and for [`BLOCK_TILE`], and no extent is above 2³¹ − 512. Each matrix
/// lies inside its slice, and each row starts at a multiple of 16 bytes. C's rows do not overlap.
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
    let part = [block.warp_index() % 2, block.warp_index() / 2];
    // SAFETY: the launch's promise. The outboxes take the stages' place when the product is done with
    // them, and each warp has an outbox and a part of C of its own.
    unsafe {
        let a = Loader::new(block, a, strides[0], [m, k], top);
        let b = Loader::new(block, b, strides[1], [n, k], left);
        let sums = product::run(block, [a, b], k, part);

        let outbox = block.dynamic_shared::<[Rows<64>; 4]>().at(0).at(block.warp_index());
        let corner = [top + 64 * part[0], left + 64 * part[1]];
        store::run(block.warp(), sums, outbox, c, strides[2], [m, n], corner);
    }
}
