//! What steers a thread: branches, calls, returns, traps, `elect`, `nanosleep`, `setmaxnreg` and
//! `griddepcontrol`.

mod alloca;
mod builtin;
mod printf;
mod setmaxnreg;
mod timing;

use std::sync::Arc;

use ptxkit_ptx::syntax::{Operand, Scalar};

use self::timing::Dependence;
use super::atomics::narrow;
use super::collectives::{self, Form};
use super::{Family, Operation};
use crate::FindingKind;
use crate::decode::{Decoded, Decoder, Pc, Slot, Source};
use crate::lanes::{self, Mask};
use crate::machine::{Executor, Flow, Step};
use crate::memory;

pub const OPCODES: Family = &[
    ("alloca", alloca::decode),
    ("stacksave", alloca::decode_save),
    ("stackrestore", alloca::decode_restore),
    ("bra", decode_branch),
    ("brx.idx", decode_table_branch),
    ("call", decode_call),
    ("ret", |decoder| decode_end(decoder, End::Return)),
    ("exit", |decoder| decode_end(decoder, End::Exit)),
    ("trap", |decoder| decode_end(decoder, End::Trap)),
    ("brkpt", |decoder| decode_end(decoder, End::Trap)),
    ("elect", |decoder| collectives::emit(decoder, Form::Elect, Scalar::B32, &[])),
    ("nanosleep.u32", timing::decode_sleep),
    ("pmevent", timing::decode_event),
    ("griddepcontrol.wait", |decoder| timing::decode_dependence(decoder, Dependence::Wait)),
    ("griddepcontrol.launch_dependents", |decoder| {
        timing::decode_dependence(decoder, Dependence::Release)
    }),
    ("setmaxnreg", setmaxnreg::decode),
];

fn decode_branch(decoder: &mut Decoder) -> Decoded {
    decoder.take("uni");
    let [label] = decoder.operands()?;
    decoder.emit(Branch(decoder.label(label)?))
}

fn decode_table_branch(decoder: &mut Decoder) -> Decoded {
    decoder.take("uni");
    let [index, targets] = decoder.operands()?;
    let index = decoder.source(index, Scalar::B32)?;
    let targets = decoder.branch_targets(targets)?;
    decoder.emit(TableBranch { index, targets })
}

fn decode_end(decoder: &mut Decoder, end: End) -> Decoded {
    decoder.take("uni");
    decoder.operands::<0>()?;
    decoder.emit(end)
}

fn decode_call(decoder: &mut Decoder) -> Decoded {
    fn list(operands: &[Operand]) -> (&[Operand], &[Operand]) {
        match operands {
            [Operand::List(items), rest @ ..] => (items, rest),
            rest => (&[], rest),
        }
    }
    decoder.take("uni");
    let (results, rest) = list(decoder.all_operands());
    let Some((target, rest)) = rest.split_first() else {
        return Err(decoder.malformed("a call needs a function"));
    };
    let mut slots = |operands: &[Operand]| {
        operands
            .iter()
            .map(|it| decoder.slots(it))
            .collect::<Decoded<Vec<_>>>()
            .map(|all| all.concat())
    };
    let given = list(rest).0.len();
    let arguments = slots(list(rest).0)?;
    let results = slots(results)?;
    let target = match decoder.callee(target)? {
        None => decoder.source(target, Scalar::B64)?,
        Some((_, function)) if function.parameters.len() != given => {
            let name = &function.name;
            let wanted = function.parameters.len();
            return Err(
                decoder.malformed(format!("`{name}` takes {wanted} arguments, not {given}"))
            );
        }
        Some((_, function)) if function.name.starts_with(narrow::PREFIX) => {
            return narrow::decode(decoder, &function.name, &arguments, &results);
        }
        Some((_, function)) if function.body.is_none() => {
            return builtin::decode(decoder, &function.name, arguments, &results);
        }
        Some((index, _)) => decoder.constant(memory::function_address(index)),
    };
    decoder.emit(Call { target, arguments, results: results.into() })
}

struct Branch(Pc);

impl Operation for Branch {
    fn execute(&self, _: &mut Executor, _: Mask) -> Step {
        Ok(Flow::Jump(self.0))
    }
}

struct TableBranch {
    index: Source,
    targets: Vec<Pc>,
}

impl Operation for TableBranch {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.require_defined(self.index, lanes, "decides a branch");
        let indices = *executor.value(self.index);
        for (index, group) in lanes::by_value(&indices, lanes) {
            let Some(&target) = self.targets.get(index as usize) else {
                let message =
                    format!("a branch to entry {index} of a table of {}", self.targets.len());
                let lane = lanes::first(group);
                return Err(executor
                    .finding(FindingKind::InvalidJump, message, lane, "branches here")
                    .into());
            };
            if group == lanes {
                return Ok(Flow::Jump(target));
            }
            executor.warp.resume(group, executor.point.at(target));
        }
        Ok(Flow::Left)
    }
}

struct Call {
    target: Source,
    arguments: Vec<Slot>,
    results: Arc<[Slot]>,
}

impl Call {
    /// The function at an address, if this call can enter it.
    fn callee(&self, executor: &Executor, address: u64) -> Result<usize, String> {
        let program = executor.program;
        let function = memory::function_at(address).filter(|&function| function != program.kernel);
        let Some((&function, routine)) =
            function.and_then(|it| program.routines.get_key_value(&it))
        else {
            return Err(format!(
                "a call to address {address:#x}, where the kernel has no function"
            ));
        };
        let agree = |ours: &[Slot], theirs: &[Slot]| {
            ours.iter().map(|slot| slot.words()).eq(theirs.iter().map(|slot| slot.words()))
        };
        let takes_results = self.results.is_empty() || agree(&self.results, &routine.results);
        if agree(&self.arguments, &routine.parameters) && takes_results {
            return Ok(function);
        }
        let name = &program.image.unit.functions[function].name;
        Err(format!("a call to `{name}`, whose parameters or results are not those of the call"))
    }
}

impl Operation for Call {
    fn calls(&self) -> bool {
        true
    }

    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.require_defined(self.target, lanes, "picks the function to call");
        let targets = *executor.value(self.target);
        for (address, group) in lanes::by_value(&targets, lanes) {
            let function = self.callee(executor, address).map_err(|message| {
                executor.finding(
                    FindingKind::InvalidJump,
                    message,
                    lanes::first(group),
                    "calls here",
                )
            })?;
            executor.call(function, &self.arguments, &self.results, group)?;
        }
        Ok(Flow::Left)
    }
}

enum End {
    Return,
    Exit,
    Trap,
}

impl Operation for End {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        match self {
            Self::Return => executor.leave_function(lanes)?,
            Self::Exit => executor.exit(lanes)?,
            Self::Trap => {
                let lane = lanes::first(lanes);
                return Err(executor
                    .finding(FindingKind::Trap, "the kernel trapped", lane, "traps here")
                    .into());
            }
        }
        Ok(Flow::Left)
    }
}
