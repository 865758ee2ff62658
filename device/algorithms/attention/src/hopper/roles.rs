//! The kernel's body, which gives each warp its job.

use ptxkit::matrix::{FactorItem, Half, SumItem};
use ptxkit::pipeline::{Mbarrier, Roles};
use ptxkit::prelude::*;

use super::consumer::Pipeline;
use super::{Heads, Memory, producer};
use crate::Status;
use crate::output::{Exit, Output};
use crate::work::Work;

/// Any number of blocks will do.
///
/// # Safety
/// The block has `GROUPS + 1` warpgroups, and a [`Memory`] of dynamic shared memory. The order is for tiles of
/// `64 * GROUPS` queries. The maps and the output are those of the problem, and the output overlaps nothing.
#[inline(always)]
pub unsafe fn run<
    T,
    const THREADS: u32,
    const D: usize,
    const GROUPS: usize,
    const M: usize,
    const N: usize,
>(
    block: Block<THREADS>,
    (q, k, v): (Heads<T, D, 64>, Heads<T, D, N>, Heads<T, D, N>),
    work: Work<'_>,
    output: Output<T>,
    status: Status,
) where
    T: Half + FactorItem<16, N> + FactorItem<16, D>,
    f32: SumItem<16, N> + SumItem<16, D>,
{
    if block.rank() == 32 {
        q.prefetch_descriptor();
        k.prefetch_descriptor();
        v.prefetch_descriptor();
    }
    if !work.is_sound(block, status) {
        return;
    }
    let (queries, tiles, outboxes) =
        block.dynamic_shared::<Memory<T, D, GROUPS, N>>().at(0).fields();
    let roles = Roles { producer_threads: 1, consumer_warps: 4 * GROUPS as u32 };
    // SAFETY: the roles are those below, and all go through the same units. One thread arrives at the barrier.
    let (queries, tiles, ragged) = unsafe {
        (
            queries.init(block, roles),
            tiles.init(block, Roles { producer_threads: 32, ..roles }),
            shared!(Mbarrier).init(block, 1),
        )
    };

    let (group, warp, role) = (block.warpgroup(), block.warp(), block.warpgroup_index());
    // A broadcast tells ptxas that the lanes agree, so that it keeps the loops' state in uniform registers.
    let band = warp.broadcast(block.warp_index()) % 4;
    // SAFETY: the caller's promise, and the offsets are sound. The block has passed a barrier, and the registers that one
    // warpgroup gives up are those that the others claim. Each consumer warp has an outbox and 16 rows of its own.
    unsafe {
        if role == GROUPS as u32 {
            if GROUPS == 2 {
                group.release_registers::<24>()
            } else {
                group.release_registers::<32>()
            }
            match band {
                0 if warp.elect() => producer::queries(queries.0, work.units::<M>(), q),
                1 => producer::keys_and_values::<T, D, M, N>(tiles.0, work, [k, v], warp, ragged),
                _ => {}
            }
        } else {
            if GROUPS == 2 {
                group.claim_registers::<240>()
            } else {
                group.claim_registers::<160>()
            }
            let role = role % GROUPS as u32;
            let pipeline = Pipeline::new(group, tiles.1);
            let exit = Exit {
                warp,
                work,
                output,
                outbox: outboxes.at(role).at(band),
                top: 64 * role + 16 * band,
            };
            pipeline.run::<M, GROUPS>(queries.1, role, exit);
        }
    }
}
