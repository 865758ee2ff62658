//! Bit fields and shifts.

use ptxkit::prelude::*;
use ptxkit::raw;

/// `bfe` for u32, s32, u64 and s64, then `bfi` for b32 and b64. It also runs on the host.
#[inline(always)]
pub fn fields(base: u64, field: u64, pos: u8, len: u8) -> [u64; 6] {
    [
        (base as u32).bit_field(pos, len).into(),
        ((base as i32).bit_field(pos, len) as u32).into(),
        base.bit_field(pos, len),
        (base as i64).bit_field(pos, len) as u64,
        (base as u32).with_bit_field(field as u32, pos, len).into(),
        (base as i64).with_bit_field(field as i64, pos, len) as u64,
    ]
}

/// Block `pos`, thread `len`.
#[kernel]
pub fn bit_fields(block: Block<256>, base: u64, field: u64, out: Global<[[u64; 6]]>) {
    crate::support::report(out, fields(base, field, block.index().x as u8, block.rank() as u8));
}

/// `bfind.shiftamt` for u32, s32, u64 and s64. It also runs on the host.
#[inline(always)]
pub fn shifts(value: u64) -> [u32; 4] {
    [
        raw::bfind_shiftamt(value as u32),
        raw::bfind_shiftamt(value as i32),
        raw::bfind_shiftamt(value),
        raw::bfind_shiftamt(value as i64),
    ]
}

#[kernel]
pub fn shifts_to_top(values: &[u64], out: Global<[[u32; 4]]>) {
    crate::support::report(out, shifts(values[crate::support::thread_number()]));
}
