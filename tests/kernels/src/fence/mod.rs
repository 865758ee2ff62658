//! One kernel for each ordering and scope, whose PTX text is the evidence.

pub mod litmus;

use core::sync::atomic::Ordering;

use ptxkit::prelude::*;
use ptxkit::raw;

pub const ORDERINGS: [Ordering; 5] =
    [Ordering::Relaxed, Ordering::Acquire, Ordering::Release, Ordering::AcqRel, Ordering::SeqCst];

macro_rules! fences {
    ($options:tt $scope:path: $($name:ident $order:ident)*; $run_time:ident) => {
        $(
            #[kernel $options]
            pub fn $name() {
                fence($order, $scope);
            }
        )*

        #[kernel $options]
        pub fn $run_time(order: usize) {
            fence(ORDERINGS[order % ORDERINGS.len()], $scope);
        }
    };
}

fences!(() Cta: fence_relaxed_cta Relaxed fence_acquire_cta Acquire fence_release_cta Release
    fence_acq_rel_cta AcqRel fence_seq_cst_cta SeqCst; fence_run_time_cta);
fences!((min_sm = 90) scope::ClusterScope: fence_relaxed_cluster Relaxed fence_acquire_cluster Acquire
    fence_release_cluster Release fence_acq_rel_cluster AcqRel fence_seq_cst_cluster SeqCst;
    fence_run_time_cluster);
fences!(() Gpu: fence_relaxed_gpu Relaxed fence_acquire_gpu Acquire fence_release_gpu Release
    fence_acq_rel_gpu AcqRel fence_seq_cst_gpu SeqCst; fence_run_time_gpu);
fences!(() Sys: fence_relaxed_sys Relaxed fence_acquire_sys Acquire fence_release_sys Release
    fence_acq_rel_sys AcqRel fence_seq_cst_sys SeqCst; fence_run_time_sys);

#[kernel]
pub fn membars() {
    raw::membar::<Cta>();
    raw::membar::<Gpu>();
    raw::membar::<Sys>();
}

macro_rules! accesses {
    ($($name:ident $scope:ty, $sm:tt;)*) => {$(
        #[kernel(min_sm = $sm)]
        pub fn $name(word: Global<Atomic<u32, $scope>>) {
            word.store(word.load(Relaxed), Relaxed);
            word.store(word.load(Acquire), Release);
            word.store(word.load(SeqCst), SeqCst);
        }
    )*};
}

accesses! {
    accesses_cta Cta, 70;
    accesses_gpu Gpu, 70;
    accesses_sys Sys, 70;
}

// The parameter's type does not exist below sm_90.
ptxkit::if_sm!(90 {
    accesses! { accesses_cluster scope::ClusterScope, 90; }
});

/// Block 0 hands ordinary data to block 1, with fences or with release and acquire.
#[kernel(min_sm = 70)]
pub fn hand_over(
    block: Block<32>,
    with_fences: bool,
    data: Global<[u32]>,
    flags: Global<[Atomic<u32, Gpu>]>,
    out: Global<[u32]>,
) {
    let item = data.at(block.rank());
    let flag = flags.at(block.rank());
    if block.index().x == 0 {
        // SAFETY: the reader waits for the flag.
        unsafe { item.write(crate::support::dawdle(block.rank(), 100)) };
        if with_fences {
            fence(Release, Gpu);
            flag.store(1, Relaxed);
        } else {
            flag.store(1, Release);
        }
    } else {
        if with_fences {
            while flag.load(Relaxed) == 0 {}
            fence(Acquire, Gpu);
        } else {
            while flag.load(Acquire) == 0 {}
        }
        // SAFETY: the write came before the flag, and each thread has its own items.
        unsafe { out.at(block.rank()).write(item.read()) };
    }
}
