//! `cp.async.bulk`, `cp.reduce.async.bulk` and `cp.async.bulk.prefetch`.

use ptxkit_ptx::syntax::Scalar;
use smallvec::smallvec;

use super::route::{self, Direction, Inbox, OPERATIONS};
use super::{counted, word};
use crate::FindingKind;
use crate::decode::{Address, AddressSpace, Decoded, Decoder, Source};
use crate::isa::Operation;
use crate::isa::atomics::Rule;
use crate::lanes::{self, Mask};
use crate::machine::{Checked, Engine, Executor, Flow, Home, Span, Step};
use crate::race::{Effect, Kind};

const ALIGNMENT: u32 = 16;

enum Target {
    Shared(Inbox),
    Global(Address),
    Cache,
}

struct Bulk {
    to: Target,
    from: Address,
    bytes: Source,
    rule: Option<Rule>,
}

pub fn decode(decoder: &mut Decoder, reduces: bool) -> Decoded {
    let direction = Direction::take(decoder)?;
    let mut rule = None;
    if reduces {
        decoder.take("noftz");
        let name = decoder.require_any(&OPERATIONS)?;
        let scalar = decoder.take_type()?;
        let found = Rule::named(name, scalar).filter(|_| direction.from != AddressSpace::Global);
        rule = Some(found.ok_or_else(|| decoder.unsupported())?);
    }
    let operands = counted(decoder, 3 + direction.signal_operands())?;
    let to = match direction.to {
        AddressSpace::Global => Target::Global(decoder.address(&operands[0], direction.to)?),
        space => Target::Shared(Inbox::decode(decoder, space, &operands[0], &operands[3..])?),
    };
    let from = decoder.address(&operands[1], direction.from)?;
    let bytes = decoder.source(&operands[2], Scalar::B32)?;
    decoder.emit(Bulk { to, from, bytes, rule })
}

pub fn decode_prefetch(decoder: &mut Decoder) -> Decoded {
    let operands = counted(decoder, 2)?;
    let from = decoder.address(&operands[0], AddressSpace::Global)?;
    let bytes = decoder.source(&operands[1], Scalar::B32)?;
    decoder.emit(Bulk { to: Target::Cache, from, bytes, rule: None })
}

impl Bulk {
    fn run_lane(&self, executor: &mut Executor, lane: usize) -> Checked {
        let bytes = word(executor, self.bytes, lane);
        if !bytes.is_multiple_of(ALIGNMENT) {
            let finding = executor.finding(
                FindingKind::Misaligned,
                format!("a bulk copy of {bytes} bytes"),
                lane,
                "starts it here",
            );
            return Err(finding.help("the size must be a multiple of 16").into());
        }
        if bytes == 0 {
            return Ok(());
        }
        let locate =
            |executor: &mut Executor, address: &Address, effect: Effect| -> Checked<Span> {
                let start = executor.addresses(address, 1 << lane)[lane];
                executor.span(address.space, start, (bytes, ALIGNMENT), effect, lane)
            };
        let source = locate(executor, &self.from, Effect::Read)?;
        let targets = match &self.to {
            Target::Cache => return Ok(()),
            Target::Shared(inbox) => {
                inbox.open(executor, (bytes, ALIGNMENT), Engine::Bulk, lane)?
            }
            Target::Global(to) => {
                smallvec![(locate(executor, to, Effect::Write)?, route::in_group(executor, lane))]
            }
        };
        let data = executor.region(source.home).extract(source.range());
        if let Some(transfer) = route::reader(executor, &targets) {
            executor.claim(transfer, source, Kind::weak(Effect::Read))?;
        }
        for (target, transfer) in &targets {
            if matches!(source.home, Home::Shared { .. }) {
                route::require_other_block(executor, *target, lane)?;
            }
            route::land(executor, transfer, *target, (&data, 0), self.rule)?;
        }
        Ok(())
    }
}

impl Operation for Bulk {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        lanes::each(lanes).try_for_each(|lane| self.run_lane(executor, lane))?;
        Ok(Flow::Next)
    }

    fn reads_through_proxy(&self) -> bool {
        true
    }
}
