//! The state of a schedule that hunts, and its choices of who runs when.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::coherence::Location;
use crate::lanes::{self, Mask};
use crate::race::{HistoryKey, Sequence, WarpId};

pub struct Hunt {
    pub random: Rng,
    /// The strongly accessed elements of each region, by their offsets.
    pub locations: FxHashMap<HistoryKey, BTreeMap<usize, Location>>,
    pub sequence: Sequence,
    /// Off while the launch seems stuck, since a repeat is easier to see without chance.
    pub takes_chances: bool,
    /// Picks the warps that lag.
    salt: u64,
}

impl Hunt {
    pub fn new(seed: u64) -> Self {
        // The plain choices of the schedule come from the seed itself.
        let mut random = Rng::with_seed(seed).fork();
        let salt = random.u64(..);
        Self {
            random,
            locations: <_>::default(),
            sequence: <_>::default(),
            takes_chances: true,
            salt,
        }
    }

    /// Whether a warp misses this turn. One in four misses most of them, and so falls far behind.
    pub fn holds_back(&mut self, warp: WarpId) -> bool {
        let lags = Rng::with_seed(FxBuildHasher.hash_one((self.salt, warp))).u8(..4) == 0;
        self.takes_chances && self.random.u8(..16) < if lags { 15 } else { 4 }
    }

    /// Whether a turn ends after a strong access or a fence.
    pub fn switches(&mut self) -> bool {
        self.takes_chances && self.random.u8(..4) != 0
    }

    /// The lanes of a strand that stay behind in this turn.
    pub fn stragglers(&mut self, lanes: Mask) -> Mask {
        if !self.takes_chances || lanes.is_power_of_two() || self.random.u8(..4) != 0 {
            return 0;
        }
        let first = 1 << lanes::first(lanes);
        let some = match self.random.u8(..4) {
            0 => first,
            1 => !first,
            2 => Mask::MAX << self.random.u32(1..32),
            _ => self.random.u32(..),
        };
        if lanes & !some == 0 { 0 } else { lanes & some }
    }

    /// Forgets the earlier values of all elements that overlap the range.
    pub fn overwrite(&mut self, key: HistoryKey, range: Range<usize>) {
        if let Some(locations) = self.locations.get_mut(&key) {
            let near = range.start.saturating_sub(Location::LARGEST - 1)..range.end;
            locations.extract_if(near, |start, it| start + it.size() > range.start).for_each(drop);
        }
    }
}
