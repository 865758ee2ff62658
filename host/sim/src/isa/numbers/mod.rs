//! Everything that maps registers to registers, by way of `ptxkit-alu`. That includes the family
//! `bits`, whose meaning is in the file of that name there.

mod blackwell;
mod composed;
mod propagation;
mod video;

use ptxkit_alu::Type;
use ptxkit_ptx::syntax::{Operand, Scalar};
use smallvec::SmallVec;

use self::propagation::Rule;
use super::Operation;
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::lanes::{Lanes, Mask};
use crate::machine::{Executor, Flow, Poisons, Step};

pub const MOST_SOURCES: usize = 5;

struct Arithmetic {
    operation: ptxkit_alu::Operation,
    rule: Rule,
    sources: SmallVec<[Source; MOST_SOURCES]>,
    first: Destination,
    second: Option<Destination>,
    /// The type of a signed result that goes into a wider register.
    widened: Option<Type>,
    /// Whether the one result can go straight into its register.
    is_direct: bool,
}

fn scalar(of: Type) -> Scalar {
    Scalar { name: of.name(), bits: of.bits() }
}

pub fn decode(decoder: &mut Decoder) -> Decoded {
    if decoder.opcode().starts_with('v') {
        return video::decode(decoder);
    }
    if let Some(decoded) = blackwell::decode(decoder) {
        return decoded;
    }
    let operation = ptxkit_alu::decode(decoder.opcode()).ok_or_else(|| decoder.unsupported())?;
    decoder.take_all();
    let named_sources = operation.sources().len() - usize::from(operation.reads_carry());
    let operands = decoder.all_operands();
    let Some((result, operands)) =
        operands.split_first().filter(|(_, rest)| rest.len() == named_sources)
    else {
        return Err(decoder.wrong_count(named_sources + 1));
    };
    let mut sources = SmallVec::<[_; MOST_SOURCES]>::new();
    for (operand, &of) in operands.iter().zip(operation.sources()) {
        sources.push(decoder.source(operand, scalar(of))?);
    }
    sources.extend(operation.reads_carry().then(|| decoder.carry_source()));

    if matches!(result, Operand::Pair(_))
        && (operation.results().len() < 2 || operation.writes_carry())
    {
        return Err(decoder.malformed(format!("`{}` has only one result", decoder.opcode())));
    }
    let result_type = operation.results()[0];
    let (first, second) = decoder.destination_pair(result, scalar(result_type))?;
    let second = second.or_else(|| operation.writes_carry().then(|| decoder.carry_destination()));
    let widened =
        (result_type.is_signed() && first.mask != result_type.mask()).then_some(result_type);
    let reads_result = sources.contains(&Source::Register(first.register));
    decoder.emit_pure(Arithmetic {
        is_direct: second.is_none() && widened.is_none() && !reads_result,
        operation,
        rule: Rule::of(operation),
        sources,
        first,
        second,
        widened,
    })
}

impl Operation for Arithmetic {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let is_defined = || self.sources.iter().all(|&it| executor.tainted(it) & lanes == 0);
        if !(self.is_direct && lanes == executor.warp.live && is_defined()) {
            return self.execute_in_general(executor, lanes);
        }
        let base = executor.slot(0);
        let constants = &executor.program.constants;
        let (result, register) =
            executor.warp.registers.overwrite(base + self.first.register as usize);
        let mut values: [&Lanes; MOST_SOURCES] = [&[0; 32]; MOST_SOURCES];
        for (value, &source) in values.iter_mut().zip(&self.sources) {
            *value = match source {
                Source::Register(index) => register(base + index as usize),
                Source::Constant(index) => &constants[index as usize],
            };
        }
        self.operation.run(&values, std::slice::from_mut(result), lanes);
        Ok(Flow::Next)
    }
}

impl Arithmetic {
    #[inline(never)]
    fn execute_in_general(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let mut values: [&Lanes; MOST_SOURCES] = [&[0; 32]; MOST_SOURCES];
        let mut tainted = 0;
        for (value, &source) in values.iter_mut().zip(&self.sources) {
            *value = executor.value(source);
            tainted |= executor.tainted(source);
        }
        if tainted & lanes == 0 && self.second.is_none() && self.widened.is_none() {
            let mut result = [[0; 32]];
            self.operation.run(&values, &mut result, lanes);
            executor.write(self.first, lanes, &result[0]);
            return Ok(Flow::Next);
        }
        let mut results = [[0; 32]; 2];
        self.operation.run(&values, &mut results, lanes);
        let mut poisons: [Poisons; 2] = match tainted & lanes {
            0 => Default::default(),
            tainted => self.rule.apply(self.operation, &self.sources, executor, tainted),
        };
        if let Some(narrow) = self.widened {
            results[0] = results[0].map(|value| narrow.extend(value) & self.first.mask);
            poisons[0].iter_mut().for_each(|(_, poison)| poison.bits = narrow.extend(poison.bits));
        }
        for (index, &destination) in [&self.first].into_iter().chain(&self.second).enumerate() {
            executor.write(destination, lanes, &results[index]);
            executor.taint(destination, &poisons[index]);
        }
        Ok(Flow::Next)
    }
}
