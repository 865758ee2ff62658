//@ arch: sm_80

use ptxkit::math::{Bf16, E4M3};
use ptxkit::matrix::{Accumulator, Fragment, Warpgroup};
use ptxkit::prelude::*;
use ptxkit::raw;
use ptxkit::tensor::{Swizzle128, Tile};

pub fn fp8(warp: Warp, a: Fragment<E4M3, 16, 32>, b: Fragment<E4M3, 8, 32>) {
    let _ = warp.mma::<f32, _, _, _, _>(a, b, Accumulator::zeroed()); //~ on this target
}

pub unsafe fn hopper(group: Warpgroup, tile: Shared<Tile<[[Bf16; 64]; 64], Swizzle128>>) {
    unsafe { raw::stmatrix::<raw::Trans, 1>(tile.as_ptr().cast(), [0]) }; //~ needs sm_90 or later
    group.wait_for_all_but::<0>(); //~ needs sm_90a
}
