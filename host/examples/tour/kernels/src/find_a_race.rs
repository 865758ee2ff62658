//! Finding a race with the simulator.
//!
//! The lanes of a warp usually run in step, so a card will likely give the right answer for both of
//! these kernels. But nothing promises it. The simulator asks whether anything *orders* two accesses,
//! and so reports the first kernel even on a run whose answer is right.

use ptxkit::prelude::*;

/// Reverses 32 values, with a fault.
///
/// # Safety
/// It races, so launch it only on the simulator.
#[kernel]
pub unsafe fn reverse_with_a_race(_: Block<32>, values: Global<[u32]>) {
    let slots = shared!([u32; 32]);
    let lane = lane::id();
    // SAFETY: none. Nothing makes a lane wait until its partner has written.
    unsafe {
        slots.at(lane).write(values.at(lane).read());
        values.at(lane).write(slots.at(31 - lane).read());
    }
}

/// Reverses 32 values.
///
/// # Safety
/// The grid has one block.
#[kernel]
pub unsafe fn reverse(block: Block<32>, values: Global<[u32]>) {
    let slots = shared!([u32; 32]);
    let lane = lane::id();
    // SAFETY: each lane writes places of its own, and the barrier puts the writes before the reads.
    unsafe {
        slots.at(lane).write(values.at(lane).read());
        block.warp().sync();
        values.at(lane).write(slots.at(31 - lane).read());
    }
}
