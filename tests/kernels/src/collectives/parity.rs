//! Reductions and scans, beside the shortest C++.

use ptxkit::prelude::*;

in_place! { |block, value, operand|
    warp_sum_u32: u32 = block.warp().reduce(value, Sum);
    warp_sum_f32: f32 = block.warp().reduce(value, Sum);
    warp_sum_u64: u64 = block.warp().reduce(value, Sum);
    warp_max_f32: f32 = block.warp().reduce(value, Max);
    warp_sum_of_8: f32 = block.warp().segment::<8>().reduce(value, Sum);
    warp_sum_of_tile: f32 = block.warp().sub_warp::<8>().reduce(value, Sum);
    warp_reduce_closure: u32 = block.warp().reduce(value, |a: u32, b: u32| a * 3 + b);
    warp_inclusive_u32: u32 = block.warp().scan(value, Sum).inclusive;
    warp_inclusive_f32: f32 = block.warp().scan(value, Sum).inclusive;
    warp_exclusive_u32: u32 = block.warp().scan(value, Sum).exclusive.unwrap_or(0);
    warp_exclusive_max: i32 = block.warp().scan(value, Max).exclusive.map_or(operand as i32, |lower| lower.max(operand as i32));
    warp_match_any: u64 = block.warp().partition_by(value).members().bits().into();
    warp_match_all: u32 = block.warp().all_equal(value).into();
    block_sum_u32: u32 = block.reduce(value, Sum);
    block_sum_f32: f32 = block.reduce(value, Sum);
    block_inclusive_f32: f32 = block.scan(value, Sum).inclusive;
    block_exclusive_u32: u32 = block.scan(value, Sum).exclusive.unwrap_or(0);
    block_broadcast: u32 = block.broadcast(value);
}
