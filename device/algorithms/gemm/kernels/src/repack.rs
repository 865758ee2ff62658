//! The kernel that copies a factor whose layout no product kernel takes.

use ptxkit::prelude::*;

/// The rows and columns that a block copies.
pub const SIDE: u32 = 64;

/// A batch of matrices to copy.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Copying {
    /// The rows and columns of each, as it is stored now.
    pub shape: [u32; 2],
    /// The items from one matrix to the next, and from one row to the next.
    pub from: [usize; 2],
    /// The same for the copies.
    pub to: [usize; 2],
}

/// Copies matrices to other strides, and perhaps transposes them. It takes a block for each [`SIDE`] × [`SIDE`].
///
/// # Safety
/// The grid is one-dimensional, and has just those blocks. Each matrix and each copy lies inside its slice, and no
/// two rows of the copies overlap.
#[kernel(instances(<u8>, <u16>))]
pub unsafe fn gemm_repack<T: Plain + Default>(
    block: Block<256>,
    input: &[T],
    output: Global<[T]>,
    copying: Copying,
    transposes: bool,
) {
    const ROUNDS: usize = (SIDE * SIDE / 256) as usize;
    let Copying { shape: [rows, columns], from, to } = copying;
    let [down, across] = [rows, columns].map(|extent| extent.div_ceil(SIDE).max(1));
    let number = block.index().x;
    let (batch, top, left) =
        ((number / across / down) as usize, number / across % down * SIDE, number % across * SIDE);
    let place = |round: usize| [block.rank() / SIDE + 4 * round as u32, block.rank() % SIDE];
    let is_inside = |[row, column]: [u32; 2]| top + row < rows && left + column < columns;
    let index = |strides: [usize; 2], row: u32, column: u32| {
        batch * strides[0] + row as usize * strides[1] + column as usize
    };

    let mut items = unroll!(for round in 0..ROUNDS {
        let [row, column] = place(round);
        if is_inside([row, column]) {
            // SAFETY: the launch's promise.
            unsafe { *input.get_unchecked(index(from, top + row, left + column)) }
        } else {
            T::default()
        }
    });
    if transposes {
        // The padding spreads a column over the banks.
        let square = shared!([[T; SIDE as usize + 2]; SIDE as usize]);
        // SAFETY: each thread writes items of its own, and reads after the barrier.
        unsafe {
            unroll!(for round in 0..ROUNDS {
                square.at(place(round)[0]).at(place(round)[1]).write(items[round])
            });
            block.sync();
            items = unroll!(for round in 0..ROUNDS {
                square.at(place(round)[1]).at(place(round)[0]).read()
            });
        }
    }
    unroll!(for round in 0..ROUNDS {
        let [row, column] = place(round);
        let (source, at) = match transposes {
            true => ([column, row], index(to, left + row, top + column)),
            false => ([row, column], index(to, top + row, left + column)),
        };
        if is_inside(source) {
            // SAFETY: the launch's promise.
            unsafe { output.get_unchecked(at).write(items[round]) };
        }
    });
}
