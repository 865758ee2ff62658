//! Shuffles.

use ptxkit::prelude::*;

#[derive(Clone, Copy, Plain, Shuffle)]
#[repr(C)]
pub struct Padded(f32, i64);

in_place! { |block, value, operand|
    shuffle: u32 = block.warp().shuffle(value, operand);
    shuffle_up: f32 = block.warp().shuffle_up(value, operand);
    shuffle_down: u64 = block.warp().shuffle_down(value, operand);
    shuffle_xor: u128 = block.warp().shuffle_xor(value, operand);
    shuffle_byte: u8 = block.warp().shuffle_xor(value, 1);
    shuffle_bytes: [u8; 4] = block.warp().shuffle_xor(value, 1);
    shuffle_struct: Padded = block.warp().shuffle_xor(value, 1);
    shuffle_segment: u32 = block.warp().segment::<8>().shuffle_down(value, operand);
    shuffle_tile: u32 = block.warp().sub_warp::<8>().shuffle(value, operand);
    shuffle_checked: u32 = block.warp().checked_shuffle_up(value, 4).unwrap_or(operand);
    shuffle_broadcast: u32 = block.warp().filter(value > operand).map_or(0, |group| group.broadcast(value));
}
