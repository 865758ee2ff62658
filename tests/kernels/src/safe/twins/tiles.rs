//! The twins that pass tiles through shared memory.

use ptxkit::math;
use ptxkit::prelude::*;

/// Where an item of a dense matrix is, if it has that item.
#[inline(always)]
fn place([rows, columns]: [usize; 2], row: usize, column: usize) -> Option<usize> {
    (row < rows && column < columns).then(|| row * columns + column)
}

/// # Safety
/// The slice has that shape.
#[inline(always)]
unsafe fn item_or_zero(
    items: ReadOnly<[f32]>,
    shape: [usize; 2],
    row: usize,
    column: usize,
) -> f32 {
    // SAFETY: the caller's promise.
    place(shape, row, column).map_or(0.0, |at| unsafe { items.get_unchecked(at) })
}

/// # Safety
/// The input has this shape, and the output has as many items.
#[kernel]
pub unsafe fn twin_transpose(
    block: Block<32, 8>,
    input: ReadOnly<[f32]>,
    shape: [usize; 2],
    output: Global<[f32]>,
) {
    let tile = shared!([[f32; 33]; 32]);
    let [top, left] = [block.index().y, block.index().x].map(|index| index as usize * 32);
    let (x, y) = (block.thread_index().x as usize, block.thread_index().y as usize);
    // SAFETY: each place has one writer, and the barrier comes before the reads.
    unsafe {
        unroll!(for round in 0..4 {
            let y = y + 8 * round;
            tile.at(y).at(x).write(item_or_zero(input, shape, left + y, top + x));
        });
        block.sync();
        unroll!(for round in 0..4 {
            let y = y + 8 * round;
            if let Some(at) = place([shape[1], shape[0]], top + y, left + x) {
                output.get_unchecked(at).write(tile.at(x).at(y).read());
            }
        });
    }
}

/// # Safety
/// Both slices have this shape.
#[kernel]
pub unsafe fn twin_stencil(
    block: Block<32, 8>,
    input: ReadOnly<[f32]>,
    shape: [usize; 2],
    output: Global<[f32]>,
) {
    let halo = shared!([[f32; 34]; 34]);
    let [top, left] = [block.index().y, block.index().x].map(|index| index as usize * 32);
    let (x, y) = (block.thread_index().x as usize, block.thread_index().y as usize);
    // SAFETY: each place has one writer, and the barrier comes before the reads.
    unsafe {
        unroll!(for round in 0..5 {
            let index = block.rank() + 256 * round as u32;
            let (r, c) = ((index / 34) as usize, (index % 34) as usize);
            if index < 34 * 34 {
                let item = item_or_zero(
                    input,
                    shape,
                    (top + r).wrapping_sub(1),
                    (left + c).wrapping_sub(1),
                );
                halo.at(r).at(c).write(item);
            }
        });
        block.sync();
        unroll!(for round in 0..4 {
            let y = y + 8 * round;
            let at = |down: usize, across: usize| halo.at(y + down).at(x + across).read();
            if let Some(index) = place(shape, top + y, left + x) {
                output
                    .get_unchecked(index)
                    .write(at(0, 1) + at(1, 0) + at(1, 2) + at(2, 1) - 4.0 * at(1, 1));
            }
        });
    }
}

/// # Safety
/// The slices are matrices of M × K, K × N and M × N items.
#[kernel]
pub unsafe fn twin_product(
    block: Block<16, 16>,
    a: ReadOnly<[f32]>,
    b: ReadOnly<[f32]>,
    sizes: [usize; 3],
    c: Global<[f32]>,
) {
    let [m, n, k] = sizes;
    let a_tile = shared!([[f32; 16]; 16]);
    let b_tile = shared!([[f32; 16]; 16]);
    let (x, y) = (block.thread_index().x as usize, block.thread_index().y as usize);
    let (row, column) = (block.index().y as usize * 16 + y, block.index().x as usize * 16 + x);
    let mut sum = 0.0;
    // SAFETY: each place has one writer, and barriers separate the writes from the reads.
    unsafe {
        for start in (0..k).step_by(16) {
            a_tile.at(y).at(x).write(item_or_zero(a, [m, k], row, start + x));
            b_tile.at(y).at(x).write(item_or_zero(b, [k, n], start + y, column));
            block.sync();
            for at in 0..16_usize {
                sum = math::fma(a_tile.at(y).at(at).read(), b_tile.at(at).at(x).read(), sum);
            }
            block.sync();
        }
        if let Some(at) = place([m, n], row, column) {
            c.get_unchecked(at).write(sum);
        }
    }
}
