//! The weak accesses to one word, in as little room as they can take.

use smallvec::SmallVec;

use super::{Access, Conflict, Effect, Epoch, Hazard, Kind, Observer, SiteId, ThreadId, Time};

/// One bit for each byte of a word.
pub type Bytes = u8;

/// A weak access to some bytes of a word; to none, if it is absent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Record {
    thread: ThreadId,
    time: Time,
    /// The site, above two bits for the packing, one for a write and four for the bytes.
    tag: u32,
}

/// Records of one thread each, oldest first.
pub type Records = SmallVec<[Record; 8]>;

impl Record {
    const BYTES: u32 = 0xf;
    const WRITES: u32 = 0x10;
    /// If not 0, neighbouring threads took 1 or 2 bytes each, and `thread` would have had the first.
    /// With both bits set it is no access, but an [`Overflow`].
    const PACKING: u32 = 0x60;
    const PACKING_SHIFT: u32 = 5;
    const SITE_SHIFT: u32 = 7;

    #[inline(always)]
    pub fn new(bytes: Bytes, access: &Access, observer: &Observer) -> Self {
        let writes = if access.kind.effect.writes() { Self::WRITES } else { 0 };
        let tag = access.site << Self::SITE_SHIFT | writes | u32::from(bytes);
        Self { thread: observer.thread, time: observer.now, tag }
    }

    /// The same access by another thread.
    #[inline(always)]
    pub fn by(self, thread: ThreadId) -> Self {
        Self { thread, ..self }
    }

    /// Whether no access of the observer's block can still race with it.
    #[inline(always)]
    fn is_spent(self, observer: &Observer) -> bool {
        self.bytes() == 0 || observer.is_past(self.thread.warp(), self.time)
    }

    pub fn bytes(self) -> Bytes {
        (self.tag & Self::BYTES) as Bytes
    }

    pub fn without(self, bytes: Bytes) -> Self {
        Self { tag: self.tag & !u32::from(bytes), ..self }
    }

    pub fn writes(self) -> bool {
        self.tag & Self::WRITES != 0
    }

    pub fn site(self) -> SiteId {
        self.tag >> Self::SITE_SHIFT
    }

    pub fn kind(self) -> Kind {
        Kind::weak(if self.writes() { Effect::Write } else { Effect::Read })
    }

    pub fn epoch(self) -> Epoch {
        Epoch { warp: self.thread.warp(), lanes: 1 << self.thread.lane(), time: self.time }
    }

    pub fn conflict(self) -> Conflict {
        Conflict { hazard: Hazard::Race, thread: self.thread, site: self.site(), kind: self.kind() }
    }

    /// Whether whatever would race with the new read races with this one too.
    pub fn stands_for(self, new: Self, observer: &Observer) -> bool {
        !(new.writes() || self.writes())
            && new.bytes() & !self.bytes() == 0
            && observer.topology.is_sealed(self.thread.warp(), self.time)
    }

    /// As a part of a packed record, if it is of one byte or of two.
    fn packed(self) -> Option<Self> {
        let (size, part) = match self.bytes() {
            bytes @ (1 | 2 | 4 | 8) => (1, bytes.trailing_zeros()),
            bytes @ (3 | 12) => (2, bytes.trailing_zeros() / 2),
            _ => return None,
        };
        let thread = ThreadId(self.thread.0.wrapping_sub(part));
        Some(Self { thread, tag: self.tag | size << Self::PACKING_SHIFT, ..self })
    }

    pub fn unpack_into(self, records: &mut Records) {
        let (size, parts) = match (self.tag & Self::PACKING) >> Self::PACKING_SHIFT {
            0 => (4, 1),
            size => (size, 4 / size),
        };
        for part in 0..parts {
            let bytes = self.tag & ((1 << size) - 1) << (part * size);
            let thread = ThreadId(self.thread.0.wrapping_add(part));
            if bytes != 0 {
                records.push(Self {
                    thread,
                    tag: self.tag & !(Self::PACKING | Self::BYTES) | bytes,
                    ..self
                });
            }
        }
    }

