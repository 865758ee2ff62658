//! An output whose places a counter hands out.

use core::fmt;

use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::block::Block;
use crate::launch::parameters;
use crate::mem::{Global, Plain};
use crate::operator::Sum;
use crate::order::Relaxed;
use crate::raw::proof;
use crate::scope::Gpu;
use crate::space::Ptr;
use crate::warp::{Collectives, Group};
use crate::{lane, unroll};

/// A buffer that threads append to, in no fixed order, and the count of its items.
///
/// The host passes `(&mut items, &mut count)`, where `count` is a buffer of one `usize`. Appending starts
/// at that count. A kernel that appends more than the buffer holds panics.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[kernel(safe)]
/// pub fn keep_even(block: Block<32>, input: &[u32], mut kept: Appender<u32>) {
///     let value = input.get(block.global_index()).copied().unwrap_or(1);
///     kept.push_if(block.warp(), value.is_multiple_of(2), value);
/// }
///
/// let module = ptxkit_examples::module();
/// let input = module.device().upload(&[1, 2, 3, 4])?;
/// let mut kept = module.device().alloc(4)?;
/// let mut count = module.device().zeroed(1)?;
/// module.run_blocks(keep_even, 1, (&input, (&mut kept, &mut count)))?;
/// assert_eq!(kept.slice(..count.to_vec()?[0]).to_vec()?, [2, 4]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Appender<T: Plain> {
    items: Global<[T]>,
    /// It has 64 bits, so no launch lasts until it gives a number for the second time.
    count: Global<Atomic<usize, Gpu>>,
}

parameters! {
    [T: Plain] Appender<T> = |start: *mut T, tail: [usize; 2]| Appender {
        items: Global::from_raw_parts(Ptr::new(start), tail[0]),
        count: Global::from_ptr(Ptr::new(core::ptr::with_exposed_provenance_mut(tail[1]))),
    };
}

#[ptxkit_macros::gate_methods]
impl<T: Plain> Appender<T>
where
    for<'gate> Target: Sm70,
{
    /// Threads that took their numbers from different counters could get the same one.
    #[inline(always)]
    fn require_agreement(&self, callers: u32) {
        proof::agreed(callers, self.count.as_ptr().get().addr() as u64);
    }

    /// Appends one item, with an atomic operation of its own.
    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, value: T) {
        // SAFETY: the counter gives each number once.
        unsafe { self.items.at(self.count.fetch_add(1, Relaxed)).write(value) };
    }

    /// Appends the values of the lanes that `keep`, together and in order, with one atomic operation. Every
    /// member of the group makes this call.
    #[inline(always)]
    #[track_caller]
    pub fn push_if(&mut self, group: impl Group, keep: bool, value: T) {
        self.require_agreement(group.caller_mask());
        if let Some(keepers) = group.filter(keep) {
            // SAFETY: as in `push`.
            unsafe { self.items.at(keepers.reserve_one(self.count)).write(value) };
        }
    }

    /// Appends those of the whole block's `values` that are `Some`, together and with one atomic operation.
    /// Every thread makes this call.
    ///
    /// They are in the order of their warps, then of their places in `values`, then of their lanes. So they
    /// keep the order of an input of which each warp has loaded `32 * N` items in a row.
    #[inline(always)]
    #[track_caller]
    pub fn extend<const N: usize, const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        values: [Option<T>; N],
    ) {
        self.require_agreement(proof::WHOLE_BLOCK);
        let warp = block.warp();
        let keepers = unroll!(for round in 0..N {
            warp.ballot(values[round].is_some())
        });
        let in_warp: u32 = keepers.iter().map(|lanes| lanes.len()).sum();
        let counts = block.scan(if warp.is_leader() { in_warp } else { 0 }, Sum);
        let start = block.once(|| self.count.fetch_add(counts.total as usize, Relaxed));

        let own_start = start.wrapping_add((counts.inclusive - in_warp) as usize);
        let own = self.items.subslice(own_start..own_start.wrapping_add(in_warp as usize));
        let mut next = 0;
        unroll!(for round in 0..N {
            if let Some(value) = values[round] {
                let slot = next + (keepers[round] & lane::mask_lt()).len();
                // SAFETY: the counter gave this warp one slot for each keeper, and this numbers them.
                unsafe { own.get_unchecked(slot).write(value) };
            }
            next += keepers[round].len();
        });
    }
}

impl<T: Plain> fmt::Debug for Appender<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Appender({:?})", self.items)
    }
}
