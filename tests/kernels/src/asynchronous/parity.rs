//! Asynchronous operations.

#![allow(unused_imports, reason = "most kernels need sm_90")]

use ptxkit::pipeline::{Mbarrier, Ring, Roles, bulk, copy};
use ptxkit::prelude::*;
use ptxkit::raw::{self, V4};
use ptxkit::tensor::{Swizzle128, TensorDescriptor, TensorMap, TensorMapMut, Tile};

type Square = Tile<[[u32; 32]; 32], Swizzle128>;

#[kernel(min_sm = 80)]
pub fn async_barrier(block: Block<128>, data: Global<[u32; 128]>) {
    let tile = shared!([u32; 128]);
    let rank = block.rank();
    // SAFETY: this is only compiled.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 128);
        tile.at(rank).write(data.at(rank).read());
        barrier.sync();
        data.at(rank).write(tile.at(rank ^ 127).read());
    }
}

#[kernel(min_sm = 80)]
pub fn async_small_copy(block: Block<128>, from: Global<[V4; 128]>, to: Global<[V4; 128]>) {
    let tile = shared!([V4; 128]);
    let rank = block.rank();
    // SAFETY: this is only compiled.
    unsafe {
        copy::start(tile.at(rank), from.at(rank));
        copy::commit();
        copy::wait_for_all_but::<0>();
        block.sync();
        to.at(rank).write(tile.at(rank ^ 127).read());
    }
}

#[kernel(min_sm = 90)]
pub fn async_bulk_load(block: Block<128>, from: Global<[u32; 128]>, to: Global<[u32; 128]>) {
    let tile = shared!(Tile<[u32; 128]>).array();
    let rank = block.rank();
    // SAFETY: this is only compiled.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        if rank == 0 {
            bulk::load(tile, from, barrier.arrive_expecting(tile));
        }
        barrier.wait();
        to.at(rank).write(tile.at(rank).read());
    }
}

#[kernel(min_sm = 90)]
pub fn async_bulk_store(block: Block<128>, to: Global<[u32; 128]>, sums: Global<[u32; 128]>) {
    let tile = shared!(Tile<[u32; 128]>).array();
    // SAFETY: this is only compiled.
    unsafe {
        tile.at(block.rank()).write(block.rank());
        bulk::fence_shared();
        block.sync();
        if block.rank() == 0 {
            bulk::store(to, tile);
            bulk::reduce(sums, tile, Sum);
            bulk::commit();
            bulk::wait_read_for_all_but::<0>();
        }
    }
}

#[kernel(min_sm = 90)]
pub fn async_tensor(
    block: Block<32>,
    from: TensorMap<Square>,
    to: TensorMapMut<Square>,
    row: i32,
    column: i32,
) {
    let tile = shared!(Square);
    // SAFETY: this is only compiled.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        if block.rank() == 0 {
            from.load(tile, [row, column], barrier.arrive_expecting(tile));
            barrier.wait();
            to.store([column, row], tile);
            to.reduce([row, column], tile, Sum);
            bulk::commit();
            bulk::wait_read_for_all_but::<0>();
        }
    }
}

#[kernel(min_sm = 90)]
pub fn async_remote(block: Block<32>, cluster: Cluster<2>, data: Global<[u32; 32]>) {
    let inbox = shared!([u32; 32]).at(block.rank());
    let other = cluster.rank() ^ 1;
    // SAFETY: this is only compiled.
    unsafe {
        let mut barrier = shared!(Mbarrier).init_in_cluster(block, 32);
        let _ = barrier.arrive_expecting(inbox);
        cluster.map(inbox, other).send(block.rank(), barrier.peer(cluster, other).signal());
        barrier.wait();
        data.at(block.rank()).write(inbox.read());
    }
}

#[kernel(min_sm = 90)]
pub fn async_publish_map(block: Block<32>, map: Global<TensorDescriptor>) {
    // SAFETY: this is only compiled.
    unsafe {
        shared!(TensorDescriptor).publish(block.warp(), map, Gpu);
        TensorMap::<Square>::acquire(map, Gpu);
    }
}

#[kernel(min_sm = 90)]
pub fn async_fences(block: Block<32>, data: Global<[u32; 32]>) {
    ptxkit::launch::wait_for_previous_kernel();
    raw::fence::<Acquire, Gpu>();
    // SAFETY: this is only compiled.
    unsafe { data.at(block.rank()).write(block.rank()) };
    raw::fence::<Release, Gpu>();
    bulk::fence_global();
    ptxkit::launch::start_next_kernel();
}

/// Against raw parity waits.
#[kernel(min_sm = 90)]
pub fn async_ring(block: Block<64>, from: TensorMap<Square>, steps: u32, sums: Global<[u32; 32]>) {
    let roles = Roles { producer_threads: 1, consumer_warps: 1 };
    // SAFETY: this is only compiled.
    unsafe {
        let (mut producer, mut consumer) = shared!(Ring<Square, 3>).init(block, roles);
        let mut step = 0;
        if block.rank() < 32 {
            let mut sum = 0_u32;
            while step < steps {
                let stage = consumer.wait();
                sum = sum.wrapping_add(stage.data().at([0, block.rank()]).read());
                stage.release(block.warp());
                step += 1;
            }
            sums.at(block.rank()).write(sum);
        } else if block.warp().elect() {
            while step < steps {
                let stage = producer.acquire();
                from.load(stage.data(), [32 * step as i32, 0], stage.signal());
                step += 1;
            }
        }
    }
}
