//! Prefetches and cache policies, which change only how fast a kernel runs.

use ptxkit_ptx::syntax::Scalar;

use super::{Family, Nothing, Operation};
use crate::decode::{Address, Decoded, Decoder, Destination};
use crate::lanes::Mask;
use crate::machine::{Executor, Flow, Semantics, Step};
use crate::race::Effect;

pub const OPCODES: Family = &[
    ("prefetch", decode_prefetch),
    ("prefetchu", decode_prefetch),
    ("applypriority", decode_priority),
    ("createpolicy", decode_policy),
];

const PRIORITIES: [&str; 4] =
    ["L2::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"];

fn decode_prefetch(decoder: &mut Decoder) -> Decoded {
    let space = decoder.take_space();
    decoder.require_any(&["L1", "L2", PRIORITIES[0], PRIORITIES[1]])?;
    let [address] = decoder.operands()?;
    decoder.address(address, space)?;
    decoder.emit_pure(Nothing)
}

fn decode_priority(decoder: &mut Decoder) -> Decoded {
    let space = decoder.take_space();
    decoder.require_any(&[PRIORITIES[1]])?;
    let [address, size] = decoder.operands()?;
    if decoder.immediate(size)? != u64::from(ApplyPriority::BYTES) {
        return Err(decoder.malformed("`applypriority` takes only the size 128"));
    }
    let address = decoder.address(address, space)?;
    decoder.emit(ApplyPriority(address))
}

fn decode_policy(decoder: &mut Decoder) -> Decoded {
    if decoder.require_any(&["fractional", "range", "cvt"])? == "cvt" {
        decoder.require_any(&["L2"])?;
    } else {
        decoder.take("global");
        decoder.require_any(&PRIORITIES)?;
        decoder.take_any(&PRIORITIES);
    }
    decoder.require_any(&["b64"])?;
    let [policy, ..] = decoder.all_operands() else { return Err(decoder.wrong_count(2)) };
    let destination = decoder.destination(policy, Scalar::B64)?;
    decoder.emit_pure(Policy(destination))
}

/// It touches no data, but its address must be that of a whole line.
struct ApplyPriority(Address);

impl ApplyPriority {
    const BYTES: u8 = 128;
}

impl Operation for ApplyPriority {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let addresses = executor.addresses(&self.0, lanes);
        let line = Semantics::weak(Effect::Read, Self::BYTES);
        executor.access(self.0.space, &addresses, line.footprint(), lanes, |_, _| Ok(()))?;
        Ok(Flow::Next)
    }
}

/// A policy is opaque, so any value will do.
struct Policy(Destination);

impl Operation for Policy {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.write(self.0, lanes, &[0; 32]);
        Ok(Flow::Next)
    }
}
