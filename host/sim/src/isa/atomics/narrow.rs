//! The functions by which `ptxkit-build` gives `core` its atomics of 1 and 2 bytes.
//!
//! A card has no such atomics, so their bodies update the whole word and leave its other bytes as they
//! are. Running those bodies would report a race with each ordinary access to a neighbour. A call is
//! therefore the narrow access that it stands for.

use crate::decode::{AddressSpace, Decoded, Decoder, Slot};
use crate::isa::Operation;
use crate::lanes::{self, Mask, low_bits};
use crate::machine::{Executor, Flow, Semantics, Step};
use crate::race::{Effect, Ordering, Scope};

/// Then comes `load` or `exchange`, and the size.
pub const PREFIX: &str = "__ptxkit_builtin_narrow_";

struct Narrow {
    address: Slot,
    /// The expected value and the new one, unless it is a load.
    exchange: Option<[Slot; 2]>,
    result: Slot,
    semantics: Semantics,
}

pub fn decode(decoder: &mut Decoder, name: &str, arguments: &[Slot], results: &[Slot]) -> Decoded {
    let size = if name.ends_with("_1") { 1 } else { 2 };
    let (effect, address, exchange, result) = match (arguments, results) {
        _ if arguments.iter().chain(results).any(|slot| slot.words() != 1) => {
            return Err(decoder.lacks(name));
        }
        (&[address], &[result]) => (Effect::Read, address, None, result),
        (&[address, expected, new], &[result]) => {
            (Effect::Update, address, Some([expected, new]), result)
        }
        _ => return Err(decoder.lacks(name)),
    };
    let ordering = Some(Ordering { scope: Scope::Device, acquires: false, releases: false });
    let semantics = Semantics { ordering, ..Semantics::weak(effect, size) };
    decoder.emit(Narrow { address, exchange, result, semantics })
}

impl Operation for Narrow {
    fn calls(&self) -> bool {
        true
    }

    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let frame = executor.frame;
        let size = usize::from(self.semantics.size);
        let mask = low_bits(8 * size as u32);
        let mut addresses = [0; 32];
        for lane in lanes::each(lanes) {
            addresses[lane] = executor.read_slot(&frame, self.address, 0, lane).0;
        }
        let footprint = self.semantics.footprint();
        executor.access(
            AddressSpace::Generic,
            &addresses,
            footprint,
            lanes,
            |executor, batch| {
                executor.perform(batch, &self.semantics, |executor, batch| {
                    let mut changed = 0;
                    for (lane, start) in batch.each() {
                        let region = executor.region(batch.home);
                        let old = (region.load(start, size), region.poison(start, size));
                        let operands = self
                            .exchange
                            .map(|slots| slots.map(|it| executor.read_slot(&frame, it, 0, lane)));
                        if let Some([(expected, _), (new, poison)]) = operands
                            && expected & mask == old.0
                        {
                            let region = executor.region_mut(batch.home);
                            changed |= Mask::from(region.store(
                                start,
                                size,
                                new & mask,
                                poison.masked(mask),
                            )) << lane;
                        }
                        let poison = executor.blame_reader(old.1, batch);
                        executor.write_slot(&frame, self.result, 0, lane, (old.0, poison));
                    }
                    changed
                })
            },
        )?;
        Ok(Flow::Next)
    }
}
