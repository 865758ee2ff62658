//! Where a block's items go when they are ordered by one digit.
//!
//! Each warp counts its digits in a row of its own. One scan turns the counts into the place where
//! each warp's items with each digit start, and the warps then hand out places on their own.

use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::block::Block;
use crate::mem::Shared;
use crate::operator::Sum;
use crate::order::Relaxed;
use crate::scope::Cta;
use crate::warp::{Group, Warp};
use crate::{lane, raw, unroll};

/// The table of a `lop3` that flips its first operand. The compiler would move a `!` into the votes.
const NOT: u8 = !0xf0;

type Row<const DIGITS: usize> = [Atomic<u32, Cta>; DIGITS];

/// The counts of each warp, and the scratch memory of the scan.
type Fields<const WARPS: usize, const DIGITS: usize> = ([Row<DIGITS>; WARPS], [u32; WARPS]);

/// The shared memory of a [`RadixRank`] in a block of `WARPS` warps. It needs no initialising.
///
/// [`RadixRank`] has an example.
#[repr(C, align(16))]
pub struct RadixCounters<const WARPS: usize, const DIGITS: usize>(Fields<WARPS, DIGITS>);

const fn check_shape(threads: u32, warps: usize, digits: usize) {
    assert!(32 * warps == threads as usize, "the counters need one row for each warp");
    assert!(
        matches!(digits, 2..=256)
            && (digits as u32).is_power_of_two()
            && digits <= threads as usize,
        "the number of digits is a power of two from 2 to 256, and at most that of threads"
    );
}

/// The ranks of the items that have one digit.
///
/// [`RadixRank`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    /// How many of the block's items have a lower digit.
    pub start: u32,
    /// How many have this one.
    pub len: u32,
}

/// Ranks a block's items by a digit below `DIGITS`, a power of two from 2 to 256 and at most the
/// number of threads. Needs sm_70.
///
/// [`count`](Self::count) sees all digits. Then the threads ask for the rank of each item in turn.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::{Bucket, RadixCounters, RadixRank};
///
/// # #[kernel] fn radix_rank_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// // The even threads have the digit 0, and the odd ones have 1.
/// let digit = block.rank() % 2;
/// let counters = shared!(RadixCounters<2, 2>);
/// // SAFETY: all threads pass these counters, and nothing else uses them.
/// let ranking = unsafe { RadixRank::count(block, counters, [digit], |digit| digit) };
/// assert_eq!(ranking.next(digit), 32 * digit + block.rank() / 2);
/// if block.rank() == 1 {
///     assert_eq!(ranking.bucket(), Some(Bucket { start: 32, len: 32 }));
/// }
/// # }
/// # ptxkit_examples::simulate(radix_rank_example, 1, ());
/// ```
#[doc(alias("BlockRadixRank", "multisplit"))]
#[derive(Debug)]
pub struct RadixRank<const DIGITS: usize> {
    warp: Warp,
    row: Shared<Row<DIGITS>>,
    bucket: Option<Bucket>,
}

