//! The proof that in a `#[kernel(safe)]`, all members of each collective make it together.
//!
//! It works on a copy of the program, in which each collective is inlined into its kernel. The copy is
//! simplified only by passes that neither merge the arms of a branch nor move a collective. What holds
//! there holds for the source, and the compiler must keep the meaning of that. docs/safe.md has the argument.

mod agreement;
mod flow;
mod ir;
mod meaning;
mod verdict;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use self::flow::Flow;
use self::meaning::{Meaning, NOTE};
use super::module::{Machine, Module, Outcome};
use super::value::{Instruction, Linkage, Symbol, opcode};
use crate::outline::words;
use crate::problem::Problem;

pub const RECIPE: [&str; 7] = [
    include_str!("agreement.rs"),
    include_str!("flow.rs"),
    include_str!("ir.rs"),
    include_str!("meaning.rs"),
    include_str!("mod.rs"),
    include_str!("verdict.rs"),
    include_str!("../../spread.rs"),
];

const TIDY: &str = "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>";
/// Unrolling lets the counters of an array's iterator leave the stack.
const UNROLL: &str = "loop-simplify,lcssa,loop(loop-rotate,indvars),loop-unroll<O3;no-runtime;no-partial;no-peeling>";

/// A safe kernel of the copy.
struct Kernel {
    shape: [u32; 3],
    flow: Flow,
    meanings: HashMap<Instruction, Meaning>,
    /// The calls that were not inlined, and that may lead to a collective.
    hidden: HashSet<Instruction>,
}

/// What came of the proof for one kernel.
pub struct Proof {
    pub kernel: String,
    pub fingerprint: u64,
    pub problems: Vec<Problem>,
}

fn note_of(call: Instruction) -> Option<String> {
    Some(call.callee()?.as_symbol()?.name().strip_prefix(NOTE)?.to_owned())
}

/// The functions that can lead to a call for which `is_wanted` holds, and whether a call through a pointer can.
fn leading_to(module: &Module, is_wanted: impl Fn(Instruction) -> bool) -> (HashSet<Symbol>, bool) {
    let mut callers = HashMap::<Symbol, Vec<Symbol>>::new();
    let mut indirect = Vec::new();
    let mut next = Vec::new();
    let mut values: Vec<_> =
        module.variables().into_iter().filter_map(Symbol::initializer).collect();
    for function in module.functions() {
        for instruction in function.instructions() {
            values.extend(
                instruction.operands().into_iter().filter(|it| it.as_instruction().is_none()),
            );
            let Some(callee) = instruction.callee() else { continue };
            match callee.as_symbol() {
                Some(callee) => callers.entry(callee).or_default().push(function),
                None => indirect.extend(callee.assembly().is_none().then_some(function)),
            }
            next.extend(is_wanted(instruction).then_some(function));
        }
    }
    let pointed_at = ir::symbols_in(values);
    let mut found = HashSet::new();
    while let Some(function) = next.pop() {
        if found.insert(function) {
            next.extend(callers.remove(&function).unwrap_or_default());
            if pointed_at.contains(&function) {
                next.append(&mut indirect);
            }
        }
    }
    let by_pointer = !found.is_disjoint(&pointed_at);
    (found, by_pointer)
}

fn has_demand(call: Instruction) -> bool {
    meaning::of_call(call).is_some_and(|meaning| meaning.demand.is_some())
}

impl Kernel {
    fn of(function: Symbol, (holders, by_pointer): &(HashSet<Symbol>, bool)) -> Self {
        let calls: Vec<Instruction> =
            function.instructions().filter(|it| it.opcode() == opcode::CALL).collect();
        let meanings: HashMap<_, _> =
            calls.iter().filter_map(|&it| Some((it, meaning::of_call(it)?))).collect();
        let is_hidden = |call: &Instruction| {
            call.callee().is_some_and(|callee| match callee.as_symbol() {
                Some(callee) => holders.contains(&callee),
                None => *by_pointer && callee.assembly().is_none(),
            })
        };
        let hidden: HashSet<Instruction> = calls.iter().copied().filter(is_hidden).collect();
        let mut texts = calls.iter().filter_map(|call| call.callee()?.assembly());
        let shape = texts.find_map(|text| {
            let extents = words(text.split_once(".reqntid")?.1).flat_map(str::parse);
            Vec::from_iter(extents).try_into().ok()
        });
        let matters = |it| {
            hidden.contains(&it)
                || meanings.get(&it).is_some_and(|it: &Meaning| it.demand.is_some())
        };
        // A shape with no pattern in it makes every index differ.
        Self { shape: shape.unwrap_or([3; 3]), flow: Flow::of(function, matters), meanings, hidden }
    }
}

fn prove_in(copy: &Module, machine: &Machine, libraries: &[PathBuf]) -> Outcome<Vec<Proof>> {
    let (asking, _) = leading_to(copy, |call| note_of(call).is_some_and(|note| note == "safe"));
    let kernels = |module: &Module| {
        Vec::from_iter(module.functions().into_iter().filter(|it| it.is_kernel()))
    };
    kernels(copy)
        .into_iter()
        .filter(|it| !asking.contains(it))
        .for_each(|it| it.set_linkage(Linkage::Internal));
    machine.run("globaldce", copy)?;

    // Inlining can turn a call through a pointer into a plain one.
    let always = copy.context.attribute("alwaysinline");
    for _ in 0..2 {
        copy.functions().into_iter().for_each(Symbol::allow_inlining);
        let (holders, _) = leading_to(copy, |call| has_demand(call) || note_of(call).is_some());
        holders.into_iter().filter(|it| !it.is_kernel()).for_each(|it| it.add_attribute(always));
        machine.run(&format!("cgscc(inline,function({TIDY})),globaldce"), copy)?;
    }
    machine.run(&format!("function({UNROLL},{TIDY},{UNROLL},{TIDY},loop-simplify)"), copy)?;

    let holders = leading_to(copy, has_demand);
    let prove = |function: Symbol| {
        let asks =
            function.instructions().find(|&it| note_of(it).is_some_and(|note| note == "safe"))?;
        let fingerprint = asks.operands()[0].as_number()?;
        let problems =
            verdict::problems(&Kernel::of(function, &holders), &function.name(), libraries);
        Some(Proof { kernel: function.name(), fingerprint, problems })
    };
    Ok(kernels(copy).into_iter().filter_map(prove).collect())
}

/// Tries the proof of each kernel that asks for one, and then removes the program's notes.
pub fn prove(program: &Module, machine: &Machine, libraries: &[PathBuf]) -> Outcome<Vec<Proof>> {
    let is_asked = program.functions().iter().any(|it| it.name() == format!("{NOTE}safe"));
    let proofs = if is_asked {
        program.with_copy(|copy| prove_in(copy, machine, libraries))?
    } else {
        Vec::new()
    };
    let notes: Vec<(Instruction, String)> =
        program.instructions().filter_map(|it| Some((it, note_of(it)?))).collect();
    for (call, note) in notes {
        call.remove(matches!(&*note, "group" | "vote").then(|| call.operands()[0]));
    }
    Ok(proofs)
}
