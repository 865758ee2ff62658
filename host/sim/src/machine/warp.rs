//! The state of one warp, and the choice among its strands.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::barrier::Arrival;
use super::frames::Frame;
use super::point::{Point, Strand};
use super::registers::Registers;
use super::waiting::{Queues, Waiter, Waits};
use crate::decode::{Pc, Program};
use crate::lanes::{Lanes, Mask};
use crate::memory::{LOCAL_PIECE, Region};
use crate::race::{HistoryKey, Queue, Released, WarpId, WarpOrder};

pub struct Warp {
    pub id: WarpId,
    /// Of its block, in the cluster.
    pub rank: usize,
    /// The lanes that exist and have not exited.
    pub live: Mask,
    /// No two are at one point.
    pub ready: SmallVec<[Strand; 4]>,
    /// Lanes that let the others go first, until all have had a turn.
    pub yielded: Mask,
    pub waiters: Vec<Waiter>,
    /// The barrier at which the whole warp stands.
    pub arrival: Option<Arrival>,
    pub cluster_arrivals: u64,
    pub cluster_waits: u64,
    pub registers: Registers,
    /// The local memory of all lanes.
    pub stack: Region,
    pub order: WarpOrder,
    pub queues: Queues,
    pub waits: Waits,
    /// Whether it has looked for news from other threads since it last jumped back.
    pub has_polled: bool,
    /// The grid's count of changes when it last jumped back.
    pub changes_seen: u64,
    /// The lanes that know the previous launch to be over.
    pub has_waited: Mask,
    /// By the element's region and offset, and the lane. Only a hunt keeps these.
    pub patterns: FxHashMap<(HistoryKey, usize, usize), Pattern>,
    /// The first and the last instruction of the loops that it has gone round since anything changed.
    pub loops: [Pc; 2],
}

/// What one thread's strong accesses to one element have found there, and have released there.
#[derive(Default)]
pub struct Pattern {
    pub read: Released,
    pub written: Released,
}

impl Warp {
    pub fn new(id: WarpId, rank: usize, start: Strand, frame: &Frame) -> Self {
        let mut warp = Self {
            id,
            rank,
            live: start.lanes,
            ready: SmallVec::from_slice(&[start]),
            yielded: 0,
            waiters: Vec::new(),
            arrival: None,
            cluster_arrivals: 0,
            cluster_waits: 0,
            registers: Registers::default(),
            stack: Region::undefined(0),
            order: WarpOrder::default(),
            queues: Queues::default(),
            waits: Waits::default(),
            has_polled: false,
            changes_seen: 0,
            has_waited: 0,
            patterns: FxHashMap::default(),
            loops: [Pc::MAX, 0],
        };
        warp.make_room(frame);
        warp
    }

    /// The host memory that a warp takes with `frame` on top of its stack.
    pub fn bytes_for(frame: &Frame) -> u64 {
        Self::bytes_of(frame.register_top as usize, Self::stack_len(frame))
    }

    pub fn bytes(&self) -> u64 {
        Self::bytes_of(self.registers.len(), self.stack.len())
    }

    fn bytes_of(registers: usize, stack_len: usize) -> u64 {
        (registers * size_of::<Lanes>() + 2 * stack_len) as u64
    }

    fn stack_len(frame: &Frame) -> usize {
        (frame.local_top as usize).next_multiple_of(LOCAL_PIECE) * 32
    }

    pub fn make_room(&mut self, frame: &Frame) {
        self.registers.grow(self.registers.len().max(frame.register_top as usize));
        self.stack.grow(self.stack.len().max(Self::stack_len(frame)));
    }

    /// Makes lanes ready, together with any that are already there.
    pub fn resume(&mut self, lanes: Mask, point: Point) {
        match self.ready.iter_mut().find(|strand| strand.point == point) {
            Some(strand) => strand.lanes |= lanes,
            None if lanes != 0 => self.ready.push(Strand { lanes, point }),
            None => {}
        }
    }

    /// Takes the strand that is furthest behind, since it is the one that can catch the others up.
    /// A callee's frame has a higher number than its caller's.
    pub fn take_next(&mut self) -> Option<Strand> {
        if self.ready.iter().all(|strand| strand.lanes & !self.yielded == 0) {
            self.yielded = 0;
        }
        let strands = self.ready.iter().enumerate();
        let (index, _) = strands
            .filter(|(_, strand)| strand.lanes & !self.yielded != 0)
            .min_by_key(|(_, strand)| (Reverse(strand.point.frame), strand.point.pc))?;
        Some(self.ready.swap_remove(index))
    }

    /// Where a strand that runs straight on from `point` would first meet another.
    pub fn next_company(&self, point: Point) -> Pc {
        let others = self.ready.iter().map(|strand| strand.point);
        let ahead = others.filter(|other| other.frame == point.frame && other.pc > point.pc);
        ahead.map(|other| other.pc).min().unwrap_or(Pc::MAX)
    }

    pub fn queue(&mut self, is_bulk: bool, lane: usize) -> &Rc<RefCell<Queue>> {
        let queues = &mut self.queues.0[usize::from(is_bulk)];
        if queues.is_empty() {
            queues.extend((0..32).map(|lane| Rc::new(Queue::new(self.id.thread(lane)).into())));
        }
        &queues[lane]
    }

    /// A digest of all that decides what the warp does next, apart from memory.
    pub fn fingerprint(&self, program: &Program) -> u64 {
        let mut hasher = std::hash::DefaultHasher::new();
        (self.id, &self.ready, self.yielded).hash(&mut hasher);
        self.waiters.iter().for_each(|waiter| waiter.strand.hash(&mut hasher));
        self.arrival.iter().for_each(|arrival| arrival.strands.hash(&mut hasher));
        let is_in_kernel = self.ready.iter().all(|strand| strand.point.frame == 0);
        match program.steering_registers(self.loops).filter(|_| is_in_kernel) {
            Some(slots) => {
                slots.iter().for_each(|&slot| self.registers.get(slot as usize).hash(&mut hasher))
            }
            None => self.registers.hash_values(&mut hasher),
        }
        hasher.finish()
    }
}
