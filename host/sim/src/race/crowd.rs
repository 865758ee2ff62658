//! The history of a word that has strong accesses, or several that are not ordered.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::order::Released;
use super::record::Bytes;
use super::{
    Access, Conflict, Effect, Epoch, Hazard, Kind, Observer, Scope, SiteId, Topology, WarpId,
};
use crate::lanes::{self, Mask};

const FIRST_COMPACTION: u32 = 64;

#[derive(Clone, Copy)]
struct Entry {
    epoch: Epoch,
    site: SiteId,
    /// The number of the strong write that this access made or saw.
    version: u32,
    /// The version that the last store made. A read observes the writes from there to `version`,
    /// since updates continue observation order and a store does not.
    stored: u32,
}

impl Entry {
    /// Reads are kept in this order, which only a stale one does not come in.
    fn order(&self) -> (u32, u32) {
        (self.stored, self.version)
    }
}

/// Accesses of one kind to the same bytes, oldest first. A new access can often pass them all at
/// once, which keeps a million atomics on one counter linear.
struct Group {
    kind: Kind,
    bytes: Bytes,
    entries: SmallVec<[Entry; 2]>,
    /// A scope that holds the threads of all entries.
    spread: Scope,
    /// A block whose every thread is ordered after all entries.
    settled_for: Option<u32>,
    compact_at: u32,
}

#[derive(Default)]
pub struct Crowd {
    groups: SmallVec<[Group; 1]>,
    strong_writes: u32,
    /// Those of the value that the word holds.
    pub version: u32,
    pub stored: u32,
    releases: Vec<(Bytes, Released)>,
}

impl Crowd {
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn released(&mut self, bytes: Bytes) -> Option<&mut Released> {
        self.releases.iter_mut().find(|(other, _)| *other == bytes).map(|(_, released)| released)
    }

    pub fn released_or_default(&mut self, bytes: Bytes) -> &mut Released {
        let known = self.releases.iter().position(|(other, _)| *other == bytes);
        let index = known.unwrap_or_else(|| {
            self.releases.reserve_exact(1);
            self.releases.push((bytes, Released::default()));
            self.releases.len() - 1
        });
        &mut self.releases[index].1
    }

    pub fn forget_released(&mut self, bytes: Bytes) {
        self.releases.retain(|(other, _)| *other != bytes);
    }

    /// Checks an access, and forgets what it makes needless.
    pub fn admit(
        &mut self,
        bytes: Bytes,
        access: &Access,
        observer: &Observer,
    ) -> Result<(), Conflict> {
        let kind = access.kind;
        let is_weak_write = |kind: Kind| kind.effect.writes() && kind.scope.is_none();
        let repeats =
            |group: &Group| access.is_unchanged && is_weak_write(kind) && is_weak_write(group.kind);
        let is_excused = |group: &Group| repeats(group) && !observer.topology.reports_same_value;
        let is_settled = |hazard: Hazard, entry: &Entry| {
            observer.topology.settled.contains(&(hazard, access.site, entry.site))
        };
        let mut has_passed_race = false;
        for index in 0..self.groups.len() {
            let group = &self.groups[index];
            let conflicts = group.kind.effect.writes() || kind.effect.writes();
            if group.bytes & bytes == 0 || !conflicts || is_excused(group) {
                continue;
            }
            let hazard = if repeats(group) { Hazard::SameValue } else { Hazard::Race };
            let is_news = |entry: &Entry| {
                has_passed_race = true;
                !is_settled(hazard, entry)
            };
            if let Some(entry) = self.find_race(index, kind, observer, is_news) {
                return Err(self.groups[index].conflict(hazard, entry));
            }
            let group = &self.groups[index];
            if access.is_non_coherent
                && !has_passed_race
                && !is_settled(Hazard::Stale, &group.entries[0])
            {
                return Err(group.conflict(Hazard::Stale, group.entries[0]));
            }
        }
        if is_weak_write(kind) {
            // Whatever races with the accesses that came before this write races with it too.
            self.groups.retain(|group| {
                if !is_excused(group) && !has_passed_race {
                    group.bytes &= !bytes;
                }
                group.bytes != 0
            });
            self.releases.retain(|(other, _)| other & bytes == 0);
        }
        Ok(())
    }

