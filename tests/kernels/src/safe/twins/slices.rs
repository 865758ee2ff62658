//! The twins that work along slices.

use ptxkit::math::{self, Bf16};
use ptxkit::prelude::*;

use crate::safe::kernels::{best_column, gated};

#[kernel]
pub fn twin_scale(block: Block<256>, factor: f32, input: &[f32], output: Global<[f32]>) {
    if let Some(item) = output.get(block.global_index()) {
        // SAFETY: each index is one thread's.
        unsafe { item.write(factor * input[block.global_index()]) };
    }
}

#[kernel]
pub fn twin_axpy(block: Block<256>, a: f32, x: &[f32], y: Global<[f32]>) {
    if let Some(item) = y.get(block.global_index()) {
        // SAFETY: each index is one thread's.
        unsafe { item.write(math::fma(a, x[block.global_index()], item.read())) };
    }
}

#[kernel]
pub fn twin_add(block: Block<256>, a: ReadOnly<[f32]>, b: ReadOnly<[f32]>, sums: Global<[f32]>) {
    if let (Some(a), Some(b), Some(sums)) = (a.packed(), b.packed(), sums.packed()) {
        for at in block.grid_stride(sums.len()) {
            let (a, b) = (a.at(at), b.at(at));
            // SAFETY: each index is one thread's.
            unsafe { sums.at(at).write(Packed::from_fn(|i| a[i] + b[i])) };
        }
    } else {
        for at in block.grid_stride(sums.len()) {
            // SAFETY: as above.
            unsafe { sums.at(at).write(a.at(at) + b.at(at)) };
        }
    }
}

/// Gives each of the caller's items, in vectors where it can.
#[inline(always)]
fn each_in_grid<T: Plain>(block: Block<256>, input: ReadOnly<[T]>, mut each: impl FnMut(T)) {
    let (head, body, tail) = input.align_to_packed();
    block.grid_stride(body.len()).for_each(|at| body.at(at).iter().copied().for_each(&mut each));
    [head, tail].into_iter().filter_map(|loose| loose.get(block.global_index())).for_each(each);
}

#[kernel]
pub fn twin_sum(block: Block<256>, input: ReadOnly<[u32]>, total: Global<Atomic<u32, Gpu>>) {
    let mut own = 0_u32;
    each_in_grid(block, input, |item| own = own.wrapping_add(item));
    let sum = block.reduce(own, Sum);
    if block.rank() == 0 {
        total.store_add(sum, Relaxed);
    }
}

#[kernel]
pub fn twin_arg_max(block: Block<256>, input: ReadOnly<[f32]>, len: usize, columns: Global<[u32]>) {
    let row = block.index().x as usize;
    let column = best_column(block, input.subslice(row * len..row * len + len));
    if block.rank() == 0 {
        // SAFETY: each row is one block's.
        unsafe { columns.at(row).write(column) };
    }
}

#[kernel]
pub fn twin_histogram(
    block: Block<256>,
    input: ReadOnly<[u8]>,
    totals: Global<[Atomic<u32, Gpu>]>,
) {
    let bins = shared!([Atomic<u32, Cta>; 256]);
    bins.at(block.rank()).store(0, Relaxed);
    block.sync();
    each_in_grid(block, input, |byte| bins.at(u32::from(byte)).store_add(1, Relaxed));
    block.sync();
    totals.at(block.rank()).store_add(bins.at(block.rank()).load(Relaxed), Relaxed);
}

#[kernel]
pub fn twin_gather(block: Block<256>, table: &[u32], indices: &[u32], output: Global<[u32]>) {
    if let Some(item) = output.get(block.global_index()) {
        // SAFETY: each index is one thread's.
        unsafe { item.write(table[indices[block.global_index()] as usize]) };
    }
}

/// # Safety
/// No two indices are equal.
#[kernel]
pub unsafe fn twin_scatter(
    block: Block<256>,
    values: &[u32],
    indices: &[u32],
    output: Global<[u32]>,
) {
    if let Some(&index) = indices.get(block.global_index()) {
        // SAFETY: the caller's promise.
        unsafe { output.at(index).write(values[block.global_index()]) };
    }
}

#[kernel]
pub fn twin_swiglu(
    block: Block<256>,
    input: ReadOnly<[Bf16]>,
    width: usize,
    output: Global<[Bf16]>,
) {
    let start = block.index().x as usize * width;
    let (gates, ups) = input.subslice(2 * start..2 * (start + width)).split_at(width);
    let output = output.subslice(start..start + width);
    if let (Some(gates), Some(ups), Some(output)) = (gates.packed(), ups.packed(), output.packed())
    {
        for at in block.stride(output.len()) {
            let (gate, up) = (gates.at(at), ups.at(at));
            // SAFETY: each index is one thread's.
            unsafe { output.at(at).write(Packed::from_fn(|i| gated(gate[i], up[i]))) };
        }
    } else {
        for at in block.stride(width) {
            // SAFETY: as above.
            unsafe { output.at(at).write(gated(gates.at(at), ups.at(at))) };
        }
    }
}
