//! What the lanes of a member mask do together. `redux` is decoded here. Shuffles, votes, `elect` and
//! `bar.warp.sync` are listed in their own families, and run through the same operation.

mod form;

pub use form::Form;
use form::Gathered;
use ptxkit_ptx::syntax::Scalar;

use super::{Family, Operation};
use crate::FindingKind;
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::lanes::{self, Mask};
use crate::machine::{Executor, Flow, Meeting, Step, Strand};
use crate::poison::Poison;
use crate::race::Scope;

pub const OPCODES: Family = &[("redux", decode_redux)];

struct Collective {
    form: Form,
    members: Source,
    /// The value; for a shuffle, then the lane operand and the control word.
    inputs: Vec<Source>,
    /// The result, then any predicate.
    outputs: Vec<Destination>,
}

/// For the operands `d[|p], inputs…, members`.
pub fn emit(decoder: &mut Decoder, form: Form, result: Scalar, inputs: &[Scalar]) -> Decoded {
    decoder.require_any(&["sync"])?;
    let [output, operands @ .., members] = decoder.all_operands() else {
        return Err(decoder.wrong_count(inputs.len() + 2));
    };
    if operands.len() != inputs.len() {
        return Err(decoder.wrong_count(inputs.len() + 2));
    }
    let members = decoder.source(members, Scalar::B32)?;
    let inputs =
        operands.iter().zip(inputs).map(|(operand, &scalar)| decoder.source(operand, scalar));
    let inputs = inputs.collect::<Decoded<_>>()?;
    let (first, second) = decoder.destination_pair(output, result)?;
    decoder.emit(Collective {
        form,
        members,
        inputs,
        outputs: [first].into_iter().chain(second).collect(),
    })
}

fn decode_redux(decoder: &mut Decoder) -> Decoded {
    let name = decoder.require_any(&["add", "min", "max", "and", "or", "xor"])?;
    let form = match (name, decoder.require_any(&["u32", "s32", "b32", "f32"])?) {
        ("add", "u32" | "s32") => Form::Add,
        ("min", "s32") => Form::MinSigned,
        ("min", "u32") => Form::MinUnsigned,
        ("max", "s32") => Form::MaxSigned,
        ("max", "u32") => Form::MaxUnsigned,
        ("min" | "max", "f32") => Form::Float {
            is_max: name == "max",
            is_abs: decoder.take("abs"),
            keeps_nan: decoder.take("NaN"),
        },
        ("and", "b32") => Form::And,
        ("or", "b32") => Form::Or,
        ("xor", "b32") => Form::Xor,
        _ => return Err(decoder.unsupported()),
    };
    emit(decoder, form, Scalar::B32, &[Scalar::B32])
}

pub fn decode_warp_barrier(decoder: &mut Decoder) -> Decoded {
    decoder.require_any(&["sync"])?;
    let [members] = decoder.operands()?;
    let members = decoder.source(members, Scalar::B32)?;
    decoder.emit(Collective {
        form: Form::Barrier,
        members,
        inputs: Vec::new(),
        outputs: Vec::new(),
    })
}

impl Collective {
    /// The usual shuffle, at one place and with nothing undefined. Tells whether this was one.
    fn try_plain_shuffle(&self, executor: &mut Executor, lanes: Mask) -> bool {
        let &[value, operand, control] = self.inputs.as_slice() else { return false };
        if self.inputs.iter().any(|&input| executor.tainted(input) & lanes != 0) {
            return false;
        }
        let inputs = [executor.value(value), executor.value(operand), executor.value(control)];
        let mut results = [[0; 32]; 2];
        if self.form.route(inputs, lanes, &mut results) != 0 {
            return false;
        }
        self.outputs
            .iter()
            .zip(&results)
            .for_each(|(&to, values)| executor.write(to, lanes, values));
        true
    }
}

impl Operation for Collective {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.require_defined(self.members, lanes, "forms a member mask");
        let masks = *executor.value(self.members);
        executor.meet_by_value(self, lanes, &masks, |executor, mask, group| {
            let mask = mask as Mask;
            if let Some(lane) = lanes::each(group & !mask).next() {
                let message = format!("lane {lane} is not in its own member mask, {mask:#010x}");
                let finding = executor.finding(
                    FindingKind::MemberMask,
                    message,
                    lane,
                    "passes that mask here",
                );
                return Err(finding
                    .help("the mask must name exactly the lanes that take part")
                    .into());
            }
            Ok(Meeting { variant: self.form.variant(), members: Some(mask), is_aligned: false })
        })
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        let lanes = strands.iter().fold(0, |lanes, strand| lanes | strand.lanes);
        let is_barrier = self.form == Form::Barrier;
        if executor.grid.checks && (is_barrier || executor.grid.collectives_order_memory) {
            let members = executor.epoch(lanes);
            executor.warp.order.synchronise(members, executor.warp.live);
            executor.timeline.tick(Scope::Block);
        }
        if is_barrier || (strands.len() == 1 && self.try_plain_shuffle(executor, lanes)) {
            return Ok(Flow::Next);
        }
        let mut gathered = Gathered { lanes, ..Gathered::default() };
        for strand in strands {
            for (index, &source) in executor.visit::<Self>(strand).inputs.iter().enumerate() {
                let values = executor.value(source);
                let input = &mut gathered.inputs[index];
                if strands.len() == 1 {
                    *input = *values;
                } else {
                    lanes::each(strand.lanes).for_each(|lane| input[lane] = values[lane]);
                }
                gathered.poisons[index].extend(executor.poisons(source, strand.lanes));
            }
        }
        let outcome = self.form.compute(&gathered);
        for strand in strands {
            let outputs = &executor.visit::<Self>(strand).outputs;
            for (index, &destination) in outputs.iter().enumerate() {
                executor.write(destination, strand.lanes, &outcome.values[index]);
                for poison in
                    outcome.poisons[index].iter().filter(|it| lanes::contains(strand.lanes, it.0))
                {
                    executor.taint(destination, &[*poison]);
                }
            }
            if executor.grid.checks && outcome.strays & strand.lanes != 0 {
                let origin = executor.origin("this shuffle reads a lane that does not take part");
                for lane in lanes::each(outcome.strays & strand.lanes) {
                    executor.taint(outputs[0], &[(lane, Poison { bits: u64::MAX, origin })]);
                }
            }
        }
        Ok(Flow::Next)
    }
}
