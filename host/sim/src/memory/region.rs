//! A run of bytes that knows which of its bits are undefined.

use std::ops::Range;

use bytemuck::allocation::try_zeroed_vec;

use crate::lanes::{self, Lanes, Mask, low_bits};
use crate::poison::{OriginId, Poison, UNWRITTEN};

#[derive(Clone, Default)]
pub struct Region {
    bytes: Vec<u8>,
    /// The undefined bits, exclusive-or `blank`. Zero is then the starting state either way, and
    /// untouched pages cost nothing.
    marks: Vec<u8>,
    blank: u64,
    /// One for each word; empty until poison is stored.
    origins: Vec<OriginId>,
}

#[inline(always)]
fn get(bytes: &[u8], offset: usize, size: usize) -> u64 {
    #[inline(always)]
    fn sized<const N: usize>(bytes: &[u8], offset: usize) -> u64 {
        let mut word = [0; 8];
        word[..N].copy_from_slice(&bytes[offset..offset + N]);
        u64::from_le_bytes(word)
    }
    match size {
        4 => sized::<4>(bytes, offset),
        8 => sized::<8>(bytes, offset),
        2 => sized::<2>(bytes, offset),
        _ => sized::<1>(bytes, offset),
    }
}

#[inline(always)]
fn set(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    let word = value.to_le_bytes();
    match size {
        4 => bytes[offset..offset + 4].copy_from_slice(&word[..4]),
        8 => bytes[offset..offset + 8].copy_from_slice(&word),
        2 => bytes[offset..offset + 2].copy_from_slice(&word[..2]),
        _ => bytes[offset] = word[0],
    }
}

/// Where each lane of a warp accesses a region.
#[derive(Clone, Copy)]
pub struct Spread<'a> {
    pub lanes: Mask,
    pub offsets: &'a [u32; 32],
    /// Added to every offset.
    pub skip: usize,
    pub size: usize,
}

impl Spread<'_> {
    /// Calls `act` with each lane, its offset and the size, in one loop for each size.
    #[inline(always)]
    fn for_each(self, mut act: impl FnMut(usize, usize, usize)) {
        let offset = |lane: usize| self.offsets[lane] as usize + self.skip;
        match self.size {
            4 => lanes::for_each(self.lanes, |lane| act(lane, offset(lane), 4)),
            8 => lanes::for_each(self.lanes, |lane| act(lane, offset(lane), 8)),
            2 => lanes::for_each(self.lanes, |lane| act(lane, offset(lane), 2)),
            _ => lanes::for_each(self.lanes, |lane| act(lane, offset(lane), 1)),
        }
    }
}

impl Region {
    /// Loads into the given lanes of `values`.
    pub fn gather(&self, spread: Spread, values: &mut Lanes) {
        let bytes = self.bytes.as_slice();
        spread.for_each(
            #[inline(always)]
            |lane, offset, size| values[lane] = get(bytes, offset, size),
        );
    }

    pub fn is_defined(&self, spread: Spread) -> bool {
        let marks = self.marks.as_slice();
        let blank = self.blank;
        let mut bits = 0;
        spread.for_each(
            #[inline(always)]
            |_, offset, size| bits |= get(marks, offset, size) ^ blank,
        );
        bits & low_bits(spread.size as u32 * 8) == 0
    }

    /// Stores defined values, and returns the lanes that changed memory.
    pub fn scatter(&mut self, spread: Spread, values: &Lanes) -> Mask {
        let bytes = self.bytes.as_mut_slice();
        let blank = self.blank;
        let mut changed = 0;
        let marks = &mut self.marks[..bytes.len()];
        spread.for_each(
            #[inline(always)]
            |lane, offset, size| {
                let value = values[lane] & low_bits(size as u32 * 8);
                changed |= Mask::from(get(bytes, offset, size) != value) << lane;
                set(bytes, offset, size, value);
                set(marks, offset, size, blank);
            },
        );
        changed
    }

    pub fn undefined(len: usize) -> Self {
        Self { bytes: vec![0; len], marks: vec![0; len], blank: u64::MAX, origins: Vec::new() }
    }

