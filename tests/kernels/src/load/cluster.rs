//! Traffic between the two blocks of a cluster.

use ptxkit::prelude::*;

use crate::load::stress::*;
use crate::load::{HASTY, RIGHT, UNFENCED, WEAK};

ptxkit::if_sm!(90 {
    use ptxkit::pipeline::{Mbarrier, Ring, bulk};
    use ptxkit::raw;
    use ptxkit::space::Ptr;

    use crate::load::ring::{ONE_PRODUCER, release};
});

/// Ordinary reads, and then the other block's multicast over them. The ring's arrivals have the scope
/// of a block, which is less than PTX asks for.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <UNFENCED>))]
pub fn multicast_ring<const FORM: u32>(
    block: Block<THREADS>,
    cluster: Cluster<2>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    stages: &[Stage],
) {
    // SAFETY: `run` gives the warps these roles, and both blocks go through every turn.
    let (mut producer, mut consumer) =
        unsafe { shared!(Ring<Stage, 2>).init_in_cluster(block, cluster, ONE_PRODUCER) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let stage = consumer.wait();
            stress.pause(turn);
            // SAFETY: the stage is full.
            let values = unsafe { stress.read(stage.data()) };
            release(stage, block.warp(), FORM);
            stress.count_later(values, turn);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| {
        if block.warp().elect() {
            for turn in 0..load.turns {
                let stage = producer.acquire();
                let half = WORDS / 2;
                let start = cluster.rank() as usize * half;
                let to = stage.data().subslice(start..start + half);
                // SAFETY: the stage is empty in both blocks, and each fills one half.
                unsafe { bulk::multicast(to, &source(stages, turn)[..half], stage.signal(), 0b11) };
            }
            producer.finish();
        }
    });
}

/// Ordinary writes to the other block, and the cluster's barrier. The twin's arrival is relaxed.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <WEAK>))]
pub fn at_the_cluster_barrier<const FORM: u32>(
    block: Block<THREADS>,
    cluster: Cluster<2>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    let mut stress = Stress::new(block, load, traffic, counts);
    let own = shared!(Stage);
    let is_worker = block.warp_index() < WORKERS;
    cluster.sync();
    // Every warp takes part in this barrier, so the noise has to keep step.
    for turn in 0..load.turns {
        // SAFETY: barriers stand between the writes and the reads, and keep both blocks running.
        unsafe {
            if is_worker {
                stress.pause(turn);
                stress.write(cluster.map(own, cluster.rank() ^ 1), word_of(turn));
            } else {
                stress.make_noise(turn);
            }
            if FORM == RIGHT {
                cluster.sync()
            } else {
                cluster.arrive(Relaxed).wait()
            }
            if is_worker {
                stress.count(stress.read(own), word_of(turn));
            }
            cluster.sync();
        }
    }
    stress.report();
}

/// Ordinary writes to the other block, and an arrival at its mbarrier. The twin's arrival has the
/// scope of a block.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <WEAK>))]
pub fn at_a_peers_mbarrier<const FORM: u32>(
    block: Block<THREADS>,
    cluster: Cluster<2>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    let own = shared!(Stage);
    let other = cluster.rank() ^ 1;
    // SAFETY: each worker arrives at the other block's barriers and waits at its own, in each turn.
    let [mut full, mut free] = [shared!(Mbarrier), shared!(Mbarrier)]
        .map(|barrier| unsafe { barrier.init_in_cluster(block, WORKER_THREADS) });
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            stress.pause(turn);
            // SAFETY: `full` follows the writes, and `free` the reads. A block runs until its last wait.
            unsafe {
                stress.write(cluster.map(own, other), word_of(turn));
                if FORM == RIGHT {
                    full.peer(cluster, other).arrive();
                } else {
                    let peer = raw::mapa(Ptr::from_addr(full.as_ptr().addr()), other);
                    raw::mbarrier_arrive_scoped::<Release, Cta, _>(peer, 1);
                }
                full.wait();
                let values = stress.read(own);
                free.peer(cluster, other).arrive();
                free.wait();
                stress.count(values, word_of(turn));
            }
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// `st.async` to the other block. The twin reads before it waits.
#[kernel(min_sm = 90, min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn sends<const FORM: u32>(
    block: Block<THREADS>,
    cluster: Cluster<2>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
) {
    let own = shared!(Stage);
    let other = cluster.rank() ^ 1;
    // SAFETY: in each turn one thread expects a stage, and every worker frees it.
    let (mut full, mut free) = unsafe {
        let full = shared!(Mbarrier).init_in_cluster(block, 1);
        (full, shared!(Mbarrier).init_in_cluster(block, WORKER_THREADS))
    };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            stress.pause(turn);
            if block.rank() == 0 {
                let _ = full.arrive_expecting(own);
            }
            // SAFETY: as in `at_a_peers_mbarrier`.
            unsafe {
                let theirs = cluster.map(own, other);
                let signal = full.peer(cluster, other).signal();
                for place in stress.own_places() {
                    theirs.at(place).send(word_of(turn), signal);
                }
                if FORM == RIGHT {
                    full.wait();
                }
                let values = stress.read(own);
                if FORM == HASTY {
                    full.wait();
                }
                free.peer(cluster, other).arrive();
                free.wait();
                stress.count(values, word_of(turn));
            }
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}
