use ptxkit::math::F16;
use ptxkit::matrix::{Fragment, SharedMatrix, Transposed};
use ptxkit::prelude::*;
use ptxkit::raw::FactorItem;
use ptxkit::tensor::{Swizzle, Swizzle32, Swizzle64, Swizzle128, Tile, Unswizzled};

/// The tiles' height.
pub const ROWS: usize = 32;

/// The rows and columns that each load covers, in order.
pub const LOADS: [[u32; 2]; 6] = [[8, 8], [8, 16], [16, 8], [16, 16], [16, 8], [16, 16]];

/// Those of each store.
pub const STORES: [[u32; 2]; 4] = [[8, 8], [8, 16], [16, 8], [16, 16]];

/// The bits of a fragment's items, by row and column.
pub type Picture = [[u16; 32]; 16];

/// What the tiles and the stored fragments hold.
#[inline(always)]
pub fn label([row, column]: [u32; 2]) -> u16 {
    (row * 67 + column + 1) as u16
}

#[inline(always)]
fn show<T: FactorItem<R, K>, const R: usize, const K: usize>(
    fragment: Fragment<T, R, K>,
    first_row: u32,
    out: Global<Picture>,
) {
    for (index, &item) in fragment.items().iter().enumerate() {
        let [row, column] = Fragment::<T, R, K>::position(index);
        // SAFETY: each lane has items of its own, and each fits its word.
        unsafe { out.at(first_row + row).at(column).as_ptr().get().cast::<T>().write(item) };
    }
}

/// # Safety
/// The matrix is filled.
#[inline(always)]
unsafe fn load_each(
    warp: Warp,
    matrix: impl SharedMatrix<F16>,
    corner: [u32; 2],
    out: Global<[Picture; 6]>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        show(Fragment::<F16, 8, 8>::load(warp, matrix, corner), 0, out.at(0));
        show(Fragment::<F16, 8, 16>::load(warp, matrix, corner), 0, out.at(1));
        show(Fragment::<F16, 16, 8>::load(warp, matrix, corner), 0, out.at(2));
        show(Fragment::<F16, 16, 16>::load(warp, matrix, corner), 0, out.at(3));
        let [upper, lower] = Fragment::<F16, 8, 8>::load_two(warp, matrix, corner);
        show(upper, 0, out.at(4));
        show(lower, 8, out.at(4));
        let [upper, lower] = Fragment::<F16, 8, 16>::load_two(warp, matrix, corner);
        show(upper, 0, out.at(5));
        show(lower, 8, out.at(5));
    }
}

/// Each of [`LOADS`] from a tile of labels, then from its transpose.
#[kernel(
    min_sm = 75,
    instances(<Unswizzled, 24>, <Swizzle32, 16>, <Swizzle64, 32>, <Swizzle128, 64>)
)]
pub fn load_fragments<S: Swizzle, const COLUMNS: usize>(
    block: Block<32>,
    corner: [u32; 2],
    out: Global<[[Picture; 6]]>,
) {
    let tile = shared!(Tile<[[F16; COLUMNS]; ROWS], S>);
    // SAFETY: each lane fills a row, and the barrier comes before the loads.
    unsafe {
        for column in 0..core::hint::black_box(COLUMNS as u32) {
            let position = [block.rank(), column];
            tile.at(position).write(F16::from_bits(label(position)));
        }
        block.sync();
        load_each(block.warp(), tile, corner, out.at(0));
        load_each(block.warp(), Transposed(tile), [corner[1], corner[0]], out.at(1));
    }
}

/// 16 × 32 bytes from `corner` on, as one fragment and as two.
#[kernel(min_sm = 75)]
pub fn load_bytes(block: Block<32>, corner: [u32; 2], out: Global<[Picture]>) {
    let tile = shared!(Tile<[[u8; 64]; ROWS], Swizzle64>);
    let warp = block.warp();
    // SAFETY: each lane fills a row, and the barrier comes before the loads.
    unsafe {
        for column in 0..64 {
            tile.at([block.rank(), column]).write(label([block.rank(), column]) as u8);
        }
        block.sync();
        show(Fragment::<u8, 16, 32>::load(warp, tile, corner), 0, out.at(0));
        let [upper, lower] = Fragment::<u8, 8, 32>::load_two(warp, tile, corner);
        show(upper, 0, out.at(1));
        show(lower, 8, out.at(1));
    }
}

#[inline(always)]
fn labels<const R: usize, const K: usize>() -> Fragment<F16, R, K>
where
    F16: FactorItem<R, K>,
{
    Fragment::from_fn(|position| F16::from_bits(label(position)))
}

/// The transposes of fragments of labels, in the shapes of [`STORES`].
#[kernel(min_sm = 75)]
pub fn transpose_fragments(block: Block<32>, out: Global<[Picture]>) {
    show(labels::<8, 8>().transpose(block.warp()), 0, out.at(0));
    show(labels::<8, 16>().transpose(block.warp()), 0, out.at(1));
    show(labels::<16, 8>().transpose(block.warp()), 0, out.at(2));
    show(labels::<16, 16>().transpose(block.warp()), 0, out.at(3));
}

/// Block `[x, y]` stores fragment `x` of [`STORES`] into a tile of zeros, transposed if `y` is 1.
#[kernel(min_sm = 75, instances(<Unswizzled, 24>, <Swizzle128, 64>))]
pub fn store_fragments<S: Swizzle, const COLUMNS: usize>(
    block: Block<32>,
    corner: [u32; 2],
    out: Global<[[[F16; COLUMNS]; ROWS]]>,
) {
    /// # Safety
    /// Nothing else is using the matrix.
    #[inline(always)]
    unsafe fn store(shape: u32, warp: Warp, matrix: impl SharedMatrix<F16>, corner: [u32; 2]) {
        // SAFETY: the caller's promise.
        unsafe {
            match shape {
                0 => labels::<8, 8>().store(warp, matrix, corner),
                1 => labels::<8, 16>().store(warp, matrix, corner),
                2 => labels::<16, 8>().store(warp, matrix, corner),
                _ => labels::<16, 16>().store(warp, matrix, corner),
            }
        }
    }

    let tile = shared!(Tile<[[F16; COLUMNS]; ROWS], S>);
    let Dim3 { x, y, .. } = block.index();
    let row = block.rank();
    let out = out.at(y * 4 + x);
    let columns = 0..core::hint::black_box(COLUMNS as u32);
    // SAFETY: each lane clears and copies a row of its own, and barriers surround the store.
    unsafe {
        columns.clone().for_each(|column| tile.at([row, column]).write(F16::ZERO));
        block.sync();
        match y {
            0 => store(x, block.warp(), tile, corner),
            _ => store(x, block.warp(), Transposed(tile), [corner[1], corner[0]]),
        }
        block.sync();
        columns.for_each(|column| out.at(row).at(column).write(tile.at([row, column]).read()));
    }
}
