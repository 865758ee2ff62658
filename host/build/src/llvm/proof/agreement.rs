//! Which values are the same for all members of a block, a warp or a group, and which blocks of code they all
//! run together.
//!
//! Everything starts out as agreed, and is widened until nothing changes.

use std::collections::{HashMap, HashSet};

use super::meaning::{Members, Outcome};
use super::{Kernel, ir};
use crate::llvm::value::{Instruction, Kind, Symbol, Value, opcode};
use crate::spread::{self, Spread};

/// Where a difference between threads comes from.
#[derive(Clone, Copy)]
pub struct Source {
    pub at: Instruction,
    pub what: &'static str,
}

#[derive(Clone, Copy)]
struct Fact {
    spread: Spread,
    /// Present if the spread is uneven.
    source: Option<Source>,
}

impl Fact {
    const UNSET: Self = Self::agreed(Spread::UNSET);

    const fn agreed(spread: Spread) -> Self {
        Self { spread, source: None }
    }

    fn or(self, other: Self) -> Self {
        Self { spread: self.spread.or(other.spread), source: self.source.or(other.source) }
    }
}

/// Whose agreement is asked.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Block,
    Warp,
    /// The lanes that a call of `proof::group` names. Up to that call, they know what `parent` does.
    Group {
        note: Instruction,
        parent: &'a Agreement,
    },
}

#[derive(Clone)]
pub struct Agreement {
    facts: HashMap<Instruction, Fact>,
    /// For each block of code that not all members run together, the branch that parts them.
    pub splits: Vec<Option<(Instruction, Source)>>,
}

impl Agreement {
    /// Why members may have different values; nothing if they cannot.
    pub fn difference(&self, value: Value) -> Option<Source> {
        self.facts.get(&value.as_instruction()?)?.source
    }
}

/// What a pointer may lead to, if threads can read different values there with no race.
fn unsteady_memory(pointer: Value) -> Option<&'static str> {
    let mut seen = HashSet::new();
    let mut roots = Vec::new();
    let mut next = vec![pointer];
    while let Some(pointer) = next.pop() {
        let Some(instruction) = pointer.as_instruction().filter(|&it| seen.insert(it)) else {
            roots.push(pointer);
            continue;
        };
        let operands = instruction.operands();
        match instruction.opcode() {
            opcode::ELEMENT_POINTER | opcode::SPACE_CAST | opcode::FREEZE => next.push(operands[0]),
            opcode::SELECT => next.extend(&operands[1..]),
            opcode::PHI => next.extend(operands),
            _ => return Some("an array or a reference that stays in the thread's own memory"),
        }
    }
    // A lock from another crate lets threads take turns at one.
    ir::symbols_in(roots)
        .into_iter()
        .any(Symbol::can_change)
        .then_some("a `static` that can change")
}

fn reads_memory(instruction: Instruction) -> bool {
    let assembly = instruction.callee().and_then(Value::assembly);
    instruction.opcode() == opcode::LOAD || assembly.is_some_and(|text| text.contains("ld."))
}

struct Analysis<'a> {
    kernel: &'a Kernel,
    scope: Scope<'a>,
    known: Agreement,
}

