//! `st.async` and `red.async`.

use super::COMPLETE_TX;
use super::route::{self, Inbox, OPERATIONS};
use crate::decode::{Decoded, Decoder, Source};
use crate::isa::Operation;
use crate::isa::atomics::Rule;
use crate::lanes::{self, Mask};
use crate::machine::{Engine, Executor, Flow, Step};
use crate::memory::Region;

struct Send {
    inbox: Inbox,
    values: Vec<Source>,
    /// Of each value.
    size: usize,
    rule: Option<Rule>,
}

pub fn decode(decoder: &mut Decoder, reduces: bool) -> Decoded {
    decoder.take_any(&["weak", "cluster"]);
    decoder.require_any(&[COMPLETE_TX])?;
    let space = decoder.take_space();
    let count = decoder.take_vector();
    let scalar = decoder.take_type()?;
    let mut rule = None;
    if reduces {
        let name = decoder.require_any(&OPERATIONS)?;
        rule = Some(Rule::named(name, scalar).ok_or_else(|| decoder.unsupported())?);
    }
    let size = scalar.bits as usize / 8;
    if !matches!(size, 4 | 8) || size * count > 16 {
        return Err(decoder.unsupported());
    }
    let operands: &[_; 3] = decoder.operands()?;
    let inbox = Inbox::decode(decoder, space, &operands[0], &operands[2..])?;
    let values = decoder.sources(&operands[1], count, scalar)?;
    decoder.emit(Send { inbox, values, size, rule })
}

impl Operation for Send {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        if executor.blocks.len() == 1 {
            let message = "`st.async` and `red.async` need a cluster of several blocks";
            return Err(route::invalid(executor, message, lanes::first(lanes)));
        }
        let bytes = self.size * self.values.len();
        let mut data = Region::undefined(bytes);
        for lane in lanes::each(lanes) {
            for (index, &source) in self.values.iter().enumerate() {
                let value = executor.value(source)[lane];
                let poison = executor.poison(source, lane);
                data.store(index * self.size, self.size, value, poison);
            }
            let size = (bytes as u32, bytes as u32);
            for (target, transfer) in self.inbox.open(executor, size, Engine::Remote, lane)? {
                if self.rule.is_some() {
                    route::require_other_block(executor, target, lane)?;
                }
                route::land(executor, &transfer, target, (&data, 0), self.rule)?;
            }
        }
        Ok(Flow::Next)
    }
}
