//! Every form of `mbarrier`, and the typed barrier.

#![allow(unused_imports, reason = "some serve only sm_90")]

use ptxkit::pipeline::Mbarrier;
use ptxkit::prelude::*;
use ptxkit::raw::{self, SystemLimit};
use ptxkit::space::{Ptr, SharedCta};

use crate::each;
use crate::support::eventually;

/// What the barrier shows after each step of a script: its pending count, or whether a phase is
/// complete.
#[kernel(min_sm = 80)]
pub fn mbarrier_counts(_block: Block<1>, out: Global<[u32; 7]>) {
    let barrier = shared!(Mbarrier).as_ptr();
    // SAFETY: there is one thread, and the counts fit.
    unsafe {
        raw::mbarrier_init(barrier, 20);
        let first = raw::mbarrier_arrive(barrier);
        out.at(0).write(raw::mbarrier_pending_count(raw::mbarrier_arrive_no_complete(barrier, 3)));
        raw::mbarrier_arrive_drop(barrier);
        let state = raw::mbarrier_arrive_drop_no_complete(barrier, 5);
        out.at(1).write(raw::mbarrier_pending_count(state));
        ptxkit::if_sm!(90 {
            raw::mbarrier_arrive_count(barrier, 8)
        } else {
            raw::mbarrier_arrive_no_complete(barrier, 8)
        });
        out.at(2).write(raw::mbarrier_pending_count(raw::mbarrier_arrive_no_complete(barrier, 1)));
        out.at(3).write(raw::mbarrier_test_wait(barrier, first).into());
        raw::mbarrier_arrive(barrier);
        out.at(4).write(raw::mbarrier_test_wait(barrier, first).into());
        out.at(5).write(raw::mbarrier_test_wait_parity(barrier, 1).into());
        out.at(6).write(raw::mbarrier_pending_count(raw::mbarrier_arrive_no_complete(barrier, 1)));
        raw::mbarrier_inval(barrier);
    }
}

/// The same for the scoped forms, each in its own block and then in the other.
#[kernel(min_sm = 90)]
pub fn mbarrier_scoped_counts(
    _block: Block<1>,
    cluster: Cluster<2>,
    out: Global<[[[u32; 5]; 8]; 2]>,
) {
    let place = shared!(Mbarrier);
    let own = place.as_ptr();
    let mut form = 0;
    // SAFETY: the counts fit, and cluster barriers separate the steps.
    unsafe {
        let peer = cluster.map(place, cluster.rank() ^ 1).as_ptr();
        let pending = || raw::mbarrier_pending_count(raw::mbarrier_arrive_no_complete(own, 1));
        let observe = || {
            cluster.sync();
            let is_complete = raw::mbarrier_test_wait_parity(own, 0);
            cluster.sync();
            u32::from(is_complete)
        };
        macro_rules! script {
            ($barrier:expr) => {
                each!(type O in [Release, Relaxed] { each!(type S in [Cta, scope::ClusterScope] {
                    raw::mbarrier_init(own, 8);
                    cluster.sync();
                    raw::mbarrier_arrive_scoped::<O, S, _>($barrier, 2);
                    raw::mbarrier_arrive_drop_scoped::<O, S, _>($barrier, 3);
                    cluster.sync();
                    let midway = pending();
                    cluster.sync();
                    raw::mbarrier_arrive_expect_tx::<O, S, _>($barrier, 48);
                    raw::mbarrier_arrive_drop_expect_tx::<O, S, _>($barrier, 16);
                    let arrived = observe();
                    raw::mbarrier_expect_tx::<S, _>($barrier, 32);
                    raw::mbarrier_complete_tx::<S, _>($barrier, 80);
                    let short = observe();
                    raw::mbarrier_complete_tx::<S, _>($barrier, 16);
                    let seen = [midway, arrived, short, observe(), pending()];
                    out.at(cluster.rank()).at(form).write(seen);
                    raw::mbarrier_inval(own);
                    form += 1;
                }); });
            };
        }
        script!(own);
        script!(peer);
    }
    let _ = form;
}

