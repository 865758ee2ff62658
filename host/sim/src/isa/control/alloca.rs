//! `alloca`, `stacksave` and `stackrestore`. A function that has them gets an arena at the end of its frame.

use ptxkit_ptx::syntax::Scalar;

use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::machine::{Executor, Flow, Step};
use crate::{FindingKind, limits};

enum Action {
    Allocate { size: Source, align: u64, result: Destination },
    Save(Destination),
    Restore(Source),
}

struct OnArena {
    action: Action,
    /// The bytes in use.
    used: (Source, Destination),
}

fn take_width(decoder: &mut Decoder) -> Decoded<Scalar> {
    decoder.require_choice(&[("u32", Scalar::B32), ("u64", Scalar::B64)])
}

fn emit(decoder: &mut Decoder, action: Action) -> Decoded {
    let used = decoder.arena();
    decoder.emit(OnArena { action, used })
}

pub fn decode(decoder: &mut Decoder) -> Decoded {
    let width = take_width(decoder)?;
    let (result, size, align) = match decoder.all_operands() {
        [result, size] => (result, size, 8),
        [result, size, align] => (result, size, decoder.immediate(align)?.max(8)),
        _ => return Err(decoder.wrong_count(2)),
    };
    let (size, result) = (decoder.source(size, width)?, decoder.destination(result, width)?);
    emit(decoder, Action::Allocate { size, align, result })
}

pub fn decode_save(decoder: &mut Decoder) -> Decoded {
    let width = take_width(decoder)?;
    let result = decoder.destination(&decoder.operands::<1>()?[0], width)?;
    emit(decoder, Action::Save(result))
}

pub fn decode_restore(decoder: &mut Decoder) -> Decoded {
    let width = take_width(decoder)?;
    let saved = decoder.source(&decoder.operands::<1>()?[0], width)?;
    emit(decoder, Action::Restore(saved))
}

impl Operation for OnArena {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        // It grows downwards, so that an overrun of the first allocation leaves the frame.
        let top = u64::from(executor.frame.local_top);
        let mut ends = executor.value(self.used.0).map(|used| top.wrapping_sub(used));
        match self.action {
            Action::Allocate { size, align, result } => {
                executor.require_defined(size, lanes, "gives the size of an `alloca`");
                let sizes = executor.value(size);
                ends = std::array::from_fn(|lane| {
                    ends[lane].saturating_sub(sizes[lane].max(1)) / align * align
                });
                let is_past = |lane: &usize| {
                    sizes[*lane] > top || top - ends[*lane] > limits::ARENA_BYTES.into()
                };
                if let Some(lane) = lanes::each(lanes).find(is_past) {
                    let message = format!(
                        "a function takes more than {} bytes with `alloca`",
                        limits::ARENA_BYTES
                    );
                    let finding = executor.finding(
                        FindingKind::StackOverflow,
                        message,
                        lane,
                        "takes them here",
                    );
                    return Err(finding
                        .help("a card gives a thread 1 KiB unless the host asks for more")
                        .into());
                }
                executor.write(result, lanes, &ends);
            }
            Action::Save(result) => executor.write(result, lanes, &ends),
            Action::Restore(saved) => ends = executor.value(saved).map(|end| end.min(top)),
        }
        executor.write(self.used.1, lanes, &ends.map(|end| top.wrapping_sub(end)));
        Ok(Flow::Next)
    }
}
