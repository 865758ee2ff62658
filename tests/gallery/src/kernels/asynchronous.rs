//! Asynchronous copies that are not waited for, not fenced, or miscounted.

use ptxkit::pipeline::{Mbarrier, Ring, Roles, bulk, copy};
use ptxkit::prelude::*;
use ptxkit::tensor::Tile;

use super::wait_until;

type Words = Tile<[u32; 64]>;

case!(read_before_the_copy_wait, gives(64, |_| 1));
/// A block's barrier does not wait for copies.
#[kernel(instances(<false>, <true>))]
pub fn read_before_the_copy_wait<const FIXED: bool>(
    block: Block<64>,
    out: Global<[u32]>,
    zeros: &[u32],
) {
    let slot = shared!([u32; 64]).at(block.rank());
    unsafe { copy::start(slot, &zeros[block.rank() as usize]) }; //~ in-flight
    if FIXED {
        copy::wait_all();
    }
    block.sync();
    unsafe { out.at(block.rank()).write(slot.read() + 1) }; //~ in-flight
}

case!(wait_for_too_few_groups, gives(64, |_| 1));
/// The wait leaves the only group in flight.
#[kernel(instances(<false>, <true>))]
pub fn wait_for_too_few_groups<const FIXED: bool>(
    block: Block<64>,
    out: Global<[u32]>,
    zeros: &[u32],
) {
    let slot = shared!([u32; 64]).at(block.rank());
    unsafe { copy::start(slot, &zeros[block.rank() as usize]) }; //~ in-flight
    copy::commit();
    if FIXED {
        copy::wait_for_all_but::<0>()
    } else {
        copy::wait_for_all_but::<1>()
    }
    unsafe { out.at(block.rank()).write(slot.read() + 1) }; //~ in-flight
}

case!(barrier_before_the_copy_wait, gives(64, |_| 1));
/// A thread waits only for its own copies, so the barrier must come after the wait.
#[kernel(instances(<false>, <true>))]
pub fn barrier_before_the_copy_wait<const FIXED: bool>(
    block: Block<64>,
    out: Global<[u32]>,
    zeros: &[u32],
) {
    let tile = shared!([u32; 64]);
    let rank = block.rank();
    unsafe { copy::start(tile.at(rank), &zeros[rank as usize]) }; //~ in-flight
    block.sync();
    copy::wait_all();
    if FIXED {
        block.sync();
    }
    unsafe { out.at(rank).write(tile.at(63 - rank).read() + 1) }; //~ in-flight
}

case!(store_without_proxy_fence, gives(64, |index| index));
/// A barrier orders ordinary accesses, but the copy engine may still see old bytes.
#[kernel(instances(<false>, <true>))]
pub fn store_without_proxy_fence<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!(Words).array();
    unsafe { tile.at(block.rank()).write(block.rank()) }; //~ proxy-fence
    if FIXED {
        bulk::fence_shared();
    }
    block.sync();
    if block.rank() == 0 {
        unsafe { bulk::store(out, tile.as_slice()) }; //~ proxy-fence
        bulk::commit();
        bulk::wait_read_for_all_but::<0>();
    }
}

case!(proxy_fence_in_one_writer, gives(64, |index| index));
/// Before the barrier, a fence covers only its own thread's writes.
#[kernel(instances(<false>, <true>))]
pub fn proxy_fence_in_one_writer<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!(Words).array();
    unsafe { tile.at(block.rank()).write(block.rank()) }; //~ proxy-fence
    if FIXED || block.rank() == 0 {
        bulk::fence_shared();
    }
    block.sync();
    if block.rank() == 0 {
        unsafe { bulk::store(out, tile.as_slice()) }; //~ proxy-fence
        bulk::commit();
        bulk::wait_read_for_all_but::<0>();
    }
}

