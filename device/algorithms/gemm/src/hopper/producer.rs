//! Three threads keep the ring full. They run ahead, into the next unit too, as far as there is room.
//!
//! One loads A, and the others a half of B each. One thread takes longer to start three copies than a small tile takes
//! to multiply them.

use ptxkit::pipeline::{Producer, Signal};
use ptxkit::prelude::*;
use ptxkit::tensor::TensorMap;

use super::work::Work;
use super::{Boxes, Maps, Operand, Stage, Stored, edge_rows};
use crate::STEP_BYTES;

pub const THREADS: u32 = 3;
const BOTH_BLOCKS: u16 = 0b11;

/// One thread's rows of each tile of a factor.
struct Share {
    /// 0 for A, and 1 for B.
    factor: usize,
    first: u32,
    rows: u32,
    /// Whether the other block of a pair waits for them, so that they cannot be left out.
    is_awaited: bool,
}

/// For each stage, calls `copy` with each box of the share: its map, its number in the share, and its corner.
#[inline(always)]
fn fill<F: Stored, S, const K: usize, const BOX: usize, const STAGES: usize>(
    ring: &mut Producer<S, STAGES>,
    work: Work,
    share: Share,
    [whole, edge]: Maps<F, K, BOX>,
    copy: impl Fn(TensorMap<Boxes<F::Item, K, BOX>>, Shared<S>, u32, [i32; 3], Signal),
) {
    let extent = work.problem.sizes.extents[share.factor];
    for unit in work.units() {
        let batch = if work.problem.batch_strides[share.factor] == 0 { 0 } else { unit.corner[0] as i32 };
        let top = unit.corner[1 + share.factor] + share.first;
        let (map, rows) = match extent.saturating_sub(top) {
            0 if !share.is_awaited => (whole, 0),
            inside if inside < share.rows && !F::IS_TRANSPOSED => (edge, edge_rows(extent, BOX as u32)),
            _ => (whole, share.rows),
        };
        for step in unit.first_step..unit.first_step + unit.steps {
            // In a pair this waits for the consumers of both blocks.
            let stage = ring.acquire_bytes(rows.min(share.rows) * STEP_BYTES as u32);
            for index in (0..share.rows / BOX as u32).filter(|_| rows > 0) {
                let (row, k) = ((top + index * BOX as u32) as i32, (step * K as u32) as i32);
                copy(map, stage.data(), index, if F::IS_TRANSPOSED { [batch, k, row] } else { [batch, row, k] }, stage.signal());
            }
        }
    }
}

/// # Safety
/// As for [`run`](super::run). Each number below [`THREADS`] makes this call, in each block of the cluster.
#[inline(always)]
pub unsafe fn run<A: Operand<K>, B: Operand<K>, const K: usize, const M: usize, const N: usize, const STAGES: usize, const A_BOX: usize, const B_BOX: usize>(
    mut ring: Producer<Stage<A, B, K, M, N>, STAGES>,
    work: Work,
    number: u32,
    a: Maps<A, K, A_BOX>,
    b: Maps<B, K, B_BOX>,
) {
    const { assert!((A::IS_TRANSPOSED || A_BOX == M) && (B::IS_TRANSPOSED || 2 * B_BOX == N), "only a transposed share is several boxes") }
    let is_paired = work.cluster.size() == 2;
    if number == 2 {
        let share = Share { factor: 0, first: work.top(), rows: M as u32, is_awaited: false };
        fill::<A, _, K, A_BOX, STAGES>(&mut ring, work, share, a, #[inline(always)] |map, stage, index, corner, signal| {
            // SAFETY: the stage is empty.
            unsafe { map.load(A::part::<M, A_BOX>(stage.fields().0, index), corner, signal) }
        });
    } else {
        let half = number % 2;
        let share = Share { factor: 1, first: half * N as u32 / 2, rows: N as u32 / 2, is_awaited: is_paired };
        fill::<B, _, K, B_BOX, STAGES>(&mut ring, work, share, b, #[inline(always)] |map, stage, index, corner, signal| {
            let to = B::part::<N, B_BOX>(stage.fields().1, half * (N / 2 / B_BOX) as u32 + index);
            // SAFETY: the stage is empty in both blocks. The half that a block of a pair leaves out comes from the other.
            unsafe {
                if !is_paired {
                    map.load(to, corner, signal);
                } else if half == work.cluster.rank() {
                    map.multicast(to, corner, signal, BOTH_BLOCKS);
                }
            }
        });
    }
    if is_paired {
        ring.finish();
    }
}
