//! A tile in shared memory, ordered by one digit.

use ptxkit::prelude::*;
use ptxkit::primitives::RadixRank;

use super::{Bits, Coding, DIGITS, Digit, Values};
use crate::runs::Direct;

/// With more lanes than this on one counter, votes are faster than atomics.
const CROWD: u32 = 8;

pub struct Staged<B, V, const THREADS: u32, const N: usize> {
    block: Block<THREADS>,
    rank: u32,
    digit: Digit,
    pub keys: Shared<[B]>,
    /// The values stay in their old order, and each key has its old place. That also shows a pair out of order.
    values: Shared<[V]>,
    origins: Shared<[u16]>,
    /// For each digit, what turns a place in the tile into a position in the target.
    pub offsets: Shared<[u32; DIGITS]>,
}

impl<B: Bits, V: Plain, const THREADS: u32, const N: usize> Staged<B, V, THREADS, N> {
    const LEN: usize = THREADS as usize * N;

    /// # Safety
    /// The dynamic shared memory has room for the tile, and `rank` is the caller's if it moves items.
    #[inline(always)]
    pub unsafe fn new(block: Block<THREADS>, rank: u32, digit: Digit) -> Self {
        let keys = block.dynamic_shared::<Packed<u32>>().as_ptr().cast::<B>();
        let values = keys.wrapping_add(Self::LEN).cast::<V>();
        let origins = values.wrapping_add(Self::LEN).cast::<u16>();
        // SAFETY: the caller's promise, and each part is a multiple of 16 bytes.
        unsafe {
            Self {
                block,
                rank,
                digit,
                keys: Shared::from_raw_parts(keys, Self::LEN),
                values: Shared::from_raw_parts(values, Self::LEN),
                origins: Shared::from_raw_parts(
                    origins,
                    if Values::<V>::EXIST { Self::LEN } else { 0 },
                ),
                offsets: shared!([u32; DIGITS]),
            }
        }
    }

    /// Copies the caller's share of `len` values, from the index `first` of the segment that begins at `start`.
    ///
    /// # Safety
    /// Those values exist, and are at least one.
    #[inline(always)]
    pub unsafe fn hold(&self, values: Values<V>, start: u32, first: u32, len: u32) {
        let place = |round: usize| self.rank + round as u32 * THREADS;
        // SAFETY: the caller's promise, and each place is one thread's.
        unsafe {
            let own: [V; N] = match values.are_indices() {
                true => unroll!(for round in 0..N {
                    values.read(true, start, first + place(round))
                }),
                false => unroll!(for round in 0..N {
                    values.read(false, start, first + place(round).min(len - 1))
                }),
            };
            unroll!(for round in 0..N {
                self.values.get_unchecked(place(round)).write(own[round])
            });
        }
    }

    /// Writes the caller's keys at their ranks.
    ///
    /// # Safety
    /// `ranking` has counted these keys, and has a barrier after earlier reads of the tile.
    #[inline(always)]
    pub unsafe fn place(&self, ranking: &RadixRank<DIGITS>, keys: [B; N], is_stable: bool) {
        let (warp, lane) = (self.block.warp(), self.rank % 32);
        let origin = self.rank / 32 * 32 * N as u32 + lane;
        // SAFETY: the ranks are distinct, and inside the tile.
        let put = |place: u32, index: usize| unsafe {
            self.keys.get_unchecked(place).write(keys[index]);
            if Values::<V>::EXIST {
                self.origins.get_unchecked(place).write((origin + 32 * index as u32) as u16);
            }
        };
        let digit = self.digit.anew(1);
        let first = digit.of(keys[0]);
        let crowd = warp.reduce(warp.partition_by(first).size(), Max);
        let differences = || keys.into_iter().fold(0, |bits, key| bits | (key ^ keys[0]).into());
        if crowd == 32 && warp.all(digit.of(B::truncate(differences())) == 0) {
            let start = warp.once(|| ranking.next_unordered(first)) + lane;
            unroll!(for index in 0..N {
                put(start + 32 * index as u32, index)
            });
        } else if is_stable || crowd > CROWD {
            unroll!(for index in 0..N {
                put(ranking.next(digit.of(keys[index])), index)
            });
        } else {
            let digit = self.digit.anew(2);
            unroll!(for index in 0..N {
                put(ranking.next_unordered(digit.of(keys[index])), index)
            });
        }
    }

    /// Copies the caller's share of the first `len` items to the targets, and tells whether one of them should
    /// precede the one before it. For keys alone, that goes by all bits up to this digit.
    ///
    /// # Safety
    /// A barrier follows the writes of the tile and the offsets, and those give each item a position of its
    /// own in the targets.
    #[inline(always)]
    pub unsafe fn write_out(
        &self,
        len: u32,
        coding: Coding<B>,
        keys: Global<[B]>,
        values: Global<[V]>,
    ) -> bool {
        let mut sees_disorder = false;
        // SAFETY: the caller's promise.
        unsafe {
            if len as usize == Self::LEN {
                unroll!(for round in 0..N {
                    let place = self.rank + round as u32 * THREADS;
                    let before = if round == 0 { place.saturating_sub(1) } else { place - 1 };
                    sees_disorder |= self.copy(place, before, coding, keys, values);
                });
            } else {
                for place in self.block.stride(len as usize).map(|place| place as u32) {
                    sees_disorder |=
                        self.copy(place, place.saturating_sub(1), coding, keys, values);
                }
            }
        }
        sees_disorder
    }

    /// # Safety
    /// As for [`write_out`](Self::write_out), and both places hold items.
    #[inline(always)]
    unsafe fn copy(
        &self,
        place: u32,
        before: u32,
        coding: Coding<B>,
        keys: Global<[B]>,
        values: Global<[V]>,
    ) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let (key, previous) =
                (self.keys.get_unchecked(place).read(), self.keys.get_unchecked(before).read());
            let offset = self.offsets.at(self.digit.of(key)).read();
            // Keys that nobody wrote may read differently here than they did in the histogram.
            let position = offset.wrapping_add(place).min(keys.len() as u32 - 1);
            keys.get_unchecked(position).put(coding.decode(key));
            if !Values::<V>::EXIST {
                let sorted_bits = B::truncate(!(u64::MAX << 8 << self.digit.shift));
                return previous & sorted_bits > key & sorted_bits;
            }
            let origin = self.origins.get_unchecked(place).read();
            values.get_unchecked(position).put(self.values.get_unchecked(u32::from(origin)).read());
            (self.origins.get_unchecked(before).read() > origin)
                & (self.digit.of(key ^ previous) == 0)
        }
    }
}
