//! Strong accesses and fences on a schedule that hunts.
//!
//! An access first picks one of the values that the model allows. Memory and the race checker are then
//! made to show that value while the instruction runs, so instructions know nothing of this.

use smallvec::SmallVec;

use super::access::Batch;
use super::coherence::{Location, Value};
use super::executor::Executor;
use super::flow::Checked;
use super::tracking::Semantics;
use crate::lanes::Mask;
use crate::race::{Clock, Effect, Epoch, HistoryKey, Ordering, Released, Scope};

/// One lane's access to one element.
#[derive(Clone, Copy)]
struct Element {
    key: HistoryKey,
    offset: usize,
    size: u8,
    lane: usize,
}

impl Executor<'_> {
    /// Has `act` move the bytes of a batch, and accounts for that. `act` gives the lanes that altered memory.
    #[inline]
    pub fn perform(
        &mut self,
        batch: &Batch,
        semantics: &Semantics,
        mut act: impl FnMut(&mut Self, &Batch) -> Mask,
    ) -> Checked {
        if semantics.ordering.is_some()
            && (self.grid.hunt.is_some() || self.grid.volatile_is_ordinary)
        {
            return self.perform_strong(batch, semantics, &mut act);
        }
        let changed = act(self, batch);
        self.track(batch, semantics, changed)
    }

    fn perform_strong(
        &mut self,
        batch: &Batch,
        semantics: &Semantics,
        act: &mut dyn FnMut(&mut Self, &Batch) -> Mask,
    ) -> Checked {
        self.offer_switch();
        let mut semantics = *semantics;
        if semantics.is_volatile && self.grid.volatile_is_ordinary {
            self.warp.has_polled |= semantics.effect.observes();
            semantics.ordering = None;
        }
        let key = self.key_of(batch.home).filter(|_| self.grid.hunt.is_some());
        let Some((key, ordering)) = key.zip(semantics.ordering) else {
            let changed = act(self, batch);
            return self.track(batch, &semantics, changed);
        };
        let Semantics { effect, size, elements, .. } = semantics;
        for (lane, start) in batch.each() {
            let one = batch.only(lane);
            let offsets = (0..elements).map(|index| start + usize::from(index * size));
            let elements = offsets.map(|offset| Element { key, offset, size, lane });
            let picks: SmallVec<[usize; 8]> =
                elements.clone().map(|it| self.pick(&one, it, effect, ordering)).collect();
            let changed = act(self, &one);
            self.track(&one, &semantics, changed)?;
            elements
                .zip(picks)
                .for_each(|(it, pick)| self.settle(&one, it, pick, effect, ordering));
        }
        Ok(())
    }

    /// Lets another thread go next, on some schedules.
    pub fn offer_switch(&mut self) {
        if self.grid.hunt.as_mut().is_some_and(|hunt| hunt.switches()) {
            self.deadline = 0;
        }
    }

    /// What a `fence.sc` does between its acquire and its release.
    pub fn sequence(&mut self, lanes: Mask, scope: Scope) {
        let epoch = self.epoch(lanes);
        let Some(hunt) = &mut self.grid.hunt else { return };
        let mut view = Clock::default();
        self.warp.order.gather(lanes, &mut view);
        view.add(epoch);
        let before = hunt.sequence.fence(view, scope, epoch.warp.block(), &self.grid.topology);
        self.warp.order.sequence_after(lanes, &before);
    }

    fn present_value(
        &mut self,
        batch: &Batch,
        Element { key, offset, size, .. }: Element,
    ) -> Value {
        let provenance = self.grid.histories.entry(key).or_default().provenance(offset, size);
        Value::at(self.region(batch.home), offset, size, provenance)
    }

    fn location(&mut self, Element { key, offset, size, .. }: Element) -> Option<&mut Location> {
        let location = self.grid.hunt.as_mut()?.locations.get_mut(&key)?.get_mut(&offset);
        location.filter(|location| location.size() == usize::from(size))
    }

    fn show(&mut self, batch: &Batch, Element { key, offset, size, .. }: Element, value: &Value) {
        value.put(self.region_mut(batch.home), offset, size);
        self.grid.histories.entry(key).or_default().set_provenance(offset, size, &value.provenance);
    }

    /// Picks the value that the access reads or follows, and shows it.
    fn pick(
        &mut self,
        batch: &Batch,
        element: Element,
        effect: Effect,
        ordering: Ordering,
    ) -> usize {
        let Element { key, offset, size, lane } = element;
        let first = self.location(element).is_none().then(|| self.present_value(batch, element));
        let mut hunt = self.grid.hunt.take().expect("the schedule hunts");
        if let Some(first) = first {
            hunt.overwrite(key, offset..offset + usize::from(size));
            hunt.locations.entry(key).or_default().insert(offset, Location::new(size, first));
        }
        let location = &hunt.locations[&key][&offset];
        let observer = self.observer(lane);
        let knows = |epoch| observer.knows(epoch) | observer.view.follows(epoch);
        let pick = match effect {
            Effect::Read => location.pick_to_read(knows, &mut hunt.random),
            Effect::Write => location.pick_to_replace(knows, &mut hunt.random),
            Effect::Update | Effect::Reduce => location.latest(),
        };
        if pick != location.latest() {
            // There is news to come, so a thread that waits for it is not stuck.
            self.grid.changes += 1;
            self.show(batch, element, &location.values[pick]);
        }
        if effect.observes() {
            self.continue_acquire(element, ordering, &location.values[pick].provenance.released);
        }
        self.grid.hunt = Some(hunt);
        pick
    }

    /// A read that acquires also does so for the thread's earlier reads of the element.
    fn continue_acquire(
        &mut self,
        Element { key, offset, lane, .. }: Element,
        ordering: Ordering,
        released: &Released,
    ) {
        let (thread, topology) = (self.warp.id.thread(lane), &self.grid.topology);
        let patterns = &mut self.warp.patterns;
        if !released.is_empty() {
            patterns.entry((key, offset, lane)).or_default().read.merge(released, thread, topology);
        }
        if let Some(pattern) = patterns.get(&(key, offset, lane)).filter(|_| ordering.acquires) {
            self.warp.order.observe(thread, ordering, &pattern.read, topology);
        }
    }

    /// A write carries what the thread has released at the element, whoever has written in between.
    fn continue_release(
        &mut self,
        Element { key, offset, size, lane }: Element,
        epoch: Epoch,
        ordering: Ordering,
    ) {
        let (thread, topology) = (self.warp.id.thread(lane), &self.grid.topology);
        let history = self.grid.histories.entry(key).or_default();
        if ordering.releases {
            let pattern = self.warp.patterns.entry((key, offset, lane)).or_default();
            self.warp.order.publish(epoch, ordering, &mut pattern.written, topology);
        }
        if let Some(pattern) =
            self.warp.patterns.get(&(key, offset, lane)).filter(|it| !it.written.is_empty())
        {
            history.released_or_default(offset, size).merge(&pattern.written, thread, topology);
        }
    }

    /// Adds what the access has done to the element's values, and shows the latest again.
    fn settle(
        &mut self,
        batch: &Batch,
        element: Element,
        pick: usize,
        effect: Effect,
        ordering: Ordering,
    ) {
        let mut epoch = self.epoch(1 << element.lane);
        // A release has ended the epoch that it belongs to.
        epoch.time -= u32::from(ordering.releases);
        let written = effect.writes().then(|| {
            self.continue_release(element, epoch, ordering);
            self.present_value(batch, element)
        });
        let location = self.location(element).expect("a value was just picked");
        let latest =
            (pick != location.latest()).then(|| location.values[location.latest()].clone());
        match written {
            Some(value) => location.insert_after(pick, value, epoch, effect != Effect::Write),
            None => location.witness(pick, epoch),
        }
        if let Some(latest) = latest {
            self.show(batch, element, &latest);
        }
    }
}