/// Thread 0 polls before and after thread 32 has sent `message`. It gives the first answer, and
/// what it then reads.
///
/// # Safety
/// The whole block makes this call. `poll` takes the barrier and the state of phase 0.
#[inline(always)]
unsafe fn hand_over(
    block: Block<64>,
    out: Global<[[u32; 2]]>,
    form: &mut u32,
    is_relaxed: bool,
    poll: impl Fn(Ptr<SharedCta, Mbarrier>, u64) -> bool,
) {
    let barrier = shared!(Mbarrier).as_ptr();
    let slot = shared!(u32);
    let mut state = 0;
    let mut early = false;
    // SAFETY: two threads arrive, and the slot is read after the wait.
    unsafe {
        if block.rank() == 0 {
            raw::mbarrier_init(barrier, 2);
            state = raw::mbarrier_arrive(barrier);
            early = poll(barrier, state);
        }
        block.sync();
        if block.rank() == 32 {
            slot.write(100 + *form);
            raw::mbarrier_arrive(barrier);
        } else if block.rank() == 0 && eventually(|| poll(barrier, state)) {
            if is_relaxed {
                fence(Acquire, Cta);
            }
            out.get_unchecked(*form).write([early.into(), slot.read()]);
        }
    }
    *form += 1;
}

/// # Safety
/// `out` has an item for each form: 30 from sm_90 on, and else 2.
#[kernel(min_sm = 80)]
pub unsafe fn mbarrier_waits(block: Block<64>, out: Global<[[u32; 2]]>) {
    let mut form = 0;
    macro_rules! case {
        ($is_relaxed:expr, |$barrier:ident, $state:pat_param| $poll:expr) => {
            // SAFETY: phase 0 is the current one or the one before.
            unsafe { hand_over(block, out, &mut form, $is_relaxed, |$barrier, $state| $poll) }
        };
    }
    case!(false, |barrier, state| raw::mbarrier_test_wait(barrier, state));
    case!(false, |barrier, _| raw::mbarrier_test_wait_parity(barrier, 0));
    ptxkit::if_sm! { 90 {
        macro_rules! tries {
            ($limit:expr) => {
                case!(false, |barrier, state| raw::mbarrier_try_wait(barrier, state, $limit));
                case!(false, |barrier, _| raw::mbarrier_try_wait_parity(barrier, 0, $limit));
            };
        }
        macro_rules! scoped {
            ($order:ty, $is_relaxed:expr) => {
                each!(type S in [Cta, scope::ClusterScope] {
                    type O = $order;
                    case!($is_relaxed, |it, state| raw::mbarrier_test_wait_scoped::<O, S>(it, state));
                    case!($is_relaxed, |it, _| raw::mbarrier_test_wait_parity_scoped::<O, S>(it, 0));
                    scoped!(@tries $is_relaxed, SystemLimit);
                    scoped!(@tries $is_relaxed, 1000_u32);
                });
            };
            (@tries $is_relaxed:expr, $limit:expr) => {
                case!($is_relaxed, |it, state| raw::mbarrier_try_wait_scoped::<O, S, _>(it, state, $limit));
                case!($is_relaxed, |it, _| raw::mbarrier_try_wait_parity_scoped::<O, S, _>(it, 0, $limit));
            };
        }
        tries!(SystemLimit);
        tries!(1000_u32);
        scoped!(Acquire, false);
        scoped!(Relaxed, true);
    } }
}

/// In each round every thread that is left adds the value of the thread 33 further on, and then the
/// last warp leaves.
#[kernel(min_sm = 80)]
pub fn phases_of_a_shrinking_block(block: Block<128>, values: Global<[u32; 128]>) {
    let slots = shared!([u32; 128]);
    let rank = block.rank();
    // SAFETY: each thread that is left arrives once in each phase, and phases part the writes from
    // the reads. The last warp's barrier comes before the end of the mbarrier.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 128);
        let mut value = values.at(rank).read();
        for left in [128, 96, 64, 32] {
            slots.at(rank).write(value);
            barrier.sync();
            value = value.wrapping_add(slots.at((rank + 33) % left).read());
            values.at(rank).write(value);
            if left > 32 && rank >= left - 32 {
                return barrier.leave();
            }
            barrier.arrive();
            while !barrier.try_wait() {}
        }
        block.warp().sync();
        if rank == 0 {
            barrier.invalidate();
        }
    }
}
