//! Races that a barrier or another index would cure.

use ptxkit::prelude::*;

case!(missing_barrier, gives(64, |index| 63 - index));
/// Threads read each other's slots with no barrier after the writes.
#[kernel(instances(<false>, <true>))]
pub fn missing_barrier<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!([u32; 64]);
    let rank = block.rank();
    unsafe { tile.at(rank).write(rank) }; //~ data-race
    if FIXED {
        block.sync();
    }
    let value = unsafe { tile.at(63 - rank).read() }; //~ data-race
    unsafe { out.at(rank).write(value) };
}

case!(tile_refilled_too_soon, gives(64, |index| (63 - index) * 6));
/// The next round overwrites the tile while slower threads still read it.
#[kernel(instances(<false>, <true>))]
pub fn tile_refilled_too_soon<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!([u32; 64]);
    let rank = block.rank();
    let mut sum = 0;
    for round in 1..4 {
        unsafe { tile.at(rank).write(rank * round) }; //~ data-race
        block.sync();
        sum += unsafe { tile.at(63 - rank).read() }; //~ data-race
        if FIXED {
            block.sync();
        }
    }
    unsafe { out.at(rank).write(sum) };
}

case!(lockstep_reduction, gives(1, |_| (0..32).sum()));
/// A sum within one warp counts on its lanes running in lockstep.
#[kernel(instances(<false>, <true>))]
pub fn lockstep_reduction<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let tile = shared!([u32; 32]);
    let lane = block.rank();
    let mut sum = block.rank();
    for distance in [16, 8, 4, 2, 1] {
        unsafe { tile.at(lane).write(sum) }; //~ data-race
        block.warp().sync();
        sum += unsafe { tile.at(lane ^ distance).read() }; //~ data-race
        if FIXED {
            block.warp().sync();
        }
    }
    if lane == 0 {
        unsafe { out.at(0).write(sum) };
    }
}

case!(warp_barrier_between_warps, gives(64, |index| index ^ 32));
/// A warp's barrier says nothing about the other warp.
#[kernel(instances(<false>, <true>))]
pub fn warp_barrier_between_warps<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let tile = shared!([u32; 64]);
    let rank = block.rank();
    unsafe { tile.at(rank).write(rank) }; //~ data-race
    if FIXED {
        block.sync()
    } else {
        block.warp().sync()
    }
    let value = unsafe { tile.at(rank ^ 32).read() }; //~ data-race
    unsafe { out.at(rank).write(value) };
}

case!(vote_as_barrier, gives(32, |index| index ^ 1));
/// A vote waits for the lanes, but orders no memory.
#[kernel(instances(<false>, <true>))]
pub fn vote_as_barrier<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let tile = shared!([u32; 32]);
    let lane = block.rank();
    unsafe { tile.at(lane).write(lane) }; //~ data-race
    if FIXED {
        block.warp().sync();
    } else {
        block.warp().all(true);
    }
    let value = unsafe { tile.at(lane ^ 1).read() }; //~ data-race
    unsafe { out.at(lane).write(value) };
}

case!(write_after_arrive, gives(32, |index| index * 3));
/// The producer arrives first, and writes afterwards.
#[kernel(instances(<false>, <true>))]
pub fn write_after_arrive<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let slot = shared!([u32; 32]).at(lane::id());
    let filled = block.barrier::<1, 64>();
    if block.warp_index() == 0 {
        if !FIXED {
            filled.arrive();
        }
        unsafe { slot.write(lane::id() * 3) }; //~ data-race
        if FIXED {
            filled.arrive();
        }
    } else {
        filled.sync();
        let value = unsafe { slot.read() }; //~ data-race
        unsafe { out.at(lane::id()).write(value) };
    }
}

case!(every_thread_raises_the_flag, gives(1, |_| 1));
/// Many threads write the same value, with ordinary stores.
#[kernel(instances(<false>, <true>))]
pub fn every_thread_raises_the_flag<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    if !FIXED || block.rank() == 0 {
        unsafe { out.at(0).write(1) }; //~ same-value-race
    }
}

case!(blocks_share_an_index, gives(128, |index| index + 1).blocks(2));
/// The index leaves out the block, so all blocks write the same items.
#[kernel(instances(<false>, <true>))]
pub fn blocks_share_an_index<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let index = if FIXED { block.global_index() } else { block.rank() as usize };
    unsafe { out.at(index).write(block.global_index() as u32 + 1) }; //~ data-race
}

case!(shift_in_place, gives(64, |index| (index + 1) % 64));
/// Each thread overwrites the item of global memory that its neighbour has to read.
#[kernel(instances(<false>, <true>))]
pub fn shift_in_place<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let rank = block.rank();
    unsafe { out.at(rank).write(rank) };
    block.sync();
    let next = unsafe { out.at((rank + 1) % 64).read() }; //~ data-race
    if FIXED {
        block.sync();
    }
    unsafe { out.at(rank).write(next) }; //~ data-race
}

case!(discard_while_others_read, gives(32, |index| index));
/// Discarding is a write, and the other lanes may not have read yet.
#[kernel(instances(<false>, <true>))]
pub fn discard_while_others_read<const FIXED: bool>(
    block: Block<32>,
    out: Global<[u32]>,
    scratch: Global<[u32]>,
) {
    let lane = block.rank();
    unsafe { scratch.at(lane).write(lane) };
    block.sync();
    let value = unsafe { scratch.at(lane).read() }; //~ data-race
    if FIXED {
        block.sync();
    }
    if lane == 0 {
        unsafe { scratch.discard() }; //~ data-race
    }
    unsafe { out.at(lane).write(value) };
}

case!(read_only_load_of_own_write, gives(32, |lane| lane ^ 1));
/// `ld.global.nc` may miss a write of the same launch, even after a barrier.
#[kernel(instances(<false>, <true>))]
pub fn read_only_load_of_own_write<const FIXED: bool>(
    block: Block<32>,
    out: Global<[u32]>,
    scratch: Global<[u32]>,
) {
    let lane = block.rank();
    unsafe { scratch.at(lane).write(lane) }; //~ stale-read
    block.sync();
    let items = unsafe { core::slice::from_raw_parts(scratch.as_ptr().get(), scratch.len()) };
    let value = match FIXED {
        true => items[lane as usize ^ 1],
        false => unsafe { ReadOnly::new(items) }.at(lane ^ 1), //~ stale-read
    };
    unsafe { out.at(lane).write(value) };
}
