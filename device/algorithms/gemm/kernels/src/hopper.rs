//! A deprecated kernel for sm_90a, which takes only `Bf16` and has one tile. It shares the loop of [`ptxkit_gemm::hopper`].

use ptxkit::math::Bf16;
use ptxkit::pipeline::Ring;
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorMap, TensorMapMut, Tile};

use crate::TileOrder;

/// The blocks in a cluster of [`gemm_sm90a`].
pub const PAIR: u32 = 2;
/// The rows and columns of C that such a cluster computes at a time.
pub const CLUSTER_TILE: [u32; 2] = [128 * PAIR, 256];
/// How far one of its stages goes along K.
pub const DEPTH: u32 = 64;
/// The dynamic shared memory that one of its blocks needs.
pub const SHARED_BYTES: u32 = size_of::<Memory>() as u32;

/// Rows of A, B or C in its shared memory.
pub type Rows<const COUNT: usize> = Tile<[[Bf16; DEPTH as usize]; COUNT], Swizzle128>;
type Stage = (Rows<128>, Rows<256>);
type Memory = (Ring<Stage, 4>, [[Rows<16>; 2]; 8]);

/// C = A × Bᵀ, where K is at most `steps` × [`DEPTH`].
///
/// Any number of clusters will do. Each block needs [`SHARED_BYTES`].
///
/// # Safety
/// `order` is for C's shape and for [`CLUSTER_TILE`], and `steps` is not 0. No extent is above
/// 2³¹ − 512, N is a multiple of 8, and C overlaps neither A nor B.
#[deprecated = "use `ptxkit_algorithms::gemm::Gemm`, which picks a tile for the problem"]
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
    use ptxkit::pipeline::{Roles, bulk};

    use ptxkit_gemm::hopper::product::Product;

    let (ring, outboxes) = block.dynamic_shared::<Memory>().at(0).fields();
    let roles = Roles { producer_threads: 1, consumer_warps: 8 };
    // SAFETY: the roles are those below, and both blocks go through the same tiles' stages.
    let (mut filling, draining) = unsafe { ring.init_in_cluster(block, cluster, roles) };
    let stride = cluster.grid_shape().x.max(1) as usize;
    let corners = (cluster.index().x..order.count()).step_by(stride).map(|tile| {
        let [row, column] = order.position(tile);
        [((row * PAIR + cluster.rank()) * 128) as i32, column as i32 * 256]
    });
    let (warp, role) = (block.warp(), block.warpgroup_index());
    if role == 2 {
        if block.warp_index() == 8 && warp.elect() {
            for [top, left] in corners {
                for k in (0..steps).map(|step| (step * DEPTH) as i32) {
                    let stage = filling.acquire();
                    let ((to_a, to_b), half) = (stage.data().fields(), cluster.rank());
                    // SAFETY: the stage is empty in both blocks, and these copies and the other's fill it.
                    unsafe {
                        a.load(to_a, [top, k], stage.signal());
                        b.multicast(
                            to_b.part(half),
                            [left + 128 * half as i32, k],
                            stage.signal(),
                            0b11,
                        );
                    }
                }
            }
            filling.finish();
        }
        return;
    }
    let factors = |stage: Shared<Stage>| (stage.fields().0.part::<64>(role % 2), stage.fields().1);
    let mut product =
        Product::<_, _, _, 4, false> { ring: draining, group: block.warpgroup(), factors };
    let number = warp.broadcast(block.warp_index()) % 8;
    for [top, left] in corners {
        let sums = product.sum::<Bf16, Bf16, _, _, 256, 64>(steps, None, false, |_| {});
        unroll!(for quarter in 0..4 {
            let tile = outboxes.at(number).at(quarter % 2);
            // The copy before the last one read this tile.
            bulk::wait_read_for_all_but::<1>();
            warp.sync();
            // SAFETY: that copy is over, and the fence and the barrier come before the next.
            unsafe {
                sums.part::<64>(quarter).round().store(warp, tile, [0, 0]);
                bulk::fence_shared();
                warp.sync();
                if warp.elect() {
                    c.store([top + 16 * number as i32, left + 64 * quarter as i32], tile);
                    bulk::commit();
                }
            }
        });
    }
    bulk::wait_read_for_all_but::<0>();
}
