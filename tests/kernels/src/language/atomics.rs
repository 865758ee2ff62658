//! `core::sync::atomic`.

use core::cell::UnsafeCell;
use core::hint::black_box;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::*;

use ptxkit::prelude::*;

use crate::probes;

macro_rules! every_update {
    ($atomic:ident $ty:ident $a:ident $b:ident) => {{
        let pair = [$atomic::new($a as $ty), $atomic::new(5)];
        let value = $b as $ty;
        let it = &black_box(&pair)[0];
        compiler_fence(SeqCst);
        let sums = [
            it.fetch_add(value, AcqRel),
            it.fetch_max(value, Relaxed),
            it.fetch_sub(77, SeqCst),
            it.fetch_min(value, Release),
        ];
        let logic = [
            it.fetch_xor($a as $ty, Acquire),
            it.fetch_nand(value, SeqCst),
            it.fetch_or(9, Relaxed),
            it.fetch_and(value, Relaxed),
        ];
        let swaps = (it.swap(value, SeqCst), it.compare_exchange(value & !1, 3, AcqRel, Acquire));
        (sums, logic, swaps, it.load(SeqCst), pair[1].load(Relaxed))
    }};
}

probes! {
    on_the_stack |a, b| {}
    every_update!(AtomicU8 u8 a b);
    every_update!(AtomicI8 i8 a b);
    every_update!(AtomicI16 i16 a b);
    every_update!(AtomicU32 u32 a b);
    every_update!(AtomicI32 i32 a b);
    every_update!(AtomicI64 i64 a b);
}

static FLAG: AtomicU32 = AtomicU32::new(0);

/// Block 0 writes 41, and block 1 adds 1. Each launch takes the next `round`.
#[kernel]
pub fn hand_over_by_update(block: Block<1>, round: u32, data: Global<u32>) {
    if block.index().x == 0 {
        unsafe { data.write(41) };
        FLAG.fetch_add(1, Release);
    } else {
        while FLAG.fetch_or(0, Acquire) <= round {}
        unsafe { data.write(data.read() + 1) };
    }
}

/// A lock, with an ordinary count in the same word.
#[repr(C, align(4))]
struct Guarded(AtomicBool, UnsafeCell<u16>);

unsafe impl Sync for Guarded {}

static GUARDED: Guarded = Guarded(AtomicBool::new(false), UnsafeCell::new(0));

/// Each block adds 1, under a lock of one byte, and leaves the sum in `count`.
#[kernel]
pub fn count_under_a_lock(block: Block<1>, count: Global<u32>) {
    let Guarded(lock, own) = &GUARDED;
    while lock.swap(true, Acquire) {}
    unsafe {
        *own.get() += 1;
        count.write((*own.get()).into());
        *own.get() %= block.grid_shape().x as u16;
    }
    lock.store(false, Release);
}

static BYTES: [AtomicU8; 3] = [const { AtomicU8::new(0) }; 3];
static LEAST: AtomicI16 = AtomicI16::new(0);
static WIDE: AtomicU64 = AtomicU64::new(0);

/// Neighbours in one word, which every thread changes at once. A later launch gives what is there.
#[kernel]
pub fn update_neighbours(block: Block<32>, is_last: bool, out: Global<[u64; 5]>) {
    let index = block.global_index();
    if !is_last {
        BYTES[index % 3].fetch_add(index as u8 % 3 + 1, Relaxed);
        LEAST.fetch_min(-(index as i16), SeqCst);
        WIDE.fetch_add(1 << 33, AcqRel);
    } else if index == 0 {
        let [a, b, c] = BYTES.each_ref().map(|byte| byte.swap(0, Relaxed).into());
        unsafe { out.write([a, b, c, LEAST.swap(0, Relaxed) as u64, WIDE.swap(0, Relaxed)]) };
    }
}

static TURN: AtomicU64 = AtomicU64::new(0);

/// The lanes of a warp take a lock in turn, and the barrier comes straight after its release.
#[kernel]
pub fn unlock_before_a_barrier(block: Block<128>, count: Global<u64>, out: Global<[u64]>) {
    let own = out.at(block.rank());
    while TURN.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    unsafe { count.write(count.read() + 1) };
    TURN.store(0, Release);
    block.sync();
    unsafe { own.write(count.read()) };
}
