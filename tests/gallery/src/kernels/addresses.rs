//! Addresses that miss their memory.

use ptxkit::prelude::*;
use ptxkit::space::Ptr;

case!(no_guard_on_the_last_block, gives(100, |index| index).blocks(2));
/// The grid has more threads than the buffer has items.
#[kernel(instances(<false>, <true>))]
pub fn no_guard_on_the_last_block<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let index = block.global_index();
    if !FIXED || index < out.len() {
        unsafe { out.get_unchecked(index).write(index as u32) }; //~ out-of-bounds
    }
}

case!(stencil_reads_past_its_tile, gives(32, |index| (index + 1) % 32 + 31 - index));
/// The last thread's neighbour lies in the next shared variable.
#[kernel(instances(<false>, <true>))]
pub fn stencil_reads_past_its_tile<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let tile = shared!([u32; 32]);
    let other = shared!([u32; 32]);
    let lane = block.rank();
    unsafe { tile.at(lane).write(lane) };
    unsafe { other.at(lane).write(31 - lane) };
    block.sync();
    let next = if FIXED { (lane + 1) % 32 } else { lane + 1 };
    let value = unsafe { tile.get_unchecked(next).read() }; //~ out-of-bounds
    unsafe { out.at(lane).write(value + other.at(lane).read()) };
}

case!(dynamic_shared_counted_in_items, gives(64, |index| u32::from(index < 16)).dynamic_shared(64));
/// The launch gives 64 bytes, and the kernel takes them for 64 words.
#[kernel(instances(<false>, <true>))]
pub fn dynamic_shared_counted_in_items<const FIXED: bool>(block: Block<64>, out: Global<[u32]>) {
    let words = block.dynamic_shared::<u32>();
    let rank = block.rank() as usize;
    if !FIXED || rank < words.len() {
        unsafe { words.get_unchecked(rank).write(1) }; //~ out-of-bounds
        unsafe { out.at(rank).write(words.get_unchecked(rank).read()) };
    }
}

case!(shared_offset_as_a_pointer, gives(32, |lane| lane));
/// A shared address is an offset, and needs converting to become a Rust pointer.
#[kernel(instances(<false>, <true>))]
pub fn shared_offset_as_a_pointer<const FIXED: bool>(block: Block<32>, out: Global<[u32]>) {
    let slot = shared!([u32; 32]).at(block.rank());
    let lane = block.rank();
    let offset = slot.as_ptr().addr() as usize;
    let pointer = if FIXED { slot.as_ptr().to_generic() } else { offset as *mut u32 };
    unsafe { pointer.write(lane) }; //~ out-of-bounds
    block.sync();
    unsafe { out.at(lane).write(slot.read()) };
}

case!(wide_store_at_an_odd_item, gives(4, |index| [0, 0, 5, 6][index as usize]));
/// Two words go out as one `u64`, at an address that is a multiple of only 4.
#[kernel(instances(<false>, <true>))]
pub fn wide_store_at_an_odd_item<const FIXED: bool>(_block: Block<1>, out: Global<[u32]>) {
    let start = out.at(if FIXED { 2 } else { 1 }).as_ptr();
    let pair = unsafe { Global::<u64>::from_ptr(Ptr::new(start.get().cast())) };
    unsafe { pair.write(6 << 32 | 5) }; //~ misaligned
}
