//! A tile in shared memory, ordered by one digit.

use core::marker::PhantomData;

use ptxkit::__private::settled;
use ptxkit::prelude::*;
use ptxkit::primitives::RadixRank;

use super::{Bits, Coding, DIGITS, Digit, Values};
use crate::runs::Direct;

/// With more lanes than this on one counter, votes are faster than atomics.
const CROWD: u32 = 11;

/// The digit of each key that a thread has written, four to a word.
#[derive(Clone, Copy)]
pub struct Digits([u32; 8]);

/// The keys and then the values use the same memory.
pub const fn item_bytes<B, V>() -> usize {
    if size_of::<B>() > size_of::<V>() { size_of::<B>() } else { size_of::<V>() }
}

/// Moves a place within its 32, so that places a power of two apart lie in different banks.
#[inline(always)]
fn spread(place: u32) -> u32 {
    place ^ ((place >> 5 ^ place >> 10) % 32)
}

pub struct Staged<B, V, const THREADS: u32, const N: usize> {
    block: Block<THREADS>,
    rank: u32,
    digit: Digit,
    pub keys: Shared<[B]>,
    /// The old place of each key, which finds its value, and shows a pair out of order.
    origins: Shared<[u16]>,
    /// For each digit, what turns a place in the tile into a position in the target.
    pub offsets: Shared<[u32; DIGITS]>,
    values: PhantomData<V>,
}

impl<B: Bits, V: Plain, const THREADS: u32, const N: usize> Staged<B, V, THREADS, N> {
    const LEN: usize = THREADS as usize * N;

    /// # Safety
    /// The dynamic shared memory has room for the tile, and `rank` is the caller's if it moves items.
    #[inline(always)]
    pub unsafe fn new(block: Block<THREADS>, rank: u32, digit: Digit) -> Self {
        let keys = block.dynamic_shared::<Packed<u32>>().as_ptr().cast::<B>();
        let origins =
            keys.cast::<u8>().wrapping_add(Self::LEN * item_bytes::<B, V>()).cast::<u16>();
        // SAFETY: the caller's promise, and each part is a multiple of 16 bytes.
        unsafe {
            Self {
                block,
                rank,
                digit,
                keys: Shared::from_raw_parts(keys, Self::LEN),
                values: PhantomData,
                origins: Shared::from_raw_parts(
                    origins,
                    if Values::<V>::EXIST { Self::LEN } else { 0 },
                ),
                offsets: shared!([u32; DIGITS]),
            }
        }
    }

    /// The caller's place in the tile, in each round of writing it out.
    #[inline(always)]
    fn own_place(&self, round: usize) -> u32 {
        self.rank + round as u32 * THREADS
    }

    /// Loads the caller's share of `len` values, from the index `first` of the segment that begins at `start`.
    ///
    /// # Safety
    /// Those values exist, and are at least one.
    #[inline(always)]
    pub unsafe fn load_values(
        &self,
        values: Values<V>,
        start: u32,
        first: u32,
        len: u32,
    ) -> [V; N] {
        // SAFETY: the caller's promise.
        unsafe {
            if values.are_indices() {
                return unroll!(for round in 0..N {
                    values.read(true, start, first + self.own_place(round))
                });
            }
            let tile = values.source.items().subslice(start + first..).as_ptr();
            let (own, reach) =
                (tile.wrapping_add(self.rank as usize), len.saturating_sub(self.rank));
            unroll!(for round in 0..N {
                match round as u32 * THREADS < reach {
                    true => Global::from_ptr(own.wrapping_add(round * THREADS as usize)).fetch(),
                    false => core::mem::zeroed(),
                }
            })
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

    /// Calls `visit` with each round in which the caller has one of the first `len` places.
    #[inline(always)]
    fn rounds(&self, len: u32, mut visit: impl FnMut(usize)) {
        if len as usize == Self::LEN {
            // With no branch between them, the rounds overlap.
            unroll!(for round in 0..N {
                visit(round)
            });
            return;
        }
        if !Values::<V>::EXIST {
            return (0..len.saturating_sub(self.rank).div_ceil(THREADS) as usize).for_each(visit);
        }
        // The digits are in registers, so each round must be a constant.
        let reach = len.saturating_sub(self.rank);
        unroll!(for round in 0..N {
            if round as u32 * THREADS < reach {
                visit(round);
            }
        });
    }

    /// Where the item at the caller's place in this round goes.
    ///
    /// # Safety
    /// A barrier follows the writes of the offsets.
    #[inline(always)]
    unsafe fn target<T: Plain>(&self, targets: Global<[T]>, round: usize, digit: u32) -> Global<T> {
        // SAFETY: the caller's promise, and a sort that has a tile has an item.
        unsafe {
            let position = self.offsets.at(digit).read().wrapping_add(self.own_place(round));
            // Keys that nobody wrote may read differently here than they did in the histogram.
            targets.get_unchecked(position.min(targets.len() as u32 - 1))
        }
    }

    /// Copies the caller's share of the first `len` keys to the target, and tells whether one of them should
    /// precede the one before it. For keys alone, that goes by all bits up to this digit.
    ///
    /// # Safety
    /// A barrier follows the writes of the tile and the offsets, and those give each key a position of its
    /// own in the target.
    #[inline(always)]
    pub unsafe fn write_keys(
        &self,
        len: u32,
        coding: Coding<B>,
        sorted: Global<[B]>,
    ) -> (bool, Digits) {
        let (mut sees_disorder, mut digits) = (false, Digits([0; _]));
        let sorted_bits = B::truncate(!(u64::MAX << 8 << self.digit.shift));
        // SAFETY: the caller's promise.
        self.rounds(
            len,
            #[inline(always)]
            |round| unsafe {
                let place = self.own_place(round);
                let before = if round == 0 { place.saturating_sub(1) } else { place - 1 };
                let (key, previous) =
                    (self.keys.get_unchecked(place).read(), self.keys.get_unchecked(before).read());
                let digit = self.digit.of(key);
                self.target(sorted, round, digit).put(coding.decode(key));
                sees_disorder |= if Values::<V>::EXIST {
                    digits.0[round / 4] = settled(digits.0[round / 4] | digit << (round % 4 * 8));
                    let origin = |place: u32| self.origins.get_unchecked(place).read();
                    (origin(before) > origin(place)) & (self.digit.of(key ^ previous) == 0)
                } else {
                    previous & sorted_bits > key & sorted_bits
                };
            },
        );
        (sees_disorder, digits)
    }

    /// Puts the values where the keys were, and copies them to where their keys went.
    ///
    /// # Safety
    /// The whole block makes this call, with a barrier after [`write_keys`](Self::write_keys).
    #[inline(always)]
    pub unsafe fn write_values(&self, len: u32, own: [V; N], digits: Digits, targets: Global<[V]>) {
        // SAFETY: the caller's promise, and an origin is a place in the tile.
        unsafe {
            let values = Shared::<[V]>::from_raw_parts(self.keys.as_ptr().cast(), Self::LEN);
            unroll!(for round in 0..N {
                values.get_unchecked(spread(self.own_place(round))).write(own[round])
            });
            self.block.sync();
            self.rounds(
                len,
                #[inline(always)]
                |round| {
                    let origin = self.origins.get_unchecked(self.own_place(round)).read();
                    let value = values.get_unchecked(spread(origin.into())).read();
                    self.target(targets, round, digits.0[round / 4] >> (round % 4 * 8) & 255)
                        .put(value);
                },
            );
        }
    }
}
