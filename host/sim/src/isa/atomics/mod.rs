//! `atom` and `red`.

pub mod narrow;

use ptxkit_ptx::syntax::Scalar;

use super::memory::{Layout, operands_before_policy};
use super::{Family, Operation};
use crate::decode::{Address, Decoded, Decoder, Destination, Source};
use crate::lanes::{Mask, low_bits};
use crate::machine::{Batch, Executor, Flow, Semantics, Step};
use crate::poison::Poison;
use crate::race::{Effect, Ordering, Scope};

pub const OPCODES: Family = &[
    ("atom", |decoder| decode(decoder, Effect::Update)),
    ("red", |decoder| decode(decoder, Effect::Reduce)),
];

#[derive(Clone, Copy)]
enum Update {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    Increment,
    Decrement,
    Exchange,
    CompareAndSwap,
    /// `add.f32` flushes subnormal numbers in global memory, but not in shared memory.
    Float {
        global: ptxkit_alu::Operation,
        shared: ptxkit_alu::Operation,
    },
}

struct Atomic {
    rule: Rule,
    address: Address,
    operands: Vec<Source>,
    /// What `cas` compares with; else empty.
    expected: Vec<Source>,
    /// Empty for `red`.
    destinations: Vec<Destination>,
    semantics: Semantics,
}

/// How an atomic operation makes a new value of one type.
#[derive(Clone, Copy)]
pub struct Rule {
    update: Update,
    part: Scalar,
}

impl Rule {
    pub fn named(name: &str, scalar: Scalar) -> Option<Self> {
        let of = scalar.name;
        let update = match (name, scalar.bits) {
            _ if of.contains('f') => {
                let rounding = if name == "add" { ".rn" } else { "" };
                let flush = if of == "f32" { ".ftz" } else { "" };
                let find = |flush| ptxkit_alu::decode(&format!("{name}{rounding}{flush}.{of}"));
                let exists = name == "add" || of.contains("16");
                let (global, shared) = find(flush).zip(find("")).filter(|_| exists)?;
                Update::Float { global, shared }
            }
            ("cas", 16..) => Update::CompareAndSwap,
            ("exch", 32..) => Update::Exchange,
            ("add", 32 | 64) => Update::Add,
            ("and", 32 | 64) => Update::And,
            ("or", 32 | 64) => Update::Or,
            ("xor", 32 | 64) => Update::Xor,
            ("min", 32 | 64) => Update::Min,
            ("max", 32 | 64) => Update::Max,
            ("inc", 32) => Update::Increment,
            ("dec", 32) => Update::Decrement,
            _ => return None,
        };
        Some(Self { update, part: Scalar { bits: scalar.bits.min(64), ..scalar } })
    }

    /// The bytes that it takes at a time.
    pub fn size(&self) -> usize {
        self.part.bits as usize / 8
    }
}

fn take_rule(decoder: &mut Decoder, layout: Layout) -> Decoded<Rule> {
    let names = ["add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"];
    let name = decoder.require_any(&names)?;
    let is_float = layout.scalar.name.contains('f');
    if is_float {
        decoder.take("noftz");
    }
    let rule = Rule::named(name, layout.scalar).filter(|_| is_float || layout.elements == 1);
    rule.ok_or_else(|| decoder.unsupported())
}

fn decode(decoder: &mut Decoder, effect: Effect) -> Decoded {
    let space = decoder.take_space();
    let layout = Layout::take(decoder)?;
    let rule = take_rule(decoder, layout)?;
    let returns = effect == Effect::Update;
    let words: &[&str] = if returns {
        &["relaxed", "release", "acquire", "acq_rel"]
    } else {
        &["relaxed", "release"]
    };
    let word = decoder.take_any(words).unwrap_or("relaxed");
    let ordering = Ordering {
        scope: decoder.take_scope().unwrap_or(Scope::Device),
        acquires: matches!(word, "acquire" | "acq_rel"),
        releases: matches!(word, "release" | "acq_rel"),
    };
    let compares = matches!(rule.update, Update::CompareAndSwap);
    let all = operands_before_policy(decoder, 2 + usize::from(returns) + usize::from(compares))?;
    let (result, inputs) = all.split_at(returns.into());
    let parts = layout.parts();
    let part = layout.part();
    let address = decoder.address(&inputs[0], space)?;
    let expected = if compares { decoder.sources(&inputs[1], parts, part)? } else { Vec::new() };
    let operands = decoder.sources(&inputs[inputs.len() - 1], parts, part)?;
    let destinations = result
        .first()
        .map_or(Ok(Vec::new()), |result| decoder.destinations(result, parts, part))?;
    let semantics = layout.semantics(effect, Some(ordering));
    decoder.emit(Atomic { rule, address, operands, expected, destinations, semantics })
}

