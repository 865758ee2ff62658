//! An mbarrier's counts and phases.
//!
//! A copy counts its bytes as it starts. That is one of the orders that the hardware may take, and
//! the one in which bytes that nobody expects show.

use std::rc::Rc;

use super::flow::Checked;
use super::grid::Grid;
use super::point::Point;
use crate::race::{Epoch, Released, ThreadId, Witnesses};
use crate::{Finding, FindingKind};

/// The counts stay below this.
pub const LIMIT: u64 = 1 << 20;

/// A use of one block's shared memory by a warp of another.
pub struct Visit {
    pub epoch: Epoch,
    pub point: Point,
    /// How often the visitor had arrived at the cluster barrier.
    pub cluster_arrivals: u64,
}

/// A live barrier's block in the cluster, and its variable and offset there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BarrierPlace {
    pub rank: usize,
    pub key: (usize, usize),
}

#[derive(Default)]
pub struct Phase {
    pub released: Released,
    pub witnesses: Rc<Witnesses>,
    /// The last arrival from another block.
    pub visit: Option<Visit>,
    expected: Bytes,
    delivered: Bytes,
}

/// A sum, and who last added to it.
#[derive(Default)]
struct Bytes {
    sum: u64,
    last: Option<(ThreadId, Point)>,
}

pub struct Mbarrier {
    pub made: (Epoch, Point),
    /// How often its maker had arrived at the cluster barrier by its `fence.mbarrier_init`.
    pub fenced_at: Option<u64>,
    pub number: u64,
    pub current: Phase,
    pub previous: Phase,
    arrivals: u64,
    pub pending: u64,
    has_dropped: bool,
}

/// What an instruction does to the counts, in this order.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub expects: u64,
    pub delivers: u64,
    pub drops: bool,
    pub arrivals: u64,
}

impl Mbarrier {
    pub fn new(arrivals: u64, made: (Epoch, Point)) -> Self {
        let (current, previous) = (Phase::default(), Phase::default());
        previous.witnesses.see();
        let pending = arrivals;
        Self {
            made,
            fenced_at: None,
            number: 0,
            current,
            previous,
            arrivals,
            pending,
            has_dropped: false,
        }
    }

    /// Applies a change, and starts the next phase if it completes this one.
    pub fn apply(&mut self, change: Change, by: (ThreadId, Point), grid: &Grid) -> Checked {
        let Change { expects, delivers, drops, arrivals } = change;
        // `cuda::pipeline` leaves its barriers without waiting for their last phases.
        self.has_dropped |= drops;
        if !self.previous.witnesses.is_seen() && !self.has_dropped {
            if delivers > 0 {
                return Err(self.late_bytes(delivers, by, grid).into());
            } else if arrivals > 0 {
                let problem = "gets an arrival for a new phase, before any wait has seen the last";
                return Err(self.miscount(problem, by, grid).into());
            }
        }
        if arrivals > self.pending {
            return Err(self
                .miscount("gets more arrivals than its phase expects", by, grid)
                .into());
        }
        let phase = &mut self.current;
        for (bytes, more) in [(&mut phase.expected, expects), (&mut phase.delivered, delivers)] {
            if more > 0 {
                *bytes = Bytes { sum: bytes.sum + more, last: Some(by) };
            }
        }
        let balance = phase.expected.sum.abs_diff(phase.delivered.sum);
        if balance >= LIMIT {
            let message = format!(
                "an mbarrier's balance of {balance} bytes is over the limit of {}",
                LIMIT - 1
            );
            let finding = Finding::new(FindingKind::TransactionCount, message);
            return Err(finding.at(grid.site(by.1, by.0, "adds to it here")).into());
        }
        self.arrivals = self.arrivals.saturating_sub(if drops { arrivals } else { 0 });
        self.pending -= arrivals;
        if self.pending == 0 && balance == 0 && expects + delivers + arrivals > 0 {
            (self.number, self.pending) = (self.number + 1, self.arrivals);
            self.previous = std::mem::take(&mut self.current);
        }
        Ok(())
    }

    pub fn origin(&self, grid: &Grid) -> crate::Site {
        let (epoch, point) = self.made;
        let thread = epoch.warp.thread(crate::lanes::first(epoch.lanes));
        grid.site(point, thread, "initialises the mbarrier here")
    }

    fn miscount(&self, problem: &str, (thread, point): (ThreadId, Point), grid: &Grid) -> Finding {
        Finding::new(FindingKind::BarrierMismatch, format!("an mbarrier {problem}"))
            .at(grid.site(point, thread, "arrives here"))
            .at(self.origin(grid))
            .help(format!(
                "a phase expects {} arrivals; every lane that arrives counts",
                self.arrivals
            ))
    }

    fn late_bytes(&self, bytes: u64, (thread, point): (ThreadId, Point), grid: &Grid) -> Finding {
        let Bytes { sum, last } = self.previous.expected;
        let message = format!(
            "a copy brings {bytes} bytes to an mbarrier whose phase has completed with the {sum} that it expected"
        );
        let mut finding = Finding::new(FindingKind::TransactionCount, message).at(grid.site(
            point,
            thread,
            "starts the copy here",
        ));
        finding
            .sites
            .extend(last.map(|(thread, point)| grid.site(point, thread, "expects bytes here")));
        finding.help("expect the bytes of all the phase's copies before its last arrival")
    }

    /// Why the current phase never completes for a thread that waits at `waiter`, if bytes are why.
    pub fn wrong_bytes(&self, (thread, point): (ThreadId, Point), grid: &Grid) -> Option<Finding> {
        let Phase { expected, delivered, .. } = &self.current;
        if self.pending > 0 || expected.sum == delivered.sum {
            return None;
        }
        let message = format!(
            "phase {} of an mbarrier expects {} bytes, but its copies bring {}",
            self.number, expected.sum, delivered.sum
        );
        let mut finding = Finding::new(FindingKind::TransactionCount, message).at(grid.site(
            point,
            thread,
            "waits here for ever",
        ));
        for (bytes, action) in [(expected, "expects bytes here"), (delivered, "starts a copy here")]
        {
            finding
                .sites
                .extend(bytes.last.map(|(thread, point)| grid.site(point, thread, action)));
        }
        Some(finding.help("count every copy into this block, with multicasts from others and the parts of a box that lie outside its tensor"))
    }

    /// What a thread that waits for the current phase is doing.
    pub fn describe_wait(&self) -> String {
        let Self { number, pending, arrivals, .. } = self;
        match pending {
            0 => format!("waits for the bytes of phase {number} of an mbarrier"),
            _ => format!(
                "waits for phase {number} of an mbarrier, which lacks {pending} of {arrivals} arrivals"
            ),
        }
    }
}
