//! Undefined values that come to matter. The marked lines are where they arise and are used.

use ptxkit::prelude::*;
use ptxkit::raw;
use ptxkit::space::Ptr;

case!(accumulator_never_cleared, gives(32, |lane| lane));
/// Shared memory does not start as zeros.
#[kernel(instances(<false>, <true>))]
pub fn accumulator_never_cleared<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let sum = shared!([u32; 32]).at(block.rank());
    let lane = block.rank();
    if FIXED {
        unsafe { sum.write(0) };
    }
    let before = unsafe { sum.read() }; //~ undefined-value
    unsafe { out.at(lane).write(before + lane) };
}

case!(output_never_cleared, gives(32, |lane| lane).not_zeroed());
/// Nor does a new buffer.
#[kernel(instances(<false>, <true>))]
pub fn output_never_cleared<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let sum = out.at(block.rank());
    let lane = block.rank();
    let before = if FIXED { 0 } else { unsafe { sum.read() } }; //~ undefined-value
    unsafe { sum.write(before + lane) };
}

case!(maximum_over_absent_lanes, gives(1, |_| -1_i32 as u32));
/// The warp has 20 lanes, and the shuffle reads from all 32.
#[kernel(instances(<false>, <true>))]
pub fn maximum_over_absent_lanes<const FIXED: bool>(block: Block<20>, out: Global<[u32]>) {
    let lane = block.rank();
    let members = block.lanes().members().bits();
    let mut greatest = lane as i32 - 20;
    for distance in [16, 8, 4, 2, 1] {
        let value = greatest as u32;
        let other = unsafe { raw::shfl_sync::<raw::Down>(value, distance, 31, members) }; //~ undefined-value
        if !FIXED || lane + distance < 20 {
            greatest = greatest.max(other as i32);
        }
    }
    if lane == 0 {
        unsafe { out.at(0).write(greatest as u32) };
    }
}

case!(partial_warp_left_out, gives(1, |_| (1..=48).sum()));
/// Only lane 31 writes a warp's sum, and the last warp of 48 threads has no such lane.
#[kernel(instances(<false>, <true>))]
pub fn partial_warp_left_out<const FIXED: bool>(block: Block<48>, out: Global<[u32]>) {
    let sums = shared!([u32; 2]);
    let lanes = block.lanes();
    let mut sum = block.rank() + 1;
    for distance in [1, 2, 4, 8, 16] {
        sum += lanes.checked_shuffle_up(sum, distance).unwrap_or(0);
    }
    if lane::id() == if FIXED { lanes.size() - 1 } else { 31 } {
        unsafe { sums.at(block.warp_index()).write(sum) };
    }
    block.sync();
    if block.rank() == 0 {
        let [first, second] = unsafe { sums.read() }; //~ undefined-value
        unsafe { out.at(0).write(first + second) };
    }
}

case!(index_from_an_unwritten_slot, gives(32, |lane| u32::from(lane < 16)));
/// Half of a table is filled, and all of it is used as indices.
#[kernel(instances(<false>, <true>))]
pub fn index_from_an_unwritten_slot<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let slot = shared!([u32; 32]).at(block.rank());
    let lane = block.rank();
    if lane < 16 {
        unsafe { slot.write(15 - lane) };
    }
    if !FIXED || lane < 16 {
        let index = unsafe { slot.read() }; //~ undefined-value
        unsafe { out.get_unchecked(index % 32).write(1) }; //~ undefined-value
    }
}

case!(discard_rounds_outwards, gives(1, |_| 9));
/// The range ends inside a line, and that whole line is discarded.
#[kernel(instances(<false>, <true>))]
pub fn discard_rounds_outwards<const FIXED: bool>(
    _block: Block<1>,
    out: Global<[u32]>,
    scratch: Global<[u32]>,
) {
    let (spent, kept) = scratch.split_at(40);
    unsafe { kept.at(0).write(9) };
    if FIXED {
        unsafe { spent.discard() };
    } else {
        for start in (0..spent.len()).step_by(32) {
            let line = Ptr::new(spent.at(start).as_ptr().get().cast());
            unsafe { raw::discard_global_l2(line) }; //~ undefined-value
        }
    }
    unsafe { out.at(0).write(kept.at(0).read()) };
}
