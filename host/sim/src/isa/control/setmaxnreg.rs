//! `setmaxnreg`. Registers are not rationed here, so only its alignment is checked.

use crate::decode::{Decoded, Decoder};
use crate::isa::Operation;
use crate::lanes::Mask;
use crate::machine::{Executor, Meeting, Step};

struct SetRegisters;

pub fn decode(decoder: &mut Decoder) -> Decoded {
    for words in [&["inc", "dec"][..], &["sync"], &["aligned"], &["u32"]] {
        decoder.require_any(words)?;
    }
    let [count] = decoder.operands()?;
    match decoder.immediate(count)? {
        count @ 24..=256 if count.is_multiple_of(8) => decoder.emit(SetRegisters),
        _ => Err(decoder.malformed("`setmaxnreg` takes a multiple of 8 between 24 and 256")),
    }
}

impl Operation for SetRegisters {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.meet(self, lanes, Meeting { variant: 0, members: None, is_aligned: true })
    }
}
