//! The one way in which threads wait for each other.

use std::any::Any;
use std::mem;
use std::panic::Location;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// Only a kernel that breaks the launch's promises waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Arrival {
    member: usize,
    place: &'static Location<'static>,
    value: Box<dyn Any + Send + Sync>,
}

#[derive(Default)]
struct State {
    round: u64,
    waiting: Vec<Arrival>,
    /// It stays until each member has read it, since the next round needs them all.
    finished: Arc<[Arrival]>,
}

/// A barrier at which a fixed number of members swap values.
pub struct Meeting {
    members: usize,
    state: Mutex<State>,
    has_finished: Condvar,
}

impl Meeting {
    pub fn new(members: usize) -> Self {
        Self { members, state: Mutex::default(), has_finished: Condvar::new() }
    }

    /// Waits for all members, and gives their values in order.
    ///
    /// # Panics
    /// Unless all come from one place in the kernel. That is a fault of the generator.
    #[track_caller]
    pub fn gather<T: Clone + Send + Sync + 'static>(&self, member: usize, value: T) -> Vec<T> {
        let all = self.meet(Arrival { member, place: Location::caller(), value: Box::new(value) });
        let values = all.iter().map(|arrival| arrival.value.downcast_ref::<T>().cloned());
        values.collect::<Option<_>>().expect("all members give one type")
    }

    fn meet(&self, arrival: Arrival) -> Arc<[Arrival]> {
        let place = arrival.place;
        let mut state = self.state.lock().unwrap();
        if let Some(first) = state.waiting.first() {
            assert!(first.place == place, "threads meet at {} and at {place}", first.place);
        }
        let round = state.round;
        state.waiting.push(arrival);
        if state.waiting.len() == self.members {
            state.waiting.sort_by_key(|arrival| arrival.member);
            state.finished = mem::take(&mut state.waiting).into();
            state.round += 1;
            self.has_finished.notify_all();
        }
        let is_open = |state: &mut State| state.round == round;
        let (state, wait) = self.has_finished.wait_timeout_while(state, PATIENCE, is_open).unwrap();
        assert!(!wait.timed_out(), "some threads never reach {place}");
        state.finished.clone()
    }
}
