//! Moves items of any type, 16 bytes at a time where their size allows.

use core::mem::transmute_copy;

use ptxkit::cache::Hints;
use ptxkit::prelude::*;

type Words = Packed<u32>;

/// `read` and `write`, as `ld.global` and `st.global`. LLVM does not know where the pointers in a struct of
/// parameters point, and ptxas cannot move a generic access past one of shared memory.
pub trait Direct<T> {
    /// # Safety
    /// As for `Global::read`.
    unsafe fn fetch(self) -> T;

    /// # Safety
    /// As for `Global::write`.
    unsafe fn put(self, value: T);
}

impl<T: Copy> Direct<T> for Global<T> {
    #[inline(always)]
    unsafe fn fetch(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.read_with(Hints::new()) }
    }

    #[inline(always)]
    unsafe fn put(self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.write_with(value, Hints::new()) }
    }
}

/// The items of one access.
pub const fn run_len<T: Plain>() -> usize {
    let is_word = size_of::<T>() == align_of::<T>() && size_of::<T>() <= size_of::<Words>();
    if is_word && !T::HAS_PADDING { size_of::<Words>() / size_of::<T>() } else { 1 }
}

/// Whether a run is one `Words`, if it is aligned.
const fn is_packed<T: Plain, const RUN: usize>() -> bool {
    RUN > 1 && RUN == run_len::<T>()
}

/// How many items come before the first whole run.
#[inline(always)]
pub fn unaligned_items<T: Plain, const RUN: usize>(items: Global<[T]>) -> usize {
    let gap = items.as_ptr().get().addr().wrapping_neg() % size_of::<Words>();
    if const { is_packed::<T, RUN>() } { gap / size_of::<T>() } else { 0 }
}

/// # Safety
/// As for `Global::read`, for the run that starts at `first`. That is aligned: see [`unaligned_items`].
#[inline(always)]
pub unsafe fn read_run<T: Plain, const RUN: usize>(first: Global<T>) -> [T; RUN] {
    // SAFETY: the caller's promise, and any bits are items.
    unsafe {
        if const { is_packed::<T, RUN>() } {
            transmute_copy(&Global::<Words>::from_ptr(first.as_ptr().cast()).fetch())
        } else {
            Global::<[T; RUN]>::from_ptr(first.as_ptr().cast()).fetch()
        }
    }
}

/// # Safety
/// As for [`read_run`], and for `Global::write`.
#[inline(always)]
pub unsafe fn write_run<T: Plain, const RUN: usize>(first: Global<T>, run: [T; RUN]) {
    // SAFETY: the caller's promise, and a packed run has no padding.
    unsafe {
        if const { is_packed::<T, RUN>() } {
            Global::<Words>::from_ptr(first.as_ptr().cast()).put(transmute_copy(&run));
        } else {
            Global::<[T; RUN]>::from_ptr(first.as_ptr().cast()).put(run);
        }
    }
}

/// Visits the items of the thread with this `rank`, of `width` that take turns, with their indices. It has
/// `N` runs in flight. A thread's items come in their order.
///
/// # Safety
/// As for `Global::read`, for all items.
#[inline(always)]
pub unsafe fn visit_share<T: Plain, const N: usize, const RUN: usize>(
    items: Global<[T]>,
    (rank, width): (usize, usize),
    mut visit: impl FnMut(T, usize),
) {
    let head = unaligned_items::<T, RUN>(items).min(items.len());
    let end = head + (items.len() - head) / RUN * RUN;
    let (mut single, mut at, step) = (rank, head + rank * RUN, width * RUN);
    // SAFETY: each index is below the length, and runs start after the head.
    unsafe {
        while single < head {
            visit(items.get_unchecked(single).fetch(), single);
            single += width;
        }
        while at + (N - 1) * step < end {
            let runs: [[T; RUN]; N] = unroll!(for run in 0..N {
                read_run(items.get_unchecked(at + run * step))
            });
            unroll!(for run in 0..N {
                unroll!(for item in 0..RUN {
                    visit(runs[run][item], at + run * step + item)
                })
            });
            at += N * step;
        }
        if at < end {
            let runs: [[T; RUN]; N] = unroll!(for run in 0..N {
                let place = at + run * step;
                read_run(items.get_unchecked(if run + 1 < N && place < end { place } else { at }))
            });
            unroll!(for run in 0..N {
                if run + 1 < N && at + run * step < end || run == 0 {
                    unroll!(for item in 0..RUN {
                        visit(runs[run][item], at + run * step + item)
                    });
                }
            });
        }
        single = end + rank;
        while RUN > 1 && single < items.len() {
            visit(items.get_unchecked(single).fetch(), single);
            single += width;
        }
    }
}

ptxkit::if_sm!(90 {
    /// Asks L2 for `len` items from `start` on, if all of them exist.
    #[inline(always)]
    pub fn prefetch<T: Plain>(items: Global<[T]>, start: usize, len: usize) {
        if let Some(wanted) = items.get_subslice(start..start + len) {
            let first = wanted.as_ptr().cast::<u8>();
            let gap = first.get().addr().wrapping_neg() % 16;
            let bytes = (len * size_of::<T>()).saturating_sub(gap);
            // SAFETY: the bytes are aligned, and part of the items.
            unsafe { ptxkit::pipeline::bulk::prefetch(Global::from_raw_parts(first.wrapping_add(gap), bytes)) };
        }
    }
} else {
    #[inline(always)]
    pub fn prefetch<T: Plain>(_: Global<[T]>, _: usize, _: usize) {}
});
