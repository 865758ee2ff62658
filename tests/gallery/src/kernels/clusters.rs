//! Shared memory of other blocks.

use ptxkit::prelude::*;

case!(block_exits_while_a_peer_reads, gives(1, |_| 7).blocks(2));
/// Rank 0 returns as soon as it has published its word.
#[kernel(min_sm = 90, instances(<false>, <true>))] //~ absent-block
pub fn block_exits_while_a_peer_reads<const FIXED: bool>(
    _block: Block<1>,
    cluster: Cluster<2>,
    out: Global<[u32]>,
) {
    let word = shared!(u32);
    unsafe { word.write(7 + cluster.rank()) };
    cluster.sync();
    if cluster.rank() == 1 {
        let value = unsafe { cluster.map(word, 0).read() }; //~ absent-block
        unsafe { out.at(0).write(value) };
    }
    if FIXED {
        cluster.sync();
    }
}

case!(peer_may_not_have_started, gives(2, |rank| rank ^ 1).blocks(2));
/// Nothing shows that the other block is running before its memory is written.
#[kernel(min_sm = 90, instances(<false>, <true>))]
pub fn peer_may_not_have_started<const FIXED: bool>(
    _block: Block<1>,
    cluster: Cluster<2>,
    out: Global<[u32]>,
) {
    let word = shared!(u32);
    let rank = cluster.rank();
    if FIXED {
        cluster.sync();
    }
    unsafe { cluster.map(word, rank ^ 1).write(rank) }; //~ absent-block
    cluster.sync();
    unsafe { out.at(rank).write(word.read()) };
}

case!(relaxed_arrival, gives(2, |rank| rank ^ 1).blocks(2));
/// A relaxed arrival publishes nothing.
#[kernel(min_sm = 90, instances(<false>, <true>))]
pub fn relaxed_arrival<const FIXED: bool>(
    _block: Block<1>,
    cluster: Cluster<2>,
    out: Global<[u32]>,
) {
    let word = shared!(u32);
    let rank = cluster.rank();
    unsafe { word.write(rank) }; //~ data-race
    if FIXED {
        cluster.arrive(Release).wait()
    } else {
        cluster.arrive(Relaxed).wait()
    }
    let value = unsafe { cluster.map(word, rank ^ 1).read() }; //~ data-race
    cluster.sync();
    unsafe { out.at(rank).write(value) };
}

case!(block_barrier_between_blocks, gives(2, |rank| rank ^ 1).blocks(2));
/// A block's barrier says nothing about the other block.
#[kernel(min_sm = 90, instances(<false>, <true>))]
pub fn block_barrier_between_blocks<const FIXED: bool>(
    block: Block<1>,
    cluster: Cluster<2>,
    out: Global<[u32]>,
) {
    let word = shared!(u32);
    let rank = cluster.rank();
    cluster.sync();
    unsafe { cluster.map(word, rank ^ 1).write(rank) }; //~ data-race
    if FIXED {
        cluster.sync()
    } else {
        block.sync()
    }
    let value = unsafe { word.read() }; //~ data-race
    cluster.sync();
    unsafe { out.at(rank).write(value) };
}

case!(arrival_forgotten, gives(2, |rank| rank).blocks(2).may_hang());
/// The thread arrives again without having waited.
#[kernel(min_sm = 90, instances(<false>, <true>))]
pub fn arrival_forgotten<const FIXED: bool>(
    _block: Block<1>,
    cluster: Cluster<2>,
    out: Global<[u32]>,
) {
    let arrival = cluster.arrive(Release);
    if FIXED {
        arrival.wait()
    } else {
        core::mem::forget(arrival)
    }
    cluster.sync(); //~ barrier-mismatch
    unsafe { out.at(cluster.rank()).write(cluster.rank()) };
}
