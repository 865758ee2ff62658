//! `mov`, which also packs and unpacks, and the helpers that prepare operands.

use ptxkit_ptx::syntax::Scalar;

use super::{Family, Operation};
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::lanes::{Lanes, Mask, low_bits};
use crate::machine::{Executor, Flow, Poisons, Step};
use crate::poison::Poison;

pub const OPCODES: Family = &[("mov", decode)];

fn decode(decoder: &mut Decoder) -> Decoded {
    let elements = decoder.take_vector();
    let scalar = decoder.take_type()?;
    let [destination, source] = decoder.operands()?;
    let (to, from) = (decoder.part_count(destination)?, decoder.part_count(source)?);
    let part = |count: usize| {
        let bits = (scalar.bits as usize * elements).checked_div(count).unwrap_or(0) as u32;
        let fits = [1, 2, 4].contains(&count) && (count == elements || bits >= 8) && bits <= 64;
        fits.then_some(if count == elements { scalar } else { Scalar { name: "b32", bits } })
    };
    let (Some(to_part), Some(from_part)) = (part(to), part(from)) else {
        return Err(decoder.malformed(format!("these operands do not fit `{}`", decoder.opcode())));
    };
    let sources = decoder.sources(source, from, from_part)?;
    let destinations = decoder.destinations(destination, to, to_part)?;
    if let (&[source], &[destination]) = (sources.as_slice(), destinations.as_slice()) {
        return decoder.emit_pure(Move { destination, source, mask: low_bits(to_part.bits) });
    }
    decoder.emit_pure(Regroup {
        sources,
        source_bits: from_part.bits,
        destinations,
        destination_bits: to_part.bits,
    })
}

struct Move {
    destination: Destination,
    source: Source,
    mask: u64,
}

impl Operation for Move {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let source = executor.value(self.source);
        let values = std::array::from_fn(|lane| source[lane] & self.mask);
        let poisons = executor.poisons(self.source, lanes);
        executor.write(self.destination, lanes, &values);
        executor.taint(Destination { mask: self.mask, ..self.destination }, &poisons);
        Ok(Flow::Next)
    }
}

/// Lays the sources end to end, and cuts them into the destinations.
struct Regroup {
    sources: Vec<Source>,
    source_bits: u32,
    destinations: Vec<Destination>,
    destination_bits: u32,
}

impl Regroup {
    fn part(&self, index: usize, executor: &Executor, lanes: Mask) -> (Lanes, Poisons) {
        let width = self.source_bits.min(self.destination_bits);
        let mut values = [0; 32];
        let mut poisons = [Poison::NONE; 32];
        let mut tainted = 0;
        for to in (0..self.destination_bits).step_by(width as usize) {
            let bit = index as u32 * self.destination_bits + to;
            let source = self.sources[(bit / self.source_bits) as usize];
            let from = bit % self.source_bits;
            let cut = |bits: u64| (bits >> from & low_bits(width)) << to;
            values
                .iter_mut()
                .zip(executor.value(source))
                .for_each(|(value, &part)| *value |= cut(part));
            for (lane, poison) in executor.poisons(source, lanes) {
                poisons[lane] = poisons[lane].or(Poison { bits: cut(poison.bits), ..poison });
                tainted |= 1 << lane;
            }
        }
        (values, crate::lanes::each(tainted).map(|lane| (lane, poisons[lane])).collect())
    }
}

impl Operation for Regroup {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        // A destination may also be a source, so all are computed before any is written.
        let parts: Vec<_> =
            (0..self.destinations.len()).map(|index| self.part(index, executor, lanes)).collect();
        for (&destination, (values, poisons)) in self.destinations.iter().zip(&parts) {
            executor.write(destination, lanes, values);
            executor.taint(destination, poisons);
        }
        Ok(Flow::Next)
    }
}

/// The `!` before a predicate.
pub struct Negate {
    pub destination: Destination,
    pub source: Source,
}

impl Operation for Negate {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let values = executor.value(self.source).map(|value| !value & 1);
        let poisons = executor.poisons(self.source, lanes);
        executor.write(self.destination, lanes, &values);
        executor.taint(self.destination, &poisons);
        Ok(Flow::Next)
    }
}

/// A register plus a constant.
pub struct Offset {
    pub destination: Destination,
    pub source: Source,
    pub offset: i64,
    pub mask: u64,
}

impl Operation for Offset {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let values = executor
            .value(self.source)
            .map(|value| value.wrapping_add_signed(self.offset) & self.mask);
        let mut poisons = executor.poisons(self.source, lanes);
        poisons.iter_mut().for_each(|(_, poison)| *poison = poison.upwards());
        executor.write(self.destination, lanes, &values);
        executor.taint(self.destination, &poisons);
        Ok(Flow::Next)
    }
}

/// The local address of a variable in the current frame.
pub struct FrameAddress {
    pub destination: Destination,
    pub offset: u64,
}

impl Operation for FrameAddress {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let address = self.offset.wrapping_add(executor.frame.local_base.into());
        executor.write(self.destination, lanes, &[address; 32]);
        Ok(Flow::Next)
    }
}
