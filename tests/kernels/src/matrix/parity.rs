//! Tensor cores. Only the instructions count here, so nothing fills the tiles.

use ptxkit::math::{Bf16, F16};
use ptxkit::matrix::{Accumulator, Fragment, Kept, Sparse, Transposed};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, Tile};

/// Four sums, which one instruction moves.
#[derive(Clone, Copy, Plain)]
#[repr(C, align(16))]
pub struct Sums<T>([T; 4]);

#[kernel]
pub fn matrix_mma_bf16(block: Block<32>, out: Global<[Sums<f32>; 32]>) {
    let warp = block.warp();
    let tile = shared!(Tile<[[Bf16; 64]; 32], Swizzle128>);
    let mut sums = Accumulator::<f32, 16, 8>::zeroed();
    // SAFETY: it is never run.
    unsafe {
        for k in [0, 16, 32, 48] {
            let a = Fragment::<_, 16, 16>::load(warp, tile, [0, k]);
            sums = warp.mma(a, Fragment::load(warp, tile, [16, k]), sums);
        }
        out.at(lane::id()).write(Sums(sums.to_registers()));
    }
}

/// Its twin uses `wmma`.
#[kernel]
pub fn matrix_wmma_f16(block: Block<32>, out: Global<[[Sums<f32>; 2]; 32]>) {
    let warp = block.warp();
    let a = shared!(Tile<[[F16; 24]; 16]>);
    let b = shared!(Tile<[[F16; 24]; 16]>);
    // SAFETY: it is never run.
    unsafe {
        let a = Fragment::<_, 16, 16>::load(warp, a, [0, 0]);
        let [left, right] = Fragment::load_two(warp, Transposed(b), [0, 0]);
        let product =
            |b| Sums(warp.mma::<f32, _, _, _, _>(a, b, Accumulator::zeroed()).to_registers());
        out.at(lane::id()).write([product(left), product(right)]);
    }
}

#[kernel]
pub fn matrix_mma_s8(block: Block<32>, a: [u32; 4], b: [u32; 2], sums: Global<[Sums<i32>; 32]>) {
    let (a, b) =
        (Fragment::<i8, 16, 32>::from_registers(a), Fragment::<u8, 8, 32>::from_registers(b));
    let place = sums.at(lane::id());
    // SAFETY: each lane has its own sums.
    unsafe {
        let sums = Accumulator::<i32, 16, 8>::from_registers(place.read().0);
        place.write(Sums(block.warp().mma(a, b, sums).to_registers()));
    }
}

#[kernel]
pub fn matrix_transpose(block: Block<32>, data: Global<[Sums<u32>; 32]>) {
    let place = data.at(lane::id());
    // SAFETY: each lane has its own registers.
    unsafe {
        let fragment = Fragment::<F16, 16, 16>::from_registers(place.read().0);
        place.write(Sums(fragment.transpose(block.warp()).to_registers()));
    }
}

#[kernel(min_sm = 90)]
pub fn matrix_round_and_store(block: Block<32>, sums: Global<[[Sums<f32>; 2]; 32]>) {
    let tile = shared!(Tile<[[Bf16; 64]; 16], Swizzle128>);
    // SAFETY: it is never run.
    unsafe {
        let [Sums([a, b, c, d]), Sums([e, f, g, h])] = sums.at(lane::id()).read();
        let sums = Accumulator::<f32, 16, 16>::from_registers([a, b, c, d, e, f, g, h]);
        sums.round().store(block.warp(), tile, [0, 16]);
    }
}

#[kernel(min_sm = 90a)]
pub fn matrix_wgmma(block: Block<128>, out: Global<[[Sums<f32>; 2]; 128]>) {
    let a = shared!(Tile<[[Bf16; 64]; 64], Swizzle128>);
    let b = shared!(Tile<[[Bf16; 64]; 16], Swizzle128>);
    // SAFETY: it is never run.
    unsafe {
        let sums = block.warpgroup().mma::<f32, _, _, _, _>(a, b).wait();
        let [a, b, c, d, e, f, g, h] = sums.to_registers();
        out.at(block.rank()).write([Sums([a, b, c, d]), Sums([e, f, g, h])]);
    }
}

/// A product of 16 × 16 sums, from which each row's largest is taken away.
#[kernel]
pub fn matrix_tiles_and_rows(
    block: Block<32>,
    a: [u32; 4],
    b: [u32; 4],
    out: Global<[[Sums<f32>; 2]; 32]>,
) {
    let warp = block.warp();
    let [a, b] = [a, b].map(Fragment::<Bf16, 16, 16>::from_registers);
    let sums = warp.mma_tiles(a, b, Accumulator::<f32, 16, 16>::zeroed());
    let [a, b, c, d, e, f, g, h] =
        sums.map_rows(sums.reduce_rows(warp, Max), |sum, max| sum - max).to_registers();
    // SAFETY: each lane has its own sums.
    unsafe { out.at(lane::id()).write([Sums([a, b, c, d]), Sums([e, f, g, h])]) };
}

#[kernel]
pub fn matrix_mask_and_columns(block: Block<32>, limit: u32, sums: Global<[Sums<f32>; 32]>) {
    let place = sums.at(lane::id());
    // SAFETY: each lane has its own sums.
    unsafe {
        let kept = Accumulator::<f32, 16, 8>::from_registers(place.read().0)
            .mask(0.0, |[row, _]| row < limit);
        let totals = kept.reduce_columns(block.warp(), Sum);
        place.write(Sums(kept.map_columns(totals, |sum, total| sum - total).to_registers()));
    }
}

#[kernel]
pub fn matrix_mma_sparse(block: Block<32>, a: [u32; 2], b: [u32; 2], out: Global<[Sums<f32>; 32]>) {
    let a = Sparse::new(Fragment::<F16, 16, 8>::from_registers(a), |_| Kept::FirstThird);
    let sums = block.warp().mma_sparse(
        a,
        Fragment::<F16, 8, 16>::from_registers(b),
        Accumulator::<f32, 16, 8>::zeroed(),
    );
    // SAFETY: each lane has its own sums.
    unsafe { out.at(lane::id()).write(Sums(sums.to_registers())) };
}
