//! Every hinted access, each on a slot of its own, and the hints that move no data.

pub mod multimem;

use ptxkit::cache::*;
use ptxkit::prelude::*;
use ptxkit::raw::{self, GlobalWord, V4};
use ptxkit::space::{self, Ptr};

use crate::each;

/// Copies from each slot to its namesake, one form after another.
struct Copier {
    from: Ptr<space::GlobalMemory, V4>,
    to: Ptr<space::GlobalMemory, V4>,
}

impl Copier {
    #[inline(always)]
    fn next<T>(&mut self) -> (Ptr<space::GlobalMemory, T>, Ptr<space::GlobalMemory, T>) {
        let slots = (self.from.cast(), self.to.cast());
        (self.from, self.to) = (self.from.wrapping_add(1), self.to.wrapping_add(1));
        slots
    }

    /// # Safety
    /// Two slots are left on each side, nothing writes the sources, and the targets are the caller's.
    #[inline(always)]
    unsafe fn copy<E: L1Priority, P: PrefetchSize, H: CacheHint, T: GlobalWord>(
        &mut self,
        hint: H,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let (from, to) = self.next::<T>();
            raw::st_global::<E, H, T>(to, raw::ld_global::<E, P, H, T>(from, hint), hint);
            let (from, to) = self.next::<T>();
            raw::st_global::<E, H, T>(to, raw::ld_global_nc::<E, P, H, T>(from, hint), hint);
        }
    }
}

/// The bytes that each slot moves. The pattern repeats.
pub const SIZES: [usize; 12] = [1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 16, 16];

/// The slots that [`hinted_copies`] uses.
pub const SLOTS: usize = 4 * 4 * 2 * SIZES.len();

/// For one thread.
#[kernel(min_sm = 80)]
pub fn hinted_copies(_: Block<1>, from: Global<[V4; SLOTS]>, to: Global<[V4; SLOTS]>) {
    let mut copier = Copier { from: from.as_ptr().cast(), to: to.as_ptr().cast() };
    let policy = Policy::uniform(EvictFirst);
    each!(type E in [EvictNormal, EvictFirst, EvictLast, NoAllocate] {
        each!(type P in [NoPrefetch, Prefetch64, Prefetch128, Prefetch256] {
            each!(type T in [u8, i16, f32, u64, u128, V4] {
                // SAFETY: there is a slot for each form, and the check passes two buffers.
                unsafe { copier.copy::<E, P, _, T>(NoPolicy) };
            });
            each!(type T in [i8, u16, i32, f64, i128, V4] {
                // SAFETY: as above.
                unsafe { copier.copy::<E, P, _, T>(policy) };
            });
        });
    });
}

/// The number of policies that [`policies`] makes.
pub const POLICIES: usize = 17;

/// Makes each kind of policy, and copies one row with each. A row has a word for each thread.
#[kernel(min_sm = 80)]
pub fn policies(
    block: Block<256>,
    fraction: f32,
    property: u64,
    from: Global<[u32]>,
    to: Global<[u32]>,
    made: Global<[u64; POLICIES]>,
) {
    let mut row = 0;
    let mut copy = |policy: Policy| {
        let index = row * 256 + block.rank();
        let hints = Hints::new().l2(policy);
        // SAFETY: each thread has its own words, and only the first writes `made`.
        unsafe {
            to.at(index).write_with(from.at(index).read_with(hints), hints);
            if block.rank() == 0 {
                made.at(row).write(policy.to_bits());
            }
        }
        row += 1;
    };
    each!(type P in [EvictLast, EvictNormal, EvictFirst, EvictUnchanged] {
        each!(type S in [EvictFirst, EvictUnchanged] {
            copy(Policy::fractional(P::default(), fraction, S::default()));
            copy(Policy::range(P::default(), from, from.len() / 2, S::default()));
        });
    });
    // SAFETY: the check passes the bits of an access property.
    copy(unsafe { raw::createpolicy_cvt(property) });
}

/// A value with padding, which moves in two 8-byte words.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Padded(pub u8, pub u64);

/// The typed accesses, between every kind of prefetch.
#[kernel(min_sm = 80)]
pub fn prefetched_copy(
    block: Block<256>,
    from: Global<[Padded]>,
    same: ReadOnly<[Padded]>,
    to: Global<[[Padded; 4]]>,
) {
    let index = block.global_index();
    let source = from.at(index);
    let target = to.at(index);
    let hints = Hints::new().l1(EvictLast).prefetch(Prefetch128);
    // SAFETY: nothing writes `from`, and each thread has its own item of `to`.
    unsafe {
        target.at(0).write_with(source.read_with(hints), Hints::new().l1(NoAllocate));
        source.prefetch(L1);
        target.prefetch(L2);
        source.prefetch_with(EvictLast);
        target.prefetch_with(EvictNormal);
        prefetch(&same.as_slice()[index], L1);
        prefetch(&same.as_slice()[index], L2);
        raw::prefetchu(Ptr::new(same.as_ptr().get()).cast());
        if block.rank() == 0 {
            // The second range starts and ends inside a line.
            from.reset_priority();
            to.subslice(1..to.len() - 1).reset_priority();
        }
        target.at(1).write(source.read_constant_with(hints));
        target.at(2).write(target.at(0).read_with(hints));
        target.at(3).write(same.get_with(index + 1, hints).unwrap_or(Padded(0, 0)));
    }
}
