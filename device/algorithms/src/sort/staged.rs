//! A tile in shared memory, ordered by one byte.

use ptxkit::prelude::*;
use ptxkit::primitives::RadixRank;

use super::{DIGITS, byte_of};

pub const WARPS: usize = 16;
pub const THREADS: u32 = 32 * WARPS as u32;
/// With more lanes than this on one counter, votes are faster than atomics.
const CROWD: u32 = 8;

/// The keys, or the values. The source is no `ReadOnly`, since a pass may start while the one before
/// it still writes there.
#[derive(Clone, Copy)]
pub struct Column {
    pub source: Global<[u32]>,
    pub target: Global<[u32]>,
}

/// What a tile holds for each key: `u32`, or `u64` with the value in the upper half.
pub trait Entry: Copy + Into<u64> {
    fn of(key: u32, value: u32) -> Self;
}

impl Entry for u32 {
    #[inline(always)]
    fn of(key: u32, _: u32) -> Self {
        key
    }
}

impl Entry for u64 {
    #[inline(always)]
    fn of(key: u32, value: u32) -> Self {
        u64::from(value) << 32 | u64::from(key)
    }
}

pub struct Staged<E, const N: usize> {
    pub block: Block<THREADS>,
    pub byte: u32,
    pub entries: Shared<[[E; THREADS as usize]; N]>,
    /// For each digit, what turns a place in the tile into a position in the target.
    pub offsets: Shared<[u32; DIGITS]>,
}

impl<E: Entry, const N: usize> Staged<E, N> {
    /// # Safety
    /// `place` is inside the tile.
    #[inline(always)]
    unsafe fn entry(&self, place: u32) -> Shared<E> {
        // SAFETY: the caller's promise.
        unsafe { Shared::from_ptr(self.entries.as_ptr().cast::<E>().wrapping_add(place as usize)) }
    }

    /// Writes the caller's keys and values at their ranks.
    ///
    /// # Safety
    /// `ranking` has counted these keys, and has a barrier after earlier reads of the tile.
    #[inline(always)]
    pub unsafe fn place(
        &self,
        ranking: &RadixRank<DIGITS>,
        keys: [u32; N],
        values: [u32; N],
        is_stable: bool,
    ) {
        let (warp, byte) = (self.block.warp(), self.byte);
        let is_crowded = || warp.any(warp.partition_by(byte_of::<1>(keys[0], byte)).size() > CROWD);
        // SAFETY: the ranks are distinct, and inside the tile.
        let put = |place, index: usize| unsafe {
            self.entry(place).write(E::of(keys[index], values[index]))
        };
        if is_stable || is_crowded() {
            unroll!(for index in 0..N {
                put(ranking.next(byte_of::<1>(keys[index], byte)), index)
            });
        } else {
            unroll!(for index in 0..N {
                put(ranking.next_unordered(byte_of::<2>(keys[index], byte)), index)
            });
        }
    }

    /// Copies the caller's share of the first `len` entries to the targets. For a whole tile of keys
    /// alone, it tells whether one of them is less than the one before, in the bytes up to this.
    ///
    /// # Safety
    /// A barrier follows the writes of the entries and the offsets, and those give each entry a
    /// position of its own in the targets.
    #[inline(always)]
    pub unsafe fn write_out(&self, len: usize, keys: Column, values: Option<Column>) -> bool {
        // Keys that nobody wrote may read differently here than they did in the histogram.
        let last = keys.target.len() as u32 - 1;
        // SAFETY: the caller's promise.
        let copy = |place: u32| unsafe {
            let entry: u64 = self.entry(place).read().into();
            let offset = self.offsets.at(byte_of::<0>(entry as u32, self.byte)).read();
            let position = offset.wrapping_add(place).min(last);
            keys.target.get_unchecked(position).write(entry as u32);
            if let Some(values) = values {
                values.target.get_unchecked(position).write((entry >> 32) as u32);
            }
            entry as u32
        };
        if len < THREADS as usize * N {
            self.block.stride(len).for_each(|place| _ = copy(place as u32));
            return false;
        }
        let (sorted_bits, mut sees_disorder) = (u32::MAX >> (24 - 8 * (self.byte % 4)), false);
        unroll!(for round in 0..N {
            let place = self.block.rank() + round as u32 * THREADS;
            let key = copy(place);
            if values.is_none() {
                let before = if round == 0 { place.saturating_sub(1) } else { place - 1 };
                // SAFETY: the caller's promise.
                let previous = unsafe { self.entry(before).read() }.into() as u32;
                sees_disorder |= previous & sorted_bits > key & sorted_bits;
            }
        });
        sees_disorder
    }
}
