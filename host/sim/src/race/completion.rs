//! Who knows that an asynchronous operation is over.
//!
//! Such an operation has no place in the clocks. Instead each wait that shows its end is kept as a
//! witness, and an access is ordered after the operation if it is ordered after some witness.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Effect, Epoch, Observer, ThreadId, Time};

/// The waits that have shown one event, such as the end of an mbarrier's phase.
#[derive(Default)]
pub struct Witnesses {
    /// The first of each thread.
    epochs: RefCell<SmallVec<[Epoch; 2]>>,
    is_seen: Cell<bool>,
}

impl Witnesses {
    /// Notes a wait that orders nothing.
    pub fn see(&self) {
        self.is_seen.set(true);
    }

    pub fn is_seen(&self) -> bool {
        self.is_seen.get()
    }

    pub fn add(&self, mut epoch: Epoch) {
        self.see();
        let mut epochs = self.epochs.borrow_mut();
        for earlier in epochs.iter().filter(|earlier| earlier.warp == epoch.warp) {
            epoch.lanes &= !earlier.lanes;
        }
        if epoch.lanes != 0 {
            epochs.push(epoch);
        }
    }

    pub fn are_known(&self, observer: &Observer) -> bool {
        let epochs = self.epochs.borrow();
        let thread = observer.thread;
        let is_own = |it: &Epoch| it.warp == thread.warp() && it.lanes >> thread.lane() & 1 != 0;
        epochs.iter().any(is_own) || epochs.iter().any(|&epoch| observer.knows(epoch) != 0)
    }
}

/// Events in order, each with how many of a thread's copies it covers.
type Marks<T> = Vec<(u64, T)>;

/// The marks that cover the copy with this number.
fn covering<T>(marks: &Marks<T>, number: u64) -> &[(u64, T)] {
    &marks[marks.partition_point(|&(count, _)| count <= number)..]
}

/// One thread's copies of one kind. Every way to wait for one also waits for those before it.
pub struct Queue {
    thread: ThreadId,
    issued: u64,
    /// How many had been issued at each commit that is still pending.
    groups: VecDeque<u64>,
    read: Marks<Time>,
    written: Marks<Time>,
    phases: Marks<Rc<Witnesses>>,
}

impl Queue {
    pub fn new(thread: ThreadId) -> Self {
        let (read, written, phases) = Default::default();
        Self { thread, issued: 0, groups: VecDeque::new(), read, written, phases }
    }

    pub fn issue(this: &Rc<RefCell<Self>>) -> Completion {
        let mut queue = this.borrow_mut();
        queue.issued += 1;
        Completion::Queued { queue: Rc::clone(this), number: queue.issued - 1 }
    }

    pub fn commit(&mut self) {
        self.groups.push_back(self.issued);
    }

    /// Ends all groups but the latest `pending`, or only their reads.
    pub fn wait(&mut self, pending: usize, only_reads: bool, now: Time) {
        let Some(&count) = self.groups.iter().rev().nth(pending) else { return };
        let mark = |marks: &mut Marks<Time>| {
            if marks.last().map_or(0, |last| last.0) < count {
                marks.push((count, now));
            }
        };
        mark(&mut self.read);
        if !only_reads {
            mark(&mut self.written);
            self.groups.drain(..self.groups.len() - pending);
        }
    }

    /// Makes a phase of an mbarrier wait for all copies so far.
    pub fn join_phase(&mut self, phase: &Rc<Witnesses>) {
        self.phases.push((self.issued, Rc::clone(phase)));
    }

    fn waits(&self, effect: Effect) -> &Marks<Time> {
        if effect.writes() { &self.written } else { &self.read }
    }
}

/// How the end of one operation can be learnt.
#[derive(Clone)]
pub enum Completion {
    Event(Rc<Witnesses>),
    Queued { queue: Rc<RefCell<Queue>>, number: u64 },
}

impl Completion {
    /// Whether the operation's accesses with this effect are over before the observer's.
    pub fn is_known(&self, effect: Effect, observer: &Observer) -> bool {
        match self {
            Self::Event(witnesses) => witnesses.are_known(observer),
            Self::Queued { queue, number } => {
                let queue = queue.borrow();
                let warp = queue.thread.warp();
                let lanes = 1 << queue.thread.lane();
                let first_wait = covering(queue.waits(effect), *number).first();
                first_wait
                    .is_some_and(|&(_, time)| observer.knows(Epoch { warp, lanes, time }) != 0)
                    || covering(&queue.phases, *number).iter().any(|it| it.1.are_known(observer))
            }
        }
    }

    /// Whether any thread at all has waited for them.
    pub fn is_seen(&self, effect: Effect) -> bool {
        match self {
            Self::Event(witnesses) => witnesses.is_seen(),
            Self::Queued { queue, number } => {
                let queue = queue.borrow();
                !covering(queue.waits(effect), *number).is_empty()
                    || covering(&queue.phases, *number).iter().any(|it| it.1.is_seen())
            }
        }
    }
}
