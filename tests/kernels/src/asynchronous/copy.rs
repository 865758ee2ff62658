//! Every form of `cp.async`, and its groups.

use ptxkit::cache::{EvictFirst, NoPolicy, Policy};
use ptxkit::pipeline::{Mbarrier, copy};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Ca4, Ca8, Ca16, Cg16, V4};
use ptxkit::space::{Generic, Ptr};

use crate::each;
use crate::support::eventually;

pub const FORMS: usize = 96;
pub const BLANK: u32 = 0xeeee_eeee;

/// A thread's rank is its source size, and odd threads ignore their source. The forms go by size,
/// prefetch, policy and then source.
#[kernel(min_sm = 80)]
pub fn every_small_copy(block: Block<17>, input: Global<[V4; 17]>, out: Global<[[V4; FORMS]; 17]>) {
    let slots = shared!([[V4; FORMS]; 17]).at(block.rank());
    let rank = block.rank();
    let from = input.at(rank).as_ptr();
    let mut to = slots.at(0).as_ptr();
    // SAFETY: each copy has a slot of its own, which its thread reads after the wait.
    unsafe {
        (0..FORMS).for_each(|form| slots.at(form).write(V4([BLANK; 4])));
        macro_rules! forms {
            ($kind:ty, $bytes:expr) => {
                each!(const P: u32 in [0, 64, 128, 256] {
                    forms!($kind, $bytes, NoPolicy);
                    forms!($kind, $bytes, Policy::uniform(EvictFirst));
                });
            };
            ($kind:ty, $bytes:expr, $hint:expr) => {
                let [whole, some, none] = [0, 1, 2].map(|step| to.wrapping_add(step));
                raw::cp_async::<$kind, P, _, _>(whole, from, $hint);
                raw::cp_async_src_size::<$kind, P, _, _>(some, from, rank.min($bytes), $hint);
                raw::cp_async_ignore_src::<$kind, P, _, _>(none, from, rank % 2 == 1, $hint);
                to = to.wrapping_add(3);
            };
        }
        forms!(Ca4, 4);
        forms!(Ca8, 8);
        forms!(Ca16, 16);
        forms!(Cg16, 16);
        let _ = to;
        copy::wait_all();
        (0..FORMS).for_each(|form| out.at(rank).at(form).write(slots.at(form).read()));
    }
}

/// Reverses each run of 32 chunks through three buffers, with two groups in flight. The input ends
/// anywhere.
#[kernel(min_sm = 80)]
pub fn three_buffers(block: Block<32>, input: &[u8], out: Global<[V4]>) {
    let buffers = shared!([[V4; 32]; 3]);
    let lane = block.rank() as usize;
    // SAFETY: a buffer is read between the barrier after its wait and the barrier before its refill.
    unsafe {
        let start = |run: usize| {
            let rest = input.get(16 * (32 * run + lane)..).unwrap_or(&input[..0]);
            copy::start_partial(buffers.at(run % 3).at(lane), rest);
            copy::commit();
        };
        start(0);
        start(1);
        for run in 0..out.len() / 32 {
            copy::wait_for_all_but::<1>();
            block.sync();
            start(run + 2);
            out.at(32 * run + lane).write(buffers.at(run % 3).at(31 - lane).read());
        }
        copy::wait_for_all_but::<0>();
    }
}

/// Each thread reads what the thread 33 further on has copied, after each form of
/// `cp.async.mbarrier.arrive`. Past the input there are zeros.
#[kernel(min_sm = 80)]
pub fn copies_at_a_barrier(block: Block<64>, input: &[u64], out: Global<[[u64; 64]; 4]>) {
    let slots = shared!([[u64; 64]; 4]);
    let rank = block.rank();
    // SAFETY: each thread arrives once in each phase, itself or through its copies.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 64);
        let generic = Ptr::<Generic, _>::new(barrier.as_ptr().to_generic());
        for form in 0..4 {
            copy::start_or_zero(slots.at(form).at(rank), input.get((64 * form + rank) as usize));
            match form {
                0 => barrier.arrive_after_copies(),
                1 => raw::cp_async_mbarrier_arrive_noinc(generic),
                2 => raw::cp_async_mbarrier_arrive(barrier.as_ptr()),
                _ => raw::cp_async_mbarrier_arrive(generic),
            }
            if form >= 2 {
                barrier.arrive();
            }
            if eventually(|| barrier.try_wait()) {
                out.at(form).at(rank).write(slots.at(form).at((rank + 33) % 64).read());
            }
        }
    }
}
