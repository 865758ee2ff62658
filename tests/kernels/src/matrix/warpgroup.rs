//! The typed layer's `wgmma`.

use ptxkit::prelude::*;

/// A, B or a product.
pub type Square = [[f32; 64]; 64];

/// How many products [`warpgroup_products`] writes.
pub const PRODUCTS: usize = 14;

/// Which entry of `KEPT` each group of a sparse A has.
#[inline(always)]
pub fn kept_index(row: u32, group: u32) -> usize {
    ((row * 17 + group).wrapping_mul(0x9e37_79b9) >> 20) as usize % 6
}

ptxkit::if_sm!(90a {
    use ptxkit::math::Bf16;
    use ptxkit::matrix::{Accumulator, Fragment, Negated, Sparse, Transposed};
    use ptxkit::pipeline::bulk;
    use super::mma::KEPT;
    use ptxkit::tensor::{
        Rank, Shape, Swizzle, Swizzle32, Swizzle64, Swizzle128, TensorElement, Tile,
    };

    /// Fills a tile with what `item` gives for each position.
    ///
    /// # Safety
    /// Nothing else is using it.
    #[inline(always)]
    unsafe fn fill<A: Rank<R, Element = T> + Shape, T: TensorElement, S: Swizzle, const R: usize>(
        tile: Shared<Tile<A, S>>,
        item: impl Fn([usize; R]) -> T,
    ) -> Shared<Tile<A, S>> {
        let count = core::hint::black_box(size_of::<A>() / size_of::<T>());
        for mut index in (Block::current().rank() as usize..count).step_by(128) {
            let mut position = [0; R];
            for (inner, extent) in A::EXTENTS.iter().enumerate() {
                (position[R - 1 - inner], index) = (index % extent, index / extent);
            }
            // SAFETY: each thread has items of its own.
            unsafe { tile.at(position.map(|it| it as u32)).write(item(position)) };
        }
        tile
    }

    #[inline(always)]
    fn report(sums: Accumulator<f32, 16, 64>, out: Global<Square>) {
        let first_row = Block::current().thread_index().x / 32 % 4 * 16;
        // SAFETY: each thread has items of its own.
        sums.for_each(|[row, column], sum| unsafe { out.at(first_row + row).at(column).write(sum) });
    }
});

/// Multiplies A and B in every way that the typed layer has. It needs 80 KiB of dynamic memory.
#[kernel(min_sm = 90a)]
pub fn warpgroup_products(block: Block<128>, factors: &[Square], out: Global<[Square; PRODUCTS]>) {
    type Rows<const K: usize, S> = Tile<[[Bf16; K]; 64], S>;
    type Panels<const WIDTH: usize, const COUNT: usize, S> = Tile<[[[Bf16; WIDTH]; 64]; COUNT], S>;
    type Plain = ([Rows<64, Swizzle128>; 2], [Rows<32, Swizzle64>; 2], [Rows<16, Swizzle32>; 2]);
    type Turned = (Rows<64, Swizzle128>, Panels<32, 2, Swizzle64>, [Panels<16, 4, Swizzle32>; 2]);
    type Bytes = [Tile<[[i8; 64]; 64], Swizzle64>; 2];

    let (plain, turned, bytes) = block.dynamic_shared::<(Plain, Turned, Bytes)>().at(0).fields();
    let (long, medium, short) = plain.fields();
    let (whole, halves, quarters) = turned.fields();
    let group = block.warpgroup();
    let warp = block.warp();
    let first_row = block.warp_index() * 16;
    let (a, b) = (&factors[0], &factors[1]);
    let item = |matrix: &Square, row: usize, k: usize| Bf16::from_f32(matrix[row][k]);

    // SAFETY: the fence and the barrier come between the writes of the tiles and all reads.
    unsafe {
        for (side, matrix) in [a, b].into_iter().enumerate() {
            fill(long.at(side), |[row, k]| item(matrix, row, k));
            fill(medium.at(side), |[row, k]| item(matrix, row, k));
            fill(short.at(side), |[row, k]| item(matrix, row, k));
            fill(quarters.at(side), |[panel, k, row]| item(matrix, panel * 16 + row, k));
            fill(bytes.at(side), |[row, k]| matrix[row][k] as i8);
        }
        let turned_a = Transposed(fill(whole, |[k, row]| item(a, row, k)));
        let turned_b = Transposed(fill(halves, |[panel, k, row]| item(b, panel * 32 + row, k)));
        bulk::fence_shared();
        block.sync();

        let (a, b) = (long.at(0), long.at(1));
        report(group.mma(a, b).wait(), out.at(0));
        report(group.mma(medium.at(0), medium.at(1)).wait(), out.at(1));
        report(group.mma(short.at(0), short.at(1)).wait(), out.at(2));
        report(group.mma(turned_a, b).wait(), out.at(3));
        report(group.mma(Negated(a), turned_b).wait(), out.at(4));
        let both_turned = group.mma(Transposed(quarters.at(0)), Transposed(quarters.at(1)));
        report(both_turned.wait(), out.at(5));
        let integers = group.mma::<i32, _, _, _, _>(bytes.at(0), bytes.at(1)).wait();
        report(integers.map(|_, sum| sum as f32), out.at(6));

        let load = |k| Fragment::<_, 16, 16>::load(warp, a, [first_row, k]);
        let fragments = [load(0), load(16), load(32), load(48)];
        report(group.mma(fragments, Negated(turned_b)).wait(), out.at(7));

        let numbered =
            Accumulator::from_fn(|[row, column]| ((first_row + row) * 64 + column) as f32);
        let mut sums = group.resume(numbered);
        sums.mma(a, b);
        sums.mma(Negated(Negated(short.at(0))), short.at(1));
        report(sums.wait(), out.at(8));

        // As in attention, one product is used while another runs, and then becomes a factor.
        let scores = group.mma::<f32, _, _, 64, _>(short.at(0), short.at(1));
        let other = group.mma(medium.at(0), medium.at(1));
        let scores = scores.wait_for_all_but::<1>();
        report(scores, out.at(9));
        report(other.wait(), out.at(10));
        let parts: [Accumulator<f32, 16, 16>; 4] = scores.split();
        let rounded = ptxkit::unroll!(for index in 0..4 {
            parts[index].round::<Bf16>()
        });
        report(group.mma(rounded, b).wait(), out.at(11));

        let kept = |step: u32, [row, group]: [u32; 2]| {
            KEPT[kept_index(first_row + row, step * 8 + group)].0
        };
        let halves = [
            Sparse::new(load(0), |place| kept(0, place)),
            Sparse::new(load(16), |place| kept(1, place)),
        ];
        let mut sums = group.resume(Accumulator::zeroed());
        sums.mma_sparse(halves, b);
        report(sums.wait(), out.at(12));
        let items = Fragment::<i8, 16, 32>::load(warp, bytes.at(0), [first_row, 0]);
        let mut sums = group.resume(Accumulator::<i32, 16, 64>::zeroed());
        sums.mma_sparse([Sparse::new(items, |place| kept(0, place))], bytes.at(1));
        report(sums.wait().map(|_, sum| sum as f32), out.at(13));
    }
}
