//! The kernel's body, which gives each warpgroup its job.

use ptxkit::launch::start_next_kernel;
use ptxkit::matrix::{FactorItem, Half, Outbox, SumItem, Warpgroup};
use ptxkit::pipeline::Roles;
use ptxkit::prelude::*;
use ptxkit::raw::Wgmma;

use super::exit::{Exit, PIECES};
use super::load::Load;
use super::product::{Overtaking, Product};
use super::work::Work;
use super::{Memory, OutputMap, Source, Stage, consumer, producer};
use crate::{Finish, Output};

/// Computes the problem's units, in tiles of `M` × `N` for each block. Any number of clusters will do.
///
/// # Safety
/// - The block has a warpgroup for each 64 rows and one more, and a [`Memory`] of dynamic shared memory.
/// - The grid is a cluster wide, and has a row for each cluster.
/// - A cluster has up to [`MAX_CLUSTER`](super::MAX_CLUSTER) blocks. The schedule's tile is theirs in one row or
///   one column, and each unit has a step.
/// - The sources are the problem's factors. That which the blocks have in common is in a share for each, of a
///   multiple of 8 rows, or of 64 if it is transposed.
/// - The target is large enough, and overlaps neither factor. If it `has_map`, that is of C, which is not swapped.
#[inline(always)]
pub unsafe fn run<
    A,
    B,
    C,
    E,
    const THREADS: u32,
    const K: usize,
    const M: usize,
    const N: usize,
    const STAGES: usize,
    const WARPS: usize,
    const PROMOTES: bool,
>(
    block: Block<THREADS>,
    a: Source<A, K, M>,
    b: Source<B, K, N>,
    (map, has_map): (OutputMap<C>, bool),
    output: Output<C, E>,
) where
    A: Load<K>,
    B: Load<K>,
    C: Half + FactorItem<16, N>,
    E: Finish,
    f32: Wgmma<A::Item, B::Item> + SumItem<16, N>,
{
    if block.rank() == 32 {
        unroll!(for index in 0..2 {
            A::prefetch::<M>(a.maps[index]);
            B::prefetch::<N>(b.maps[index]);
        });
    }
    start_next_kernel();
    let memory = block.dynamic_shared::<Memory<Stage<A, B, K, M, N>, C, STAGES, WARPS>>();
    let (ring, outboxes) = memory.at(0).fields();
    let work = Work {
        place: block.index(),
        grid: block.grid_shape(),
        problem: output.problem,
        block_tile: [M as u32, N as u32],
    };
    let roles = Roles { producer_threads: producer::THREADS, consumer_warps: WARPS as u32 };
    let group = block.warpgroup();
    let role = block.warpgroup_index();
    // A broadcast tells ptxas that the lanes agree, so that it keeps the loops' state in uniform registers.
    let band = block.warp().broadcast(block.warp_index()) % 4;
    // SAFETY: the roles are those below, and all blocks of a cluster go through the same units' stages.
    let (filling, draining) = unsafe { ring.init_in_cluster(block, Cluster::current(), roles) };

    // Three warpgroups start with 168 registers each, which is too few for the widest tiles.
    let moves_registers = const { M == 128 && (N > 128 || PROMOTES) };
    if role == M as u32 / 64 {
        if moves_registers {
            // SAFETY: the block has passed a barrier.
            unsafe { group.release_registers::<40>() };
        }
        if band < producer::THREADS && block.warp().elect() {
            // SAFETY: the caller's promise.
            unsafe {
                match band {
                    0 => producer::run(filling, work, 0, a, |stage| stage.fields().0),
                    _ => producer::run(filling, work, 1, b, |stage| stage.fields().1),
                }
            }
        }
    } else {
        if moves_registers {
            // SAFETY: 40 + 2 × 232 is 3 × 168.
            unsafe { group.claim_registers::<232>() };
        }
        let factors = |stage: Shared<Stage<A, B, K, M, N>>| {
            let (a, b) = stage.fields();
            (A::factor::<M, 64>(a, role % (M as u32 / 64)), B::factor::<N, N>(b, 0))
        };
        let product = Product::<_, _, _, STAGES, PROMOTES> { ring: draining, group, factors };
        let own = (4 * role + band) % WARPS as u32;
        let spare = unroll!(for index in 0..PIECES {
            let of_a = ring.stage(index as u32).fields().0.as_ptr();
            // SAFETY: A's tile is as large and as aligned, with each warpgroup's rows in one piece.
            unsafe { Shared::<[Outbox<C>; WARPS]>::from_ptr(of_a.cast()) }.at(own)
        });
        let barrier = block.dyn_barrier(2 + role % 2, Warpgroup::SIZE).unwrap();
        let exit = Exit {
            warp: block.warp(),
            output,
            map,
            has_map,
            outbox: outboxes.at(own),
            spare,
            barrier,
        };
        if has_map && own == 0 && block.warp().elect() {
            map.prefetch_descriptor();
        }
        let [top, left] = work.within();
        let within = [top + 64 * role + 16 * band, left];
        // SAFETY: the caller's promise. Each warp has outboxes and 16 rows of its own.
        unsafe { consumer::run(product, work, exit, Overtaking::new(block, role), within) };
    }
}
