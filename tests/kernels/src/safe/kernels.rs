//! The kinds of kernel that must be writable with no `unsafe`. `ptxkit-everyday` has four more.

#![forbid(unsafe_code)]

use ptxkit::math::{self, Bf16, Float, fast};
use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn scale(block: Block<256>, factor: f32, input: &[f32], mut output: Out<f32>) {
    output.fill(block, |index| factor * input[index]);
}

#[kernel(safe)]
pub fn axpy(block: Block<256>, a: f32, x: &[f32], mut y: Out<f32>) {
    y.update(block, |index, y| math::fma(a, x[index], y));
}

#[kernel(safe)]
pub fn add(
    block: Block<256>,
    a: ReadOnly<[f32]>,
    b: ReadOnly<[f32]>,
    mut sums: Out<f32, GridStride>,
) {
    sums.map(block, (a, b), |(a, b)| a + b);
}

#[kernel(safe)]
pub fn sum(block: Block<256>, input: ReadOnly<[u32]>, total: Global<Atomic<u32, Gpu>>) {
    let own = input
        .fold_in_grid(block, 0, |sum, items| items.iter().copied().fold(sum, u32::wrapping_add));
    let sum = block.reduce(own, Sum);
    if block.rank() == 0 {
        total.store_add(sum, Relaxed);
    }
}

/// The first column that holds the largest item of the block's row.
#[inline(always)]
pub(super) fn best_column(block: Block<256>, row: ReadOnly<[f32]>) -> u32 {
    let better = |best: (f32, u32), column: usize| match row.at(column) {
        item if item > best.0 => (item, column as u32),
        _ => best,
    };
    let (item, column) = block.stride(row.len()).fold((f32::NEG_INFINITY, u32::MAX), better);
    let largest = block.reduce(item, Max);
    block.reduce(if item == largest { column } else { u32::MAX }, Min)
}

#[kernel(safe)]
pub fn arg_max(block: Block<256>, input: Array<f32, 2>, mut columns: Out<u32, PerBlock>) {
    let column = best_column(block, input.row([block.index().x]));
    columns.fill(block, |_| column);
}

#[kernel(safe)]
pub fn transpose(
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

/// The discrete Laplacian, with zeros around the input.
#[kernel(safe)]
pub fn stencil(
    block: Block<32, 8>,
    input: Array<f32, 2>,
    mut output: Out<f32, Tiles<32, 32>>,
    mut halo: Scratch<f32, 34, 34>,
) {
    let [top, left] = output.corner(block).map(|start| start.wrapping_sub(1));
    let halo = halo.fill(block, |[r, c]| {
        input.get([top.wrapping_add(r as usize), left.wrapping_add(c as usize)]).unwrap_or(0.0)
    });
    output.fill(block, |[r, c]| {
        let at = |down: u32, across: u32| halo.at([r + down, c + across]);
        at(0, 1) + at(1, 0) + at(1, 2) + at(2, 1) - 4.0 * at(1, 1)
    });
}

#[kernel(safe)]
pub fn product(
    block: Block<16, 16>,
    a: Array<f32, 2>,
    b: Array<f32, 2>,
    mut c: Out<f32, Tiles<16, 16>>,
    mut a_tile: Scratch<f32, 16, 16>,
    mut b_tile: Scratch<f32, 16, 16>,
) {
    let [top, left] = c.corner(block);
    let thread = block.thread_index();
    let mut sum = 0.0;
    for start in (0..a.shape()[1]).step_by(16) {
        let (a_tile, b_tile) = a_tile.fill_with(
            block,
            |[r, k]| a.get([top + r as usize, start + k as usize]).unwrap_or(0.0),
            &mut b_tile,
            |[k, c]| b.get([start + k as usize, left + c as usize]).unwrap_or(0.0),
        );
        for k in 0..16 {
            sum = math::fma(a_tile.at([thread.y, k]), b_tile.at([k, thread.x]), sum);
        }
    }
    c.fill(block, |_| sum);
}

#[kernel(safe)]
pub fn byte_histogram(
    block: Block<256>,
    input: ReadOnly<[u8]>,
    totals: Global<[Atomic<u32, Gpu>]>,
    mut bins: Scratch<u32, 1, 256>,
) {
    let counts = bins.tally(block, |bins| {
        input.fold_in_grid(block, (), |(), bytes| {
            bytes.iter().for_each(|&byte| bins.add(u32::from(byte), 1))
        });
    });
    totals.at(block.rank()).store_add(counts.at(block.rank()), Relaxed);
}

#[kernel(safe)]
pub fn gather(block: Block<256>, table: &[u32], indices: &[u32], mut output: Out<u32>) {
    output.fill(block, |index| table[indices[index] as usize]);
}

/// Two indices may be equal, so the stores are atomic.
#[kernel(safe)]
pub fn scatter(
    block: Block<256>,
    values: &[u32],
    indices: &[u32],
    output: Global<[Atomic<u32, Gpu>]>,
) {
    if let Some(&index) = indices.get(block.global_index()) {
        output.at(index).store(values[block.global_index()], Relaxed);
    }
}

#[inline(always)]
pub(super) fn gated(gate: Bf16, up: Bf16) -> Bf16 {
    let gate = gate.to_f32();
    Float::from_f32(fast::div(gate, 1.0 + fast::exp(-gate)) * up.to_f32())
}

/// `input` has the shape `[tokens, 2, width]`: a token's gates, and then its values.
#[kernel(safe)]
pub fn swiglu(block: Block<256>, input: Array<Bf16, 3>, mut output: Out<Bf16, Rows>) {
    let [gates, ups] = [0, 1].map(|part| input.row([block.index().x, part]));
    output.map(block, (gates, ups), |(gate, up)| gated(gate, up));
}
