//! The accesses to one region that a later access could race with.

use std::ops::Range;

use super::crowd::Crowd;
use super::order::Released;
use super::{Access, Conflict, Effect, Epoch, Hazard, Kind, Observer, SiteId, ThreadId, Time};
use crate::lanes::Mask;

const PAGE_WORDS: usize = 256;

/// One bit for each byte of a word.
pub type Bytes = u8;

/// A weak access to some bytes of a word; to none, if it is absent.
#[derive(Clone, Copy, Default)]
struct Record {
    thread: ThreadId,
    time: Time,
    /// The site, above one bit for a write and four for the bytes.
    tag: u32,
}

impl Record {
    const BYTES: u32 = 0xf;
    const WRITES: u32 = 0x10;
    const SITE_SHIFT: u32 = 5;

    fn bytes(self) -> Bytes {
        (self.tag & Self::BYTES) as Bytes
    }

    fn writes(self) -> bool {
        self.tag & Self::WRITES != 0
    }

    fn site(self) -> SiteId {
        self.tag >> Self::SITE_SHIFT
    }

    fn kind(self) -> Kind {
        Kind::weak(if self.writes() { Effect::Write } else { Effect::Read })
    }

    fn epoch(self) -> Epoch {
        Epoch { warp: self.thread.warp(), lanes: 1 << self.thread.lane(), time: self.time }
    }

    /// What is still worth keeping after a new access; `None` if the two conflict.
    #[inline(always)]
    fn after(self, new: Self, access: &Access, observer: &Observer) -> Option<Self> {
        let without = |bytes: u32| Some(Self { tag: self.tag & !bytes, ..self });
        if self.bytes() == 0 || observer.is_past(self.thread.warp(), self.time) {
            return without(Self::BYTES);
        }
        if self.bytes() & new.bytes() == 0 {
            return Some(self);
        }
        let is_known = self.thread == new.thread || observer.knows(self.epoch()) != 0;
        if self.writes() && !new.writes() {
            if is_known && !access.is_non_coherent { Some(self) } else { None }
        } else if is_known {
            without(new.bytes().into())
        } else if new.writes() {
            None
        } else {
            Some(self)
        }
    }
}

/// Enough for most words: a write and a read, two reads, or a write to each half.
#[derive(Clone, Copy, Default)]
struct Cell([Record; 2]);

impl Cell {
    /// No record has this tag, since it has every bit of a site but no bytes.
    const CROWDED: u32 = !Record::BYTES;

    fn crowded(index: usize) -> Self {
        let marker = Record { time: index as u32, tag: Self::CROWDED, ..Record::default() };
        Self([marker, Record::default()])
    }

    fn crowd(&self) -> Option<usize> {
        (self.0[0].tag == Self::CROWDED).then_some(self.0[0].time as usize)
    }

    /// Records a weak access, unless it conflicts or two records are too few.
    #[inline(always)]
    fn try_record(&mut self, bytes: Bytes, access: &Access, observer: &Observer) -> bool {
        let writes = if access.kind.effect.writes() { Record::WRITES } else { 0 };
        let tag = access.site << Record::SITE_SHIFT | writes | u32::from(bytes);
        let new = Record { thread: observer.thread, time: observer.now, tag };
        let Some(older) = self.0[0].after(new, access, observer) else { return false };
        let Some(newer) = self.0[1].after(new, access, observer) else { return false };
        if newer.bytes() == 0 {
            self.0 = [older, new];
        } else if older.bytes() == 0 {
            self.0 = [newer, new];
        } else {
            // Whatever would race with the new read races with a sealed one too.
            return [older, newer].iter().any(|read| {
                !(new.writes() || read.writes())
                    && bytes & !read.bytes() == 0
                    && observer.topology.is_sealed(read.thread.warp(), read.time)
            });
        }
        true
    }
}

#[derive(Default)]
pub struct History {
    pages: Vec<Option<Box<[Cell; PAGE_WORDS]>>>,
    crowds: Vec<Crowd>,
    spare_crowds: Vec<usize>,
}

/// The bytes that an aligned access takes of each word that it touches.
fn bytes_of(offset: usize, size: u8) -> Bytes {
    ((1 << size.min(4)) - 1) << (offset % 4)
}

/// Each word that a range touches, with the first of its bytes there, and all of them.
fn words_of(range: Range<usize>) -> impl Iterator<Item = (usize, usize, Bytes)> {
    (range.start / 4..range.end.div_ceil(4)).map(move |word| {
        let (first, end) = (range.start.max(word * 4), range.end.min(word * 4 + 4));
        (word, first, bytes_of(first, (end - first) as u8))
    })
}

impl History {
    /// Checks one aligned element against earlier accesses, and records it.
    #[inline(always)]
    pub fn record(
        &mut self,
        offset: usize,
        access: &Access,
        observer: &Observer,
    ) -> Result<(), Conflict> {
        let bytes = bytes_of(offset, access.kind.size);
        if access.kind.size <= 4 {
            return self.record_word(offset / 4, bytes, access, observer);
        }
        let mut words = offset / 4..(offset + usize::from(access.kind.size)) / 4;
        words.try_for_each(|word| self.record_word(word, bytes, access, observer))
    }

    #[inline(always)]
    fn record_word(
        &mut self,
        word: usize,
        bytes: Bytes,
        access: &Access,
        observer: &Observer,
    ) -> Result<(), Conflict> {
        let cell = self.cell(word);
        let is_plain = cell.crowd().is_none() && access.kind.scope.is_none();
        if is_plain && cell.try_record(bytes, access, observer) {
            return Ok(());
        }
        self.record_in_crowd(word, bytes, access, observer)
    }

