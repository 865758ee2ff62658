//! `shfl.sync`. Its lanes meet, and its result is computed, as for the other `collectives`.

use ptxkit_ptx::syntax::Scalar;

use super::Family;
use super::collectives::{Form, emit};
use crate::decode::{Decoded, Decoder};

pub const OPCODES: Family = &[("shfl", decode_shuffle)];

fn decode_shuffle(decoder: &mut Decoder) -> Decoded {
    let forms =
        [("up", Form::Up), ("down", Form::Down), ("bfly", Form::Butterfly), ("idx", Form::Index)];
    let form = decoder.require_choice(&forms)?;
    decoder.require_any(&["b32"])?;
    emit(decoder, form, Scalar::B32, &[Scalar::B32; 3])
}
