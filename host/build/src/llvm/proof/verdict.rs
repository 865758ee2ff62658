//! Holds each demand of a kernel against what its threads agree on.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::agreement::{self, Agreement, Scope, Source};
use super::meaning::{Demand, Members};
use super::{Kernel, note_of};
use crate::llvm::value::{Instruction, Value, opcode};
use crate::problem::Problem;

/// Why a demand may not hold.
enum Doubt {
    Branch(Instruction, Source),
    Value(Source),
    /// Lanes may name different groups.
    Group(Source),
}

struct Judge<'a> {
    kernel: &'a Kernel,
    block: Agreement,
    warp: Rc<Agreement>,
    groups: HashMap<Instruction, Rc<Agreement>>,
}

impl Judge<'_> {
    /// The note that made a mask, if that is the same one for all who use it at `call`.
    fn note_of(&self, mask: Value, call: Instruction, depth: u32) -> Option<Instruction> {
        let instruction = mask.as_instruction()?;
        let alternatives = match instruction.opcode() {
            opcode::PHI => instruction.operands(),
            opcode::SELECT => instruction.operands().split_off(1),
            _ => return (note_of(instruction)? == "group").then_some(instruction),
        };
        // The mask of a `None` is undefined.
        let mut defined = alternatives.into_iter().filter(|it| !it.is_undefined());
        let first =
            defined.next().filter(|&first| depth < 8 && defined.all(|other| other == first))?;
        self.note_of(first, instruction, depth + 1).filter(|&note| {
            self.kernel.flow.dominates(note, instruction) && self.kernel.flow.dominates(note, call)
        })
    }

    /// Whether the lanes of a mask are sure to name the same group, and so for the groups that it came from.
    fn is_traced(&self, mask: Value, call: Instruction) -> bool {
        match self.note_of(mask, call, 0) {
            Some(note) => self.is_traced(note.operands()[1], note),
            None => self.warp.difference(mask).is_none(),
        }
    }

    /// What the lanes of a mask agree on.
    fn among(&mut self, mask: Value, call: Instruction) -> Result<Rc<Agreement>, Doubt> {
        let Some(note) = self.note_of(mask, call, 0) else {
            return self
                .warp
                .difference(mask)
                .map_or(Ok(self.warp.clone()), |source| Err(Doubt::Group(source)));
        };
        if !self.groups.contains_key(&note) {
            let parent = self.among(note.operands()[1], note)?;
            let own = agreement::find(self.kernel, Scope::Group { note, parent: &parent });
            self.groups.insert(note, Rc::new(own));
        }
        Ok(self.groups[&note].clone())
    }

    fn check(
        &mut self,
        call: Instruction,
        members: Members,
        value: Option<Value>,
    ) -> Result<(), Doubt> {
        let block = self.kernel.flow.block_of(call);
        let within = |agreement: &Agreement| match (
            agreement.splits[block],
            value.and_then(|it| agreement.difference(it)),
        ) {
            (Some((branch, source)), _) => Err(Doubt::Branch(branch, source)),
            (_, Some(source)) => Err(Doubt::Value(source)),
            _ => Ok(()),
        };
        match members {
            Members::Block => within(&self.block),
            Members::Warp => within(&self.warp),
            // What a whole warp agrees on, each of its groups does. That spares most of them an analysis.
            Members::Mask(mask) if self.is_traced(mask, call) && within(&self.warp).is_ok() => {
                Ok(())
            }
            Members::Mask(mask) => within(&*self.among(mask, call)?),
        }
    }
}

pub fn problems(kernel: &Kernel, name: &str, libraries: &[PathBuf]) -> Vec<Problem> {
    let block = agreement::find(kernel, Scope::Block);
    let warp = Rc::new(agreement::find(kernel, Scope::Warp));
    let mut judge = Judge { kernel, block, warp, groups: HashMap::new() };
    let demand_of = |call: Instruction| kernel.meanings.get(&call)?.demand;
    let problem = |cause: String, places: &[Instruction], cure: &str| {
        let mut places: Vec<_> = places.iter().filter_map(|it| it.location(libraries)).collect();
        places.dedup();
        Problem::new(format!("in the safe kernel `{name}`, {cause}"), places, cure)
    };
    let explain = |call: Instruction, members: Members, what: &str, doubt: Doubt| {
        let (who, vote) = match members {
            Members::Block => ("threads of the block", "`block.sync_any` or `block.broadcast`"),
            _ => ("lanes of the group", "the group's `any` or the warp's `broadcast`"),
        };
        match doubt {
            Doubt::Branch(branch, Source { at, what: source }) => problem(
                format!(
                    "not all {who} are sure to reach this {what}: it depends on a branch on {source}"
                ),
                &[call, branch, at],
                &format!(
                    "the places are the collective, the branch and the value. Move the collective out of the \
                     branch, closure or loop, and before any early return; or take the condition from {vote}"
                ),
            ),
            Doubt::Value(Source { at, what: source }) => problem(
                format!(
                    "the {who} may use different buffers or `Scratch`es here: the choice depends on {source}"
                ),
                &[call, at],
                "make the call on each of them in turn, in all threads",
            ),
            Doubt::Group(Source { at, .. }) => problem(
                format!("lanes may bring different groups to this {what}"),
                &[call, at],
                "use a group where it is made, and do not choose among groups or keep one for a later round",
            ),
        }
    };

    // A block's collective starts with some of a warp, which the user did not write.
    let mut calls = kernel.flow.blocks.concat();
    calls.sort_by_key(|&it| !matches!(demand_of(it), Some(Demand::Together(Members::Block, _))));
    let mut problems = Vec::new();
    for call in calls {
        let found = match demand_of(call) {
            None | Some(Demand::ScratchFree) => kernel.hidden.contains(&call).then(|| {
                let cause = "this call may lead to a collective that the build cannot see".to_owned();
                problem(cause, &[call], "reach collectives by plain calls, with no recursion, `dyn` or function pointer")
            }),
            Some(Demand::Refused(what, cure)) => Some(problem(format!("this uses {what}"), &[call], cure)),
            Some(Demand::Together(members, what)) => {
                judge.check(call, members, None).err().map(|doubt| explain(call, members, what, doubt))
            }
            Some(Demand::Agreed(members, value)) => {
                judge.check(call, members, Some(value)).err().map(|doubt| explain(call, members, "collective", doubt))
            }
            Some(Demand::ScratchBusy) => {
                let meanwhile = kernel.flow.after(call, |it| matches!(demand_of(it), Some(Demand::ScratchFree)));
                let is_of_block = |&it: &Instruction| matches!(demand_of(it), Some(Demand::Together(Members::Block, _)));
                meanwhile.into_iter().find(is_of_block).map(|inner| {
                    let cause = "the operator of a block's collective uses another".to_owned();
                    problem(cause, &[inner, call], "compute that value before the call")
                })
            }
        };
        // One call of the user's can hold many collectives.
        problems.extend(found.filter(|new| {
            !problems.iter().any(|old: &Problem| old.locations.first() == new.locations.first())
        }));
    }
    problems
}
