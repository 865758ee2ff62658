//! `cp.async`, and `cp.async.mbarrier.arrive`.

use ptxkit_ptx::syntax::Scalar;

use super::{counted, word};
use crate::FindingKind;
use crate::decode::{Address, AddressSpace, Decoded, Decoder, Source};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::machine::{Change, Engine, Executor, Flow, Step, Transfer};
use crate::memory::Region;
use crate::race::{Effect, Kind, Queue};

#[derive(Clone, Copy)]
enum Length {
    Whole,
    Bytes(Source),
    Unless(Source),
}

struct Copy {
    to: Address,
    from: Address,
    bytes: u32,
    source: Length,
}

pub fn decode_copy(decoder: &mut Decoder) -> Decoded {
    let skips_l1 = decoder.require_any(&["ca", "cg"])? == "cg";
    decoder.require_any(&["shared", "shared::cta"])?;
    decoder.require_any(&["global"])?;
    decoder.take_any(&["L2::64B", "L2::128B", "L2::256B"]);
    let policies = usize::from(decoder.opcode().contains("cache_hint"));
    let count = if decoder.all_operands().len() > 3 + policies { 4 } else { 3 };
    let operands = counted(decoder, count)?;
    let bytes = match decoder.immediate(&operands[2])? {
        bytes @ (4 | 8) if !skips_l1 => bytes as u32,
        16 => 16,
        _ => return Err(decoder.malformed("`cp.async` copies 4, 8 or 16 bytes, and `.cg` only 16")),
    };
    // Only its register's type tells `ignore-src` from `src-size`.
    let source = match operands.get(3) {
        None => Length::Whole,
        Some(operand) => match decoder.source(operand, Scalar::B32) {
            Ok(bytes) => Length::Bytes(bytes),
            Err(_) => Length::Unless(decoder.source(operand, Scalar::PRED)?),
        },
    };
    let to = decoder.address(&operands[0], AddressSpace::SharedBlock)?;
    let from = decoder.address(&operands[1], AddressSpace::Global)?;
    decoder.emit(Copy { to, from, bytes, source })
}

impl Operation for Copy {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let bytes = self.bytes;
        let mut lengths = [0; 32];
        for lane in lanes::each(lanes) {
            lengths[lane] = u64::from(match self.source {
                Length::Whole => bytes,
                Length::Bytes(source) => word(executor, source, lane),
                Length::Unless(source) => bytes * (!word(executor, source, lane) & 1),
            });
        }
        let to = executor.addresses(&self.to, lanes);
        // A source of no bytes need not be allocated. Unless it is ignored, it must still be aligned.
        let sources = match self.source {
            Length::Unless(_) => lanes::select(&lengths, |length| length > 0),
            _ => lanes,
        };
        let from = executor.addresses(&self.from, sources);
        let mut data = Region::from_bytes(vec![0; bytes as usize]);
        let read = lanes & lanes::select(&lengths, |length| length > 0);
        executor.count_copy((&from, read), (&to, lanes), bytes);
        for lane in lanes::each(lanes) {
            let length = lengths[lane] as u32;
            if length > bytes {
                let message = format!("a `cp.async` of {bytes} bytes has a source of {length}");
                return Err(executor
                    .finding(FindingKind::InvalidAccess, message, lane, "copies here")
                    .into());
            }
            let completion = Queue::issue(executor.warp.queue(false, lane));
            let transfer = Transfer { lane, engine: Engine::Small, completion };
            data.define(0..bytes as usize).fill(0);
            if length > 0 {
                let source = executor.span(
                    self.from.space,
                    from[lane],
                    (length, bytes),
                    Effect::Read,
                    lane,
                )?;
                executor.claim(&transfer, source, Kind::weak(Effect::Read))?;
                data.copy(0, executor.region(source.home), source.range());
            } else if lanes::contains(sources, lane) && !from[lane].is_multiple_of(bytes.into()) {
                let message =
                    format!("the empty source of a `cp.async` is not aligned to {bytes} bytes");
                return Err(executor
                    .finding(FindingKind::Misaligned, message, lane, "copies here")
                    .into());
            }
            let target =
                executor.span(self.to.space, to[lane], (bytes, bytes), Effect::Write, lane)?;
            executor.claim(&transfer, target, Kind::weak(Effect::Write))?;
            executor.region_mut(target.home).insert(target.start, &data);
        }
        Ok(Flow::Next)
    }
}

struct Arrive {
    address: Address,
    /// 0 unless `.noinc`, since the arrival then only makes up for its own increment.
    arrivals: u64,
}

pub fn decode_arrive(decoder: &mut Decoder) -> Decoded {
    let space = decoder.take_space();
    let arrivals = decoder.take("noinc").into();
    decoder.require_any(&["b64"])?;
    let [address] = decoder.operands()?;
    let address = decoder.address(address, space)?;
    decoder.emit(Arrive { address, arrivals })
}

impl Operation for Arrive {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let addresses = executor.addresses(&self.address, lanes);
        for lane in lanes::each(lanes) {
            let place = executor.find_barrier(self.address.space, addresses[lane], 1 << lane)?;
            executor.require_own(place, lane)?;
            let phase = executor.barrier(place).current.witnesses.clone();
            executor.warp.queue(false, lane).borrow_mut().join_phase(&phase);
            executor.signal(
                place,
                Change { arrivals: self.arrivals, ..Change::default() },
                None,
                lane,
            )?;
        }
        Ok(Flow::Next)
    }
}
