//! A block's indices and collectives.

use crate::model::launch::{self, LANES};
use crate::model::operator::{Operator, combine};
use crate::model::warp::Warp;

/// The values of all the block's threads, by rank.
#[track_caller]
pub fn gather(value: u32) -> Vec<u32> {
    let thread = launch::current();
    thread.common.block.gather(thread.rank, value)
}

/// The caller's block.
#[derive(Clone, Copy, Debug)]
pub struct Block<const THREADS: u32>;

#[expect(missing_docs, reason = "each is the method of ptxkit's `Block`")]
impl<const THREADS: u32> Block<THREADS> {
    pub fn rank(self) -> u32 {
        launch::current().rank as u32
    }

    pub fn warp_index(self) -> u32 {
        self.rank() / LANES as u32
    }

    pub fn global_index(self) -> usize {
        launch::current().common.index * THREADS as usize + self.rank() as usize
    }

    pub fn warp(self) -> Warp {
        Warp::WHOLE
    }

    #[track_caller]
    pub fn sync(self) {
        gather(0);
    }

    #[track_caller]
    pub fn sync_count(self, vote: bool) -> u32 {
        gather(vote.into()).iter().sum()
    }

    #[track_caller]
    pub fn sync_all(self, vote: bool) -> bool {
        self.sync_count(vote) == THREADS
    }

    #[track_caller]
    pub fn sync_any(self, vote: bool) -> bool {
        self.sync_count(vote) > 0
    }

    #[track_caller]
    pub fn broadcast(self, value: u32) -> u32 {
        gather(value)[0]
    }

    #[track_caller]
    pub fn reduce(self, value: u32, operator: Operator) -> u32 {
        combine(&gather(value), operator)
    }
}
