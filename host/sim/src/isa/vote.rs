//! `vote.sync`, `match.sync` and `activemask`. The lanes of the first two meet, and their results are
//! computed, as for the other `collectives`.

use ptxkit_ptx::syntax::Scalar;

use super::collectives::{Form, emit};
use super::{Family, Operation};
use crate::decode::{Decoded, Decoder, Destination};
use crate::lanes::Mask;
use crate::machine::{Executor, Flow, Step};

pub const OPCODES: Family =
    &[("vote", decode_vote), ("match", decode_match), ("activemask.b32", decode_active_mask)];

fn decode_vote(decoder: &mut Decoder) -> Decoded {
    let forms =
        [("all", Form::All), ("any", Form::Any), ("uni", Form::Uniform), ("ballot", Form::Ballot)];
    let form = decoder.require_choice(&forms)?;
    let result = if form == Form::Ballot { Scalar::B32 } else { Scalar::PRED };
    decoder.require_any(&[result.name])?;
    emit(decoder, form, result, &[Scalar::PRED])
}

fn decode_match(decoder: &mut Decoder) -> Decoded {
    let (form, input) =
        match (decoder.require_any(&["any", "all"])?, decoder.require_any(&["b32", "b64"])?) {
            ("any", "b32") => (Form::MatchAny32, Scalar::B32),
            ("any", _) => (Form::MatchAny64, Scalar::B64),
            (_, "b32") => (Form::MatchAll32, Scalar::B32),
            _ => (Form::MatchAll64, Scalar::B64),
        };
    emit(decoder, form, Scalar::B32, &[input])
}

fn decode_active_mask(decoder: &mut Decoder) -> Decoded {
    let [destination] = decoder.operands()?;
    let destination = decoder.destination(destination, Scalar::B32)?;
    decoder.emit_pure(ActiveMask(destination))
}

struct ActiveMask(Destination);

impl Operation for ActiveMask {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.write(self.0, lanes, &[lanes.into(); 32]);
        Ok(Flow::Next)
    }
}
