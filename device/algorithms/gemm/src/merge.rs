//! The kernel that adds up the slices of a [`Schedule`](crate::Schedule), always in the same order.

use core::ops::Range;

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::matrix::{Accumulator, Fragment, Half, Outbox};
use ptxkit::prelude::*;

use crate::{Finish, Output, Problem};

/// The rows and columns of C that a block finishes. Each of its warps adds up 8 of the columns.
const PIECE: [u32; 2] = [16, 32];

/// The grid for a problem, which is empty if no tile is sliced.
pub fn grid(problem: &Problem) -> [u32; 3] {
    let [rows, columns] = problem.schedule.tile;
    let [m, n, _] = problem.sizes.extents;
    [problem.schedule.sliced, rows.min(m).div_ceil(PIECE[0]), columns.min(n).div_ceil(PIECE[1])]
}

/// Adds the first `LOADS` of these slices, or as many as there are. No load is behind a branch, so all are in flight together.
#[inline(always)]
fn add<const LOADS: usize>(
    mut sums: Accumulator<f32, 16, 8>,
    slices: Range<u32>,
    load: impl Fn(u32) -> Packed<f32>,
) -> Accumulator<f32, 16, 8> {
    let loaded = unroll!(for ahead in 0..LOADS {
        load((slices.start + ahead as u32).min(slices.end - 1))
    });
    unroll!(for ahead in 0..LOADS {
        let keep = if slices.start + (ahead as u32) < slices.end { u32::MAX } else { 0 };
        sums = sums.zip(
            Accumulator::<f32, 16, 8>::from_registers(loaded[ahead].to_array()),
            |sum, more| sum + f32::from_bits(more.to_bits() & keep),
        );
    });
    sums
}

/// The body of the kernel.
///
/// # Safety
/// The grid is [`grid`], and the kernel before this one has summed the same problem into the same target.
#[inline(always)]
pub unsafe fn run<C: Half, E: Finish>(block: Block<128>, output: Output<C, E>) {
    let schedule = output.problem.schedule;
    let Dim3 { x: tile, y, z } = block.index();
    let within = [y * PIECE[0], z * PIECE[1]];
    let [batch, top, left] = schedule.sliced_corner(tile);
    let corner = [batch, top + within[0], left + within[1]];
    let own_column = 8 * block.warp_index();
    let first = output.block_index(tile, [within[0], within[1] + own_column]);
    let stride = output.block_index(schedule.sliced, [0, 0]);
    wait_for_previous_kernel();
    if corner[1] >= output.problem.sizes.extents[0] {
        return;
    }

    // The narrowest tile is half a piece.
    let has_columns = own_column < schedule.tile[1];
    let slices = if has_columns { schedule.slices } else { 0 };
    // SAFETY: each slice has written its blocks of every band that has a row of C.
    let load = |slice: u32| unsafe {
        output.target.partial.get_unchecked(first + slice as usize * stride).at(lane::id()).read()
    };
    let mut sums = Accumulator::<f32, 16, 8>::zeroed();
    let mut done = 0;
    while done + 4 < slices {
        sums = add::<8>(sums, done..slices, load);
        done += 8;
    }
    if done + 2 < slices {
        sums = add::<4>(sums, done..slices, load);
    } else if done < slices {
        sums = add::<2>(sums, done..slices, load);
    }

    let (warp, gathered) = (block.warp(), shared!(Outbox<C>));
    // SAFETY: the caller's promise. The warps store different columns, and the first loads them after the barrier.
    unsafe {
        let results = output.finish([batch, corner[1], corner[2] + own_column], sums, has_columns);
        results.store(warp, gathered, [0, own_column]);
        block.sync();
        if own_column == 0 {
            Fragment::<C, 16, 32>::load(warp, gathered, [0, 0]).send(
                warp,
                gathered,
                output.rows(corner).within([16, schedule.tile[1]]),
            );
        }
    }
}
