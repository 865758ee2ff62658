//! The kernel for sm_90a.
//!
//! A block stays on its multiprocessor, and computes one 128 × 256 tile of C after another. Its
//! three warpgroups have different jobs, and each job has a file:
//!
//! ```text
//!          producer.rs           consumer.rs                      store.rs
//! A, B ── tensor copies ─▶ ring ─── wgmma ───▶ registers ── stmatrix ─▶ outboxes ── tensor copies ─▶ C
//! ```
//!
//! The two blocks of a cluster take tiles one above the other, which need the same rows of B. So each
//! loads half of those, for both. Tensor copies read zeros past a matrix's edges and write nothing
//! there, so no code here knows of edges.

use ptxkit::math::Bf16;
use ptxkit::pipeline::Ring;
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorMap, TensorMapMut, Tile};

use crate::TileOrder;

ptxkit::if_sm!(90a {
    mod work;
    mod producer;
    mod consumer;
    mod store;
});

/// The blocks in a cluster.
pub const PAIR: u32 = 2;
/// The rows and columns of C that a cluster computes at a time.
pub const CLUSTER_TILE: [u32; 2] = [128 * PAIR, 256];
/// How far one stage goes along K: as far as the widest swizzle, 128 bytes.
pub const DEPTH: u32 = 64;
/// The dynamic shared memory that a block needs, which is nearly all that there is.
pub const SHARED_BYTES: u32 = size_of::<Memory>() as u32;

/// Rows of A, B or C in shared memory.
pub type Rows<const COUNT: usize> = Tile<[[Bf16; DEPTH as usize]; COUNT], Swizzle128>;
/// A block's rows of A, and of B.
type Stage = (Rows<128>, Rows<256>);
/// What a warp's results pass through. It fills one tile while the other is being copied.
type Outbox = [Rows<16>; 2];

const STAGES: usize = 4;
type Memory = (Ring<Stage, STAGES>, [Outbox; 8]);

/// C = A × Bᵀ, where K is at most `steps` × [`DEPTH`].
///
/// Any number of clusters will do. Each block needs [`SHARED_BYTES`].
///
/// # Safety
/// `order` is for C's shape and for [`CLUSTER_TILE`], and `steps` is not 0. No extent is above
/// 2³¹ − 512, N is a multiple of 8, and C overlaps neither A nor B.
#[kernel(min_sm = 90a, min_blocks = 1)]
pub unsafe fn gemm_sm90a(
    block: Block<384>,
    cluster: Cluster<PAIR>,
    a: TensorMap<Rows<128>>,
    b: TensorMap<Rows<128>>,
    c: TensorMapMut<Rows<16>>,
    order: TileOrder,
    steps: u32,
) {
    if block.rank() == 0 {
        a.prefetch_descriptor();
        b.prefetch_descriptor();
        c.prefetch_descriptor();
    }
    let (ring, outboxes) = block.dynamic_shared::<Memory>().at(0).fields();
    let roles = ptxkit::pipeline::Roles { producer_threads: 1, consumer_warps: 8 };
    // SAFETY: the roles are those below, and both blocks go through the same tiles' stages.
    let (filling, draining) = unsafe { ring.init_in_cluster(block, cluster, roles) };
    let work = work::Work { cluster, order, steps };

    let group = block.warpgroup();
    let warp = block.warp();
    // SAFETY: a thread starts with 168 registers, and 40 + 2 × 232 is 3 × 168. Each consumer warp has
    // an outbox and 16 rows of its own.
    unsafe {
        match block.warpgroup_index() {
            2 => {
                group.release_registers::<40>();
                if block.warp_index() == 8 && warp.elect() {
                    producer::run(filling, work, a, b);
                }
            }
            half => {
                group.claim_registers::<232>();
                // A broadcast tells ptxas that the lanes agree, as a tensor copy's operands must.
                let number = warp.broadcast(block.warp_index()) % 8;
                let store = store::Store { warp, c, outbox: outboxes.at(number), top: 16 * number };
                consumer::run(draining, work, group, half, store);
            }
        }
    }
}
