//! The one-way, restricted and proxy fences. A card shows that they run; the simulator also shows
//! that nothing else in these kernels orders the accesses.

#![allow(unused_imports, reason = "the kernels need sm_90")]

use ptxkit::pipeline::{Mbarrier, bulk};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Aligned, NonAligned, V4};
use ptxkit::space::{Generic, SharedCluster, SharedCta};

use crate::each;
use crate::support::eventually;

/// Thread 0 sends thread 32 a message behind a relaxed flag, through each pair of fences.
#[kernel(min_sm = 90)]
pub fn one_way_fences(block: Block<64>, out: Global<[u32; 6]>) {
    let messages = shared!([u32; 6]);
    let flag = shared!(Atomic<u32, Cta>);
    let mut turn = 0;
    if block.rank() == 0 {
        flag.store(0, Relaxed);
    }
    block.sync();
    macro_rules! pass {
        ($release:expr, $acquire:expr) => {
            if block.rank() == 0 {
                // SAFETY: it is read only after the flag.
                unsafe { messages.at(turn).write(100 + turn) };
                $release;
                flag.store(turn + 1, Relaxed);
            } else if block.rank() == 32 && eventually(|| flag.load(Relaxed) > turn) {
                $acquire;
                // SAFETY: the fences order this after the write.
                unsafe { out.at(turn).write(messages.at(turn).read()) };
            }
            turn += 1;
        };
    }
    each!(type S in [Cta, scope::ClusterScope, Gpu, Sys] {
        pass!(raw::fence::<Release, S>(), raw::fence::<Acquire, S>());
    });
    pass!(raw::fence_release_sync_restrict(), raw::fence_acquire_sync_restrict());
    pass!(
        raw::fence_proxy_async_release_sync_restrict(),
        raw::fence_proxy_async_acquire_sync_restrict()
    );
    let _ = turn;
}

/// Every thread writes a chunk, and one stores them all in bulk, through each proxy fence. The last
/// row goes through global memory first.
#[kernel(min_sm = 90)]
pub fn proxy_fences(block: Block<64>, scratch: Global<[V4; 64]>, out: Global<[[V4; 64]; 6]>) {
    let rows = shared!([[V4; 64]; 6]);
    let rank = block.rank();
    // SAFETY: a fence and a barrier come between the writes and each copy.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        for turn in 0..6 {
            let chunk = V4([turn, rank, !turn, !rank]);
            if turn < 5 {
                rows.at(turn).at(rank).write(chunk)
            } else {
                scratch.at(rank).write(chunk)
            }
            match turn {
                0 => raw::fence_proxy_async::<Generic>(),
                1 => raw::fence_proxy_async::<SharedCta>(),
                2 => raw::fence_proxy_async::<SharedCluster>(),
                3 => raw::fence_proxy_async_release_sync_restrict(),
                4 => raw::fence_proxy_alias(),
                _ => bulk::fence_global(),
            }
            block.sync();
            if rank == 0 {
                if turn == 4 {
                    raw::fence_proxy_async_acquire_sync_restrict();
                } else if turn == 5 {
                    bulk::load(rows.at(turn), scratch, barrier.arrive_expecting(rows.at(turn)));
                    barrier.wait();
                }
                bulk::store(out.at(turn), rows.at(turn));
            }
        }
        bulk::commit();
        bulk::wait_read_for_all_but::<0>();
    }
}

/// Each thread reads what its namesake in the other block wrote before each spelling of the barrier.
#[kernel(min_sm = 90)]
pub fn implied_cluster_barriers(
    block: Block<64>,
    cluster: Cluster<2>,
    out: Global<[[u32; 2]; 128]>,
) {
    let slots = shared!([[u32; 2]; 64]).at(block.rank());
    let thread = block.global_index() as u32;
    let mut turn = 0;
    // SAFETY: a barrier comes between each write and its read, and after the last read.
    unsafe {
        each!(type A in [NonAligned, Aligned] {
            slots.at(turn).write(2 * thread + turn);
            raw::barrier_cluster_arrive_implied::<A>();
            raw::barrier_cluster_wait_implied::<A>();
            out.get_unchecked(thread).at(turn).write(cluster.map(slots, cluster.rank() ^ 1).at(turn).read());
            turn += 1;
        });
    }
    let _ = turn;
    cluster.sync();
}

/// The one proxy fence that is older than sm_90.
#[kernel(min_sm = 80)]
pub fn alias_fence(_block: Block<1>, word: Global<u32>) {
    // SAFETY: there is one thread.
    unsafe {
        word.write(word.read() + 1);
        raw::fence_proxy_alias();
        word.write(word.read() * 2);
    }
}
