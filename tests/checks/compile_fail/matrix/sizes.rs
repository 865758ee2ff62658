use ptxkit::math::Bf16;
use ptxkit::matrix::{Accumulator, Fragment, Transposed};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, Tile};

#[kernel]
pub fn partial(block: Block<96>) {
    block.warpgroup(); //~ a multiple of 128
    Accumulator::<f32, 16, 96>::zeroed().split::<64, 2>(); //~ must add up to the accumulator's
}

#[kernel]
pub fn wrong(block: Block<128>) {
    let warp = block.warp();
    let tile = shared!(Tile<[[Bf16; 64]; 64], Swizzle128>);
    let mut sums = block.warpgroup().resume(Accumulator::<f32, 16, 64>::zeroed());
    // SAFETY: it never runs.
    unsafe {
        sums.mma(tile, shared!(Tile<[[Bf16; 64]; 64]>)); //~ needs a tile whose swizzle spans one row
        sums.mma([Fragment::<_, 16, 16>::load(warp, tile, [0, 0]); 2], tile); //~ must be as long together as B's rows
        sums.mma(tile, Transposed(shared!(Tile<[[[Bf16; 64]; 64]; 2], Swizzle128>))); //~ must add up to the factor's rows
        Fragment::<_, 8, 8>::load(warp, shared!(Tile<[[Bf16; 12]; 8]>), [0, 0]); //~ must be a multiple of 16 bytes
    }
    let _ = sums.wait();
}
