//! The values that a strongly accessed element has had, and those of them that a thread may still see.

use std::ops::Range;

use fastrand::Rng;
use smallvec::SmallVec;

use crate::lanes::Mask;
use crate::memory::Region;
use crate::poison::Poison;
use crate::race::{Epoch, Provenance};

/// Older values are forgotten, which can hide an outcome but not invent one. So are those before a value
/// that very many warps have seen.
const MOST_VALUES: usize = 32;
const MOST_WITNESSES: usize = 256;

/// The bytes of an element, in parts of up to 8.
type Bits = [(u64, Poison); 2];

#[derive(Clone)]
pub struct Value {
    bits: Bits,
    pub provenance: Provenance,
    /// Its write, and the first read of it by each thread.
    witnesses: SmallVec<[Epoch; 2]>,
    /// Whether it was made from the value before it, so that no store can come between.
    is_update: bool,
}

pub struct Location {
    size: u8,
    /// In coherence order. Memory holds the last.
    pub values: Vec<Value>,
}

fn parts(offset: usize, size: u8) -> impl Iterator<Item = (usize, usize)> {
    let size = usize::from(size);
    (offset..offset + size).step_by(8).map(move |start| (start, size.min(8)))
}

impl Value {
    /// The value that an element has now.
    pub fn at(region: &Region, offset: usize, size: u8, provenance: Provenance) -> Self {
        let mut bits = Bits::default();
        for (bits, (start, size)) in bits.iter_mut().zip(parts(offset, size)) {
            *bits = (region.load(start, size), region.poison(start, size));
        }
        Self { bits, provenance, witnesses: SmallVec::new(), is_update: false }
    }

    pub fn put(&self, region: &mut Region, offset: usize, size: u8) {
        for (&(value, poison), (start, size)) in self.bits.iter().zip(parts(offset, size)) {
            region.store(start, size, value, poison);
        }
    }
}

impl Location {
    pub const LARGEST: usize = 16;

    pub fn new(size: u8, first: Value) -> Self {
        Self { size, values: vec![first] }
    }

    pub fn size(&self) -> usize {
        self.size.into()
    }

    pub fn latest(&self) -> usize {
        self.values.len() - 1
    }

    /// A thread cannot see past a value whose write, or a read of which, has come before.
    fn visible(&self, knows: impl Fn(Epoch) -> Mask) -> Range<usize> {
        let is_known = |value: &Value| value.witnesses.iter().any(|&epoch| knows(epoch) != 0);
        self.values[1..].iter().rposition(is_known).map_or(0, |index| index + 1)..self.values.len()
    }

    pub fn pick_to_read(&self, knows: impl Fn(Epoch) -> Mask, random: &mut Rng) -> usize {
        let visible = self.visible(knows);
        match random.u8(..4) {
            0 => visible.start,
            1 => self.latest(),
            _ => random.usize(visible),
        }
    }

    /// The value that a store comes right after. It may be overtaken by those that were made before it.
    pub fn pick_to_replace(&self, knows: impl Fn(Epoch) -> Mask, random: &mut Rng) -> usize {
        let index = if random.bool() { random.usize(self.visible(knows)) } else { self.latest() };
        index + self.values[index + 1..].iter().take_while(|value| value.is_update).count()
    }

    /// Notes that the one lane of `epoch` has read or written a value.
    pub fn witness(&mut self, index: usize, epoch: Epoch) {
        let witnesses = &mut self.values[index].witnesses;
        if index == 0
            || witnesses.iter().any(|it| it.warp == epoch.warp && it.lanes & epoch.lanes != 0)
        {
            return;
        }
        match witnesses.last_mut() {
            Some(last) if (last.warp, last.time) == (epoch.warp, epoch.time) => {
                last.lanes |= epoch.lanes
            }
            _ => witnesses.push(epoch),
        }
        if witnesses.len() > MOST_WITNESSES {
            self.values.drain(..index);
        }
    }

    pub fn insert_after(&mut self, index: usize, value: Value, writer: Epoch, is_update: bool) {
        let witnesses = SmallVec::from_slice(&[writer]);
        self.values.insert(index + 1, Value { witnesses, is_update, ..value });
        self.values.drain(..self.values.len().saturating_sub(MOST_VALUES));
    }
}
