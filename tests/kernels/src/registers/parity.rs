//! Lanes, indices and the other special registers.

use ptxkit::prelude::*;
use ptxkit::raw;

in_place! { |block, value, operand|
    lane_active: u32 = value & lane::active().bits();
    lane_id: u32 = value + lane::id();
    lane_masks: u32 = (value & lane::mask_eq().bits() | lane::mask_lt().bits()) + (lane::mask_le() ^ lane::mask_gt() ^ lane::mask_ge()).bits();
    lane_first: u32 = LaneMask::from_bits(value).first().unwrap_or(operand);
    index_global: usize = value + block.global_index() + block.global_size();
    index_rank: u32 = value + Block::current().rank();
}

#[kernel]
pub fn sreg_place_and_time(block: Block<128>, from: Global<[u32; 128]>, to: Global<[u64; 128]>) {
    // SAFETY: each thread has its own items.
    let x = unsafe { from.at(block.rank()).read() };
    let result = raw::clock64() + u64::from(x + raw::smid() + raw::warpid());
    // SAFETY: as above.
    unsafe { to.at(block.rank()).write(result) };
}
