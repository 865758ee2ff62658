//! The video instructions, which have selectors and signs on their operands.

use ptxkit_alu::Video;
use ptxkit_ptx::syntax::{Operand, Scalar};

use super::composed;
use crate::decode::{Decoded, Decoder};

/// The operand alone, its selector, and whether it is negated.
fn take_apart(operand: &Operand) -> (Operand, &str, bool) {
    let is_selector =
        |it: &str| it.starts_with(['b', 'h']) && it.ends_with(|last: char| last.is_ascii_digit());
    match operand {
        Operand::Negative(inner) => {
            let (bare, selector, _) = take_apart(inner);
            (bare, selector, true)
        }
        Operand::Name(name, 0) => match name
            .rsplit_once('.')
            .filter(|(_, suffix)| is_selector(suffix))
        {
            Some((register, selector)) => (Operand::Name(register.to_owned(), 0), selector, false),
            None => (operand.clone(), "", false),
        },
        _ => (operand.clone(), "", false),
    }
}

pub fn decode(decoder: &mut Decoder) -> Decoded {
    let parts = Vec::from_iter(decoder.all_operands().iter().map(take_apart));
    let selectors = [0, 1, 2].map(|at| parts.get(at).map_or("", |it| it.1));
    let negated = [1, 2, 3].map(|at| parts.get(at).is_some_and(|it| it.2));
    let video =
        Video::decode(decoder.opcode(), selectors, negated).ok_or_else(|| decoder.unsupported())?;
    let operands = Vec::from_iter(parts.into_iter().map(|it| it.0));
    let types = [Scalar::B32; 4];
    composed::emit(
        decoder,
        &operands,
        &types[..3 + usize::from(video.has_addend())],
        move |sources| {
            std::array::from_fn(|lane| {
                video
                    .run([0, 1, 2].map(|at| sources.get(at).map_or(0, |it| it[lane] as u32)))
                    .into()
            })
        },
    )
}
