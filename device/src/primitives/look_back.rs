//! A scan over a grid's tiles in one pass: the decoupled look-back of Merrill and Garland.
//!
//! It has two levels. A tile publishes its total at once. The last of each 32 tiles publishes the total of
//! that group instead, and then the prefix up to it. Groups are always combined from left to right, so the
//! result does not depend on which prefix a tile finds.
//!
//! Every 32 bits of a value share an atomic word with a tag that says whether they belong to a total or a
//! prefix. So a value whose tags agree is whole, and relaxed accesses at the GPU's scope need no fence.

use core::marker::PhantomData;

use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::lane;
use crate::mem::Global;
use crate::operator::Operator;
use crate::order::Relaxed;
use crate::scope::Gpu;
use crate::warp::pack::map_words;
use crate::warp::{Collectives, Group, Shuffle, Warp};

const NOTHING: u32 = 0;
const TOTAL: u32 = 1;
const PREFIX: u32 = 2;

const GROUP: u32 = lane::COUNT;

/// The state that tiles share to learn what comes before them. Needs sm_70.
///
/// Only the values of `T` pass between tiles: the look-back orders no other memory.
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
    /// The number of claimed tiles, then a slot for each whole group, and then one for each other tile.
    state: Global<[Atomic<u64, Gpu>]>,
    value: PhantomData<T>,
}

impl<T: Shuffle> LookBack<T> {
    const WORDS: usize = {
        assert!(T::PARTS.words() > 0, "a look-back's value cannot be empty");
        T::PARTS.words()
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

impl<T: Shuffle> LookBack<T>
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
    /// `identity` changes no value that it is combined with. How the totals are grouped depends only on
    /// the number of the tile, so a sum of floats is the same on each run.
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
        let (group, place, lane) = (tile / GROUP, tile % GROUP, lane::id());
        let groups = ((self.state.len() - 1) / Self::WORDS / GROUP as usize) as u32;
        let (first_slot, is_last) = (groups.wrapping_add(group * (GROUP - 1)), place == GROUP - 1);
        // Each lane tests against its own tile, so it stays in bounds whatever others pass.
        let earlier = group.wrapping_sub(lane::COUNT - lane);
        let mut near = (if lane < place { NOTHING } else { TOTAL }, identity);
        let mut far = (if earlier < group { NOTHING } else { PREFIX }, identity);
        // SAFETY: the state has this tile, and so the slots of the earlier tiles and groups.
        unsafe {
            if !is_last {
                self.publish(warp, first_slot.wrapping_add(place), TOTAL, total);
            }
            while warp.any(near.0 == NOTHING) {
                if near.0 == NOTHING {
                    near = self.inspect(first_slot.wrapping_add(lane));
                }
            }
            let in_group = warp.reduce(near.1, operator);
            let of_group = operator.combine(in_group, total);
            if is_last {
                self.publish(warp, group, TOTAL, of_group);
            }
            // All tiles read the same few slots of groups, so none does before it has to.
            let nearest = loop {
                // What lies before the nearest prefix is part of it.
                let nearest = warp.ballot(far.0 == PREFIX).last();
                if let Some(nearest) =
                    nearest.filter(|_| warp.ballot(far.0 == NOTHING).last() < nearest)
                {
                    break nearest;
                }
                if far.0 != PREFIX {
                    far = self.inspect(earlier);
                }
            };
            let mut before_group = warp.shuffle(far.1, nearest);
            for later in nearest + 1..lane::COUNT {
                before_group = operator.combine(before_group, warp.shuffle(far.1, later));
            }
            if is_last {
                self.publish(warp, group, PREFIX, operator.combine(before_group, of_group));
            }
            operator.combine(before_group, in_group)
        }
    }

    /// # Safety
    /// The state has this slot.
    #[inline(always)]
    unsafe fn publish(self, warp: Warp, slot: u32, tag: u32, value: T) {
        if warp.is_leader() {
            let mut index = Self::words(slot as usize);
            map_words(
                Some(value),
                #[inline(always)]
                |bits| {
                    // SAFETY: the caller's promise.
                    let word = unsafe { self.state.get_unchecked(index) };
                    word.store(u64::from(tag) << 32 | u64::from(bits), Relaxed);
                    index += 1;
                    bits
                },
            );
        }
    }

    /// What a slot holds. A value that is half replaced counts as nothing.
    ///
    /// # Safety
    /// The state has this slot.
    #[inline(always)]
    unsafe fn inspect(self, slot: u32) -> (u32, T) {
        // The tags of a total and a prefix have no bit in common.
        let (mut index, mut tag) = (Self::words(slot as usize), TOTAL | PREFIX);
        let value = map_words(
            None,
            #[inline(always)]
            |_| {
                // SAFETY: the caller's promise.
                let both = unsafe { self.state.get_unchecked(index) }.load(Relaxed);
                (index, tag) = (index + 1, tag & (both >> 32) as u32);
                both as u32
            },
        );
        (tag, value)
    }
}
