//! A scan over a grid's tiles in one pass: the decoupled look-back of Merrill and Garland.
//!
//! A tile publishes its own total at once, and its inclusive prefix when it knows that. Every 32 bits
//! of a value share an atomic word with a tag that says which of the two they belong to. So a value
//! whose tags agree is whole, and relaxed accesses at the GPU's scope need no fence.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::mem::{Global, Plain};
use crate::operator::Operator;
use crate::order::Relaxed;
use crate::scope::Gpu;
use crate::warp::{Collectives, Group, Shuffle, Warp};
use crate::{lane, unroll};

const NOTHING: u32 = 0;
const TOTAL: u32 = 1;
const PREFIX: u32 = 2;

const MAX_WORDS: usize = 8;

/// The state that tiles share to learn what comes before them. Needs sm_70.
///
/// A `T` has no padding, and 4 to 32 bytes in whole words. Only these values pass between tiles: the
/// look-back orders no other memory.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::primitives::LookBack;
///
/// /// The host zeroes `state`, which has `LookBack::<f32>::words(blocks)` items.
/// #[kernel]
/// pub fn running_max(block: Block<32>, data: Global<[f32]>, state: Global<[Atomic<u64, Gpu>]>) {
///     let (warp, tiles) = (block.warp(), LookBack::new(state));
///     let tile = warp.once(|| tiles.claim());
///     let item = data.at(32 * tile + lane::id());
///     // SAFETY: each tile is claimed once.
///     let own = warp.scan(unsafe { item.read() }, Max).inclusive;
///     let before = tiles.prefix(warp, tile, warp.shuffle(own, 31), f32::NEG_INFINITY, Max);
///     // SAFETY: as above.
///     unsafe { item.write(before.max(own)) };
/// }
///
/// # use ptxkit_examples::simulate;
/// let mut data = [0.0; 96];
/// data[40] = 7.0;
/// simulate(running_max, 3, (&mut data, &mut [0; LookBack::<f32>::words(3)]));
/// assert_eq!([data[39], data[40], data[95]], [0.0, 7.0, 7.0]);
/// ```
#[doc(alias("ScanTileState", "TilePrefixCallbackOp", "decoupled_look_back"))]
#[derive(Clone, Copy, Debug)]
pub struct LookBack<T> {
    /// The number of claimed tiles, and then the words of each tile.
    state: Global<[Atomic<u64, Gpu>]>,
    value: PhantomData<T>,
}

impl<T: Plain + Shuffle> LookBack<T> {
    const WORDS: usize = {
        let words = size_of::<T>() / 4;
        let fits = size_of::<T>().is_multiple_of(4) && matches!(words, 1..=MAX_WORDS);
        assert!(fits && !T::HAS_PADDING, "a look-back's value is 1 to 8 words with no padding");
        words
    };

    /// The length of the state for this many tiles.
    pub const fn words(tiles: usize) -> usize {
        1 + tiles * Self::WORDS
    }

    /// Uses `state`, which was all zeros when the scan began.
    #[inline(always)]
    pub fn new(state: Global<[Atomic<u64, Gpu>]>) -> Self {
        // A wrong `T` is reported here, at the user's line.
        let _ = Self::WORDS;
        Self { state, value: PhantomData }
    }
}

impl<T: Plain + Shuffle> LookBack<T>
where
    for<'gate> Target: Sm70,
{
    /// Takes the next tile that no block has yet, counting from 0: `atom.add`. One thread of a
    /// block makes this call for each tile.
    ///
    /// Use this number, and not the block's index. A tile waits for all earlier tiles, and a
    /// claimed tile belongs to a block that is already running. Blocks start in no promised order,
    /// so a scan that waited for blocks with lower indices could hang.
    ///
    /// # Panics
    /// If the state is empty.
    #[inline(always)]
    #[track_caller]
    pub fn claim(self) -> u32 {
        self.state.at(0).fetch_add(1, Relaxed) as u32
    }

    /// Publishes the `total` of `tile`, waits for earlier tiles, and gives their combined totals:
    /// `st.relaxed.gpu` and `ld.relaxed.gpu`. One warp makes this call for each claimed tile, in the
    /// order of its block's claims, and all lanes pass the same arguments.
    ///
    /// `identity` changes no value that it is combined with. How the totals are grouped depends on
    /// timing, so a sum of floats can differ from run to run.
    ///
    /// # Panics
    /// If the state is too short for this tile.
    #[inline(always)]
    #[track_caller]
    pub fn prefix(
        self,
        warp: Warp,
        tile: u32,
        total: T,
        identity: T,
        operator: impl Operator<T>,
    ) -> T {
        assert!(Self::words(tile as usize + 1) <= self.state.len(), "the state has no such tile");
        let mut prefix = identity;
        let mut end = tile;
        // SAFETY: the state has this tile, and so the earlier ones.
        unsafe {
            self.publish(warp, tile, TOTAL, total);
            loop {
                // Each lane tests against its own tile, so it stays in bounds whatever others pass.
                let earlier = end.wrapping_sub(lane::COUNT - lane::id());
                let (tag, value) =
                    if earlier < tile { self.inspect(earlier) } else { (PREFIX, identity) };
                // What lies before the nearest prefix is part of it.
                let prefixes = warp.ballot(tag == PREFIX);
                let is_needed = (prefixes & lane::mask_gt()).is_empty();
                if warp.any(is_needed && tag == NOTHING) {
                    continue;
                }
                let window = warp.reduce(if is_needed { value } else { identity }, operator);
                prefix = operator.combine(window, prefix);
                if !prefixes.is_empty() {
                    break;
                }
                end = end.wrapping_sub(lane::COUNT);
            }
            self.publish(warp, tile, PREFIX, operator.combine(prefix, total));
        }
        prefix
    }

    /// # Safety
    /// The state has this tile.
    #[inline(always)]
    unsafe fn publish(self, warp: Warp, tile: u32, tag: u32, value: T) {
        if warp.is_leader() {
            unroll!(for word in 0..MAX_WORDS {
                if word < Self::WORDS {
                    // SAFETY: the caller's promise, and a `T` is whole words of data.
                    unsafe {
                        let bits = (&raw const value).cast::<u32>().add(word).read_unaligned();
                        let slot = self.state.get_unchecked(Self::words(tile as usize) + word);
                        slot.store(u64::from(tag) << 32 | u64::from(bits), Relaxed);
                    }
                }
            });
        }
    }

    /// What a tile has published. A value that is half replaced counts as nothing.
    ///
    /// # Safety
    /// The state has this tile.
    #[inline(always)]
    unsafe fn inspect(self, tile: u32) -> (u32, T) {
        let mut tag = NOTHING;
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the caller's promise. The words fill the value, and any bits are a `T`.
        unsafe {
            unroll!(for word in 0..MAX_WORDS {
                if word < Self::WORDS {
                    let slot = self.state.get_unchecked(Self::words(tile as usize) + word);
                    let both = slot.load(Relaxed);
                    value.as_mut_ptr().cast::<u32>().add(word).write_unaligned(both as u32);
                    let own_tag = (both >> 32) as u32;
                    tag = if word == 0 || own_tag == tag { own_tag } else { NOTHING };
                }
            });
            (tag, value.assume_init())
        }
    }
}
