//! Which queued work uses which addresses, and what is known to come before what.
//!
//! Streams are numbered, and each counts its own pieces of work. A clock says, for every stream, how
//! many of them are over before some point. A `Call` is whatever names a piece of work in a message.

#![allow(missing_docs, reason = "it is for the launcher and the simulator alone")]

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::Usage;

#[derive(Clone, Debug, Default)]
pub struct Clock(SmallVec<[u64; 4]>);

impl Clock {
    fn get(&self, stream: usize) -> u64 {
        self.0.get(stream).copied().unwrap_or(0)
    }

    fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub addresses: Range<u64>,
    pub usage: Usage,
}

impl Access {
    pub fn new(address: u64, bytes: usize, usage: Usage) -> Self {
        Self { addresses: address..address.saturating_add(bytes as u64), usage }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Use<Call> {
    pub stream: usize,
    time: u64,
    pub usage: Usage,
    pub call: Call,
}

/// Addresses with one history: the last write, and each stream's last use of every other kind since.
#[derive(Clone)]
struct Segment<Call> {
    end: u64,
    uses: SmallVec<[Use<Call>; 2]>,
}

impl<Call> Use<Call> {
    fn key(&self) -> (usize, Usage, u64) {
        (self.stream, self.usage, self.time)
    }
}

impl<Call: Copy> Segment<Call> {
    /// Takes in the segment that follows it.
    fn absorb(&mut self, next: &Self) {
        self.end = next.end;
        for &theirs in &next.uses {
            match self
                .uses
                .iter_mut()
                .find(|it| (it.stream, it.usage) == (theirs.stream, theirs.usage))
            {
                Some(ours) if ours.time < theirs.time => *ours = theirs,
                Some(_) => {}
                None => self.uses.push(theirs),
            }
        }
    }

    #[inline]
    fn add(&mut self, new: Use<Call>) {
        let is_superseded = |old: &Use<Call>| {
            new.usage == Usage::Write || (old.stream, old.usage) == (new.stream, new.usage)
        };
        match self.uses.as_mut_slice() {
            [only] if is_superseded(only) => *only = new,
            _ => {
                self.uses.retain(|old| !is_superseded(old));
                self.uses.push(new);
            }
        }
    }
}

#[derive(Default)]
pub struct Order<Call> {
    clocks: Vec<Clock>,
    /// What the host has seen end.
    finished: Clock,
    /// By their first addresses. No two overlap.
    history: BTreeMap<u64, Segment<Call>>,
    /// Whether it may merge histories that differ. That can invent a rival, but never hides one.
    is_coarse: bool,
}

/// A coarse order merges the segments under an access if there are more than this.
const MOST_SEGMENTS: usize = 16;

impl<Call: Copy + Default> Order<Call> {
    pub fn coarse() -> Self {
        Self { is_coarse: true, ..Self::default() }
    }

    pub fn add_stream(&mut self) {
        self.clocks.push(Clock(smallvec![0; self.clocks.len() + 1]));
    }

    /// All that the stream's next work comes after.
    pub fn clock(&self, stream: usize) -> &Clock {
        &self.clocks[stream]
    }

    /// All work so far.
    pub fn everything(&self) -> Clock {
        Clock(self.clocks.iter().enumerate().map(|(stream, clock)| clock.get(stream)).collect())
    }

    /// The stream's later work comes after this.
    pub fn follow(&mut self, stream: usize, clock: &Clock) {
        self.clocks[stream].join(clock);
    }

    /// Takes back what the stream was to follow, when no work has come of it.
    pub fn rewind(&mut self, stream: usize, clock: Clock) {
        self.clocks[stream] = clock;
    }

    /// The host has seen this end.
    pub fn finish(&mut self, clock: &Clock) {
        self.finished.join(clock);
        if (0..self.clocks.len()).all(|stream| self.is_idle(stream)) {
            self.history.clear();
        }
    }

    pub fn is_idle(&self, stream: usize) -> bool {
        self.unfinished(stream) == 0
    }

    /// How many of the stream's pieces of work the host has not seen end.
    pub fn unfinished(&self, stream: usize) -> u64 {
        self.clocks[stream].get(stream) - self.finished.get(stream)
    }

    /// Each use of the addresses, with one address that it has among them.
    pub fn uses(&self, addresses: &Range<u64>) -> impl Iterator<Item = (u64, &Use<Call>)> {
        let &Range { start, end } = addresses;
        let segments = self.history.range(..end).rev();
        segments
            .take_while(move |(_, segment)| start < end && start < segment.end)
            .flat_map(move |(&first, it)| it.uses.iter().map(move |old| (first.max(start), old)))
    }

    /// A use that conflicts with the access, and may not be over when the stream, or else the host,
    /// gets to it.
    pub fn rival(&self, stream: Option<usize>, access: &Access) -> Option<(u64, Use<Call>)> {
        let is_over = |old: &Use<Call>| {
            old.time <= self.finished.get(old.stream)
                || stream.is_some_and(|stream| old.time <= self.clocks[stream].get(old.stream))
        };
        let is_rival = |old: &Use<Call>| old.usage.conflicts_with(access.usage) && !is_over(old);
        self.uses(&access.addresses).find(|(_, old)| is_rival(old)).map(|(at, &old)| (at, old))
    }

    /// Starts the stream's next piece of work.
    pub fn advance(&mut self, stream: usize) {
        self.clocks[stream].0[stream] += 1;
    }

    fn latest(&self, stream: usize, usage: Usage, call: Call) -> Use<Call> {
        Use { stream, time: self.clocks[stream].get(stream), usage, call }
    }

    /// The quick way to look for a rival and to [`note`](Self::note), if just these addresses have been
    /// used before, and by no other stream in a way that conflicts. It says whether that is so.
    #[inline]
    pub fn note_if_repeated(&mut self, stream: usize, access: &Access, call: Call) -> bool {
        let new = self.latest(stream, access.usage, call);
        let segment = self.history.get_mut(&access.addresses.start).filter(|segment| {
            let is_harmless =
                |old: &Use<Call>| old.stream == stream || !old.usage.conflicts_with(new.usage);
            segment.end == access.addresses.end && segment.uses.iter().all(is_harmless)
        });
        segment.map(|segment| segment.add(new)).is_some()
    }

    /// Notes an access of the stream's latest work, which has no rival. The history of its addresses is
    /// left in as few segments as it can be.
    pub fn note(&mut self, stream: usize, access: &Access, call: Call) {
        let addresses = &access.addresses;
        let new = self.latest(stream, access.usage, call);
        match self.history.get_mut(&addresses.start) {
            _ if addresses.is_empty() => return,
            Some(segment) if segment.end == addresses.end => return segment.add(new),
            _ => {}
        }
        let mut pieces = Vec::new();
        let mut reached = addresses.start;
        for (start, segment) in self.take(addresses.clone()) {
            pieces.push((reached, Segment { end: start, uses: SmallVec::new() }));
            reached = segment.end;
            pieces.push((start, segment));
        }
        pieces.push((reached, Segment { end: addresses.end, uses: SmallVec::new() }));
        pieces.retain(|(start, segment)| *start < segment.end);
        for (_, segment) in &mut pieces {
            segment.uses.retain(|old| old.time > self.finished.get(old.stream));
            segment.add(new);
        }
        pieces.dedup_by(|(_, next), (_, kept)| {
            let is_same = kept.uses.iter().map(Use::key).eq(next.uses.iter().map(Use::key));
            is_same.then(|| kept.absorb(next)).is_some()
        });
        if self.is_coarse && pieces.len() > MOST_SEGMENTS {
            pieces.split_off(1).iter().for_each(|(_, next)| pieces[0].1.absorb(next));
        }
        self.history.extend(pieces);
    }

    pub fn forget(&mut self, addresses: Range<u64>) {
        self.take(addresses);
    }

    fn take(&mut self, addresses: Range<u64>) -> Vec<(u64, Segment<Call>)> {
        self.split_at(addresses.start);
        self.split_at(addresses.end);
        self.history.extract_if(addresses, |_, _| true).collect()
    }

    fn split_at(&mut self, address: u64) {
        if let Some((_, segment)) = self.history.range_mut(..address).next_back()
            && segment.end > address
        {
            let tail = segment.clone();
            segment.end = address;
            self.history.insert(address, tail);
        }
    }

    /// What all the work so far does, as if it were one piece.
    pub fn summary(&self) -> Vec<Access> {
        let of_segment = |(&start, segment): (&u64, &Segment<Call>)| {
            let first = segment.uses[0].usage;
            let is_uniform = segment.uses.iter().all(|it| it.usage == first);
            let only_reads = segment.uses.iter().all(|it| it.usage <= Usage::AtomicRead);
            let mixed = if only_reads { Usage::Read } else { Usage::Write };
            Access { addresses: start..segment.end, usage: if is_uniform { first } else { mixed } }
        };
        self.history.iter().map(of_segment).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_read_of_many_slices_leaves_one_segment_that_hides_no_rival() {
        for (mut order, is_finished) in [(Order::coarse(), false), (Order::default(), true)] {
            (0..2).for_each(|_| order.add_stream());
            for address in 0..100 {
                order.advance(0);
                order.note(0, &Access::new(address, 1, Usage::Write), ());
            }
            let written = order.clock(0).clone();
            order.advance(0);
            if is_finished {
                order.finish(&written);
            }
            order.note(0, &Access::new(0, 200, Usage::Read), ());
            assert_eq!(order.history.len(), 1);
            assert_eq!(
                order.rival(Some(1), &Access::new(99, 1, Usage::Read)).is_none(),
                is_finished
            );
        }
    }

    /// The model keeps every access, and for each stream the set of those that it comes after.
    #[test]
    fn a_rival_is_found_exactly_when_a_list_of_all_accesses_has_one() {
        let mut random = fastrand::Rng::with_seed(14);
        let mut rivals = 0;
        for _ in 0..300 {
            let mut order = Order::default();
            (0..3).for_each(|_| order.add_stream());
            let mut all: Vec<Access> = Vec::new();
            let mut known = [(); 4].map(|()| BTreeSet::new());
            for _ in 0..40 {
                let [stream, other] = [(); 2].map(|()| random.usize(..3));
                let clock = order.clock(other).clone();
                let theirs = known[other].clone();
                match random.u8(..8) {
                    0 => {
                        order.finish(&clock);
                        known[3].extend(theirs);
                    }
                    1 | 2 => {
                        order.follow(stream, &clock);
                        known[stream].extend(theirs);
                    }
                    _ => {
                        let usage = Usage::ALL[random.usize(..4)];
                        let new = Access::new(random.u64(..24), random.usize(..10), usage);
                        let is_rival = |(index, old): (usize, &Access)| {
                            old.addresses.clone().any(|at| new.addresses.contains(&at))
                                && old.usage.conflicts_with(usage)
                                && !known[stream].contains(&index)
                                && !known[3].contains(&index)
                        };
                        let expected = all.iter().enumerate().any(is_rival);
                        assert_eq!(order.rival(Some(stream), &new).is_some(), expected);
                        assert!(!expected || !order.note_if_repeated(stream, &new, ()));
                        rivals += usize::from(expected);
                        if !expected {
                            order.advance(stream);
                            if !order.note_if_repeated(stream, &new, ()) {
                                order.note(stream, &new, ());
                            }
                            // What the host has seen end comes before all later work.
                            let finished = known[3].clone();
                            known[stream].extend(finished.into_iter().chain([all.len()]));
                            all.push(new);
                        }
                    }
                }
            }
        }
        assert!(rivals > 500, "{rivals}");
    }
}
