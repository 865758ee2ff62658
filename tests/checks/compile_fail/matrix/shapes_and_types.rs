use ptxkit::math::{Bf16, E4M3, F16};
use ptxkit::matrix::{Accumulator, Fragment, InFlight, Negated, Transposed, Warpgroup};
use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle64, Swizzle128, Tile};

type Halves<const ROWS: usize> = Shared<Tile<[[Bf16; 64]; ROWS], Swizzle128>>;
type Bytes = Shared<Tile<[[i8; 64]; 64], Swizzle64>>;

pub fn no_such_fragment(_: Fragment<F16, 16, 12>) {} //~ no 16 × 12 fragment of
pub fn no_such_width(_: Accumulator<f32, 16, 44>) {} //~ no 16 × 44 accumulator of

pub fn mixed_halves(warp: Warp, a: Fragment<F16, 16, 16>, b: Fragment<Bf16, 8, 16>) {
    let _ = warp.mma::<f32, _, _, _, _>(a, b, Accumulator::zeroed()); //~ mismatched types
}

pub fn floats_into_integers(warp: Warp, a: Fragment<E4M3, 16, 32>, b: Fragment<E4M3, 8, 32>) {
    let _ = warp.mma::<i32, _, _, _, _>(a, b, Accumulator::zeroed()); //~ has no m16n8k32 form
}

pub fn unequal_depths(warp: Warp, a: Fragment<F16, 16, 16>, b: Fragment<F16, 8, 8>) {
    let _ = warp.mma::<f32, _, _, _, _>(a, b, Accumulator::zeroed()); //~ mismatched types
}

pub unsafe fn wrong_factors(
    mut floats: InFlight<f32, 128>,
    mut halves: InFlight<F16, 64>,
    mut integers: InFlight<i32, 64>,
    (short, tall, bytes): (Halves<64>, Halves<128>, Bytes),
) {
    unsafe {
        floats.mma(tall, tall); //~ is not a factor of 64 ×
        floats.mma(short, short); //~ is not a factor of 128 ×
        halves.mma(short, short); //~ `wgmma` has no form that adds
        integers.mma(Negated(bytes), bytes); //~ cannot negate `i8`
        integers.mma(Transposed(bytes), bytes); //~ only `F16` and `Bf16`
    }
}

pub unsafe fn b_in_registers(group: Warpgroup, a: Halves<64>, b: [Fragment<Bf16, 16, 16>; 4]) {
    let _: InFlight<f32, 64> = unsafe { group.mma(a, b) }; //~ cannot be a factor B
}

pub fn read_in_flight(sums: InFlight<f32, 64>) -> f32 {
    sums.items()[0] //~ no method named `items`
}

pub fn used_after_the_wait(sums: InFlight<f32, 64>) {
    let _ = sums.wait();
    let _ = sums.wait(); //~ use of moved value
}

pub fn early_wait_is_unsafe(sums: InFlight<f32, 64>) {
    let _ = sums.wait_for_all_but::<1>(); //~ call to unsafe function
}
