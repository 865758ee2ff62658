//! `ld`, `ldu` and `st`.

pub mod address;

use ptxkit_ptx::syntax::{Operand, Scalar};

use super::{Family, Operation};
use crate::decode::{Address, AddressSpace, Decoded, Decoder, Destination, Source};
use crate::lanes::Mask;
use crate::machine::{Batch, Checked, Executor, Flow, Poisons, Semantics, Step};
use crate::memory::GlobalMemory;
use crate::poison::{Poison, UNWRITTEN};
use crate::race::{Effect, Ordering, Scope};

pub const OPCODES: Family = &[("ld", decode_load), ("ldu", decode_load), ("st", decode_store)];

/// The modifiers that only advise a cache.
const CACHE_ADVICE: [&str; 18] = [
    "ca",
    "cg",
    "cs",
    "lu",
    "cv",
    "wb",
    "wt",
    "L1::evict_normal",
    "L1::evict_unchanged",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
    "L2::evict_normal",
    "L2::evict_first",
    "L2::evict_last",
    "L2::64B",
    "L2::128B",
    "L2::256B",
];
const WIDEST_ACCESS: u32 = 32;

/// How the bytes of an access divide among registers.
#[derive(Clone, Copy)]
pub struct Layout {
    pub scalar: Scalar,
    pub elements: usize,
}

impl Layout {
    pub fn take(decoder: &mut Decoder) -> Decoded<Self> {
        let elements = decoder.take_vector();
        let scalar = decoder.take_type()?;
        if scalar.bits < 8 || scalar.bits / 8 * elements as u32 > WIDEST_ACCESS {
            return Err(decoder.unsupported());
        }
        Ok(Self { scalar, elements })
    }

    /// What one register holds; a `.b128` takes two.
    pub fn part(self) -> Scalar {
        Scalar { bits: self.scalar.bits.min(64), ..self.scalar }
    }

    pub fn parts(self) -> usize {
        self.elements * self.scalar.bits.div_ceil(64) as usize
    }

    /// The halves of a packed type are separate accesses.
    pub fn semantics(self, effect: Effect, ordering: Option<Ordering>) -> Semantics {
        let halves = if self.scalar.name.ends_with("x2") { 2 } else { 1 };
        let size = (self.scalar.bits / 8) as u8 / halves;
        let elements = self.elements as u8 * halves;
        Semantics { ordering, elements, ..Semantics::weak(effect, size) }
    }
}

/// The operands without the cache policy that `.L2::cache_hint` adds. Call it after the other
/// modifiers are taken.
pub fn operands_before_policy<'a>(
    decoder: &mut Decoder<'a>,
    count: usize,
) -> Decoded<&'a [Operand]> {
    let has_policy = decoder.take("L2::cache_hint") && decoder.all_operands().len() == count + 1;
    match decoder.all_operands() {
        [operands @ .., policy] if has_policy => {
            decoder.source(policy, Scalar::B64).map(|_| operands)
        }
        operands if operands.len() == count => Ok(operands),
        _ => Err(decoder.wrong_count(count)),
    }
}

/// `strongest` is "acquire" for a load and "release" for a store.
fn take_ordering(decoder: &mut Decoder, strongest: &str) -> Decoded<Option<Ordering>> {
    while decoder.take_any(&CACHE_ADVICE).is_some() {}
    decoder.take("mmio");
    let (scope, word) = match decoder.take_any(&["weak", "volatile", "relaxed", strongest]) {
        None | Some("weak") => return Ok(None),
        Some("volatile") => (Scope::Device, "relaxed"),
        Some(word) => (decoder.take_scope().ok_or_else(|| decoder.unsupported())?, word),
    };
    Ok(Some(Ordering { scope, acquires: word == "acquire", releases: word == "release" }))
}

fn is_volatile(decoder: &Decoder) -> bool {
    decoder.opcode().split('.').any(|modifier| modifier == "volatile")
}

fn decode_load(decoder: &mut Decoder) -> Decoded {
    let space = decoder.take_space();
    let layout = Layout::take(decoder)?;
    let ordering = take_ordering(decoder, "acquire")?;
    let is_non_coherent = ordering.is_none() && space == AddressSpace::Global && decoder.take("nc");
    let operands = operands_before_policy(decoder, 2)?;
    let address = decoder.address(&operands[1], space)?;
    let destinations = decoder.destinations(&operands[0], layout.parts(), layout.part())?;
    let is_volatile = is_volatile(decoder);
    let semantics =
        Semantics { is_non_coherent, is_volatile, ..layout.semantics(Effect::Read, ordering) };
    let size = layout.part().bits as usize / 8;
    let is_signed = layout.scalar.is_signed();
    decoder.emit(Load { address, destinations, size, is_signed, semantics })
}

fn decode_store(decoder: &mut Decoder) -> Decoded {
    let space = decoder.take_space();
    let layout = Layout::take(decoder)?;
    let ordering = take_ordering(decoder, "release")?;
    let operands = operands_before_policy(decoder, 2)?;
    let address = decoder.address(&operands[0], space)?;
    let sources = decoder.sources(&operands[1], layout.parts(), layout.part())?;
    let size = layout.part().bits as usize / 8;
    let semantics = Semantics {
        is_volatile: is_volatile(decoder),
        ..layout.semantics(Effect::Write, ordering)
    };
    decoder.emit(Store { address, sources, size, semantics })
}

