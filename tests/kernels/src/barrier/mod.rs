//! Block barriers and named barriers.

use ptxkit::prelude::*;

ptxkit::if_sm!(70 {
    use ptxkit::raw::{self, Aligned, Alignment, NonAligned};

    use crate::support::{dawdle, report};

    /// The even warp of a pair makes `rounds` values, and the odd one hashes them from the mirrored
    /// lane. They take turns at being slow, so a missing wait on either side shows.
    #[inline(always)]
    fn pipeline(
        [rounds, delay]: [u32; 2],
        slots: Shared<[u32; 32]>,
        (signal_full, await_full): (impl Fn(), impl Fn()),
        (signal_empty, await_empty): (impl Fn(), impl Fn()),
    ) -> u32 {
        let block = Block::current();
        let mut hash = 0_u32;
        for round in 0..rounds {
            if block.warp_index().is_multiple_of(2) {
                let value = dawdle(block.rank() + round * 1024, delay * (round % 2));
                // SAFETY: the consumer has said that it has read the last value.
                unsafe { slots.at(lane::id()).write(value) };
                signal_full();
                await_empty();
            } else {
                await_full();
                hash = dawdle(hash, delay * (1 - round % 2));
                // The index depends on the hash, so that the read is late too.
                let source = 31 - lane::id() + u32::from(hash == u32::MAX);
                // SAFETY: the producer has said that it has written this one.
                hash = hash.wrapping_add(unsafe { slots.at(source % 32).read() });
                signal_empty();
            }
        }
        hash
    }
});

#[kernel(min_sm = 70)]
pub fn pipelines_constant(block: Block<192>, pace: [u32; 2], out: Global<[u32]>) {
    #[inline(always)]
    fn run<const FULL: u32, const EMPTY: u32>(
        block: Block<192>,
        pace: [u32; 2],
        slots: Shared<[u32; 32]>,
    ) -> u32 {
        let full = block.barrier::<FULL, 64>();
        let empty = block.barrier::<EMPTY, 64>();
        pipeline(
            pace,
            slots,
            (|| full.arrive(), || full.sync()),
            (|| empty.arrive(), || empty.sync()),
        )
    }

    let pair = block.warp_index() / 2;
    let slots = shared!([[u32; 32]; 3]).at(pair);
    let hash = match pair {
        0 => run::<1, 2>(block, pace, slots),
        1 => run::<7, 8>(block, pace, slots),
        _ => run::<14, 15>(block, pace, slots),
    };
    report(out, hash);
}

/// Seven pairs at once, on ids 2 to 15.
#[kernel(min_sm = 70)]
pub fn pipelines_run_time(block: Block<448>, pace: [u32; 2], count: u32, out: Global<[u32]>) {
    let pair = block.warp_index() / 2;
    let slots = shared!([[u32; 32]; 7]).at(pair);
    if let (Ok(full), Ok(empty)) =
        (block.dyn_barrier(2 + 2 * pair, count), block.dyn_barrier(3 + 2 * pair, count))
    {
        let full = (|| full.arrive(), || full.sync());
        let empty = (|| empty.arrive(), || empty.sync());
        report(out, pipeline(pace, slots, full, empty));
    }
}

/// Pairs 0 and 1 use the aligned forms, and id 0 among others; pairs 2 and 3 the non-aligned ones.
#[kernel(min_sm = 70)]
pub fn pipelines_raw(block: Block<256>, pace: [u32; 2], count: u32, out: Global<[u32]>) {
    #[inline(always)]
    fn constant<A: Alignment, const ID: u32>() -> (impl Fn(), impl Fn()) {
        // SAFETY: one whole warp arrives, and one waits.
        unsafe { (|| raw::barrier_arrive::<A, ID, 64>(), || raw::barrier_sync::<A, ID, 64>()) }
    }

    #[inline(always)]
    fn run_time<A: Alignment>(id: u32, count: u32) -> (impl Fn(), impl Fn()) {
        // SAFETY: as above.
        unsafe {
            (
                move || raw::barrier_arrive_dyn::<A>(id, count),
                move || raw::barrier_sync_dyn::<A>(id, count),
            )
        }
    }

    let pair = block.warp_index() / 2;
    let slots = shared!([[u32; 32]; 4]).at(pair);
    let id = 2 * pair;
    let hash = match pair {
        0 => pipeline(pace, slots, constant::<Aligned, 0>(), constant::<Aligned, 1>()),
        1 => pipeline(
            pace,
            slots,
            run_time::<Aligned>(id, count),
            run_time::<Aligned>(id + 1, count),
        ),
        2 => pipeline(pace, slots, constant::<NonAligned, 4>(), constant::<NonAligned, 15>()),
        _ => pipeline(
            pace,
            slots,
            run_time::<NonAligned>(id, count),
            run_time::<NonAligned>(id + 1, count),
        ),
    };
    report(out, hash);
}

