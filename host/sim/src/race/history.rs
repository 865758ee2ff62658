//! The accesses to one region that a later access could race with.

use std::ops::Range;

use super::crowd::Crowd;
use super::order::Released;
use super::record::{self, Bytes, Cell, Overflow, Record, Records};
use super::{Access, Conflict, Effect, Epoch, Observer};
use crate::lanes::{self, Mask};

const PAGE_WORDS: usize = 256;

/// A region of global or shared memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum HistoryKey {
    Global { slot: usize },
    Shared { block: u32, variable: usize },
}

/// Values with numbers, which are used again.
#[derive(Default)]
struct Pool<T> {
    items: Vec<T>,
    spare: Vec<usize>,
}

impl<T> Pool<T> {
    fn add(&mut self, item: T) -> usize {
        let Some(index) = self.spare.pop() else {
            self.items.push(item);
            return self.items.len() - 1;
        };
        self.items[index] = item;
        index
    }
}

#[derive(Default)]
pub struct History {
    pages: Vec<Option<Box<[Cell; PAGE_WORDS]>>>,
    annexes: Pool<[Record; 3]>,
    crowds: Pool<Crowd>,
}

/// What the checker knows of the value that a strongly accessed element holds.
#[derive(Clone, Default)]
pub struct Provenance {
    pub released: Released,
    /// For each word, the numbers of its write and of the store that this built on.
    versions: [(u32, u32); 4],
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