struct Load {
    address: Address,
    destinations: Vec<Destination>,
    /// The bytes for each destination.
    size: usize,
    is_signed: bool,
    semantics: Semantics,
}

impl Load {
    fn load_part(&self, executor: &mut Executor, batch: &Batch, part: usize) {
        let destination = self.destinations[part];
        let size = self.size;
        let region = executor.region(batch.home);
        let spread = batch.spread(part * size, size);
        let mut values = [0; 32];
        region.gather(spread, &mut values);
        let mut poisons = Poisons::new();
        if executor.grid.checks && !region.is_defined(spread) {
            let all = batch.each().map(|(lane, at)| (lane, region.poison(at + part * size, size)));
            poisons.extend(all.filter(|(_, poison)| poison.is_some()));
        }
        if self.is_signed {
            let spare = 64 - size as u32 * 8;
            let extend = |bits: u64| ((bits << spare) as i64 >> spare) as u64 & destination.mask;
            values = values.map(extend);
            poisons.iter_mut().for_each(|(_, poison)| poison.bits = extend(poison.bits));
        }
        poisons.iter_mut().for_each(|(_, poison)| *poison = executor.blame_reader(*poison, batch));
        executor.write(destination, batch.lanes, &values);
        executor.taint(destination, &poisons);
    }

    /// A kernel's parameter, which is the same for every lane and always defined.
    fn parameter(&self, executor: &Executor) -> Option<u64> {
        let Address {
            space: AddressSpace::Param, base: base @ Source::Constant(_), offset, ..
        } = self.address
        else {
            return None;
        };
        let memory = &executor.device.memory;
        let size = self.size;
        let address = executor.value(base)[0].wrapping_add_signed(offset);
        let is_plain = self.destinations.len() == 1 && !self.is_signed;
        let (slot, range) = memory.locate(address, size)?;
        let is_parameter = memory.address(slot) == GlobalMemory::PARAMETERS;
        (is_plain && is_parameter && range.start.is_multiple_of(size))
            .then(|| memory.region(slot).load(range.start, size))
    }
}

impl Operation for Load {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        if let Some(value) = self.parameter(executor) {
            executor.write(self.destinations[0], lanes, &[value; 32]);
            return Ok(Flow::Next);
        }
        let addresses = executor.addresses(&self.address, lanes);
        let footprint = self.semantics.footprint();
        executor.access(self.address.space, &addresses, footprint, lanes, |executor, batch| {
            executor.count(self.address.space, batch, &addresses, footprint);
            executor.perform(batch, &self.semantics, |executor, batch| {
                (0..self.destinations.len()).for_each(|part| self.load_part(executor, batch, part));
                0
            })
        })?;
        Ok(Flow::Next)
    }
}

impl Executor<'_> {
    /// Makes this instruction the origin of what it reads from unwritten memory.
    pub fn blame_reader(&mut self, poison: Poison, batch: &Batch) -> Poison {
        if !poison.is_some() || poison.origin != UNWRITTEN {
            return poison;
        }
        let label = if batch.is_shared() {
            "this reads shared memory that nothing has written"
        } else if batch.is_global() {
            "this reads global memory that nothing has written"
        } else {
            "this reads local memory that nothing has written"
        };
        Poison { origin: self.origin(label), ..poison }
    }

    /// A weak load by one lane, from a generic address.
    pub fn load_one(&mut self, lane: usize, address: u64, size: u8) -> Checked<(u64, Poison)> {
        let semantics = Semantics::weak(Effect::Read, size);
        let mut datum = (0, Poison::NONE);
        self.access(
            AddressSpace::Generic,
            &[address; 32],
            semantics.footprint(),
            1 << lane,
            |executor, batch| {
                for (_, offset) in batch.each() {
                    let region = executor.region(batch.home);
                    datum.0 = region.load(offset, size.into());
                    if executor.grid.checks {
                        datum.1 = executor.blame_reader(region.poison(offset, size.into()), batch);
                    }
                }
                executor.track(batch, &semantics, 0)
            },
        )?;
        Ok(datum)
    }
}

struct Store {
    address: Address,
    sources: Vec<Source>,
    /// The bytes from each source.
    size: usize,
    semantics: Semantics,
}

impl Store {
    /// Returns the lanes that changed memory.
    fn store_part(&self, executor: &mut Executor, batch: &Batch, part: usize) -> Mask {
        let source = self.sources[part];
        let size = self.size;
        let values = *executor.value(source);
        let poisons = executor.poisons(source, batch.lanes);
        let region = executor.region_mut(batch.home);
        if poisons.is_empty() {
            return region.scatter(batch.spread(part * size, size), &values);
        }
        let mut poisons = poisons.iter().peekable();
        batch.each().fold(0, |changed, (lane, offset)| {
            let poison = poisons.next_if(|next| next.0 == lane).map_or(Poison::NONE, |next| next.1);
            changed
                | Mask::from(region.store(offset + part * size, size, values[lane], poison)) << lane
        })
    }
}

impl Operation for Store {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let addresses = executor.addresses(&self.address, lanes);
        let footprint = self.semantics.footprint();
        executor.access(self.address.space, &addresses, footprint, lanes, |executor, batch| {
            executor.count(self.address.space, batch, &addresses, footprint);
            executor.perform(batch, &self.semantics, |executor, batch| {
                (0..self.sources.len())
                    .fold(0, |changed, part| changed | self.store_part(executor, batch, part))
            })
        })?;
        Ok(Flow::Next)
    }
}
