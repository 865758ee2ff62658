//! Which units a block computes. Its producer and its consumers each go through them in turn.

use ptxkit::prelude::*;

use crate::Problem;
use crate::schedule::Unit;

#[derive(Clone, Copy)]
pub struct Work {
    /// The block's rank in its cluster, and the cluster's number. The cluster's own registers take longer to read.
    pub place: Dim3,
    /// How many blocks a cluster has, and how many clusters there are.
    pub grid: Dim3,
    pub problem: Problem,
    /// A block's rows and columns of each unit's tile.
    pub block_tile: [u32; 2],
}

impl Work {
    /// The cluster's units.
    #[inline(always)]
    pub fn units(self) -> impl Iterator<Item = Unit> {
        let schedule = self.problem.schedule;
        let mut next = self.place.y;
        core::iter::from_fn(
            #[inline(always)]
            move || {
                let number = next;
                next += self.grid.y;
                if number < schedule.units() { Some(schedule.unit(number)) } else { None }
            },
        )
    }

    #[inline(always)]
    pub fn is_last(self, unit: Unit) -> bool {
        unit.number + self.grid.y >= self.problem.schedule.units()
    }

    /// The block's first row and column in a unit's tile.
    #[inline(always)]
    pub fn within(self) -> [u32; 2] {
        unroll!(for axis in 0..2 {
            let own = self.block_tile[axis];
            if self.problem.schedule.tile[axis] > own { self.place.x * own } else { 0 }
        })
    }
}