case!(source_reused_too_soon, gives(128, |index| index / 64));
/// The tile is written again while the last store may still be reading it.
#[kernel(instances(<false>, <true>))]
pub fn source_reused_too_soon<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!(Words).array();
    for turn in 0..out.len() as u32 / 64 {
        unsafe { tile.at(block.rank()).write(turn) }; //~ in-flight
        bulk::fence_shared();
        block.sync();
        if block.rank() == 0 {
            unsafe { bulk::store(out.subslice(64 * turn..64 * turn + 64), tile.as_slice()) }; //~ in-flight
            bulk::commit();
            if FIXED {
                bulk::wait_read_for_all_but::<0>();
            }
        }
        block.sync();
    }
    bulk::wait_read_for_all_but::<0>();
}

case!(refill_overtakes_reads, gives(64, |_| 2));
/// An arrival does not wait for the loads before it, so the next copy can land first.
#[kernel(instances(<false>, <true>))]
pub fn refill_overtakes_reads<const FIXED: bool>(
    block: Block<96>,
    out: Global<[u32]>,
    zeros: &[u32],
) {
    let roles = Roles { producer_threads: 1, consumer_warps: 2 };
    let (mut producer, mut consumer) = unsafe { shared!(Ring<[u32; 64], 1>).init(block, roles) };
    let mut sum = 0;
    for _ in 0..out.len() / 32 {
        if block.rank() < 64 {
            let stage = consumer.wait();
            sum += unsafe { stage.data().at(block.rank()).read() } + 1; //~ proxy-fence
            if FIXED {
                stage.release(block.warp());
            } else {
                unsafe { stage.release_unfenced(block.warp()) };
            }
            unsafe { out.at(block.rank()).write(sum) };
        } else if block.warp().elect() {
            let stage = producer.acquire();
            unsafe { bulk::load(stage.data().as_slice(), &zeros[..64], stage.signal()) }; //~ proxy-fence
        }
    }
}

case!(too_many_bytes_expected, gives(32, |_| 1).may_hang());
/// The barrier expects a whole tile, but the last one of an input is shorter.
#[kernel(instances(<false>, <true>))]
pub fn too_many_bytes_expected<const FIXED: bool>(
    block: Block<32>,
    out: Global<[u32]>,
    zeros: &[u32],
) {
    let tile = shared!(Words).array();
    let mut barrier = unsafe { shared!(Mbarrier).init(block, 1) };
    if block.rank() == 0 {
        let signal = barrier.arrive_expecting_bytes(if FIXED { 128 } else { 256 }); //~ transaction-count
        unsafe { bulk::load(tile.subslice(..32), &zeros[..32], signal) }; //~ transaction-count
    }
    barrier.wait(); //~ transaction-count
    unsafe { out.at(block.rank()).write(tile.at(block.rank()).read() + 1) };
}

case!(second_copy_not_expected, gives(64, |_| 1));
/// The phase completes with the first of two copies.
#[kernel(instances(<false>, <true>))]
pub fn second_copy_not_expected<const FIXED: bool>(
    block: Block<64>,
    out: Global<[u32]>,
    zeros: &[u32],
) {
    let tile = shared!(Words).array();
    let mut barrier = unsafe { shared!(Mbarrier).init(block, 1) };
    if block.rank() == 0 {
        let signal = barrier.arrive_expecting_bytes(if FIXED { 256 } else { 128 }); //~ transaction-count
        unsafe { bulk::load(tile.subslice(..32), &zeros[..32], signal) };
        unsafe { bulk::load(tile.subslice(32..64), &zeros[32..64], signal) }; //~ transaction-count
    }
    block.sync();
    wait_until(|| barrier.try_wait());
    unsafe { out.at(block.rank()).write(tile.at(block.rank()).read() + 1) };
}

case!(every_lane_arrives, gives(1, |_| 1).may_hang());
/// The barrier counts warps, but each lane arrives.
#[kernel(instances(<false>, <true>))]
pub fn every_lane_arrives<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let mut barrier = unsafe { shared!(Mbarrier).init(block, 2) }; //~ barrier-mismatch
    if !FIXED || block.warp().elect() {
        barrier.arrive(); //~ barrier-mismatch
    }
    barrier.wait();
    if block.rank() == 0 {
        unsafe { out.at(0).write(1) };
    }
}
