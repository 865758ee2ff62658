//! Matrices in registers that are larger than one instruction's.

use ptxkit::math::{Bf16, F16, Tf32};
use ptxkit::matrix::{
    Accumulator, FactorItem, Fragment, PartialRows, PerColumn, PerRow, SumItem, TileMma, Transposed,
};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle64, Tile};

use super::warpgroup::Square;

/// How many results [`tile_operations`] writes.
pub const RESULTS: usize = 15;

#[inline(always)]
fn report<T: SumItem<M, N>, const M: usize, const N: usize>(
    sums: Accumulator<T, M, N>,
    value: fn(T) -> f32,
    out: Global<Square>,
) {
    // SAFETY: each lane has items of its own.
    sums.for_each(|[row, column], sum| unsafe { out.at(row).at(column).write(value(sum)) });
}

#[inline(always)]
fn corner<T: FactorItem<M, K>, const M: usize, const K: usize>(
    matrix: &Square,
    item: fn(f32) -> T,
) -> Fragment<T, M, K> {
    Fragment::from_fn(|[row, k]| item(matrix[row as usize % 64][k as usize % 64]))
}

#[inline(always)]
fn product<D, T, const M: usize, const N: usize, const K: usize>(
    warp: Warp,
    [a, b]: &[Square; 2],
    item: fn(f32) -> T,
) -> Accumulator<D, M, N>
where
    D: TileMma<T, T> + SumItem<M, N>,
    T: FactorItem<M, K> + FactorItem<N, K>,
{
    warp.mma_tiles(corner::<T, M, K>(a, item), corner::<T, N, K>(b, item), Accumulator::zeroed())
}

#[kernel(min_sm = 80)]
pub fn tile_operations(block: Block<32>, factors: &[[Square; 2]], out: Global<[Square; RESULTS]>) {
    let (warp, factors @ [a, b]) = (block.warp(), &factors[0]);
    // Each depth ends with half an instruction.
    let sums = product::<f32, _, 32, 24, 24>(warp, factors, Bf16::from_f32);
    report(sums, f32::from, out.at(0));
    report(product::<F16, _, 16, 16, 40>(warp, factors, F16::from_f32), F16::to_f32, out.at(1));
    report(product::<f32, _, 16, 16, 12>(warp, factors, Tf32::from_f32), f32::from, out.at(2));
    report(product::<f64, _, 32, 16, 12>(warp, factors, f64::from), |sum| sum as f32, out.at(3));
    report(
        product::<i32, _, 48, 8, 48>(warp, factors, |item| item as i8),
        |sum| sum as f32,
        out.at(4),
    );

    let chained = warp.mma_tiles(
        sums.round::<F16>(),
        corner::<_, 16, 24>(b, F16::from_f32),
        Accumulator::<f32, _, _>::zeroed(),
    );
    report(chained, f32::from, out.at(5));
    let [left, middle, right] = sums.split::<8, 3>();
    report(Accumulator::<f32, 32, 24>::join([right, left, middle]), f32::from, out.at(6));
    report(sums.band(1), f32::from, out.at(7));
    report(sums.mask(0.5, |[row, column]| column < row), f32::from, out.at(8));
    report(sums.map_rows(sums.reduce_rows(warp, Max), |sum, max| sum - max), f32::from, out.at(9));
    report(
        sums.map_columns(sums.reduce_columns(warp, Sum), |sum, total| sum - total),
        f32::from,
        out.at(10),
    );
    let numbered = sums.map_rows(PerRow::from_fn(|row| row as f32), |sum, row| sum * row);
    report(
        numbered
            .map_columns(PerColumn::from_fn(|column| column as f32), |sum, column| sum + column),
        f32::from,
        out.at(11),
    );

    let totals = PartialRows::starting_at(0.0).fold(left, Sum).fold(right, Sum).reduce(warp, Sum);
    // SAFETY: one lane has each row, and one each column.
    unsafe {
        totals.for_each(|row, total| out.at(12).at(0).at(row).write(total));
        sums.reduce_columns(warp, Min)
            .for_each(|column, min| out.at(12).at(1).at(column).write(min));
    }

    let turned = corner::<_, 16, 32>(a, F16::from_f32).transpose(warp);
    report(
        warp.mma_tiles(
            turned,
            corner::<_, 8, 16>(b, F16::from_f32),
            Accumulator::<f32, _, _>::zeroed(),
        ),
        f32::from,
        out.at(13),
    );

    // The tile is twice as wide as its swizzle.
    let tile = shared!(Tile<[[Bf16; 64]; 16], Swizzle64>);
    // SAFETY: the barrier comes between the store and the loads.
    let (rows, columns) = unsafe {
        corner::<_, 16, 64>(a, Bf16::from_f32).store(warp, tile, [0, 0]);
        warp.sync();
        (
            Fragment::<_, 16, 16>::load(warp, tile, [0, 24]),
            Fragment::<_, 64, 16>::load_b(warp, Transposed(tile), [0, 0]),
        )
    };
    report(
        warp.mma_tiles(rows, columns, Accumulator::<f32, _, _>::zeroed()),
        f32::from,
        out.at(14),
    );
}