    /// Zeros or undefined bytes; `None` if the host is out of memory.
    pub fn try_new(len: usize, is_defined: bool) -> Option<Self> {
        let bytes = try_zeroed_vec(len).ok()?;
        let marks = try_zeroed_vec(len).ok()?;
        Some(Self {
            bytes,
            marks,
            blank: if is_defined { 0 } else { u64::MAX },
            origins: Vec::new(),
        })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { marks: vec![0; bytes.len()], bytes, blank: 0, origins: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn grow(&mut self, len: usize) {
        self.bytes.resize(len, 0);
        self.marks.resize(len, 0);
    }

    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    /// Makes the bytes defined, for the caller to fill.
    pub fn define(&mut self, range: Range<usize>) -> &mut [u8] {
        self.marks[range.clone()].fill(self.blank as u8);
        &mut self.bytes[range]
    }

    /// Makes whole words undefined.
    pub fn undefine(&mut self, range: Range<usize>, origin: OriginId) {
        self.marks[range.clone()].fill(!self.blank as u8);
        self.set_origin(range, origin);
    }

    /// Reads 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn load(&self, offset: usize, size: usize) -> u64 {
        get(&self.bytes, offset, size)
    }

    #[inline(always)]
    pub fn poison(&self, offset: usize, size: usize) -> Poison {
        let bits = (get(&self.marks, offset, size) ^ self.blank) & low_bits(size as u32 * 8);
        if bits == 0 {
            return Poison::NONE;
        }
        let word = (offset + bits.trailing_zeros() as usize / 8) / 4;
        Poison { bits, origin: self.origins.get(word).copied().unwrap_or(UNWRITTEN) }
    }

    /// Writes 1, 2, 4 or 8 bytes, and tells whether their value changed.
    #[inline(always)]
    pub fn store(&mut self, offset: usize, size: usize, value: u64, poison: Poison) -> bool {
        let mask = low_bits(size as u32 * 8);
        let changed = self.load(offset, size) != value & mask;
        set(&mut self.bytes, offset, size, value);
        set(&mut self.marks, offset, size, poison.bits ^ self.blank);
        if poison.bits & mask != 0 {
            self.set_origin(offset..offset + size, poison.origin);
        }
        changed
    }

    /// The undefined bytes of a range, each with its offset from the range's start.
    pub fn undefined_bytes(&self, range: Range<usize>) -> impl Iterator<Item = (usize, Poison)> {
        let start = range.start;
        let marks = self.marks[range].iter().enumerate();
        marks
            .filter(|&(_, &mark)| mark != self.blank as u8)
            .map(move |(index, _)| (index, self.poison(start + index, 1)))
    }

    /// A copy of a range, undefined bits included.
    pub fn extract(&self, range: Range<usize>) -> Self {
        let mut copy = Self::from_bytes(self.bytes[range.clone()].to_vec());
        copy.copy_poison(0, self, range);
        copy
    }

    /// Overwrites the bytes from `offset` with all of `source`.
    pub fn insert(&mut self, offset: usize, source: &Self) {
        self.copy(offset, source, 0..source.len());
    }

    /// Overwrites the bytes from `offset` with a range of `source`.
    pub fn copy(&mut self, offset: usize, source: &Self, range: Range<usize>) {
        self.define(offset..offset + range.len()).copy_from_slice(&source.bytes[range.clone()]);
        self.copy_poison(offset, source, range);
    }

    fn copy_poison(&mut self, offset: usize, source: &Self, range: Range<usize>) {
        for (index, poison) in source.undefined_bytes(range) {
            self.store(offset + index, 1, self.load(offset + index, 1), poison);
        }
    }

    #[cold]
    fn set_origin(&mut self, range: Range<usize>, origin: OriginId) {
        let words = self.len().div_ceil(4);
        if self.origins.is_empty() {
            if origin == UNWRITTEN {
                return;
            }
            self.origins = vec![UNWRITTEN; words];
        }
        self.origins.resize(words, UNWRITTEN);
        self.origins[range.start / 4..range.end.div_ceil(4)].fill(origin);
    }
}