    /// What is still worth keeping after a new access; `None` if the two conflict.
    #[inline(always)]
    pub fn after(self, new: Self, access: &Access, observer: &Observer) -> Option<Self> {
        if self.is_spent(observer) {
            return Some(self.without(Self::BYTES as Bytes));
        }
        if self.bytes() & new.bytes() == 0 {
            return Some(self);
        }
        let is_known = self.thread == new.thread || observer.knows(self.epoch()) != 0;
        if self.writes() && !new.writes() {
            if is_known && !access.is_non_coherent { Some(self) } else { None }
        } else if is_known {
            Some(self.without(new.bytes()))
        } else if new.writes() {
            None
        } else {
            Some(self)
        }
    }
}

/// Joins the records of neighbouring threads that did the same to neighbouring bytes.
pub fn pack(records: &mut Records) {
    let mut kept = 0;
    for index in 0..records.len() {
        let record = records[index].packed().unwrap_or(records[index]);
        let all = Record::BYTES as Bytes;
        match records[..kept].iter_mut().find(|other| other.without(all) == record.without(all)) {
            Some(other) => other.tag |= record.tag,
            None => (records[kept], kept) = (record, kept + 1),
        }
    }
    records.truncate(kept);
}

/// Where the rest of a word's history is.
#[derive(Clone, Copy)]
pub enum Overflow {
    /// Three more records.
    Annex(usize),
    Crowd(usize),
}

/// Enough for most words: a write and a read, two reads, or a write to each half.
#[derive(Clone, Copy, Default)]
pub struct Cell(pub [Record; 2]);

impl Cell {
    pub fn overflowing(overflow: Overflow, record: Record) -> Self {
        let (index, kind) = match overflow {
            Overflow::Annex(index) => (index, 0),
            Overflow::Crowd(index) => (index, Record::WRITES),
        };
        Self([
            Record { time: index as u32, tag: Record::PACKING | kind, ..Record::default() },
            record,
        ])
    }

    #[inline(always)]
    pub fn overflow(&self) -> Option<Overflow> {
        let marker = self.0[0];
        let kind = if marker.writes() { Overflow::Crowd } else { Overflow::Annex };
        (marker.tag & Record::PACKING == Record::PACKING).then(|| kind(marker.time as usize))
    }

    /// Whether it is just two records of one thread each.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        (self.0[0].tag | self.0[1].tag) & Record::PACKING == 0
    }

    /// Whether it holds nothing that an access of the observer's block can race with.
    #[inline(always)]
    pub fn is_spent(&self, observer: &Observer) -> bool {
        self.is_plain() && self.0[1].is_spent(observer) && self.0[0].is_spent(observer)
    }

    /// Records a weak access in a plain cell, unless it conflicts or two records are too few.
    #[inline(always)]
    pub fn try_record(&mut self, new: Record, access: &Access, observer: &Observer) -> bool {
        let Some(older) = self.0[0].after(new, access, observer) else { return false };
        let Some(newer) = self.0[1].after(new, access, observer) else { return false };
        if newer.bytes() == 0 {
            self.0 = [older, new];
        } else if older.bytes() == 0 {
            self.0 = [newer, new];
        } else {
            return older.stands_for(new, observer) || newer.stands_for(new, observer);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_loses_no_access() {
        let mut random = fastrand::Rng::with_seed(17);
        let by_byte = |records: &Records| {
            let bytes = records.iter().flat_map(|it| (0..4).map(move |byte| (it, 1 << byte)));
            let taken = bytes.filter(|(it, byte)| it.bytes() & byte != 0);
            std::collections::BTreeSet::from_iter(
                taken.map(|(it, byte)| (it.thread.0, it.time, it.writes(), byte)),
            )
        };
        let mut saved = 0;
        for _ in 0..5000 {
            let record = |_| Record {
                thread: ThreadId(random.u32(..4)),
                time: random.u32(..2),
                tag: random.u32(..32),
            };
            let records: Records = (0..6).map(record).collect();
            let (mut packed, mut unpacked) = (records.clone(), Records::new());
            pack(&mut packed);
            packed.iter().for_each(|record| record.unpack_into(&mut unpacked));
            assert_eq!(by_byte(&unpacked), by_byte(&records));
            saved += records.len() - packed.len();
        }
        assert!(saved > 0);
    }
}
