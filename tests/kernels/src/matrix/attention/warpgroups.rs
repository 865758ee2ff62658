//! With a producer of tensor copies, and two warpgroups of `wgmma`.

use ptxkit::math::Bf16;
use ptxkit::pipeline::{Mbarrier, Ring};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorMap, TensorMapMut, Tile};

use super::Shape;

/// 64 tokens of one head, as a box of `[tokens, heads, 128]`.
pub type Head = Tile<[[[Bf16; 128]; 1]; 64], Swizzle128>;

/// Each consumer's Q, the stages of K and V, and Q's barrier.
pub type Memory = ([Head; 2], Ring<[Head; 2], 2>, Mbarrier);

/// The grid is tiles of 128 queries by query heads, and each block has a [`Memory`].
#[kernel(min_sm = 90a, min_blocks = 1)]
pub fn attention_by_warpgroups(
    block: Block<384>,
    shape: Shape,
    q: TensorMap<Head>,
    k: TensorMap<Head>,
    v: TensorMap<Head>,
    output: TensorMapMut<Head>,
) {
    use ptxkit::matrix::Transposed;
    use ptxkit::pipeline::{Roles, bulk};

    use super::{Rows, TILE};

    let matrix = |head: Shared<Head>| head.reshape::<[[Bf16; 128]; 64]>();
    let corner = |token: u32, head: u32| [token as i32, head as i32, 0];
    let (queries, ring, barrier) = block.dynamic_shared::<Memory>().at(0).fields();
    let (group, warp, role) = (block.warpgroup(), block.warp(), block.warpgroup_index());
    let (head, first) = (block.index().y, block.index().x * 2 * TILE);
    let kv_head = head / (shape.q_heads / shape.kv_heads);
    let past = shape.keys - shape.queries;
    let steps = (first + 2 * TILE + past).min(shape.keys).div_ceil(TILE);

    // SAFETY: the memory is fresh, and the roles are those below. A tile is read between the wait for it and its
    // release. A consumer's barriers part the products that read its Q, the store to that tile, and the copy from it.
    unsafe {
        let (mut producer, mut consumer) =
            ring.init(block, Roles { producer_threads: 1, consumer_warps: 8 });
        let mut arrival = barrier.init(block, 1);
        if role == 0 {
            group.release_registers::<40>();
            if block.warp_index() == 0 && warp.elect() {
                let signal = arrival.arrive_expecting(queries);
                q.load(queries.at(0), corner(first, head), signal);
                q.load(queries.at(1), corner(first + TILE, head), signal);
                for step in 0..steps {
                    let stage = producer.acquire();
                    k.load(stage.data().at(0), corner(step * TILE, kv_head), stage.signal());
                    v.load(stage.data().at(1), corner(step * TILE, kv_head), stage.signal());
                }
            }
            return;
        }

        group.claim_registers::<232>();
        let (queries, first, top) =
            (queries.at(role - 1), first + (role - 1) * TILE, block.warp_index() % 4 * 16);
        let mut rows = Rows::<128>::new();
        arrival.wait();
        for step in 0..steps {
            let stage = consumer.wait();
            let scores = group.mma(matrix(queries), matrix(stage.data().at(0))).wait();
            let weights = rows.weigh(
                warp,
                scores,
                (first + past) as i32 - (step * TILE) as i32,
                top,
                shape.scale,
            );
            let mut sums = group.resume(rows.sums);
            sums.mma(weights.round::<Bf16>(), Transposed(matrix(stage.data().at(1))));
            rows.sums = sums.wait();
            stage.release(warp);
        }

        let (means, own_barrier) =
            (rows.means(warp).round::<Bf16>(), block.dyn_barrier(role, 128).unwrap());
        own_barrier.sync();
        means.store(warp, matrix(queries), [top, 0]);
        bulk::fence_shared();
        own_barrier.sync();
        if top == 0 && warp.elect() {
            output.store(corner(first, head), queries);
            bulk::commit();
            bulk::wait_read_for_all_but::<0>();
        }
    }
}