impl<const DIGITS: usize> RadixRank<DIGITS>
where
    for<'gate> Target: Sm70,
{
    /// Counts the `digit` of every thread's `items`, modulo `DIGITS`: `red.shared`, and three barriers. The whole
    /// block makes this call.
    ///
    /// # Safety
    /// All threads of the block pass the same `counters`. The block passes a barrier between any
    /// earlier use of that memory and this call. The result keeps using the memory, so the block
    /// also passes a barrier between its last call of `next` or `next_unordered` and any other use.
    #[inline(always)]
    pub unsafe fn count<T: Copy, const THREADS: u32, const WARPS: usize, const N: usize>(
        block: Block<THREADS>,
        counters: Shared<RadixCounters<WARPS, DIGITS>>,
        items: [T; N],
        digit: impl Fn(T) -> u32,
    ) -> Self {
        const { check_shape(THREADS, WARPS, DIGITS) }
        // SAFETY: the tuple is the struct's only field; the rest is the caller's promise.
        unsafe {
            let fields = Shared::<Fields<WARPS, DIGITS>>::from_ptr(counters.as_ptr().cast());
            let (rows, partials) = fields.fields();
            Self::count_in(block, rows, partials, items, digit)
        }
    }

    /// [`count`](Self::count) with its memory in two parts, for a kernel that is short of it.
    /// `partials` is free again when this returns.
    ///
    /// # Safety
    /// As for [`count`](Self::count), where `rows` and `partials` together take the place of
    /// `counters`.
    #[inline(always)]
    pub unsafe fn count_in<T: Copy, const THREADS: u32, const WARPS: usize, const N: usize>(
        block: Block<THREADS>,
        rows: Shared<[[Atomic<u32, Cta>; DIGITS]; WARPS]>,
        partials: Shared<[u32; WARPS]>,
        items: [T; N],
        digit: impl Fn(T) -> u32,
    ) -> Self {
        const { check_shape(THREADS, WARPS, DIGITS) }
        let warp = block.warp();
        let row = rows.at(block.warp_index());
        unroll!(for round in 0..8 {
            if let Some(counter) = row.get(32 * round as u32 + block.rank() % lane::COUNT) {
                counter.store(0, Relaxed);
            }
        });
        warp.sync();
        unroll!(for index in 0..N {
            row.at(digit(items[index]) % DIGITS as u32).store_add(1, Relaxed);
        });
        block.sync();

        let digit = block.rank() as usize;
        let mut len = 0;
        let mut in_lower_warps = [0; WARPS];
        if digit < DIGITS {
            in_lower_warps = unroll!(for index in 0..WARPS {
                let lower = len;
                len += rows.at(index).at(digit).load(Relaxed);
                lower
            });
        }
        // SAFETY: nothing else uses `partials` between the barrier above and the one below.
        let start = unsafe { block.scan_in(partials.as_slice(), len, Sum) }.inclusive - len;
        if digit < DIGITS {
            unroll!(for index in 0..WARPS {
                rows.at(index).at(digit).store(start + in_lower_warps[index], Relaxed);
            });
        }
        block.sync();
        Self { warp, row, bucket: (digit < DIGITS).then_some(Bucket { start, len }) }
    }

    /// The bucket of the digit that equals the caller's rank in the block, if there is such a digit.
    #[inline(always)]
    pub fn bucket(&self) -> Option<Bucket> {
        self.bucket
    }

    /// The rank of the caller's next item, whose digit was counted: a `vote.sync` for each bit.
    /// The whole warp makes this call.
    ///
    /// Items with one digit are ranked by warp, then by call, then by lane. So the ranking is stable
    /// for items in the arrangement [`WarpStriped<1>`](super::WarpStriped).
    #[inline(always)]
    pub fn next(&self, digit: u32) -> u32 {
        let mut others = 0;
        unroll!(for bit in 0..8 {
            if 1 << bit < DIGITS {
                // Only ptxas may know this mask: it then makes all the predicates in one instruction.
                let is_set = digit & raw::shl(1_u32, bit as u32) != 0;
                // With `!is_set` in here, ptxas 13.0 runs out of predicates and gives up.
                others |= self.warp.ballot(is_set).bits() ^ u32::from(is_set).wrapping_neg();
            }
        });
        let peers = raw::lop3::<NOT>(others, 0, 0);
        let counter = self.row.at(digit % DIGITS as u32);
        let start = counter.load(Relaxed);
        self.warp.sync();
        // All peers store the same value, which is cheaper than choosing one.
        counter.store(start + peers.count_ones(), Relaxed);
        self.warp.sync();
        start + (peers & lane::mask_lt().bits()).count_ones()
    }

    /// [`next`](Self::next) in one `atom.shared`, which leaves open the order of a warp's items that
    /// have the same digit. It is slow if many lanes do. A warp uses only one of the two.
    #[inline(always)]
    pub fn next_unordered(&self, digit: u32) -> u32 {
        self.row.at(digit % DIGITS as u32).fetch_add(1, Relaxed)
    }
}