    pub fn add(
        &mut self,
        kind: Kind,
        bytes: Bytes,
        epoch: Epoch,
        site: SiteId,
        topology: &Topology,
    ) {
        // Size matters only between strong accesses.
        let kind = Kind { size: kind.scope.map_or(0, |_| kind.size), ..kind };
        if kind.scope.is_some() && kind.effect.writes() {
            self.strong_writes = self.strong_writes.saturating_add(1);
            self.version = self.strong_writes;
            if kind.effect == Effect::Write {
                self.stored = self.version;
            }
        }
        let entry = Entry { epoch, site, version: self.version, stored: self.stored };
        match self.groups.iter_mut().find(|group| group.kind == kind && group.bytes == bytes) {
            Some(group) => group.push(entry, topology),
            None => self.groups.push(Group {
                kind,
                bytes,
                entries: SmallVec::from_slice(&[entry]),
                spread: Scope::Block,
                settled_for: None,
                compact_at: FIRST_COMPACTION,
            }),
        }
    }

    /// An entry of a group that races with a new access, cut down to the lanes that do.
    fn find_race(
        &mut self,
        index: usize,
        kind: Kind,
        observer: &Observer,
        mut is_news: impl FnMut(&Entry) -> bool,
    ) -> Option<Entry> {
        let group = &self.groups[index];
        let block = observer.thread.warp().block();
        let distance = |entry: &Entry| observer.topology.distance(entry.epoch.warp.block(), block);
        // Both sides are strong, and so atomic together, up to this distance.
        let atomic_within =
            group.kind.scope.min(kind.scope).filter(|_| group.kind.size == kind.size);
        if group.settled_for == Some(block)
            || Some(group.spread.max(distance(&group.entries[0]))) <= atomic_within
        {
            return None;
        }
        let block_knows = |epoch| observer.block.view.knows(epoch);
        if group.entries.len() > 2 && self.unordered(group, block_knows).next().is_none() {
            self.groups[index].settled_for = Some(block);
            return None;
        }
        self.unordered(group, |epoch| observer.knows(epoch))
            .find(|entry| Some(distance(entry)) > atomic_within && is_news(entry))
    }

    /// The entries of a group that have not happened before, newest first.
    fn unordered(
        &self,
        group: &Group,
        knows: impl Fn(Epoch) -> Mask,
    ) -> impl Iterator<Item = Entry> {
        let is_strong_write = group.kind.scope.is_some() && group.kind.effect.writes();
        let mut observed: Option<(u32, u32)> = None;
        group.entries.iter().rev().filter_map(move |&entry| {
            let lanes = entry.epoch.lanes & !knows(entry.epoch);
            let mut is_observed = || {
                observed.take_if(|(stored, _)| *stored != entry.stored);
                let newest = || (entry.stored, self.observed(group, entry.stored, &knows));
                entry.version <= observed.get_or_insert_with(newest).1
            };
            let is_ordered = lanes == 0 || is_strong_write && is_observed();
            (!is_ordered).then_some(Entry { epoch: Epoch { lanes, ..entry.epoch }, ..entry })
        })
    }

    /// The newest version from the store `stored` to the next that a strong read has seen, of the
    /// reads that have happened before. A write precedes whatever follows a read that observes it,
    /// with no acquire needed.
    fn observed(&self, written: &Group, stored: u32, knows: impl Fn(Epoch) -> Mask) -> u32 {
        let readers = self.groups.iter().filter(|group| {
            let Kind { effect, scope, .. } = group.kind;
            scope.is_some() && effect.observes() && group.bytes & written.bytes != 0
        });
        let newest = |Group { entries, .. }: &Group| {
            let up_to_it = &entries[..entries.partition_point(|entry| entry.stored <= stored)];
            let mut of_it = up_to_it.iter().rev().take_while(|entry| entry.stored == stored);
            of_it.find(|entry| knows(entry.epoch) != 0).map(|entry| entry.version)
        };
        readers.filter_map(newest).max().unwrap_or(0)
    }

