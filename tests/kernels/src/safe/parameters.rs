//! Safe kernels with the less common kinds of parameter.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[derive(Fields)]
pub struct Affine {
    pub negates: bool,
    pub bias: Option<ReadOnly<[f32]>>,
    pub factor: f32,
}

/// Its fields need padding between them, and one is a struct itself.
#[derive(Fields)]
pub struct Job {
    pub offset: u8,
    pub affine: Affine,
    pub input: Array<half::f16, 1>,
    pub output: Out<half::bf16>,
}

#[kernel(safe)]
pub fn run_job(block: Block<64>, mut job: Job) {
    let Affine { negates, bias, factor } = job.affine;
    job.output.fill(block, |index| {
        let bias = bias.map_or(f32::from(job.offset), |bias| bias.at(index));
        let result = job.input.at([index]).to_f32() * factor + bias;
        half::bf16::from_f32(if negates { -result } else { result })
    });
}

/// Takes 64 KiB of scratch memory, which must be dynamic.
#[kernel(safe)]
pub fn reverse_through_much_memory(
    block: Block<256>,
    input: &[u32],
    mut output: Out<u32, Rows>,
    mut low: Scratch<u32, 1, 8192>,
    mut high: Scratch<u32, 1, 8192>,
) {
    let low = low.fill(block, |[_, index]| input[index as usize]);
    let high = high.fill(block, |[_, index]| input[8192 + index as usize]);
    output.fill(block, |index| {
        high.get(8191_usize.wrapping_sub(index)).unwrap_or_else(|| low.at(16383 - index))
    });
}

/// Items of three bytes, which fill no vector, beside items that do.
#[kernel(safe)]
pub fn brighten(block: Block<32>, amounts: ReadOnly<[u8]>, mut pixels: Out<[u8; 3], GridStride>) {
    pixels.map_in_place(block, amounts, |pixel, amount| pixel.map(|it| it.saturating_add(amount)));
}

/// Its grid must cover the larger output.
#[kernel(safe)]
pub fn two_outputs(block: Block<32>, mut threads: Out<u32>, mut blocks: Out<u32, PerBlock>) {
    threads.fill(block, |index| index as u32);
    blocks.fill(block, |index| !(index as u32));
}

#[kernel(safe)]
pub fn mixed_layouts(_: Block<1>, _tiles: Out<u32, Tiles<1, 1>>, _items: Out<u32>) {}
