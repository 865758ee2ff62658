//! A block weighs the parts of one row against each other, always in the same order.

use core::f32::consts::LN_2;

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::math::{self, fast};
use ptxkit::matrix::Half;
use ptxkit::prelude::*;

use super::{Decoding, Partial};
use crate::output::Output;

/// The parts whose loads a thread has in flight.
const LOADS: usize = 6;

/// Four columns of a weighted sum of parts. The weights are relative to 2 to the power of `offset`.
#[derive(Clone, Copy)]
struct Weighted {
    offset: f32,
    total: f32,
    sums: [f32; 4],
}

impl Weighted {
    const NOTHING: Self = Self { offset: f32::MIN, total: 0.0, sums: [0.0; 4] };

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let offset = math::max(self.offset, other.offset);
        let [own, others] = [self.offset, other.offset].map(|old| fast::exp2(old - offset));
        let sums = unroll!(for item in 0..4 {
            self.sums[item] * own + other.sums[item] * others
        });
        Self { offset, total: self.total * own + other.total * others, sums }
    }
}

/// The threads of a block and its dynamic shared memory, for heads of `dimension` items. A team of threads covers a row, and
/// each team takes every so-manyth part.
pub fn block_for(dimension: u32, parts: u32) -> (u32, u32) {
    let threads = (parts.div_ceil(LOADS as u32) * dimension / 4).next_multiple_of(32).min(1024);
    (threads, threads * size_of::<Weighted>() as u32)
}

/// # Safety
/// There is a block of [`block_for`] for each row. The kernel before this one has gone through the same parts, and the output is
/// large enough, with aligned heads.
#[inline(always)]
pub(crate) unsafe fn run<T: Half, const D: usize>(
    block: Block,
    lengths: &[u32],
    decoding: Decoding,
    partial: Partial,
    output: Output<T>,
) {
    let row = block.index().x;
    let (number, query) = decoding.queries.div_rem(row);
    let (number, member) = decoding.group.div_rem(number);
    let (sequence, key_head) = decoding.key_heads.div_rem(number);
    let length = decoding.length(lengths[sequence as usize]).unwrap_or(0);
    let parts = length.div_ceil(decoding.part_length(length));
    let first = row as usize * decoding.parts.get() as usize;
    let (rank, team_size) = (block.thread_index().x, D as u32 / 4);
    let teams = block.shape().x / team_size;
    let means = partial
        .means
        .subslice(first * D..(first + parts as usize) * D)
        .packed()
        .expect("scratch memory is aligned");
    wait_for_previous_kernel();

    let mut own = Weighted::NOTHING;
    let mut next = rank / team_size;
    while next < parts {
        // No load is behind a branch, so all are in flight together.
        let loaded = unroll!(for ahead in 0..LOADS {
            let part = (next + ahead as u32 * teams).min(parts - 1) as usize;
            // SAFETY: the caller's promise.
            unsafe {
                (
                    partial.logarithms.get_unchecked(first + part).read(),
                    means.get_unchecked(part * D / 4 + (rank % team_size) as usize).read(),
                )
            }
        });
        unroll!(for ahead in 0..LOADS {
            let (logarithm, mean) = loaded[ahead];
            let offset = if next < parts { logarithm } else { f32::NEG_INFINITY };
            own = own.plus(Weighted { offset, total: 1.0, sums: mean.to_array() });
            next += teams;
        });
    }

    let all = block.dynamic_shared::<Weighted>();
    // SAFETY: each thread writes its own, and the first team reads after the barrier. Each item of the output is one thread's.
    unsafe {
        all.at(rank).write(own);
        block.sync();
        if rank >= team_size {
            return;
        }
        let Weighted { offset, total, sums } = (1..teams)
            .fold(own, |sum, team| sum.plus(all.get_unchecked(team * team_size + rank).read()));
        let share = if total == 0.0 { 0.0 } else { fast::recip(total) };
        let index =
            decoding.strides[2].index(sequence, query, key_head * decoding.group.get() + member)
                + 4 * rank as usize;
        unroll!(for item in 0..4 {
            output.items.get_unchecked(index + item).write(T::from_f32(sums[item] * share))
        });
        if rank == 0 && !output.log_sum_exp.is_empty() {
            output
                .log_sum_exp
                .get_unchecked(row as usize)
                .write((offset + fast::log2(total)) * LN_2);
        }
    }
}
