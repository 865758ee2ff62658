//! Every form of `cp.async.bulk` and of `st.async`.

#![allow(unused_imports, reason = "the kernels need sm_90")]

use ptxkit::cache::{EvictLast, Hints, NoPolicy, Policy};
use ptxkit::pipeline::{Mbarrier, bulk};
use ptxkit::prelude::*;
use ptxkit::raw;
use ptxkit::space::Ptr;
use ptxkit::tensor::Tile;

use crate::support::eventually;

pub type Run = [u32; 12];

/// Each block has seven runs of input, each of which takes its own way into the same slot of one
/// block or both. Then the slots are stored.
#[kernel(min_sm = 90)]
pub fn every_bulk_copy(
    block: Block<32>,
    cluster: Cluster<2>,
    input: Global<[[Run; 7]; 2]>,
    out: Global<[[Run; 7]; 2]>,
) {
    let slots = shared!(Tile<[Run; 7]>).array();
    let staged = shared!(Tile<Run>).array();
    let rank = cluster.rank();
    let policy = Policy::uniform(EvictLast);
    let from = input.at(rank);
    let to = out.at(rank);
    // SAFETY: each slot gets one copy, which the barrier expects. The staged run is fenced, and the
    // last barrier keeps it there for the other block.
    unsafe {
        let mut barrier = shared!(Mbarrier).init_in_cluster(block, 1);
        if block.warp().elect() {
            let own = barrier.arrive_expecting(slots);
            let peer = barrier.peer(cluster, rank ^ 1);
            let theirs = cluster.map(slots, rank ^ 1);
            let hints = Hints::new().l2(policy);
            bulk::prefetch(from);
            bulk::prefetch_with(from, hints);
            raw::cp_async_bulk(
                slots.at(0).as_ptr(),
                from.at(0).as_ptr(),
                48,
                own.as_ptr(),
                NoPolicy,
            );
            raw::cp_async_bulk(slots.at(1).as_ptr(), from.at(1).as_ptr(), 48, own.as_ptr(), policy);
            bulk::load(theirs.at(2), from.at(2), peer.signal());
            bulk::load_with(slots.at(3).as_slice(), from.at(3).as_slice(), own, hints);
            if rank == 1 {
                bulk::multicast(slots.at(4), from.at(4), own, 0b11);
            }
            bulk::multicast_with(slots.at(5), from.at(5), own, 1 << (rank ^ 1), hints);
            staged.write(from.at(6).read());
            bulk::fence_shared();
            bulk::send(theirs.at(6), staged, peer.signal());

            if eventually(|| barrier.try_wait()) {
                bulk::store(to.subslice(..3), slots.subslice(..3));
                bulk::commit();
                bulk::store_with(to.subslice(3..7), slots.subslice(3..7), hints);
                bulk::commit();
                bulk::wait_for_all_but::<1>();
                to.at(0).at(0).write(!to.at(0).at(0).read());
                bulk::wait_read_for_all_but::<0>();
            }
        }
        cluster.sync();
    }
}

/// Each lane sends 16 words to the other block: 13 with `st.async`, and the rest by ordinary
/// writes and an arrival.
#[kernel(min_sm = 90)]
pub fn every_remote_store(
    block: Block<32>,
    cluster: Cluster<2>,
    values: Global<[[[u32; 16]; 32]; 2]>,
) {
    let inbox = shared!(Tile<[[u32; 16]; 32]>).array().at(block.rank());
    let other = cluster.rank() ^ 1;
    let mine = values.at(cluster.rank()).at(block.rank());
    // SAFETY: each lane arrives at both barriers, and expects what its namesake sends.
    unsafe {
        let mut barrier = shared!(Mbarrier).init_in_cluster(block, 64);
        let peer = barrier.peer(cluster, other);
        let to = cluster.map(inbox, other);
        let v = mine.read();
        let signal = peer.signal();
        let pair = |at: usize| u64::from(v[at]) | u64::from(v[at + 1]) << 32;
        let _ = barrier.arrive_expecting_bytes(13 * 4);
        raw::st_async_vector(to.at(0).as_ptr().cast(), [v[0], v[1], v[2], v[3]], signal.as_ptr());
        raw::st_async_vector(to.at(4).as_ptr().cast(), [pair(4), pair(6)], signal.as_ptr());
        raw::st_async_vector(to.at(8).as_ptr().cast(), [v[8], v[9]], signal.as_ptr());
        raw::st_async(to.at(10).as_ptr().cast(), pair(10), signal.as_ptr());
        to.at(12).send(v[12], signal);
        (13..16).for_each(|word| to.at(word).write(v[word]));
        peer.arrive();
        if eventually(|| barrier.try_wait()) {
            mine.write(inbox.read());
        }
        cluster.sync();
    }
}
