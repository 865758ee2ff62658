//! `mbarrier`.

use ptxkit_ptx::syntax::Scalar;

use super::word;
use crate::FindingKind;
use crate::decode::{Address, Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::machine::{Change, Executor, Flow, Step};
use crate::race::{Ordering, Scope};

/// A state holds the phase's parity, as a card's does, and the pending count below it.
const PARITY_SHIFT: u32 = 63;

/// `strongest` is what the instruction does unless it is `.relaxed`.
fn take_ordering(decoder: &mut Decoder, strongest: &str) -> Decoded<Ordering> {
    decoder.require_any(&["b64"])?;
    let is_strong = decoder.take_any(&["relaxed", strongest]) != Some("relaxed");
    let scopes = [("cta", Scope::Block), ("cluster", Scope::Cluster)];
    Ok(Ordering {
        scope: decoder.take_choice(&scopes).unwrap_or(Scope::Block),
        acquires: is_strong && strongest == "acquire",
        releases: is_strong && strongest == "release",
    })
}

struct Reset {
    address: Address,
    /// Absent for `inval`.
    arrivals: Option<Source>,
}

pub fn decode_reset(decoder: &mut Decoder, is_init: bool) -> Decoded {
    let space = decoder.take_space();
    decoder.require_any(&["b64"])?;
    let operands = if is_init { &decoder.operands::<2>()?[..] } else { decoder.operands::<1>()? };
    let address = decoder.address(&operands[0], space)?;
    let arrivals = operands.get(1).map(|count| decoder.source(count, Scalar::B32)).transpose()?;
    decoder.emit(Reset { address, arrivals })
}

impl Operation for Reset {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let addresses = executor.addresses(&self.address, lanes);
        for lane in lanes::each(lanes) {
            let arrivals = self.arrivals.map(|count| word(executor, count, lane).into());
            executor.reset_barrier(self.address.space, addresses[lane], arrivals, lane)?;
        }
        Ok(Flow::Next)
    }
}

struct Signal {
    address: Address,
    expects: Option<Source>,
    delivers: Option<Source>,
    arrival: Option<Arrival>,
}

struct Arrival {
    count: Source,
    ordering: Ordering,
    drops: bool,
    may_complete: bool,
    state: Destination,
}

pub fn decode_arrive(decoder: &mut Decoder, drops: bool) -> Decoded {
    let space = decoder.take_space();
    let ordering = take_ordering(decoder, "release")?;
    let expects = decoder.take("expect_tx");
    let may_complete = !decoder.take("noComplete");
    let (state, address, number) = match decoder.all_operands() {
        [state, address] if !expects => (state, address, None),
        [state, address, number] => (state, address, Some(decoder.source(number, Scalar::B32)?)),
        _ => return Err(decoder.wrong_count(3)),
    };
    let count = number.filter(|_| !expects).unwrap_or_else(|| decoder.constant(1));
    let address = decoder.address(address, space)?;
    let state = decoder.destination(state, Scalar::B64)?;
    let arrival = Some(Arrival { count, ordering, drops, may_complete, state });
    decoder.emit(Signal { address, expects: number.filter(|_| expects), delivers: None, arrival })
}

pub fn decode_bytes(decoder: &mut Decoder, expects: bool) -> Decoded {
    let space = decoder.take_space();
    let _ = take_ordering(decoder, "relaxed")?;
    let [address, bytes] = decoder.operands()?;
    let address = decoder.address(address, space)?;
    let bytes = decoder.source(bytes, Scalar::B32)?;
    let (expects, delivers) = (expects.then_some(bytes), (!expects).then_some(bytes));
    decoder.emit(Signal { address, expects, delivers, arrival: None })
}

