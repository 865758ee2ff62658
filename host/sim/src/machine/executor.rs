//! Runs one warp for one turn, and gives operations their view of the machine.

use super::block::Block;
use super::cluster::Cluster;
use super::device::Device;
use super::flow::{Checked, Flow, Pause};
use super::frames::Frame;
use super::grid::Grid;
use super::point::{Point, Strand};
use super::registers::Poisons;
use super::warp::Warp;
use crate::decode::{Destination, Guard, Instruction, Pc, Program, Source};
use crate::lanes::{self, Lanes, Mask};
use crate::poison::{OriginId, Poison};
use crate::race::{Epoch, Hazard, Timeline};
use crate::{Finding, FindingKind};

pub struct Executor<'a> {
    pub program: &'a Program,
    pub device: &'a mut Device,
    pub grid: &'a mut Grid,
    pub warp: &'a mut Warp,
    /// Those of the warp's cluster.
    pub blocks: &'a mut [Block],
    pub timeline: &'a mut Timeline,
    pub sm: u32,
    pub point: Point,
    pub frame: Frame,
    /// The count of steps at which the turn ends.
    pub deadline: u64,
}

impl<'a> Executor<'a> {
    pub fn new(
        program: &'a Program,
        device: &'a mut Device,
        grid: &'a mut Grid,
        cluster: &'a mut Cluster,
        warp: usize,
    ) -> Self {
        let Cluster { blocks, warps, timeline, first_sm, .. } = cluster;
        let warp = &mut warps[warp];
        let frame = *grid.frames.get(0);
        let sm = *first_sm + warp.rank as u32;
        Self {
            program,
            device,
            grid,
            warp,
            blocks,
            timeline,
            sm,
            point: Point::default(),
            frame,
            deadline: 0,
        }
    }

    pub fn run_turn(&mut self, steps: u64) -> Checked<Pause> {
        self.deadline = self.grid.step_limit.min(self.grid.run.steps + steps);
        while let Some(mut strand) = self.warp.take_next() {
            if let Some(hunt) = &mut self.grid.hunt {
                let stragglers = hunt.stragglers(strand.lanes);
                self.warp.resume(stragglers, strand.point);
                self.warp.yielded |= stragglers;
                strand.lanes &= !stragglers;
            }
            let pause = match self.grid.counts.is_empty() {
                true => self.run_strand::<false>(strand),
                false => self.run_strand::<true>(strand),
            };
            if let Some(pause) = pause? {
                return Ok(pause);
            }
        }
        Ok(Pause::Blocked)
    }

    /// Runs until the strand splits, stops, or meets another.
    fn run_strand<const COUNTS: bool>(&mut self, strand: Strand) -> Checked<Option<Pause>> {
        let Strand { lanes, point } = strand;
        let code = &self.program.code;
        let threads = u64::from(lanes.count_ones());
        let company = self.warp.next_company(point);
        self.enter(point);
        loop {
            let point = self.point;
            if point.pc == company {
                self.warp.resume(lanes, point);
                return Ok(None);
            }
            if self.grid.run.steps >= self.deadline {
                self.warp.resume(lanes, point);
                self.warp.yielded |= lanes;
                return Ok(Some(Pause::OutOfTime));
            }
            let instruction = &code[point.pc as usize];
            if !instruction.is_helper {
                self.grid.run.steps += 1;
                self.grid.run.thread_instructions += threads;
            }
            let (flow, active) = match &instruction.guard {
                None => (instruction.operation.execute(self, lanes)?, lanes),
                Some(guard) => self.execute_guarded(instruction, guard, lanes)?,
            };
            if COUNTS && !instruction.is_helper {
                let counts = &mut self.grid.counts[point.pc as usize];
                counts.steps += 1;
                counts.thread_instructions += threads;
                counts.divergent_branches +=
                    u64::from(matches!(flow, Flow::Jump(_)) && active != lanes);
            }
            let Flow::Jump(target) = flow else {
                if flow == Flow::Left {
                    self.warp.resume(lanes & !active, point.next());
                    return Ok(None);
                }
                self.point = point.next();
                continue;
            };
            let is_spinning = target <= point.pc && self.jump_back(target);
            if active == lanes && self.warp.ready.is_empty() && !is_spinning {
                self.point.pc = target;
                continue;
            }
            self.warp.resume(active, point.at(target));
            self.warp.resume(lanes & !active, point.next());
            if is_spinning {
                self.warp.yielded |= active;
            }
            return Ok(is_spinning.then_some(Pause::Spinning));
        }
    }

    /// Also returns the lanes that ran it.
    fn execute_guarded(
        &mut self,
        instruction: &Instruction,
        guard: &Guard,
        lanes: Mask,
    ) -> Checked<(Flow, Mask)> {
        let set = self.predicate(guard.predicate);
        let active = lanes & if guard.is_negated { !set } else { set };
        let execute = |executor: &mut Self| match active {
            0 => Ok(Flow::Next),
            _ => instruction.operation.execute(executor, active),
        };
        if self.tainted(guard.predicate) & lanes == 0 {
            return Ok((execute(self)?, active));
        }
        let poisons = self.poisons(guard.predicate, lanes);
        if instruction.only_writes.is_none() {
            self.require_defined(guard.predicate, lanes, "decides a branch");
        }
        let flow = execute(self)?;
        for (lane, poison) in poisons {
            for &destination in instruction.only_writes.iter().flatten() {
                self.taint(destination, &[(lane, poison.everywhere())]);
            }
        }
        Ok((flow, active))
    }

