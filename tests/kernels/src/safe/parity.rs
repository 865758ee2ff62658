//! Kernels with no `unsafe`.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn safe_elementwise(block: Block<256>, factor: f32, input: &[f32], mut output: Out<f32>) {
    output.fill(block, |index| input.get(index).map_or(0.0, |item| factor * item));
}

#[kernel(safe)]
pub fn safe_reduction(block: Block<256>, input: &[f32], mut sums: Out<f32, PerBlock>) {
    let sum = block.reduce(input.get(block.global_index()).copied().unwrap_or(0.0), Sum);
    sums.fill(block, |_| sum);
}

#[kernel(safe)]
pub fn safe_transpose(
    block: Block<32, 8>,
    input: Array<f32, 2>,
    mut output: Out<f32, Tiles<32, 32>>,
    mut tile: Scratch<f32, 32, 32, 1>,
) {
    let [top, left] = output.corner(block);
    let tile =
        tile.fill(block, |[r, c]| input.get([left + r as usize, top + c as usize]).unwrap_or(0.0));
    output.fill(block, |[r, c]| tile.at([c, r]));
}