    /// An access to these bytes of which `knows` lacks some lane.
    pub fn find_unknown(
        &self,
        bytes: Bytes,
        mut knows: impl FnMut(Epoch) -> Mask,
    ) -> Option<Conflict> {
        self.groups.iter().filter(|group| group.bytes & bytes != 0).find_map(|group| {
            group.entries.iter().rev().find_map(|&entry| {
                let epoch = Epoch { lanes: entry.epoch.lanes & !knows(entry.epoch), ..entry.epoch };
                (epoch.lanes != 0).then(|| group.conflict(Hazard::Race, Entry { epoch, ..entry }))
            })
        })
    }
}

impl Group {
    fn conflict(&self, hazard: Hazard, entry: Entry) -> Conflict {
        let thread = entry.epoch.warp.thread(lanes::first(entry.epoch.lanes));
        Conflict { hazard, thread, site: entry.site, kind: self.kind }
    }

    fn push(&mut self, entry: Entry, topology: &Topology) {
        let oldest = self.entries[0].epoch;
        let new = entry.epoch;
        self.settled_for = None;
        let newest = self.entries.len() - 1;
        let last = &mut self.entries[newest];
        if (last.epoch.warp, last.epoch.time, last.site, last.version)
            == (new.warp, new.time, entry.site, entry.version)
        {
            last.epoch.lanes |= new.lanes;
            return;
        }
        if self.kind.scope.is_none() && topology.is_sealed(oldest.warp, oldest.time) {
            self.entries.truncate(1);
            return self.entries.shrink_to_fit();
        }
        self.spread = self.spread.max(topology.distance(oldest.warp.block(), new.warp.block()));
        let is_stale = self.kind.effect.observes() && self.entries[newest].order() > entry.order();
        match is_stale {
            true => self
                .entries
                .insert(self.entries.partition_point(|it| it.order() <= entry.order()), entry),
            false => self.entries.push(entry),
        }
        if self.entries.len() >= self.compact_at as usize {
            self.compact(entry.version, topology);
            self.compact_at = FIRST_COMPACTION.max((self.entries.len() as u32).saturating_mul(2));
        }
    }

    /// Keeps the last access of each thread, and only the last of the sealed ones. A thread's first
    /// strong read of the present version stays too, since more can be ordered after it, and so does
    /// its last read of each store, which no later read stands in for.
    fn compact(&mut self, version: u32, topology: &Topology) {
        fn unseen(seen: &mut FxHashMap<WarpId, Mask>, epoch: Epoch) -> Mask {
            let lanes = seen.entry(epoch.warp).or_default();
            epoch.lanes & !std::mem::replace(lanes, *lanes | epoch.lanes)
        }
        let mut seen = FxHashMap::default();
        let mut first_readers = vec![0; self.entries.len()];
        if self.kind.scope.is_some() && self.kind.effect == Effect::Read {
            for (entry, lanes) in self.entries.iter().zip(&mut first_readers) {
                if entry.version == version {
                    *lanes = unseen(&mut seen, entry.epoch);
                }
            }
            seen.clear();
        }
        let mut has_sealed = false;
        let mut stored = None;
        let observes = self.kind.scope.is_some() && self.kind.effect.observes();
        for (entry, first_readers) in self.entries.iter_mut().zip(first_readers).rev() {
            if observes && stored.replace(entry.stored) != Some(entry.stored) {
                seen = FxHashMap::default();
            }
            if !topology.is_sealed(entry.epoch.warp, entry.epoch.time) {
                entry.epoch.lanes = unseen(&mut seen, entry.epoch) | first_readers;
            } else if std::mem::replace(&mut has_sealed, true) {
                entry.epoch.lanes = 0;
            }
        }
        self.entries.retain(|entry| entry.epoch.lanes != 0);
    }
}
