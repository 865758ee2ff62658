//! Clusters: their registers, their barrier, and the shared memory of peers.

use ptxkit::prelude::*;

ptxkit::if_sm!(90 {
    use ptxkit::raw::{self, Aligned};
    use ptxkit::space::Ptr;

    use crate::support::{dawdle, report};
});

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Place {
    pub rank: u32,
    pub size: u32,
    pub block: [u32; 3],
    pub shape: [u32; 3],
    pub cluster: [u32; 3],
    pub grid_shape: [u32; 3],
    pub is_explicit: u32,
}

/// What a thread learns of the block of one rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Peer {
    /// `getctarank` of the mapped address: shared, converted to generic, and mapped as generic.
    pub owners: [u32; 3],
    /// The peer's value, read through the shared address, the generic one, and that converted back.
    pub values: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Survey {
    /// `getctarank` of the block's own variable, as a shared address and as a generic one.
    pub own: [u32; 2],
    /// 1 if a global address has no owner.
    pub global_has_no_owner: u32,
    pub peers: [Peer; 8],
}

ptxkit::if_sm!(90 {
    #[inline(always)]
    fn place<const X: u32, const Y: u32, const Z: u32>(cluster: Cluster<X, Y, Z>) -> Place {
        Place {
            rank: cluster.rank(),
            size: cluster.size(),
            block: cluster.block_index().into(),
            shape: cluster.shape().into(),
            cluster: cluster.index().into(),
            grid_shape: cluster.grid_shape().into(),
            is_explicit: raw::is_explicit_cluster().into(),
        }
    }

    #[inline(always)]
    fn survey<const N: u32>(block: Block<64>, cluster: Cluster<N>, delay: u32, out: Global<[Survey]>) {
        let slots = shared!([u32; 64]);
        let mine = slots.at(block.rank());
        let mirrored = slots.at(63 - block.rank());
        let owner_of = |pointer: *mut u32| cluster.owner_of(pointer).unwrap_or(99);
        let mut peers = [Peer::default(); 8];
        // SAFETY: one barrier puts the writes before the reads, and one keeps the blocks running.
        unsafe {
            mine.write(dawdle(block.global_index() as u32, delay * cluster.rank()));
            cluster.sync();
            for (rank, peer) in (0..cluster.size()).zip(&mut peers) {
                let theirs = cluster.map(mirrored, rank);
                let generic = raw::mapa_generic(Ptr::new(mirrored.as_ptr().to_generic()), rank).get();
                peer.owners = [theirs.owner(), owner_of(theirs.as_ptr().to_generic()), owner_of(generic)];
                let back = ClusterShared::<u32>::from_ptr(Ptr::from_generic(generic));
                peer.values = [theirs.read(), generic.read(), back.read()];
            }
            cluster.sync();
        }
        let own = [mine.in_cluster().owner(), owner_of(mine.as_ptr().to_generic())];
        let global_has_no_owner = cluster.owner_of(out.as_ptr().get()).is_none().into();
        report(out, Survey { own, global_has_no_owner, peers });
    }
});

#[kernel(min_sm = 90)]
pub fn cluster_places(_block: Block<1>, cluster: Cluster, out: Global<[Place]>) {
    report(out, place(cluster));
}

#[kernel(min_sm = 90)]
pub fn cluster_places_2x1x3(_block: Block<1>, cluster: Cluster<2, 1, 3>, out: Global<[Place]>) {
    report(out, place(cluster));
}

#[kernel(min_sm = 90)]
pub fn survey_cluster(block: Block<64>, cluster: Cluster, delay: u32, out: Global<[Survey]>) {
    survey(block, cluster, delay, out);
}

#[kernel(min_sm = 90)]
pub fn survey_cluster_of_4(
    block: Block<64>,
    cluster: Cluster<4>,
    delay: u32,
    out: Global<[Survey]>,
) {
    survey(block, cluster, delay, out);
}

/// Passes values round a ring of four blocks by remote writes, once with each form of the barrier.
#[kernel(min_sm = 90)]
pub fn cluster_ring(block: Block<64>, cluster: Cluster<4>, delay: u32, out: Global<[u32]>) {
    let inboxes = shared!([[u32; 64]; 4]);
    let pass = |round: u32, value: u32, barrier: &dyn Fn()| {
        let inbox = inboxes.at(round).at(block.rank());
        // SAFETY: every block has started, each round has its own slots, and its barrier comes
        // between the write and the read.
        unsafe {
            cluster
                .map(inbox, (cluster.rank() + 1) % 4)
                .write(dawdle(value, delay * cluster.rank()));
            barrier();
            inbox.read()
        }
    };
    cluster.arrive(Relaxed).wait();
    let mut value = pass(0, block.global_index() as u32, &|| drop(cluster.arrive(Release)));
    value = pass(1, value, &|| {
        fence(Release, scope::ClusterScope);
        cluster.arrive(Relaxed).wait();
    });
    // SAFETY: every thread arrives and then waits, at one place.
    unsafe {
        value = pass(2, value, &|| {
            raw::barrier_cluster_arrive::<Release, Aligned>();
            raw::barrier_cluster_wait::<Aligned>();
        });
        value = pass(3, value, &|| {
            fence(Release, scope::ClusterScope);
            raw::barrier_cluster_arrive::<Relaxed, Aligned>();
            raw::barrier_cluster_wait::<Aligned>();
        });
    }
    report(out, value);
}
