//! Lanes of one warp that wait for each other. They match by operation and members, not by place.

use std::any::{Any, TypeId};

use smallvec::SmallVec;

use super::executor::Executor;
use super::flow::{Checked, Flow, Step};
use super::point::{Point, Strand};
use super::waiting::{Meeting, Waiter};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::{Finding, FindingKind};

impl<'a> Executor<'a> {
    /// Makes `lanes` wait until every live member has come, and then has the operation complete.
    /// The strands that it gets stand at operations of the same type.
    #[inline]
    pub fn meet<T: Operation>(&mut self, operation: &T, lanes: Mask, meeting: Meeting) -> Step {
        let strand = Strand { lanes, point: self.point };
        if meeting.members.unwrap_or(Mask::MAX) & self.warp.live == lanes {
            return operation.complete(self, &[strand]);
        }
        let waiter = Waiter { strand, meeting, operation: TypeId::of::<T>() };
        self.check_alignment(&waiter)?;
        self.warp.waiters.push(waiter);
        self.try_meeting(self.warp.waiters.len() - 1)?;
        Ok(Flow::Left)
    }

    /// Has the lanes with each value of an operand meet among themselves.
    pub fn meet_by_value<T: Operation>(
        &mut self,
        operation: &T,
        lanes: Mask,
        values: &lanes::Lanes,
        meeting: impl Fn(&Self, u64, Mask) -> Checked<Meeting>,
    ) -> Step {
        let point = self.point;
        for (value, group) in lanes::by_value(values, lanes) {
            self.enter(point);
            let flow = self.meet(operation, group, meeting(self, value, group)?)?;
            if group == lanes {
                return Ok(flow);
            }
            if flow == Flow::Next {
                self.warp.resume(group, point.next());
            }
        }
        Ok(Flow::Left)
    }

    /// Moves to a strand of a meeting, and returns the operation that it stands at.
    pub fn visit<T: Operation>(&mut self, strand: &Strand) -> &'a T {
        self.enter(strand.point);
        let operation: &dyn Any = self.operation_at(strand.point);
        operation.downcast_ref().expect("only operations of one type meet")
    }

    pub fn exit(&mut self, lanes: Mask) -> Checked {
        let block = &mut self.blocks[self.warp.rank];
        self.warp.order.gather(lanes, &mut block.exited_view);
        block.last_exit = (self.warp.id.thread(lanes::first(lanes)), self.point);
        self.warp.live &= !lanes;
        self.grid.changes += 1;
        self.retry_meetings()
    }

    /// Completes the meetings that waited only for lanes that have now exited.
    fn retry_meetings(&mut self) -> Checked {
        let mut index = 0;
        while index < self.warp.waiters.len() {
            index = if self.try_meeting(index)? { 0 } else { index + 1 };
        }
        Ok(())
    }

    fn operation_at(&self, point: Point) -> &'a dyn Operation {
        &*self.program.code[point.pc as usize].operation
    }

    fn try_meeting(&mut self, index: usize) -> Checked<bool> {
        let waiters = &mut self.warp.waiters;
        let key @ (_, _, members) = waiters[index].key();
        let present = waiters.iter().filter(|waiter| waiter.key() == key);
        let present = present.fold(0, |lanes, waiter| lanes | waiter.strand.lanes);
        if members.unwrap_or(Mask::MAX) & self.warp.live != present {
            return Ok(false);
        }
        let met = waiters.extract_if(.., |waiter| waiter.key() == key);
        let strands: SmallVec<[Strand; 4]> = met.map(|waiter| waiter.strand).collect();
        if self.operation_at(strands[0].point).complete(self, &strands)? == Flow::Next {
            strands.iter().for_each(|strand| self.warp.resume(strand.lanes, strand.point.next()));
        }
        Ok(true)
    }

    fn check_alignment(&self, new: &Waiter) -> Checked {
        let clashes = |other: &&Waiter| {
            let aligned = [new, other].iter().filter(|waiter| waiter.meeting.is_aligned).count();
            other.strand.point != new.strand.point
                && (aligned == 2 || (aligned == 1 && other.key() == new.key()))
        };
        let Some(other) = self.warp.waiters.iter().find(clashes) else { return Ok(()) };
        let site = |waiter: &Waiter| {
            let Strand { lanes, point } = waiter.strand;
            let thread = self.warp.id.thread(lanes::first(lanes));
            self.grid.site(point, thread, &format!("is here, with lanes {lanes:#010x}"))
        };
        let message = "one warp reaches an aligned instruction at two places";
        let finding = Finding::new(FindingKind::DivergentAligned, message);
        let help = "move it out of the branches, or use a form without `.aligned`, such as \
                    `barrier.sync`; a compiler may have copied it into them";
        Err(finding.at(site(new)).at(site(other)).help(help).into())
    }
}
