//! Instructions that change only when a kernel runs, or how it is measured.

use ptxkit_ptx::syntax::Scalar;

use crate::decode::{Decoded, Decoder};
use crate::isa::Nothing;

pub fn decode_nothing(decoder: &mut Decoder) -> Decoded {
    decoder.operands::<0>()?;
    decoder.emit_pure(Nothing)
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
