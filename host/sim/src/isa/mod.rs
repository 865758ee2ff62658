//! The instructions. Each family is one module, named as in the device crate and the checks, which
//! decodes its opcodes and gives their meaning. A new family needs only its entry in [`FAMILIES`].

mod asynchronous;
mod atomics;
mod barrier;
mod cache;
mod cluster;
mod collectives;
mod control;
mod discard;
mod fence;
mod matrix;
mod memory;
mod moves;
mod numbers;
mod registers;
mod shuffle;
mod vote;

use std::any::Any;

pub use matrix::Warpgroup;
pub use moves::{FrameAddress, Negate, Offset};
pub use registers::{ReadSpecial, Special};

use crate::decode::{Decoded, Decoder};
use crate::lanes::Mask;
use crate::machine::{Executor, Flow, Step, Strand};

/// A decoded instruction.
pub trait Operation: Any + Send + Sync {
    /// Runs for `lanes`, of which there is at least one.
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step;

    /// Finishes the work of an operation that called [`Executor::meet`], once all members are there.
    fn complete(&self, _executor: &mut Executor, _strands: &[Strand]) -> Step {
        Ok(Flow::Next)
    }

    /// Whether it enters a function, or reads the arguments of one.
    fn calls(&self) -> bool {
        false
    }

    /// Whether it reads memory in a way that needs a proxy fence after ordinary writes.
    fn reads_through_proxy(&self) -> bool {
        false
    }
}

type Decode = fn(&mut Decoder) -> Decoded;

/// The starts of opcodes, each with its decoder.
type Family = &'static [(&'static str, Decode)];

const FAMILIES: &[Family] = &[
    asynchronous::OPCODES,
    atomics::OPCODES,
    barrier::OPCODES,
    cache::OPCODES,
    cluster::OPCODES,
    collectives::OPCODES,
    control::OPCODES,
    discard::OPCODES,
    fence::OPCODES,
    matrix::OPCODES,
    memory::OPCODES,
    memory::address::OPCODES,
    moves::OPCODES,
    shuffle::OPCODES,
    vote::OPCODES,
];

/// The decoder with the longest match, and the modifiers after that match. What no family claims
/// is arithmetic, or else unsupported.
pub fn lookup(opcode: &str) -> (&str, Decode) {
    let matches = FAMILIES.iter().copied().flatten().filter_map(|&(start, decode)| {
        let rest = opcode.strip_prefix(start)?;
        (rest.is_empty() || rest.starts_with('.')).then_some((rest, decode))
    });
    matches.min_by_key(|(rest, _)| rest.len()).unwrap_or((opcode, numbers::decode))
}

/// An instruction whose effect a simulation cannot show.
struct Nothing;

impl Operation for Nothing {
    fn execute(&self, _: &mut Executor, _: Mask) -> Step {
        Ok(Flow::Next)
    }
}
