//! Instructions that change only when a kernel runs, or how it is measured.

use ptxkit_ptx::syntax::Scalar;

use crate::decode::{Decoded, Decoder};
use crate::isa::{Nothing, Operation};
use crate::lanes::Mask;
use crate::machine::{Executor, Flow, Step};

/// `griddepcontrol`
pub enum Dependence {
    Wait,
    Release,
}

impl Operation for Dependence {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        match self {
            Self::Wait => executor.wait_for_previous(lanes),
            Self::Release => executor.release_next(lanes),
        }
        Ok(Flow::Next)
    }
}

pub fn decode_dependence(decoder: &mut Decoder, dependence: Dependence) -> Decoded {
    decoder.operands::<0>()?;
    decoder.emit(dependence)
}

pub fn decode_sleep(decoder: &mut Decoder) -> Decoded {
    let [duration] = decoder.operands()?;
    decoder.source(duration, Scalar::B32)?;
    decoder.emit_pure(Nothing)
}

pub fn decode_event(decoder: &mut Decoder) -> Decoded {
    decoder.take("mask");
    let [event] = decoder.operands()?;
    decoder.immediate(event)?;
    decoder.emit_pure(Nothing)
}