impl Operation for Signal {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let addresses = executor.addresses(&self.address, lanes);
        let mut states = [0; 32];
        let arrival = self.arrival.as_ref();
        for lane in lanes::each(lanes) {
            let place = executor.find_barrier(self.address.space, addresses[lane], 1 << lane)?;
            let [expects, delivers, arrivals] =
                [self.expects, self.delivers, arrival.map(|it| it.count)]
                    .map(|source| source.map_or(0, |source| word(executor, source, lane).into()));
            if arrival.is_some() {
                executor.check_arrivals(arrivals, lane)?;
            }
            let barrier = executor.barrier(place);
            let phase = barrier.number;
            states[lane] = phase << PARITY_SHIFT | barrier.pending;
            let change =
                Change { expects, delivers, arrivals, drops: arrival.is_some_and(|it| it.drops) };
            executor.signal(place, change, arrival.map(|it| it.ordering), lane)?;
            if arrival.is_some_and(|it| !it.may_complete) && executor.barrier(place).number != phase
            {
                let kind = FindingKind::BarrierMismatch;
                let message = "a `.noComplete` arrival completes its phase";
                return Err(executor.finding(kind, message, lane, "arrives here").into());
            }
        }
        if let Some(arrival) = arrival {
            executor.write(arrival.state, lanes, &states);
            if arrival.ordering.releases && executor.grid.checks {
                executor.timeline.tick(arrival.ordering.scope);
            }
        }
        Ok(Flow::Next)
    }
}

/// A `try_wait` never suspends here: the loop around it gives the other warps their turns.
struct Wait {
    address: Address,
    phase: Source,
    /// Where the parity is in `phase`.
    shift: u32,
    ordering: Ordering,
    result: Destination,
}

pub fn decode_wait(decoder: &mut Decoder, may_suspend: bool) -> Decoded {
    let space = decoder.take_space();
    let ordering = take_ordering(decoder, "acquire")?;
    let (scalar, shift) =
        if decoder.take("parity") { (Scalar::B32, 0) } else { (Scalar::B64, PARITY_SHIFT) };
    let (result, address, phase) = match decoder.all_operands() {
        [result, address, phase] => (result, address, phase),
        [result, address, phase, limit] if may_suspend => {
            decoder.source(limit, Scalar::B32).map(|_| (result, address, phase))?
        }
        _ => return Err(decoder.wrong_count(3)),
    };
    let address = decoder.address(address, space)?;
    let phase = decoder.source(phase, scalar)?;
    let result = decoder.destination(result, Scalar::PRED)?;
    decoder.emit(Wait { address, phase, shift, ordering, result })
}

impl Operation for Wait {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.require_defined(self.phase, lanes, "names an mbarrier's phase");
        let addresses = executor.addresses(&self.address, lanes);
        let parities = executor.value(self.phase).map(|phase| phase >> self.shift & 1);
        let mut results = [0; 32];
        for (address, lanes) in lanes::by_value(&addresses, lanes) {
            let place = executor.find_barrier(self.address.space, address, lanes)?;
            executor.require_own(place, lanes::first(lanes))?;
            for (parity, lanes) in lanes::by_value(&parities, lanes) {
                let is_complete = executor.try_wait(place, parity, self.ordering, lanes);
                lanes::for_each(lanes, |lane| results[lane] = is_complete.into());
            }
        }
        executor.write(self.result, lanes, &results);
        Ok(Flow::Next)
    }
}

struct PendingCount {
    state: Source,
    result: Destination,
}

pub fn decode_pending_count(decoder: &mut Decoder) -> Decoded {
    let [result, state] = decoder.operands()?;
    let state = decoder.source(state, Scalar::B64)?;
    let result = decoder.destination(result, Scalar::B32)?;
    decoder.emit(PendingCount { state, result })
}

impl Operation for PendingCount {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.require_defined(self.state, lanes, "names an mbarrier's phase");
        let counts = executor.value(self.state).map(|state| u64::from(state as u32));
        executor.write(self.result, lanes, &counts);
        Ok(Flow::Next)
    }
}
