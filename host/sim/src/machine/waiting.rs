//! What the lanes of a warp can be waiting for: each other, an mbarrier, or their copies.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::block::Block;
use super::mbarrier::{BarrierPlace, Mbarrier};
use super::point::{Point, Strand};
use crate::lanes::Mask;
use crate::race::{Queue, Witnesses};

#[derive(Clone, Copy)]
pub struct Meeting {
    /// Tells apart the forms of one type of operation that do not meet each other.
    pub variant: u32,
    /// The member mask; absent if the whole warp must come.
    pub members: Option<Mask>,
    pub is_aligned: bool,
}

pub struct Waiter {
    pub strand: Strand,
    pub meeting: Meeting,
    pub operation: TypeId,
}

impl Waiter {
    pub fn key(&self) -> (TypeId, u32, Option<Mask>) {
        (self.operation, self.meeting.variant, self.meeting.members)
    }
}

/// A warp's waits that still matter.
#[derive(Default)]
pub struct Waits {
    /// Those whose last try failed.
    pub failed: Vec<(Mask, BarrierPlace, Point)>,
    pub relaxed: VecDeque<(Mask, Rc<Witnesses>)>,
}

impl Waits {
    /// The lanes that are waiting at each barrier of their block, and where.
    pub fn awaited<'a>(
        &'a self,
        block: &'a Block,
    ) -> impl Iterator<Item = (Mask, &'a Mbarrier, Point)> {
        let failed = self.failed.iter();
        failed.filter_map(|(lanes, place, point)| {
            Some((*lanes, block.mbarriers.get(&place.key)?, *point))
        })
    }
}

/// Each lane's groups of `cp.async` copies, and of bulk copies.
#[derive(Default)]
pub struct Queues(pub [Vec<Rc<RefCell<Queue>>>; 2]);