    /// Tells whether the warp has gone round a loop that looks for news, and found none.
    fn jump_back(&mut self, target: Pc) -> bool {
        let is_quiet =
            std::mem::replace(&mut self.warp.changes_seen, self.grid.changes) == self.grid.changes;
        let [first, last] = if is_quiet { self.warp.loops } else { [Pc::MAX, 0] };
        self.warp.loops = [first.min(target), last.max(self.point.pc)];
        std::mem::take(&mut self.warp.has_polled) && is_quiet
    }

    #[inline]
    pub fn enter(&mut self, point: Point) {
        if point.frame != self.point.frame {
            self.frame = *self.grid.frames.get(point.frame);
        }
        self.point = point;
    }

    /// The accesses of `lanes` so far.
    pub fn epoch(&self, lanes: Mask) -> Epoch {
        Epoch { warp: self.warp.id, lanes, time: self.timeline.now }
    }

    /// Where a register of the current frame is among the warp's.
    #[inline]
    pub fn slot(&self, register: u32) -> usize {
        self.frame.register_base as usize + register as usize
    }

    #[inline]
    pub fn value(&self, source: Source) -> &Lanes {
        match source {
            Source::Register(register) => self.warp.registers.get(self.slot(register)),
            Source::Constant(index) => &self.program.constants[index as usize],
        }
    }

    /// The lanes in which a predicate is true.
    #[inline]
    pub fn predicate(&self, source: Source) -> Mask {
        lanes::select(self.value(source), |value| value & 1 != 0)
    }

    /// The lanes in which a value has undefined bits.
    #[inline]
    pub fn tainted(&self, source: Source) -> Mask {
        match source {
            Source::Register(register) => self.warp.registers.tainted(self.slot(register)),
            Source::Constant(_) => 0,
        }
    }

    pub fn poison(&self, source: Source, lane: usize) -> Poison {
        match source {
            Source::Register(register) => self.warp.registers.poison(self.slot(register), lane),
            Source::Constant(_) => Poison::NONE,
        }
    }

    #[inline]
    pub fn poisons(&self, source: Source, lanes: Mask) -> Poisons {
        match self.tainted(source) & lanes {
            0 => Poisons::new(),
            tainted => lanes::each(tainted).map(|lane| (lane, self.poison(source, lane))).collect(),
        }
    }

    /// Writes defined values, which must fit the register.
    #[inline]
    pub fn write(&mut self, destination: Destination, lanes: Mask, values: &Lanes) {
        let slot = self.slot(destination.register);
        self.warp.registers.set(slot, lanes, self.warp.live, values);
    }

    /// Marks bits that were just written as undefined.
    #[inline]
    pub fn taint(&mut self, destination: Destination, poisons: &[(usize, Poison)]) {
        let slot = self.slot(destination.register);
        for &(lane, poison) in poisons {
            self.warp.registers.taint(slot, lane, poison.masked(destination.mask));
        }
    }

    /// The origin of an undefined value that arises at this instruction.
    pub fn origin(&mut self, label: &'static str) -> OriginId {
        if let Some(&origin) = self.grid.origins.get(&(self.point, label)) {
            return origin;
        }
        let origin = self.device.origins.intern(self.grid.place(self.point, label.to_owned()));
        self.grid.origins.insert((self.point, label), origin);
        origin
    }

    /// Reports poison in a value that `purpose` needs, such as "forms an address".
    #[inline]
    pub fn require_defined(&mut self, source: Source, lanes: Mask, purpose: &str) {
        if let Some(lane) = lanes::each(self.tainted(source) & lanes).next() {
            self.report_undefined(self.poison(source, lane), lane, purpose);
        }
    }

    #[cold]
    pub fn report_undefined(&mut self, poison: Poison, lane: usize, purpose: &str) {
        let fault = (Hazard::Undefined, self.grid.site_id(self.point), poison.origin);
        if self.grid.is_new(fault) {
            let message = format!("an undefined value {purpose}");
            let mut finding =
                self.finding(FindingKind::UndefinedValue, message, lane, "uses it here");
            finding.sites.extend(self.device.origins.site(poison.origin).cloned());
            self.grid.raise(fault, finding).expect("a launch goes on for a while after this kind");
        }
    }

    /// A finding at this instruction, where `lane` does `action`.
    #[cold]
    pub fn finding(
        &self,
        kind: FindingKind,
        message: impl Into<String>,
        lane: usize,
        action: &str,
    ) -> Finding {
        Finding::new(kind, message).at(self.grid.site(
            self.point,
            self.warp.id.thread(lane),
            action,
        ))
    }
}