impl Analysis<'_> {
    /// Whether the instruction keeps the verdict of the parent group. One that the note does not dominate
    /// may belong to an earlier round of a loop, with other members.
    fn inherited(&self, instruction: Instruction) -> Option<&Agreement> {
        match self.scope {
            Scope::Group { note, parent } if !self.kernel.flow.dominates(note, instruction) => {
                Some(parent)
            }
            _ => None,
        }
    }

    /// A value as an instruction that is not inherited sees it.
    fn fact(&self, value: Value) -> Fact {
        if let Scope::Group { note, .. } = self.scope
            && [note.value(), note.operands()[2]].contains(&value)
        {
            return Fact::agreed(Spread::SAME);
        }
        match (value.as_instruction(), value.as_number()) {
            (Some(instruction), _) => {
                self.known.facts.get(&instruction).copied().unwrap_or(Fact::UNSET)
            }
            (_, Some(number)) => Fact::agreed(Spread { uneven: 0, zeros: number.trailing_zeros() }),
            _ if value.is_undefined() => Fact::UNSET,
            _ => Fact::agreed(Spread::SAME),
        }
    }

    fn of_call(
        &self,
        call: Instruction,
        outcome: Outcome,
        of_operands: Fact,
    ) -> (Spread, &'static str) {
        let is_block = matches!(self.scope, Scope::Block);
        let is_agreed = |value: Value| self.fact(value).source.is_none();
        let index = |in_warp: Spread, is_flat: bool| match (is_flat, is_block) {
            (true, _) => Spread::SAME,
            (_, true) => Spread::ANY,
            _ => in_warp,
        };
        match outcome {
            Outcome::Operands => {
                (if of_operands.source.is_none() { Spread::SAME } else { Spread::ANY }, "")
            }
            Outcome::Same if call.results() == 1 && call.operands().len() == 1 => {
                (of_operands.spread, "")
            }
            Outcome::Same => self.of_call(call, Outcome::Operands, of_operands),
            Outcome::ThreadIndex(axis) => {
                let shape = &self.kernel.shape;
                (
                    index(spread::of_thread_index(shape)[axis], shape[axis] == 1),
                    "the thread's index",
                )
            }
            Outcome::LaneIndex => (index(Spread::low(5), false), "the lane's index"),
            Outcome::Common(members, operand) => {
                let is_common = match members {
                    Members::Block => true,
                    Members::Warp => !is_block,
                    Members::Mask(mask) => !is_block && is_agreed(mask),
                };
                match (is_common, operand.is_none_or(is_agreed)) {
                    (true, true) => (Spread::SAME, ""),
                    (true, false) => (Spread::ANY, "a shuffle from different lanes"),
                    (false, _) => (Spread::ANY, "a collective of fewer threads"),
                }
            }
            Outcome::Own(what) => (Spread::ANY, what),
        }
    }

    fn of_arithmetic(&self, instruction: Instruction, operands: &[Value], all: Spread) -> Spread {
        // `LLVMIntPredicate`
        const ABOVE: u32 = 34;
        const AT_LEAST: u32 = 35;
        const BELOW: u32 = 36;
        const AT_MOST: u32 = 37;
        let plain = if all.uneven == 0 { Spread::SAME } else { Spread::ANY };
        let is_word = |value: &Value| matches!(value.ty().kind(), Kind::Integer(..=64));
        if operands.is_empty() || !operands.iter().all(is_word) || !is_word(&instruction.value()) {
            return plain;
        }
        let a = self.fact(operands[0]).spread;
        let b = self.fact(operands[operands.len() - 1]).spread;
        let constant = operands.get(1).and_then(|it| it.as_number());
        let is_narrow = a.uneven < 64;
        match (instruction.opcode(), constant) {
            (opcode::ZERO_EXTEND | opcode::TRUNCATE | opcode::FREEZE, _) => a,
            (opcode::SHIFT_RIGHT, Some(bits)) if is_narrow => {
                Spread::low(a.uneven.saturating_sub(bits.min(64) as u32))
            }
            (opcode::DIVIDE_UNSIGNED, Some(_)) if b.is_above(a) => Spread::SAME,
            (opcode::SHIFT_LEFT, Some(bits)) => a.shifted_left(bits.min(64) as u32),
            (opcode::AND, _) if b.is_above(a) => b,
            (opcode::AND | opcode::OR | opcode::XOR, _) => a.or(b),
            (opcode::ADD, _) if all.uneven == 0 => a.or(b),
            (opcode::ADD, _) => a.plus(b),
            (opcode::MULTIPLY, _) => a.times(b, constant),
            (opcode::COMPARE, _) => match (instruction.predicate(), constant) {
                (BELOW | AT_LEAST, _) if b.is_above(a) => Spread::SAME,
                (ABOVE | AT_MOST, Some(bound))
                    if is_narrow && bound.trailing_ones() >= a.uneven =>
                {
                    Spread::SAME
                }
                _ => plain,
            },
            _ => plain,
        }
    }

    fn of_instruction(&self, instruction: Instruction) -> Fact {
        let operands = instruction.operands();
        let all = operands.iter().map(|&it| self.fact(it)).fold(Fact::UNSET, Fact::or);
        let (spread, what) = match instruction.opcode() {
            opcode::CALL => {
                self.of_call(instruction, self.kernel.meanings[&instruction].outcome, all)
            }
            opcode::PHI => (all.spread, ""),
            opcode::SELECT if self.fact(operands[0]).source.is_none() => {
                (self.fact(operands[1]).spread.or(self.fact(operands[2]).spread), "")
            }
            // Each thread has its stack at the same addresses.
            opcode::ALLOCA => (Spread::SAME, ""),
            opcode::LOAD
                if instruction.is_plain_load()
                    && let Some(what) = unsteady_memory(operands[0]) =>
            {
                (Spread::ANY, what)
            }
            opcode::LOAD | opcode::UPDATE | opcode::COMPARE_EXCHANGE
                if !instruction.is_plain_load() =>
            {
                (Spread::ANY, "an atomic operation")
            }
            _ => (self.of_arithmetic(instruction, &operands, all.spread), ""),
        };
        let own = Source { at: instruction, what };
        let source =
            (spread.uneven > 0).then(|| all.source.filter(|_| what.is_empty()).unwrap_or(own));
        Fact { spread, source }
    }

    /// Says whether that is news.
    fn widen(&mut self, instruction: Instruction, fact: Fact) -> bool {
        let known = self.known.facts.entry(instruction).or_insert(Fact::UNSET);
        std::mem::replace(known, known.or(fact)).spread != known.spread
    }

    /// Members go different ways at the end of this block.
    fn split(&mut self, branch: usize, source: Source) {
        let flow = &self.kernel.flow;
        let region = flow.region(branch);
        let mut differing: Vec<Instruction> = Vec::new();
        for &block in &region {
            self.known.splits[block].get_or_insert((flow.branch_of(branch), source));
            // Among these are the counters of a loop that members leave in different rounds.
            // And a member that goes round to a load again may find that a fill has changed the memory.
            let can_differ = |&&it: &&Instruction| it.opcode() == opcode::PHI || reads_memory(it);
            differing.extend(flow.blocks[block].iter().filter(can_differ));
        }
        let ways: HashSet<usize> = region.into_iter().chain([branch]).collect();
        let depends_on_the_way = |phi: &&Instruction| {
            let incoming =
                phi.incoming().into_iter().filter(|(_, label)| ways.contains(&flow.numbers[label]));
            incoming.map(|(value, _)| value).collect::<HashSet<_>>().len() > 1
        };
        differing.extend(
            flow.meetings[branch]
                .iter()
                .flat_map(|&it| &flow.blocks[it])
                .filter(depends_on_the_way),
        );
        for instruction in differing {
            self.widen(instruction, Fact { spread: Spread::ANY, source: Some(source) });
        }
    }
}

pub fn find(kernel: &Kernel, scope: Scope<'_>) -> Agreement {
    let flow = &kernel.flow;
    let known = Agreement { facts: HashMap::new(), splits: vec![None; flow.blocks.len()] };
    let mut analysis = Analysis { kernel, scope, known };
    let mut own = Vec::new();
    for &instruction in flow.blocks.iter().flatten() {
        match analysis.inherited(instruction).map(|parent| parent.facts[&instruction]) {
            Some(fact) => drop(analysis.known.facts.insert(instruction, fact)),
            None => own.push(instruction),
        }
    }
    let mut branches: Vec<usize> =
        (0..flow.blocks.len()).filter(|&it| flow.successors[it].len() > 1).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &instruction in &own {
            has_changed |= analysis.widen(instruction, analysis.of_instruction(instruction));
        }
        branches.retain(|&block| {
            let branch = flow.branch_of(block);
            let condition = branch.operands()[0];
            let source = match analysis.inherited(branch) {
                Some(parent) => parent.difference(condition),
                None => analysis.fact(condition).source,
            };
            has_changed |= source.is_some();
            source.map(|source| analysis.split(block, source)).is_none()
        });
    }
    analysis.known
}
