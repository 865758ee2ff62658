//! `discard`.

use super::{Family, Operation};
use crate::FindingKind;
use crate::decode::{Address, AddressSpace, Decoded, Decoder};
use crate::lanes::{self, Mask};
use crate::machine::{Executor, Flow, Semantics, Step};
use crate::race::Effect;

pub const OPCODES: Family = &[("discard", decode_discard)];

fn decode_discard(decoder: &mut Decoder) -> Decoded {
    let space = if decoder.take("global") { AddressSpace::Global } else { AddressSpace::Generic };
    decoder.require_any(&["L2"])?;
    let [address, size] = decoder.operands()?;
    if decoder.immediate(size)? != u64::from(Discard::BYTES) {
        return Err(decoder.malformed("`discard` takes only the size 128"));
    }
    let address = decoder.address(address, space)?;
    decoder.emit(Discard { address })
}

/// A weak write of undefined bytes to a whole cache line.
struct Discard {
    address: Address,
}

impl Discard {
    const BYTES: u8 = 128;
}

impl Operation for Discard {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let semantics = Semantics::weak(Effect::Write, Self::BYTES);
        let addresses = executor.addresses(&self.address, lanes);
        let origin = executor.origin("this discards it");
        executor.access(
            self.address.space,
            &addresses,
            semantics.footprint(),
            lanes,
            |executor, batch| {
                if !batch.is_global() {
                    let message = "`discard` of memory that is not global";
                    let lane = lanes::first(batch.lanes);
                    return Err(executor
                        .finding(FindingKind::InvalidAccess, message, lane, "discards here")
                        .into());
                }
                let region = executor.region_mut(batch.home);
                batch.each().for_each(|(_, start)| {
                    region.undefine(start..start + usize::from(Self::BYTES), origin)
                });
                executor.track(batch, &semantics, batch.lanes)
            },
        )?;
        Ok(Flow::Next)
    }
}
