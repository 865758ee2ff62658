//! Parameters, launch bounds, printing and panics.

use ptxkit::prelude::*;
use ptxkit::raw;

use crate::support::report;

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct OverAligned {
    pub word: u32,
    pub byte: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Empty;

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Echo {
    pub byte: u8,
    pub aligned: OverAligned,
    pub wide: u128,
    pub flag: u8,
    pub halves: [i16; 3],
    pub double: f64,
    pub slice_len: usize,
    pub slice_sum: u32,
}

#[kernel(min_sm = 75)]
pub fn echo(
    byte: u8,
    aligned: OverAligned,
    wide: u128,
    _block: Block<1>,
    flag: bool,
    _empty: Empty,
    halves: [i16; 3],
    slice: &[u32],
    double: f64,
    out: Global<Echo>,
) {
    let flag = flag.into();
    let slice_len = slice.len();
    let slice_sum = slice.iter().sum();
    // SAFETY: there is one thread.
    unsafe { out.write(Echo { byte, aligned, wide, flag, halves, double, slice_len, slice_sum }) };
}

#[kernel(instances(<u8, 32>, <f64, 64>, <[i16; 3], 32>), min_sm = 75)]
pub fn fill_with<T: Plain, const N: u32>(_block: Block<N>, value: T, out: Global<[T]>) {
    report(out, value);
}

#[kernel(max_threads = 96, min_blocks = 2, max_registers = 40, min_sm = 75)]
pub fn bounded(block: Block, out: Global<[u32]>) {
    report(out, block.size());
}

/// The line of the `assert!` below.
pub const ASSERT_LINE: u32 = line!() + 4;

#[kernel(min_sm = 75)]
pub fn panics_from(block: Block<32, 2>, first: u32) {
    assert!(block.index().x * 64 + block.rank() < first, "100% of %s is too many");
}

/// The line of the `at` below.
pub const INDEX_LINE: u32 = line!() + 5;

#[kernel(min_sm = 75)]
pub fn writes_at(_block: Block<1>, index: usize, out: Global<[u32]>) {
    // SAFETY: there is one thread.
    unsafe { out.at(index).write(1) };
}

#[kernel(min_sm = 75)]
pub fn traps(_block: Block<1>) {
    raw::trap();
}

/// Slow, but it ends.
#[kernel(min_sm = 75)]
pub fn sleeps(_block: Block<1>, nanoseconds: u64) {
    let start = raw::globaltimer();
    while raw::globaltimer() - start < nanoseconds {}
}

#[kernel(min_sm = 75)]
pub fn greets(block: Block<2>, number: i32) {
    if block.rank() == 1 {
        ptxkit::println!("thread {} says 100%s of {number:+} é {:>300}", block.rank(), "end");
    }
}
