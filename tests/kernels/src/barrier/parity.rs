//! Barriers.

use ptxkit::prelude::*;

use super::pass;

in_place! { |block, value, operand|
    barrier_warp: u32 = pass(block, value, || block.warp().sync());
    barrier_block: u32 = pass(block, value, || block.sync());
    barrier_named: u32 = pass(block, value, || block.barrier::<1, 256>().sync());
    barrier_arrive: u32 = pass(block, value, || block.barrier::<2, 256>().arrive());
    barrier_run_time: u32 = pass(block, value, || block.dyn_barrier_unchecked(operand, 256).sync());
    barrier_count: u32 = block.sync_count(value > operand);
    barrier_all: u32 = block.sync_all(value > operand).into();
    barrier_any: u32 = block.sync_any(value > operand).into();
}

#[kernel]
pub fn barrier_between_branches(block: Block<256>, data: Global<[u32; 256]>, live: u32) {
    let slots = shared!([u32; 256]);
    let rank = block.rank();
    // SAFETY: these kernels are only assembled.
    unsafe {
        if rank < live {
            slots.at(rank).write(data.at(rank).read());
        }
        block.sync();
        if rank < live {
            data.at(rank).write(slots.at(rank / 2).read());
        }
    }
}
