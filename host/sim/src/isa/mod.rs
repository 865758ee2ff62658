//! The instructions. Each family is one file, which decodes its opcodes and gives their meaning;
//! a new family needs only its entry in [`FAMILIES`].

mod address;
mod arithmetic;
mod asynchronous;
mod atomic;
mod barrier;
mod builtin;
mod collective;
mod control;
mod discard;
mod fence;
mod hint;
mod load_store;
mod matrix;
mod moves;
mod narrow;
mod printf;
mod propagation;
mod special;

use std::any::Any;

pub use matrix::Warpgroup;
pub use moves::{FrameAddress, Negate};
pub use special::{ReadSpecial, Special};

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

    /// Whether it reads memory in a way that needs a proxy fence after ordinary writes.
    fn reads_through_proxy(&self) -> bool {
        false
    }
}

type Decode = fn(&mut Decoder) -> Decoded;

/// The starts of opcodes, each with its decoder.
type Family = &'static [(&'static str, Decode)];

const FAMILIES: &[Family] = &[
    address::OPCODES,
    asynchronous::OPCODES,
    atomic::OPCODES,
    barrier::OPCODES,
    collective::OPCODES,
    control::OPCODES,
    discard::OPCODES,
    fence::OPCODES,
    hint::OPCODES,
    load_store::OPCODES,
    matrix::OPCODES,
    moves::OPCODES,
];

/// The decoder with the longest match, and the modifiers after that match. What no family claims
/// is arithmetic, or else unsupported.
pub fn lookup(opcode: &str) -> (&str, Decode) {
    let matches = FAMILIES.iter().copied().flatten().filter_map(|&(start, decode)| {
        let rest = opcode.strip_prefix(start)?;
        (rest.is_empty() || rest.starts_with('.')).then_some((rest, decode))
    });
    matches.min_by_key(|(rest, _)| rest.len()).unwrap_or((opcode, arithmetic::decode))
}