    /// Records weak accesses to whole words by lanes of the observer's warp, as long as they meet no earlier
    /// access. It gives the lanes that are left. Most accesses end here.
    #[inline(always)]
    pub fn record_unopposed(
        &mut self,
        mut lanes: Mask,
        offset_of: impl Fn(usize) -> usize,
        access: &Access,
        observer: &Observer,
    ) -> Mask {
        let (new, warp) = (Record::new(bytes_of(0, 4), access, observer), observer.thread.warp());
        while lanes != 0 {
            let lane = lanes::first(lanes);
            let cell = self.cell(offset_of(lane) / 4);
            if !cell.is_spent(observer) {
                break;
            }
            *cell = Cell([Record::default(), new.by(warp.thread(lane))]);
            lanes = lanes::without_first(lanes);
        }
        lanes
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
        let is_plain = cell.is_plain() && access.kind.scope.is_none();
        if is_plain && cell.try_record(Record::new(bytes, access, observer), access, observer) {
            return Ok(());
        }
        self.record_in_general(word, bytes, access, observer)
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
            if let Some(mut records) = self.records(cell).filter(|it| !it.iter().any(is_in_the_way))
            {
                if access.kind.effect == Effect::Write && !records.is_empty() {
                    records.iter_mut().for_each(|record| *record = record.without(bytes));
                    self.keep(word, records, observer);
                }
                continue;
            }
            let crowd = self.crowd_of(word, observer);
            crowd.admit(bytes, access, observer).map_err(|conflict| (conflict, first))?;
            if crowd.is_empty() {
                self.clear(word);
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
            let conflict = match cell.overflow() {
                Some(Overflow::Crowd(index)) => {
                    self.crowds.items[index].find_unknown(bytes, &mut knows)?
                }
                _ => {
                    let is_unknown =
                        |it: &Record| it.bytes() & bytes != 0 && knows(it.epoch()) == 0;
                    self.records(cell)?.into_iter().rev().find(is_unknown)?.conflict()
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
            self.crowd_of(word, observer).add(
                access.kind,
                bytes,
                epoch,
                access.site,
                observer.topology,
            );
        }
    }

    /// What the value of a strongly accessed element carries, if anything.
    pub fn released(&mut self, offset: usize, size: u8) -> Option<&mut Released> {
        self.crowd(offset / 4)?.released(bytes_of(offset, size))
    }

    /// The same for an element that was just written strongly, with room made if need be.
    pub fn released_or_default(&mut self, offset: usize, size: u8) -> &mut Released {
        let crowd = self.crowd(offset / 4).expect("a strong access makes a crowd");
        crowd.released_or_default(bytes_of(offset, size))
    }

    pub fn provenance(&mut self, offset: usize, size: u8) -> Provenance {
        let released = self.released(offset, size).cloned().unwrap_or_default();
        let mut versions = [(0, 0); 4];
        for (versions, (word, ..)) in
            versions.iter_mut().zip(words_of(offset..offset + usize::from(size)))
        {
            *versions = self.crowd(word).map_or((0, 0), |crowd| (crowd.version, crowd.stored));
        }
        Provenance { released, versions }
    }

    /// Makes the element stand for another of its values.
    pub fn set_provenance(&mut self, offset: usize, size: u8, provenance: &Provenance) {
        for (&versions, (word, ..)) in
            provenance.versions.iter().zip(words_of(offset..offset + usize::from(size)))
        {
            if let Some(crowd) = self.crowd(word) {
                (crowd.version, crowd.stored) = versions;
            }
        }
        match self.crowd(offset / 4) {
            Some(crowd) if provenance.released.is_empty() => {
                crowd.forget_released(bytes_of(offset, size))
            }
            Some(crowd) => {
                crowd.released_or_default(bytes_of(offset, size)).clone_from(&provenance.released)
            }
            None => {}
        }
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
    fn record_in_general(
        &mut self,
        word: usize,
        bytes: Bytes,
        access: &Access,
        observer: &Observer,
    ) -> Result<(), Conflict> {
        let is_weak = access.kind.scope.is_none();
        let new = Record::new(bytes, access, observer);
        let cell = *self.cell(word);
        if is_weak && let Some(mut records) = self.records(cell) {
            let admit = |record: &mut Record| {
                record.after(new, access, observer).map(|left| *record = left)
            };
            if records.iter_mut().try_for_each(admit).is_some() {
                if !records.iter().any(|record| record.stands_for(new, observer)) {
                    records.push(new);
                }
                self.keep(word, records, observer);
                return Ok(());
            }
        }
        let crowd = self.crowd_of(word, observer);
        crowd.admit(bytes, access, observer)?;
        if crowd.is_empty() && is_weak {
            self.clear(word).0[1] = new;
        } else {
            crowd.add(access.kind, bytes, new.epoch(), access.site, observer.topology);
        }
        Ok(())
    }

    /// The accesses to a word, unless they are a crowd.
    fn records(&self, cell: Cell) -> Option<Records> {
        let mut records = Records::new();
        let older = match cell.overflow() {
            None => &cell.0[..1],
            Some(Overflow::Annex(index)) => &self.annexes.items[index],
            Some(Overflow::Crowd(_)) => return None,
        };
        older.iter().chain(&cell.0[1..]).for_each(|record| record.unpack_into(&mut records));
        Some(records)
    }

    /// Makes these the word's whole history.
    fn keep(&mut self, word: usize, mut records: Records, observer: &Observer) {
        self.clear(word);
        records.retain(|record| record.bytes() != 0);
        if records.len() > 2 {
            record::pack(&mut records);
        }
        let record = |index: usize| records.get(index).copied().unwrap_or_default();
        *self.cell(word) = match records.len() {
            0..=2 => Cell([0, 1].map(record)),
            3 | 4 => Cell::overflowing(
                Overflow::Annex(self.annexes.add([0, 1, 2].map(record))),
                record(3),
            ),
            _ => self.new_crowd(&records, observer),
        };
    }

    fn clear(&mut self, word: usize) -> &mut Cell {
        match std::mem::take(self.cell(word)).overflow() {
            Some(Overflow::Annex(index)) => self.annexes.spare.push(index),
            Some(Overflow::Crowd(index)) => self.crowds.spare.push(index),
            None => {}
        }
        self.cell(word)
    }

    fn new_crowd(&mut self, packed: &Records, observer: &Observer) -> Cell {
        let mut records = Records::new();
        packed.iter().for_each(|record| record.unpack_into(&mut records));
        let mut crowd = Crowd::default();
        for record in records {
            crowd.add(
                record.kind(),
                record.bytes(),
                record.epoch(),
                record.site(),
                observer.topology,
            );
        }
        Cell::overflowing(Overflow::Crowd(self.crowds.add(crowd)), Record::default())
    }

    #[inline]
    fn crowd(&mut self, word: usize) -> Option<&mut Crowd> {
        let Overflow::Crowd(index) = self.cell(word).overflow()? else { return None };
        Some(&mut self.crowds.items[index])
    }

    /// The word's crowd, to which its records move if it has none yet.
    #[inline]
    fn crowd_of(&mut self, word: usize, observer: &Observer) -> &mut Crowd {
        let cell = *self.cell(word);
        if let Some(records) = self.records(cell) {
            *self.clear(word) = self.new_crowd(&records, observer);
        }
        self.crowd(word).expect("it has one now")
    }
}

#[cold]
fn new_page() -> Box<[Cell; PAGE_WORDS]> {
    Box::new([Cell::default(); PAGE_WORDS])
}
