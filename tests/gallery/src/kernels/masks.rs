//! Member masks that do not match the lanes that come.

use ptxkit::prelude::*;
use ptxkit::raw;

case!(caller_outside_its_mask, gives(32, |lane| if lane < 16 { 0xaaaa } else { 0 }));
/// An off-by-one lets in a lane that the mask leaves out.
#[kernel(instances(<false>, <true>))]
pub fn caller_outside_its_mask<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let lane = block.rank();
    if lane < if FIXED { 16 } else { 17 } {
        let odd = unsafe { raw::vote_sync_ballot(lane % 2 == 1, 0xffff) }; //~ member-mask
        unsafe { out.at(lane).write(odd) };
    }
}

case!(whole_warp_in_a_branch, gives(32, |lane| if lane < 20 { 100 } else { lane }).may_hang());
/// Only some lanes reach a shuffle that names them all.
#[kernel(instances(<false>, <true>))]
pub fn whole_warp_in_a_branch<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let warp = block.warp();
    let lane = block.rank();
    let mut value = block.rank();
    if let Some(some) = warp.filter(lane < 20) {
        value += 100;
        value = if FIXED { some.broadcast(value) } else { warp.broadcast(value) }; //~ member-mask
    }
    block.sync(); //~ member-mask
    unsafe { out.at(lane).write(value) };
}

case!(masks_disagree, gives(32, |lane| lane / 16 * 16).may_hang());
/// Each half of the warp names one lane of the other half.
#[kernel(instances(<false>, <true>))]
pub fn masks_disagree<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let lane = block.rank();
    let first = block.rank() / 16 * 16;
    let half: u32 = if FIXED { 0xffff } else { 0x1_ffff };
    let mask = half.rotate_left(first);
    let value = unsafe { raw::shfl_sync::<raw::Idx>(lane, first, 31, mask) }; //~ member-mask
    unsafe { out.at(lane).write(value) };
}

case!(groups_loop_unequally, gives(32, |lane| (lane / 8 * 8 + 7) << (lane / 8)).may_hang());
/// Groups of 8 lanes loop a different number of times, but shuffle as a whole warp.
#[kernel(instances(<false>, <true>))]
pub fn groups_loop_unequally<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let warp = block.warp();
    let lane = block.rank();
    let own = warp.sub_warp::<8>();
    let all = warp.segment::<8>();
    let mut value = lane | 7;
    for _ in 0..lane / 8 {
        value += if FIXED { own.shuffle(value, 0) } else { all.shuffle(value, 0) }; //~ member-mask
    }
    block.sync(); //~ member-mask
    unsafe { out.at(lane).write(value) };
}
