//! Many threads on one word.

use ptxkit::prelude::*;

/// Each thread takes a number from a counter that goes up, and from one that goes down.
#[kernel(min_sm = 75)]
pub fn tickets(block: Block<256>, counters: Global<[Atomic<i32, Gpu>]>, out: Global<[[i32; 2]]>) {
    let tickets = [counters.at(0).fetch_add(1, Relaxed), counters.at(1).fetch_sub(1, Relaxed)];
    // SAFETY: each thread has its own item.
    unsafe { out.at(block.global_index()).write(tickets) };
}

#[kernel(min_sm = 75)]
pub fn histogram(block: Block<256>, input: ReadOnly<[u8]>, counts: Global<[Atomic<u32, Gpu>]>) {
    let bins = shared!([Atomic<u32, Cta>; 256]);
    bins.at(block.rank()).store(0, Relaxed);
    block.sync();
    for index in block.grid_stride(input.len()) {
        bins.at(u32::from(input.at(index))).store_add(1, Relaxed);
    }
    block.sync();
    counts.at(block.rank()).store_add(bins.at(block.rank()).load(Relaxed), Relaxed);
}

/// Each block of a cluster holds a quarter of the bins.
#[kernel(min_sm = 90)]
pub fn cluster_histogram(
    block: Block<64>,
    cluster: Cluster<4>,
    input: ReadOnly<[u8]>,
    counts: Global<[Atomic<u32, Gpu>]>,
) {
    let bins = shared!([Atomic<u32, scope::ClusterScope>; 64]);
    bins.at(block.rank()).store(0, Relaxed);
    cluster.sync();
    for byte in block.grid_stride(input.len()).map(|index| u32::from(input.at(index))) {
        // SAFETY: the two barriers keep every block running meanwhile.
        unsafe { cluster.map(bins.at(byte % 64), byte / 64) }.store_add(1, Relaxed);
    }
    cluster.sync();
    counts
        .at(cluster.rank() * 64 + block.rank())
        .store_add(bins.at(block.rank()).load(Relaxed), Relaxed);
}

/// Two lanes of each warp add to an ordinary word under a spin lock.
#[kernel(min_sm = 75)]
pub fn locked_sum(block: Block<64>, lock: Global<Atomic<u32, Gpu>>, sum: Global<u64>) {
    if lane::id() < 2 {
        while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
        // SAFETY: this thread holds the lock.
        unsafe { sum.write(sum.read() + block.global_index() as u64) };
        lock.store(0, Release);
    }
}

/// Updates that PTX has no instruction for. NaN differs from itself, and must not stall the loop.
#[kernel(min_sm = 75)]
pub fn looped(
    block: Block<64>,
    largest: Global<Atomic<f32, Gpu>>,
    budget: Global<Atomic<u16, Gpu>>,
    granted: Global<Atomic<u32, Gpu>>,
) {
    largest.update(Relaxed, Relaxed, |seen| ptxkit::math::max(seen, block.global_index() as f32));
    if budget.try_update(Relaxed, Relaxed, |left| left.checked_sub(3)).is_ok() {
        granted.store_add(1, Relaxed);
    }
}

/// All threads store equal items in one word, and count the words whose items differ.
#[kernel(min_sm = 75, instances(<u64>, <u128>))]
pub fn torn_words<W: ptxkit::mem::Width>(
    block: Block<64>,
    rounds: u32,
    word: Global<Atomic<Packed<u32, W>, Gpu>>,
    torn: Global<Atomic<u32, Gpu>>,
) {
    for round in 0..rounds {
        word.store(Packed::splat(block.global_index() as u32 * rounds + round), Relaxed);
        let seen = word.load(Relaxed);
        if seen != Packed::splat(seen[0]) {
            torn.store_add(1, Relaxed);
        }
    }
}
