//! A dependent launch beside the launches before it.
//!
//! Those have in fact ended. So each access that is not ordered after a `griddepcontrol.wait` is
//! compared with all that they touched.

use std::ops::Range;

use ptxkit_ptx::Usage;

use super::executor::Executor;
use super::flow::Checked;
use crate::FindingKind;
use crate::lanes::{self, Mask};
use crate::race::{Hazard, Touch};

impl Executor<'_> {
    /// `griddepcontrol.wait`
    pub fn wait_for_previous(&mut self, lanes: Mask) {
        let epoch = self.epoch(lanes);
        let overlap = &mut self.grid.overlap;
        if !overlap.previous.traces.is_empty() {
            overlap.waits.entry(epoch.warp.block()).or_default().add(epoch);
        }
        self.warp.has_waited |= lanes;
    }

    /// `griddepcontrol.launch_dependents`, which one thread does for its whole block.
    pub fn release_next(&mut self, lanes: Mask) {
        if !self.grid.overlap.previous.traces.is_empty()
            && !lanes::each(lanes).all(|lane| self.has_waited(lane))
        {
            self.grid.overlap.early_releases.insert(self.warp.id.block());
        }
    }

    /// Whether the lane has waited, or is ordered after a thread of its block that has.
    fn has_waited(&self, lane: usize) -> bool {
        let waits = &self.grid.overlap.waits;
        let observer = self.observer(lane);
        lanes::contains(self.warp.has_waited, lane)
            || waits.get(&self.warp.id.block()).is_some_and(|it| it.are_known(&observer))
    }

    /// Notes that lanes use these ranges of an allocation.
    #[inline]
    pub(super) fn touch(
        &mut self,
        slot: usize,
        usage: Usage,
        lanes: Mask,
        ranges: impl Iterator<Item = (usize, Range<usize>)> + Clone,
    ) -> Checked {
        if lanes & !self.warp.has_waited != 0 && !self.grid.overlap.previous.traces.is_empty() {
            ranges
                .clone()
                .try_for_each(|(lane, range)| self.check_early(slot, usage, lane, range))?;
        }
        if !self.grid.overlap.own.0.contains_key(&(slot, usage)) {
            let thread = self.warp.id.thread(lanes::first(lanes));
            let site = self.grid.site(self.point, thread, usage.verb());
            let touch =
                Touch { address: self.device.memory.address(slot), bytes: <_>::default(), site };
            self.grid.overlap.own.0.insert((slot, usage), touch);
        }
        let touch = self.grid.overlap.own.0.get_mut(&(slot, usage)).expect("it was just added");
        // Neighbouring lanes mostly use neighbouring bytes.
        let mut run = 0..0;
        for (_, range) in ranges {
            if range.start != run.end {
                touch.bytes.insert(std::mem::replace(&mut run, range.clone()));
            }
            run.end = range.end;
        }
        touch.bytes.insert(run);
        Ok(())
    }

    fn check_early(
        &mut self,
        slot: usize,
        usage: Usage,
        lane: usize,
        range: Range<usize>,
    ) -> Checked {
        let overlap = &self.grid.overlap;
        let mut earlier = overlap.previous.traces.iter().rev();
        let Some((theirs, touch, offset)) =
            earlier.find_map(|it| it.conflict(slot, usage, range.clone()))
        else {
            return Ok(());
        };
        let observer = self.observer(lane);
        if self.has_waited(lane) || overlap.waits.values().any(|it| it.are_known(&observer)) {
            self.warp.has_waited |= 1 << lane;
            return Ok(());
        }
        let (address, mut site) = (touch.address + offset as u64, touch.site.clone());
        let fault = (Hazard::Early, self.grid.site_id(self.point), site.ptx_line);
        if !self.grid.is_new(fault) {
            return Ok(());
        }
        let place = self.device.memory.describe(address);
        let message = format!(
            "a dependent kernel {} {place} before it has waited for the kernel that {} it",
            usage.verb(),
            theirs.verb()
        );
        site.label = format!("the earlier kernel first {} this allocation here", theirs.verb());
        let finding = self.finding(
            FindingKind::MissingWait,
            message,
            lane,
            &format!("{} here", usage.verb()),
        );
        self.grid.raise(
            fault,
            finding.at(site).help("call `wait_for_previous_kernel` before this access"),
        )
    }
}