    /// Checks an asynchronous access against earlier ones, without recording it. A write still makes
    /// them needless. A conflict comes with its offset.
    pub fn inspect(
        &mut self,
        range: Range<usize>,
        access: &Access,
        observer: &Observer,
    ) -> Result<(), (Conflict, usize)> {
        for (word, first, bytes) in words_of(range) {
            let Some(Some(page)) = self.pages.get(word / PAGE_WORDS) else { continue };
            let cell = page[word % PAGE_WORDS];
            let is_in_the_way = |record: &Record| {
                record.bytes() & bytes != 0
                    && (record.writes() || access.kind.effect.writes())
                    && observer.knows(record.epoch()) == 0
            };
            if cell.crowd().is_none() && !cell.0.iter().any(is_in_the_way) {
                if access.kind.effect == Effect::Write {
                    self.cell(word).0.iter_mut().for_each(|record| record.tag &= !u32::from(bytes));
                }
                continue;
            }
            let index = self.crowd_of(word, observer);
            self.crowds[index]
                .admit(bytes, access, observer)
                .map_err(|conflict| (conflict, first))?;
            if self.crowds[index].is_empty() {
                self.spare_crowds.push(index);
                *self.cell(word) = Cell::default();
            }
        }
        Ok(())
    }

    /// An access in `range` of which `knows` lacks some lane, with its offset.
    pub fn find_unknown(
        &self,
        range: Range<usize>,
        mut knows: impl FnMut(Epoch) -> Mask,
    ) -> Option<(Conflict, usize)> {
        words_of(range).find_map(|(word, first, bytes)| {
            let cell = self.pages.get(word / PAGE_WORDS)?.as_ref()?[word % PAGE_WORDS];
            let conflict = match cell.crowd() {
                Some(index) => self.crowds[index].find_unknown(bytes, &mut knows)?,
                None => {
                    let is_unknown =
                        |it: &Record| it.bytes() & bytes != 0 && knows(it.epoch()) == 0;
                    let record = cell.0.into_iter().rev().find(is_unknown)?;
                    let thread = record.thread;
                    let site = record.site();
                    let kind = record.kind();
                    Conflict { hazard: Hazard::Race, thread, site, kind }
                }
            };
            Some((conflict, first))
        })
    }

    /// Adds more lanes to a weak read that two of their warp have just made, with the same view.
    pub fn repeat_read(
        &mut self,
        offset: usize,
        access: &Access,
        lanes: Mask,
        observer: &Observer,
    ) {
        let epoch = Epoch { warp: observer.thread.warp(), lanes, time: observer.now };
        let bytes = bytes_of(offset, access.kind.size);
        for word in offset / 4..(offset + usize::from(access.kind.size)).div_ceil(4) {
            let index = self.crowd_of(word, observer);
            self.crowds[index].add(access.kind, bytes, epoch, access.site, observer.topology);
        }
    }

    /// What the value of a strongly accessed element carries, if anything.
    pub fn released(&mut self, offset: usize, size: u8) -> Option<&mut Released> {
        let index = self.cell(offset / 4).crowd()?;
        self.crowds[index].released(bytes_of(offset, size))
    }

    /// The same for an element that was just written strongly, with room made if need be.
    pub fn released_or_default(&mut self, offset: usize, size: u8) -> &mut Released {
        let index = self.cell(offset / 4).crowd().expect("a strong access makes a crowd");
        self.crowds[index].released_or_default(bytes_of(offset, size))
    }

    #[inline(always)]
    fn cell(&mut self, word: usize) -> &mut Cell {
        let page = word / PAGE_WORDS;
        if page >= self.pages.len() {
            self.pages.resize_with(page + 1, || None);
        }
        &mut self.pages[page].get_or_insert_with(new_page)[word % PAGE_WORDS]
    }

    #[inline(never)]
    fn record_in_crowd(
        &mut self,
        word: usize,
        bytes: Bytes,
        access: &Access,
        observer: &Observer,
    ) -> Result<(), Conflict> {
        let index = self.crowd_of(word, observer);
        let crowd = &mut self.crowds[index];
        crowd.admit(bytes, access, observer)?;
        if crowd.is_empty() && access.kind.scope.is_none() {
            self.spare_crowds.push(index);
            let cell = self.cell(word);
            *cell = Cell::default();
            cell.try_record(bytes, access, observer);
        } else {
            let thread = observer.thread;
            let epoch =
                Epoch { warp: thread.warp(), lanes: 1 << thread.lane(), time: observer.now };
            crowd.add(access.kind, bytes, epoch, access.site, observer.topology);
        }
        Ok(())
    }

    /// The word's crowd, to which its records move if it has none yet.
    fn crowd_of(&mut self, word: usize, observer: &Observer) -> usize {
        let cell = *self.cell(word);
        if let Some(index) = cell.crowd() {
            return index;
        }
        let index = self.spare_crowds.pop().unwrap_or_else(|| {
            self.crowds.push(Crowd::default());
            self.crowds.len() - 1
        });
        for record in cell.0.into_iter().filter(|record| record.bytes() != 0) {
            let kind = record.kind();
            let site = record.site();
            self.crowds[index].add(kind, record.bytes(), record.epoch(), site, observer.topology);
        }
        *self.cell(word) = Cell::crowded(index);
        index
    }
}

#[cold]
fn new_page() -> Box<[Cell; PAGE_WORDS]> {
    Box::new([Cell::default(); PAGE_WORDS])
}
