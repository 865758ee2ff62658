//! Pipelines. Each folds its stages with [`mix`], so a lost, repeated or misplaced stage shows.

use ptxkit::pipeline::{Ring, Roles, bulk, copy};
use ptxkit::prelude::*;
use ptxkit::raw::V4;
use ptxkit::tensor::{Swizzle128, TensorMap, TensorMapMut, Tile};

pub fn mix(hash: u32, value: u32) -> u32 {
    hash.wrapping_mul(31).wrapping_add(value)
}

/// The input in runs of 64, the last one shorter. A stage has its length beside it, and a consumer
/// holds one stage while it waits for the next.
#[kernel(min_sm = 90, instances(<2>, <3>, <8>))]
pub fn ring_of_bulk_copies<const STAGES: usize>(
    block: Block<96>,
    input: &[u32],
    out: Global<[u32]>,
) {
    let lengths = shared!([u32; STAGES]);
    let roles = Roles { producer_threads: 1, consumer_warps: 2 };
    // SAFETY: those are the roles below, which both go through every run. A stage and its length
    // are written while the producer holds it, and read while a consumer does.
    unsafe {
        let (mut producer, mut consumer) = shared!(Ring<[u32; 64], STAGES>).init(block, roles);
        if block.warp_index() < 2 {
            let mut hash = 0;
            let mut held = consumer.wait();
            for remaining in (0..input.len().div_ceil(64)).rev() {
                let next = (remaining > 0).then(|| consumer.wait());
                if block.rank() < lengths.at(held.index()).read() {
                    hash = mix(hash, held.data().at(block.rank()).read());
                }
                held.release(block.warp());
                let Some(next) = next else { break };
                held = next;
            }
            out.at(block.index().x * 64 + block.rank()).write(hash);
        } else if block.warp().elect() {
            for run in input.chunks(64) {
                let stage = producer.acquire_for_writing();
                lengths.at(stage.index()).write(run.len() as u32);
                let stage = stage.commit_expecting(size_of_val(run) as u32);
                bulk::load(stage.data().subslice(..run.len()), run, stage.signal());
            }
        }
    }
}

/// A warp of producers fills half of each stage with `cp.async`, and half with ordinary writes.
#[kernel(min_sm = 80)]
pub fn ring_of_small_copies(block: Block<64>, input: &[V4], out: Global<[u32]>) {
    let roles = Roles { producer_threads: 32, consumer_warps: 1 };
    // SAFETY: as above, and each producer has its own slots.
    unsafe {
        let (mut producer, mut consumer) =
            shared!(Ring<([V4; 32], [u32; 32]), 3>).init(block, roles);
        let mut hash = 0;
        for (number, run) in input.as_chunks::<32>().0.iter().enumerate() {
            if block.warp_index() == 0 {
                let stage = producer.acquire_for_writing();
                let (copied, written) = stage.data().fields();
                copy::start(copied.at(lane::id()), &run[lane::id() as usize]);
                written.at(lane::id()).write(number as u32 + lane::id());
                stage.commit_with_copies();
            } else {
                let stage = consumer.wait();
                let (copied, written) = stage.data().fields();
                hash = copied.at(31 - lane::id()).read().0.into_iter().fold(hash, mix);
                hash = mix(hash, written.at(31 - lane::id()).read());
                stage.release(block.warp());
            }
        }
        if block.warp_index() == 1 {
            out.at(block.index().x * 32 + lane::id()).write(hash);
        }
    }
}

pub type Rows<const N: usize> = Tile<[[u32; 32]; N], Swizzle128>;

/// The skeleton of a GEMM. Each block loads its own 16 rows of `own`, and half of the 16 rows of
/// `common` for both; the tiles move along the rows.
#[kernel(min_sm = 90a, min_blocks = 1)]
pub fn ring_of_multicasts(
    block: Block<256>,
    cluster: Cluster<2>,
    steps: u32,
    own: TensorMap<Rows<16>>,
    common: TensorMap<Rows<8>>,
    out: TensorMapMut<Rows<16>>,
) {
    let memory = block.dynamic_shared::<(Ring<(Rows<16>, Rows<16>), 3>, Rows<16>)>();
    let (ring, result) = memory.at(0).fields();
    let top = 16 * block.index().x as i32;
    let half = cluster.rank();
    let roles = Roles { producer_threads: 1, consumer_warps: 4 };
    // SAFETY: as above. Each thread has its own chunk of the result, which is stored after the fence
    // and the barrier.
    unsafe {
        let (mut producer, mut consumer) = ring.init_in_cluster(block, cluster, roles);
        if block.warp_index() >= 4 {
            if block.warp_index() == 4 && block.warp().elect() {
                own.prefetch_descriptor();
                for left in (0..steps as i32).map(|step| 32 * step) {
                    let stage = producer.acquire();
                    let (ours, both) = stage.data().fields();
                    own.load(ours, [top, left], stage.signal());
                    common.multicast(
                        both.part(half),
                        [8 * half as i32, left],
                        stage.signal(),
                        0b11,
                    );
                }
                producer.finish();
            }
            return;
        }
        let place = [block.rank() / 8, block.rank() % 8 * 4];
        let mut hashes = [0; 4];
        for _ in 0..steps {
            let stage = consumer.wait();
            let (ours, both) = stage.data().fields();
            for values in [ours.packed_at(place).read(), both.packed_at(place).read()] {
                hashes = core::array::from_fn(|index| mix(hashes[index], values[index]));
            }
            stage.release(block.warp());
        }
        result.packed_at(place).write(Packed::from_array(hashes));
        bulk::fence_shared();
        block.barrier::<1, 128>().sync();
        if block.warp_index() == 0 && block.warp().elect() {
            out.store([top, 0], result);
            bulk::commit();
            bulk::wait_read_for_all_but::<0>();
        }
    }
}
