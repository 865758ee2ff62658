//@ never: sm_90a,
use ptxkit::math::Bf16;
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, Tile};

#[kernel]
pub fn wrong(block: Block<128>) {
    let flat = shared!(Tile<[[Bf16; 64]; 64], Swizzle128>);
    let deep = shared!(Tile<[[[Bf16; 64]; 64]; 64], Swizzle128>);
    let group = block.warpgroup();
    // SAFETY: it never runs.
    let _ = unsafe { group.mma::<f32, _, _, 64, 64>(flat, deep) }; //~ a tile of two dimensions
}