/// Mirrors values through shared memory with each whole-block barrier in turn. Later warps are slower.
#[kernel(min_sm = 70)]
pub fn mirror_with_each_barrier(block: Block, id: u32, delay: u32, out: Global<[u32]>) {
    let rank = block.rank();
    let slots = shared!([[u32; 1024]; 5]);
    let mirror = |round: u32, value: u32, barrier: &dyn Fn()| {
        // SAFETY: each round has its own slots, and its barrier separates the writes from the reads.
        unsafe {
            slots.at(round).at(rank).write(dawdle(value, delay * block.warp_index()));
            barrier();
            slots.at(round).at(block.size() - 1 - rank).read()
        }
    };
    let mut value = mirror(0, rank, &|| block.sync());
    // SAFETY: the whole block reaches each of these, at one place.
    unsafe {
        value = mirror(1, value, &|| raw::barrier_sync_all::<Aligned, 0>());
        value = mirror(2, value, &|| raw::barrier_sync_all::<NonAligned, 9>());
        value = mirror(3, value, &|| raw::barrier_sync_all_dyn::<Aligned>(id));
        value = mirror(4, value, &|| raw::barrier_sync_all_dyn::<NonAligned>(id));
    }
    report(out, value);
}

/// The shape that tempts the compiler to copy a barrier into both arms of a branch.
macro_rules! between_branches {
    ($($name:ident($block:ident) $barrier:expr;)*) => {$(
        #[kernel(min_sm = 70)]
        pub fn $name($block: Block<512>, input: &[u32], out: Global<[u32]>) {
            let index = $block.global_index();
            let tile = shared!([u32; 512]);
            let is_live = index < input.len();
            if is_live {
                // SAFETY: each thread writes its own slot before the barrier.
                unsafe { tile.at($block.rank()).write(input[index]) };
            }
            $barrier;
            if is_live {
                // SAFETY: a lower rank is live too, and wrote before the barrier.
                unsafe { out.get_unchecked(index).write(tile.at($block.rank() / 2).read()) };
            }
        }
    )*};
}

between_branches! {
    block_barrier_between_branches(block) block.sync();
    named_barrier_between_branches(block) block.barrier::<3, 512>().sync();
}

#[kernel(min_sm = 70)]
pub fn shuffle_between_branches(block: Block<512>, input: &[u32], out: Global<[u32]>) {
    let index = block.global_index();
    let is_live = index < input.len();
    let value = if is_live { input[index] } else { 7 };
    let other = block.warp().shuffle_xor(value, 16);
    if is_live {
        // SAFETY: `out` is as long as `input`, and each thread has its own item.
        unsafe { out.get_unchecked(index).write(other) };
    }
}

/// Reads a word, lets another thread change it, and reads it again.
#[kernel(min_sm = 70)]
pub fn reload_after_barrier(block: Block<64>, out: Global<[[u32; 2]]>) {
    let word = shared!(u32);
    // SAFETY: barriers separate each write from the reads.
    let read_after = |writer: u32, value: u32| unsafe {
        if block.rank() == writer {
            word.write(value);
        }
        block.sync();
        let seen = word.read();
        block.sync();
        seen
    };
    report(out, [read_after(0, 11), read_after(63, 22)]);
}

/// 0 if the barrier is accepted, 1 if its id is refused, and 2 if its count is.
#[kernel(min_sm = 70)]
pub fn barrier_verdict(block: Block, id: u32, count: u32, out: Global<[u32]>) {
    let verdict = match block.dyn_barrier(id, count) {
        Ok(_) => 0,
        Err(ptxkit::barrier::BarrierError::Id(_)) => 1,
        Err(_) => 2,
    };
    report(out, verdict);
}
