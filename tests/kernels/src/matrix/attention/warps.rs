//! With `cp.async` and `mma.sync`.

use ptxkit::math::{Bf16, F16};
use ptxkit::matrix::{Accumulator, FactorItem, Fragment, Half, SumItem, Transposed};
use ptxkit::pipeline::copy;
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, Tile};

use super::{Rows, Shape, TILE};

pub type Head<T, const D: usize> = Tile<[[T; D]; 64], Swizzle128>;

/// Q, and two stages each of K and V.
pub type Memory<T, const D: usize> = (Head<T, D>, [Head<T, D>; 2], [Head<T, D>; 2]);

/// Starts copying a head's tokens from `first` on, with zeros past the last.
///
/// # Safety
/// Nothing uses the tile until the copies have been waited for.
#[inline(always)]
unsafe fn fetch<T: Half, const D: usize>(
    block: Block<128>,
    tile: Shared<Head<T, D>>,
    tensor: ReadOnly<[Packed<T>]>,
    [first, head, heads]: [u32; 3],
) {
    let (row, chunk) = (block.rank() / 8, block.rank() % 8);
    let stride = heads as usize * (D / 8);
    let start = (first + row) as usize * stride + head as usize * (D / 8) + chunk as usize;
    unroll!(for pass in 0..8 {
        let (down, across) = (pass % 4 * 16, pass / 4 * 8);
        if pass < D / 16 {
            let to = tile.packed_at([row + down as u32, 8 * (chunk + across as u32)]);
            let from = tensor.as_slice().get(start + down * stride + across);
            // SAFETY: the caller's promise, and each thread has chunks of its own.
            unsafe { copy::start_or_zero(to, from) };
        }
    });
}

/// The grid is tiles of queries by query heads, and each block has a [`Memory`].
#[kernel(min_sm = 80, instances(<Bf16, 128>, <F16, 64>))]
pub fn attention_by_warps<T, const D: usize>(
    block: Block<128>,
    shape: Shape,
    q: ReadOnly<[T]>,
    k: ReadOnly<[T]>,
    v: ReadOnly<[T]>,
    output: Global<[T]>,
) where
    T: Half + FactorItem<16, D> + FactorItem<D, 16>,
    f32: SumItem<16, D>,
{
    let (queries, keys, values) = block.dynamic_shared::<Memory<T, D>>().at(0).fields();
    let (q, k, v) = (q.packed().unwrap(), k.packed().unwrap(), v.packed().unwrap());
    let (warp, head, first, top) =
        (block.warp(), block.index().y, block.index().x * TILE, block.warp_index() * 16);
    let kv_head = head / (shape.q_heads / shape.kv_heads);
    let past = shape.keys - shape.queries;
    let steps = (first + TILE + past).min(shape.keys).div_ceil(TILE);

    // SAFETY: a tile is read after the wait for its copies and a barrier, and refilled after the next barrier. A
    // warp's rows of the queries are its own.
    unsafe {
        let fetch_step = |step: u32| {
            fetch(block, keys.at(step % 2), k, [step * TILE, kv_head, shape.kv_heads]);
            fetch(block, values.at(step % 2), v, [step * TILE, kv_head, shape.kv_heads]);
            copy::commit();
        };
        fetch(block, queries, q, [first, head, shape.q_heads]);
        copy::commit();
        fetch_step(0);
        copy::wait_for_all_but::<1>();
        block.sync();

        let q = Fragment::<T, 16, D>::load(warp, queries, [top, 0]);
        let mut rows = Rows::<D>::new();
        for step in 0..steps {
            copy::wait_for_all_but::<0>();
            block.sync();
            if step + 1 < steps {
                fetch_step(step + 1);
            }
            let mut scores = Accumulator::<f32, 16, 64>::zeroed();
            unroll!(for part in 0..8 {
                if part < D / 16 {
                    let k = Fragment::<T, 64, 16>::load_b(
                        warp,
                        keys.at(step % 2),
                        [0, 16 * part as u32],
                    );
                    scores = warp.mma_tiles::<f32, T, T, 16, 64, 16>(q.part::<16>(part), k, scores);
                }
            });
            let weights = rows.weigh(
                warp,
                scores,
                (first + past) as i32 - (step * TILE) as i32,
                top,
                shape.scale,
            );
            let weights = weights.round::<T>();
            unroll!(for part in 0..4 {
                let corner = [0, 16 * part as u32];
                let v = Fragment::<T, D, 16>::load_b(warp, Transposed(values.at(step % 2)), corner);
                rows.sums =
                    warp.mma_tiles::<f32, T, T, 16, D, 16>(weights.part::<16>(part), v, rows.sums);
            });
        }

        rows.means(warp).round::<T>().store(warp, queries, [top, 0]);
        warp.sync();
        let output = output.packed().unwrap();
        unroll!(for pass in 0..8 {
            let (row, chunk) =
                (top + lane::id() / 8 + pass as u32 % 4 * 4, lane::id() % 8 + pass as u32 / 4 * 8);
            let index = ((first + row) as usize * shape.q_heads as usize + head as usize) * (D / 8)
                + chunk as usize;
            if let Some(to) = output.get(index).filter(|_| pass < D / 16) {
                to.write(queries.packed_at([row, 8 * chunk]).read());
            }
        });
    }
}