/// A value with its undefined bits.
type Datum = (u64, Poison);

impl Rule {
    pub fn combine(
        &self,
        (old, old_poison): Datum,
        (new, new_poison): Datum,
        is_shared: bool,
    ) -> Datum {
        let rank = |value: u64| {
            if self.part.is_signed() { value ^ 1 << (self.part.bits - 1) } else { value }
        };
        let either = old_poison.or(new_poison);
        // A bit of the result is defined if one side has a defined bit that decides it.
        let unless_decided =
            |old: u64, new: u64| either.masked(!(old & !old_poison.bits | new & !new_poison.bits));
        match self.update {
            Update::Exchange | Update::CompareAndSwap => (new, new_poison),
            Update::Add => (old.wrapping_add(new), either.upwards()),
            Update::And => (old & new, unless_decided(!old, !new)),
            Update::Or => (old | new, unless_decided(old, new)),
            Update::Xor => (old ^ new, either),
            Update::Min => {
                (std::cmp::min_by_key(old, new, |&value| rank(value)), either.everywhere())
            }
            Update::Max => {
                (std::cmp::max_by_key(old, new, |&value| rank(value)), either.everywhere())
            }
            Update::Increment => (if old >= new { 0 } else { old + 1 }, either.everywhere()),
            Update::Decrement => {
                (if old == 0 || old > new { new } else { old - 1 }, either.everywhere())
            }
            Update::Float { global, shared } => {
                let mut result = [[0; 32]];
                (if is_shared { shared } else { global }).run(
                    &[&[old; 32], &[new; 32]],
                    &mut result,
                    1,
                );
                (result[0][0], either.everywhere())
            }
        }
    }
}

impl Atomic {
    /// Tells whether memory changed.
    fn run_lane(&self, executor: &mut Executor, batch: &Batch, lane: usize, start: usize) -> bool {
        let size = self.rule.size();
        let mask = low_bits(self.rule.part.bits);
        let operand = |executor: &Executor, source| {
            (executor.value(source)[lane] & mask, executor.poison(source, lane).masked(mask))
        };
        let mut olds = [(0, Poison::NONE); 8];
        for (part, old) in olds.iter_mut().enumerate().take(self.operands.len()) {
            let region = executor.region(batch.home);
            let offset = start + part * size;
            old.0 = region.load(offset, size);
            if executor.grid.checks {
                old.1 = executor.blame_reader(region.poison(offset, size), batch);
            }
        }
        let mut is_equal = true;
        let mut doubt = Poison::NONE;
        let mut is_surely_unequal = false;
        for (&source, old) in self.expected.iter().zip(olds) {
            let expected = operand(executor, source);
            let poison = old.1.or(expected.1);
            is_equal &= old.0 == expected.0;
            is_surely_unequal |= (old.0 ^ expected.0) & !poison.bits != 0;
            doubt = doubt.or(poison);
        }
        let mut changed = false;
        for (part, &source) in self.operands.iter().enumerate().filter(|_| !is_surely_unequal) {
            let new = self.rule.combine(olds[part], operand(executor, source), batch.is_shared());
            let (value, poison) = if is_equal { new } else { olds[part] };
            // Only the bits that the comparison was unsure of: a swap may carry padding along.
            let poison = poison.or(doubt);
            changed |=
                executor.region_mut(batch.home).store(start + part * size, size, value, poison);
        }
        for (destination, (value, poison)) in self.destinations.iter().zip(olds) {
            let slot = executor.slot(destination.register);
            executor.warp.registers.set_lane(slot, lane, value, poison);
        }
        changed
    }
}

impl Operation for Atomic {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let addresses = executor.addresses(&self.address, lanes);
        let footprint = self.semantics.footprint();
        // The lanes take turns in no promised order, so a seed picks the first.
        let early = Mask::MAX << executor.grid.random.as_mut().map_or(0, |random| random.u32(..32));
        for lanes in [lanes & early, lanes & !early] {
            executor.access(
                self.address.space,
                &addresses,
                footprint,
                lanes,
                |executor, batch| {
                    executor.count(self.address.space, batch, &addresses, footprint);
                    executor.perform(batch, &self.semantics, |executor, batch| {
                        batch.each().fold(0, |changed, (lane, start)| {
                            changed
                                | Mask::from(self.run_lane(executor, batch, lane, start)) << lane
                        })
                    })
                },
            )?;
        }
        Ok(Flow::Next)
    }
}
