//! Sorts a block's items, one digit at a time from the lowest.

use core::ops::Range;

use super::{Arrangement, RadixCounters, RadixRank, WarpStriped};
use crate::arch::{Sm70, Target};
use crate::block::Block;
use crate::mem::Shared;
use crate::unroll;

/// What [`radix_sort`] orders by: an integer, or a float in the order of [`f32::total_cmp`].
pub trait RadixKey: Copy + sealed::RadixKey {
    /// The number of its bits.
    const BITS: u32;

    /// The bits from `shift` up, of an unsigned number that sorts as this does.
    #[doc(hidden)]
    fn bits_from(self, shift: u32) -> u32;
}

mod sealed {
    pub trait RadixKey {}
}

macro_rules! keys {
    ($($($ty:ty)*: |$key:ident| $unsigned:expr;)*) => {$($(
        impl sealed::RadixKey for $ty {}

        impl RadixKey for $ty {
            const BITS: u32 = 8 * size_of::<$ty>() as u32;

            #[inline(always)]
            fn bits_from(self, shift: u32) -> u32 {
                let $key = self;
                ($unsigned >> shift) as u32
            }
        }
    )*)*};
}

keys! {
    u8 u16 u32 u64: |key| key;
    i8 i16 i32 i64: |key| (key ^ Self::MIN).cast_unsigned();
    f32 f64: |key| {
        let sign = (-0.0 as Self).to_bits();
        key.to_bits() ^ if key.is_sign_negative() { !0 } else { sign }
    };
}

/// Sorts the items of all threads by the `bits` of their `key`, in ascending order and stably.
/// Needs sm_70.
///
/// The items come and go in the arrangement [`WarpStriped<1>`]. Each digit takes a [`RadixRank`], a
/// trip through `exchange`, and four barriers. The whole block makes this call.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::{RadixCounters, radix_sort};
///
/// # #[kernel] fn radix_sort_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let counters = shared!(RadixCounters<2, 16>);
/// let exchange = shared!([(f32, u32); 64]).as_slice();
/// let own = (-(block.rank() as f32), block.rank());
/// // SAFETY: all threads pass this memory, and nothing else uses it.
/// let [(_, owner)] = unsafe { radix_sort(block, counters, exchange, [own], 0..32, |item| item.0) };
/// assert_eq!(owner, 63 - block.rank());
/// # }
/// # ptxkit_examples::simulate(radix_sort_example, 1, ());
/// ```
///
/// # Panics
/// If `exchange` cannot hold the items of all threads, or `bits` ends past the key's.
///
/// # Safety
/// All threads of the block pass the same `counters`, `exchange` and `bits`, and `key` gives the
/// same result each time that it is called with an item. The block passes a barrier between any
/// earlier use of the two pieces of memory and this call, and again between this call and any later
/// use.
#[doc(alias = "BlockRadixSort")]
#[inline(always)]
#[track_caller]
pub unsafe fn radix_sort<
    T: Copy,
    K: RadixKey,
    const THREADS: u32,
    const WARPS: usize,
    const DIGITS: usize,
    const N: usize,
>(
    block: Block<THREADS>,
    counters: Shared<RadixCounters<WARPS, DIGITS>>,
    exchange: Shared<[T]>,
    mut items: [T; N],
    bits: Range<u32>,
    key: impl Fn(T) -> K,
) -> [T; N]
where
    for<'gate> Target: Sm70,
{
    const { crate::mem::check_portable::<T>() }
    assert!(exchange.len() >= THREADS as usize * N, "`exchange` must hold all threads' items");
    assert!(bits.end <= K::BITS, "`bits` must lie inside the key");
    let mut shift = bits.start;
    while shift < bits.end {
        let mask = (1 << const { (DIGITS as u32).ilog2() }.min(bits.end - shift)) - 1;
        let digits = unroll!(for index in 0..N {
            key(items[index]).bits_from(shift) & mask
        });
        // SAFETY: the ranks are distinct and below the number of items. The barriers of `count` order
        // the last round's reads before these writes.
        unsafe {
            let ranking = RadixRank::count(block, counters, digits, |digit| digit);
            unroll!(for index in 0..N {
                exchange.get_unchecked(ranking.next(digits[index])).write(items[index]);
            });
            block.sync();
            items = unroll!(for index in 0..N {
                exchange.get_unchecked(WarpStriped::<1>.position::<THREADS, N>(block, index)).read()
            });
        }
        shift += const { (DIGITS as u32).ilog2() };
    }
    items
}
