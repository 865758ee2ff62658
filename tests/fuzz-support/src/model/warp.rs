//! The collectives of a warp, and of its sub-warps and segments.

use crate::model::launch::{self, LANES};
use crate::model::operator::{Operator, combine};

/// The caller's aligned run of `width` lanes. The whole warp makes each call.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    width: usize,
}

/// One bit for each lane of a warp.
#[derive(Clone, Copy, Debug)]
pub struct LaneMask(u32);

/// The part of a scan's result that generated kernels use.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    pub inclusive: u32,
}

impl LaneMask {
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl Warp {
    pub(crate) const WHOLE: Self = Self { width: LANES };

    pub(crate) fn position(self) -> usize {
        launch::current().rank % self.width
    }

    fn first_lane(self) -> usize {
        Self::WHOLE.position() - self.position()
    }

    /// The values of the run's lanes, in order.
    #[track_caller]
    pub(crate) fn gather<T: Clone + Send + Sync + 'static>(self, value: T) -> Vec<T> {
        let thread = launch::current();
        let all = thread.common.warps[thread.rank / LANES].gather(thread.rank % LANES, value);
        all[self.first_lane()..][..self.width].to_vec()
    }

    pub fn sub_warp<const WIDTH: usize>(self) -> Self {
        Self { width: WIDTH }
    }

    pub fn segment<const WIDTH: usize>(self) -> Self {
        Self { width: WIDTH }
    }

    #[track_caller]
    pub fn sync(self) {
        self.gather(());
    }

    #[track_caller]
    pub fn ballot(self, vote: bool) -> LaneMask {
        let votes = self.gather(vote).into_iter().zip(self.first_lane()..);
        LaneMask(votes.map(|(vote, lane)| u32::from(vote) << lane).sum())
    }

    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        !self.gather(vote).contains(&false)
    }

    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        self.gather(vote).contains(&true)
    }

    #[track_caller]
    pub fn agree(self, vote: bool) -> bool {
        self.all_equal(vote.into())
    }

    #[track_caller]
    pub fn all_equal(self, key: u32) -> bool {
        self.gather(key).iter().all(|&other| other == key)
    }

    #[track_caller]
    pub fn broadcast(self, value: u32) -> u32 {
        self.gather(value)[0]
    }

    #[track_caller]
    pub fn shuffle<T: Copy + Send + Sync + 'static>(self, value: T, source: u32) -> T {
        self.gather(value)[source as usize % self.width]
    }

    #[track_caller]
    pub fn shuffle_xor(self, value: u32, bits: u32) -> u32 {
        self.gather(value)[self.position() ^ bits as usize]
    }

    #[track_caller]
    pub fn checked_shuffle_up(self, value: u32, distance: u32) -> Option<u32> {
        let values = self.gather(value);
        self.position().checked_sub(distance as usize).map(|source| values[source])
    }

    #[track_caller]
    pub fn checked_shuffle_down(self, value: u32, distance: u32) -> Option<u32> {
        self.gather(value).get(self.position() + distance as usize).copied()
    }

    #[track_caller]
    pub fn shuffle_up(self, value: u32, distance: u32) -> u32 {
        self.checked_shuffle_up(value, distance).unwrap_or(value)
    }

    #[track_caller]
    pub fn shuffle_down(self, value: u32, distance: u32) -> u32 {
        self.checked_shuffle_down(value, distance).unwrap_or(value)
    }

    #[track_caller]
    pub fn reduce(self, value: u32, operator: Operator) -> u32 {
        combine(&self.gather(value), operator)
    }

    #[track_caller]
    pub fn scan(self, value: u32, operator: Operator) -> Scan {
        Scan { inclusive: combine(&self.gather(value)[..=self.position()], operator) }
    }
}
