//! Calls and returns.

use std::sync::Arc;

use super::executor::Executor;
use super::flow::Checked;
use super::frames::Frame;
use super::point::{FrameId, Point};
use crate::decode::Slot;
use crate::lanes::{self, Mask};
use crate::memory::{LOCAL_PIECE, local_offset};
use crate::poison::{Poison, UNWRITTEN};
use crate::{FindingKind, limits};

impl Slot {
    pub fn words(self) -> u32 {
        if let Self::Frame { size, .. } = self { size / 8 } else { 1 }
    }
}

impl Executor<'_> {
    /// Sends `lanes` into a function of the program, whose slots match the call's.
    pub fn call(
        &mut self,
        function: usize,
        arguments: &[Slot],
        results: &Arc<[Slot]>,
        lanes: Mask,
    ) -> Checked {
        let routine = &self.program.routines[&function];
        let id = self.callee_frame(function, results, lanes)?;
        let callee = *self.grid.frames.get(id);
        self.reserve(&callee, lanes)?;
        for slot in callee.register_base..callee.register_base + routine.lasting_registers {
            self.warp.registers.set(slot as usize, lanes, self.warp.live, &[0; 32]);
        }
        for piece in (callee.local_base..callee.local_top).step_by(LOCAL_PIECE) {
            for start in lanes::each(lanes).map(|lane| local_offset(piece, lane)) {
                self.warp.stack.undefine(start..start + LOCAL_PIECE, UNWRITTEN);
            }
        }
        let caller = self.frame;
        self.pass((&caller, arguments), (&callee, &routine.parameters), lanes);
        self.warp.resume(lanes, Point { pc: routine.entry, frame: id });
        Ok(())
    }

    /// Returns to the caller; from the kernel itself, exits.
    pub fn leave_function(&mut self, lanes: Mask) -> Checked {
        let (callee, results) = self.grid.frames.frames[self.point.frame as usize].clone();
        let Some(call) = callee.call else { return self.exit(lanes) };
        let caller = *self.grid.frames.get(call.frame);
        let routine = &self.program.routines[&callee.function];
        self.pass((&callee, &routine.results), (&caller, &results), lanes);
        self.warp.resume(lanes, call.next());
        Ok(())
    }

    /// One 8-byte word of a slot.
    pub fn read_slot(&self, frame: &Frame, slot: Slot, word: u32, lane: usize) -> (u64, Poison) {
        match slot {
            Slot::Immediate(source) => (self.value(source)[lane], Poison::NONE),
            Slot::Register(place) => {
                let slot = (frame.register_base + place.register) as usize;
                (self.warp.registers.get(slot)[lane], self.warp.registers.poison(slot, lane))
            }
            Slot::Frame { offset, .. } => {
                let offset = local_offset(frame.local_base + offset + word * 8, lane);
                (self.warp.stack.load(offset, 8), self.warp.stack.poison(offset, 8))
            }
        }
    }

    pub fn write_slot(
        &mut self,
        frame: &Frame,
        slot: Slot,
        word: u32,
        lane: usize,
        datum: (u64, Poison),
    ) {
        let (value, poison) = datum;
        match slot {
            Slot::Immediate(_) => {}
            Slot::Register(place) => {
                let slot = (frame.register_base + place.register) as usize;
                let poison =
                    if self.grid.checks { poison.masked(place.mask) } else { Poison::NONE };
                self.warp.registers.set_lane(slot, lane, value & place.mask, poison);
            }
            Slot::Frame { offset, .. } => {
                let offset = local_offset(frame.local_base + offset + word * 8, lane);
                self.grid.changes += u64::from(self.warp.stack.store(offset, 8, value, poison));
            }
        }
    }

    fn pass(&mut self, from: (&Frame, &[Slot]), to: (&Frame, &[Slot]), lanes: Mask) {
        for (&source, &destination) in from.1.iter().zip(to.1) {
            for word in 0..source.words() {
                for lane in lanes::each(lanes) {
                    let datum = self.read_slot(from.0, source, word, lane);
                    self.write_slot(to.0, destination, word, lane, datum);
                }
            }
        }
    }

    fn callee_frame(
        &mut self,
        function: usize,
        results: &Arc<[Slot]>,
        lanes: Mask,
    ) -> Checked<FrameId> {
        if let Some(&id) = self.grid.frames.ids.get(&(self.point, function)) {
            return Ok(id);
        }
        let routine = &self.program.routines[&function];
        let local_base = self.frame.local_top.next_multiple_of(routine.frame_align);
        let frame = Frame {
            call: Some(self.point),
            function,
            depth: self.frame.depth + 1,
            register_base: self.frame.register_top,
            register_top: self.frame.register_top + routine.registers,
            local_base,
            local_top: local_base + routine.frame_bytes,
        };
        let frames = &mut self.grid.frames;
        let problem = if frame.depth > limits::CALL_DEPTH {
            format!("calls nest more than {} deep", limits::CALL_DEPTH)
        } else if frame.local_top > limits::LOCAL_BYTES {
            format!("a thread needs more than {} bytes of local memory", limits::LOCAL_BYTES)
        } else if frames.frames.len() >= limits::CALL_CHAINS {
            format!("the launch has more than {} distinct chains of calls", limits::CALL_CHAINS)
        } else {
            let id = frames.frames.len() as FrameId;
            frames.frames.push((frame, Arc::clone(results)));
            frames.ids.insert((self.point, function), id);
            return Ok(id);
        };
        Err(self.overflow(problem, lanes))
    }

    fn reserve(&mut self, frame: &Frame, lanes: Mask) -> Checked {
        let before = self.warp.bytes();
        self.warp.make_room(frame);
        self.grid.resident_bytes += self.warp.bytes() - before;
        if self.grid.resident_bytes > limits::RESIDENT_BYTES {
            let limit = limits::RESIDENT_BYTES;
            return Err(
                self.overflow(format!("the resident threads' stacks outgrow {limit} bytes"), lanes)
            );
        }
        Ok(())
    }

    fn overflow(&self, problem: String, lanes: Mask) -> Box<crate::Finding> {
        let finding =
            self.finding(FindingKind::StackOverflow, problem, lanes::first(lanes), "calls here");
        finding.help("bound the recursion, or make it a loop").into()
    }
}
