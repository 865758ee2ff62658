use ptxkit::math::F16;
use ptxkit::pipeline::{Mbarrier, Ring, Roles, bulk};
use ptxkit::prelude::*;
use ptxkit::operator::{Inc};
use ptxkit::raw::{self, SystemLimit};
use ptxkit::tensor::{Swizzle64, TensorMap, TensorMapMut, Tile};

type Floats = Tile<[[f32; 16]; 8]>;

#[kernel]
pub fn wrong(
    block: Block<32>,
    cluster: Cluster<2>,
    map: TensorMap<Floats>,
    sink: TensorMapMut<Floats>,
    target: Global<[u64; 2]>,
) {
    let tile = shared!(Floats);
    let place = shared!(Mbarrier);
    // SAFETY: it never runs.
    unsafe {
        let barrier = place.init(block, 1);
        let raw_barrier = place.as_ptr();
        let signal = barrier.arrive_expecting(tile);
        raw::mbarrier_arrive_scoped::<Acquire, Cta, _>(raw_barrier, 1); //~ StoreSemantics
        raw::mbarrier_arrive_scoped::<Release, Gpu, _>(raw_barrier, 1); //~ scope is `Cta` or `Cluster`
        raw::mbarrier_try_wait_scoped::<Release, Cta, _>(raw_barrier, 0, SystemLimit); //~ LoadSemantics
        raw::mbarrier_test_wait(place.in_cluster().as_ptr(), 0); //~ mismatched types
        barrier.peer(cluster, 1); //~ no method named `peer`

        map.load(tile, [0], signal); //~ mismatched types
        map.load(shared!(Tile<[[f32; 16]; 8], Swizzle64>), [0, 0], signal); //~ mismatched types
        map.load(cluster.map(tile, 1), [0, 0], signal); //~ mismatched types
        map.store([0, 0], tile); //~ no method named `store`
        sink.reduce([0, 0], tile, Min); //~ has no `ptxkit::raw::Min` for `f32`

        let halves = shared!([F16; 8]);
        let longs = shared!([u64; 2]);
        let far = place.init_in_cluster(block, 1).peer(cluster, 1).signal();
        bulk::send_reduce(cluster.map(halves, 1), halves, Sum, far); //~ into shared memory has no
        bulk::send_reduce(cluster.map(longs, 1), longs, Min, far); //~ into shared memory has no
        bulk::reduce(target, longs, Inc); //~ bulk reduction has no

        let roles = Roles { producer_threads: 1, consumer_warps: 1 };
        let (mut producer, mut consumer) = shared!(Ring<[bool; 16], 2>).init(block, roles);
        producer.acquire(); //~ how many bytes
        let stage = consumer.wait();
        stage.commit(); //~ no method named `commit`
    }
}
