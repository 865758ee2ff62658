//! What a call means to the proof. Whatever is not known here to be harmless counts as harmful.

use crate::llvm::value::{Instruction, Value};
use crate::outline::{code, words};

/// Starts the names of the functions in `ptxkit::raw::proof`.
pub const NOTE: &str = "__ptxkit_proof_";

/// The lanes that a call names.
#[derive(Clone, Copy)]
pub enum Members {
    Block,
    Warp,
    Mask(Value),
}

/// What must hold where a call is made.
#[derive(Clone, Copy)]
pub enum Demand {
    /// All members make it together. The text names it.
    Together(Members, &'static str),
    /// All members have the same value.
    Agreed(Members, Value),
    /// No collective of the block comes between these two.
    ScratchBusy,
    ScratchFree,
    /// It is not for a safe kernel: what it is, and what to do.
    Refused(&'static str, &'static str),
}

/// What a call's result can depend on.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// Its operands alone, and memory that is not being written.
    Operands,
    /// It is its one operand.
    Same,
    ThreadIndex(usize),
    LaneIndex,
    /// It is the same for all members, if the further operand is too.
    Common(Members, Option<Value>),
    /// Anything. The text says what it is.
    Own(&'static str),
}

pub struct Meaning {
    pub demand: Option<Demand>,
    pub outcome: Outcome,
}

const ARITHMETIC: &[&str] = &[
    "abs",
    "add",
    "and",
    "bfe",
    "bfi",
    "bfind",
    "bmsk",
    "brev",
    "clz",
    "copysign",
    "cos",
    "createpolicy",
    "cvt",
    "cvta",
    "div",
    "dp2a",
    "dp4a",
    "ex2",
    "fma",
    "fns",
    "lg2",
    "lop3",
    "mad",
    "max",
    "min",
    "mov",
    "mul",
    "neg",
    "not",
    "or",
    "popc",
    "prmt",
    "rcp",
    "rsqrt",
    "selp",
    "set",
    "setp",
    "shf",
    "shl",
    "shr",
    "sin",
    "sqrt",
    "sub",
    "tanh",
    "vabsdiff4",
    "xor",
];
const COMMON_REGISTERS: &[&str] =
    &["ctaid", "nctaid", "ntid", "dynamic_smem_size", "total_smem_size", "gridid"];
const UNCHECKED: &str = "use the block's own `sync`, or remove `safe` from the kernel";

/// Reading a special register, such as `tid.x`.
fn of_register(name: &str) -> Outcome {
    match name {
        "tid.x" => Outcome::ThreadIndex(0),
        "tid.y" => Outcome::ThreadIndex(1),
        "tid.z" => Outcome::ThreadIndex(2),
        "laneid" => Outcome::LaneIndex,
        _ if COMMON_REGISTERS.contains(&name.split('.').next().unwrap_or(name)) => {
            Outcome::Operands
        }
        _ => Outcome::Own("a register of the thread's own, such as a clock or a lane mask"),
    }
}

/// One instruction of an `asm!`.
struct Statement<'a> {
    is_guarded: bool,
    opcode: Vec<&'a str>,
    operands: Vec<&'a str>,
}

impl<'a> Statement<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let text =
            text.trim_start_matches(|letter: char| letter.is_whitespace() || "{}".contains(letter));
        let is_guarded = text.starts_with('@');
        let text =
            if is_guarded { text.split_once(char::is_whitespace)?.1.trim_start() } else { text };
        let (opcode, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let operands = operands.split(',').map(str::trim).collect();
        (!opcode.is_empty()).then(|| Self {
            is_guarded,
            opcode: opcode.split('.').collect(),
            operands,
        })
    }

    fn has(&self, modifiers: &[&str]) -> bool {
        self.opcode[1..]
            .iter()
            .any(|part| modifiers.contains(&part.split("::").next().unwrap_or(part)))
    }

    /// The argument of the call that stands this many places before the last operand.
    fn argument(&self, call: Instruction, from_end: usize) -> Option<Value> {
        let text = self.operands.iter().rev().nth(from_end)?.strip_prefix('$')?;
        let number: usize = text.trim_matches(['{', '}']).parse().ok()?;
        call.operands().get(number.checked_sub(call.results())?).copied()
    }

    fn demand(&self, call: Instruction) -> Option<Demand> {
        let with_mask = |what| match self.argument(call, 0) {
            Some(mask) => Demand::Together(Members::Mask(mask), what),
            None if ["-1", "0xffffffff"].contains(self.operands.last().unwrap_or(&"")) => {
                Demand::Together(Members::Warp, what)
            }
            None => Demand::Refused(
                "a collective whose lanes the build cannot tell",
                "pass the mask as an operand",
            ),
        };
        Some(match self.opcode[0] {
            "exit" => Demand::Refused(
                "`exit`, which would leave collectives short of a member",
                "return instead",
            ),
            "bar" | "barrier" if self.has(&["warp"]) => with_mask("barrier of a warp"),
            "bar" | "barrier" if self.has(&["cluster"]) => {
                Demand::Refused("a cluster's barrier", UNCHECKED)
            }
            "bar" | "barrier" => {
                match (self.has(&["sync"]), self.has(&["red"]), &self.operands[..]) {
                    (true, _, ["0"]) | (_, true, [_, "0", _]) => {
                        Demand::Together(Members::Block, "barrier or collective of the block")
                    }
                    _ => Demand::Refused("a named barrier", UNCHECKED),
                }
            }
            "shfl" => with_mask("shuffle, reduction or scan"),
            "vote" => with_mask("vote"),
            "redux" | "match" | "elect" => with_mask("collective of a warp"),
            "wgmma" | "setmaxnreg" => {
                Demand::Together(Members::Block, "instruction of a warpgroup")
            }
            _ if self.has(&["sync", "aligned"]) => {
                Demand::Together(Members::Warp, "instruction of a whole warp")
            }
            _ => return None,
        })
    }

    fn outcome(&self, call: Instruction, demand: Option<Demand>, locals: &[&str]) -> Outcome {
        let mut registers =
            self.operands.iter().flat_map(|it| words(it)).filter(|word| !locals.contains(word));
        let special = registers.find_map(|word| word.strip_prefix('%')).map(of_register);
        let is_plain_load = self.has(&["global", "shared", "const"])
            && !self.has(&["relaxed", "acquire", "volatile", "mmio"]);
        match (self.opcode[0], demand) {
            ("vote" | "redux" | "bar" | "barrier", Some(Demand::Together(members, _))) => {
                Outcome::Common(members, None)
            }
            // Only a whole warp is sure to have the lane that is read.
            ("shfl", Some(Demand::Together(Members::Mask(mask), _)))
                if self.has(&["idx"])
                    && mask.as_number() == Some(u32::MAX.into())
                    && self.argument(call, 1).and_then(Value::as_number) == Some(31)
                    && let Some(source) = self.argument(call, 2) =>
            {
                Outcome::Common(Members::Warp, Some(source))
            }
            ("shfl", _) => Outcome::Own("a shuffle, or a warp's reduction or scan"),
            ("ld", _) if is_plain_load => Outcome::Operands,
            ("ld" | "atom", _) => Outcome::Own("an atomic operation"),
            ("mov", _)
                if special.is_none()
                    && self.operands.len() == 2
                    && self.argument(call, 0).is_some() =>
            {
                Outcome::Same
            }
            ("mov", _) => special.unwrap_or(Outcome::Operands),
            (family, _) if special.is_none() && ARITHMETIC.contains(&family) => Outcome::Operands,
            _ => Outcome::Own("an instruction whose result can differ between threads"),
        }
    }
}

fn of_assembly(call: Instruction, text: &str) -> Meaning {
    let text = Vec::from_iter(text.lines().map(code)).join(" ");
    let (declarations, statements): (Vec<_>, Vec<_>) =
        text.split(';').filter_map(Statement::parse).partition(|it| it.opcode[0].is_empty());
    let locals: Vec<&str> =
        declarations.iter().flat_map(|it| &it.operands).flat_map(|it| words(it)).collect();
    let demands: Vec<Option<Demand>> = statements.iter().map(|it| it.demand(call)).collect();
    let has_branch = statements
        .iter()
        .any(|it| it.opcode[0].ends_with(':') || matches!(it.opcode[0], "bra" | "brx"));
    let mut collectives = statements.iter().zip(&demands).filter(|(_, demand)| demand.is_some());
    let demand = match (collectives.next(), collectives.next()) {
        (Some((statement, &demand)), None) if !statement.is_guarded && !has_branch => demand,
        (None, _) if !has_branch || !crate::llvm::convergence::is_convergent(&text) => None,
        _ => Some(Demand::Refused(
            "an `asm!` whose collectives the build cannot follow",
            "give each its own block",
        )),
    };
    let outcomes =
        statements.iter().zip(demands).map(|(it, demand)| it.outcome(call, demand, &locals));
    let mut notable = outcomes
        .filter(|it| statements.len() == 1 || !matches!(it, Outcome::Operands | Outcome::Same));
    let own = Outcome::Own("an instruction whose result can differ between threads");
    let outcome = match (notable.next(), notable.next()) {
        _ if statements.is_empty() || has_branch => own,
        (None, _) => Outcome::Operands,
        (Some(outcome), None) if statements.len() == 1 => outcome,
        // Around a vote, ptxkit only converts the predicates. It has no other operand than the mask.
        (Some(common @ Outcome::Common(_, None)), None)
            if call.results() == 1 && call.operands().len() <= 2 =>
        {
            common
        }
        (Some(outcome @ Outcome::Own(_)), _) => outcome,
        _ => own,
    };
    Meaning { demand, outcome }
}

fn of_note(call: Instruction, name: &str) -> Meaning {
    let operands = call.operands();
    let demand = match name {
        "agreed" => {
            let members = if operands[0].as_number() == Some(0) {
                Members::Block
            } else {
                Members::Mask(operands[0])
            };
            Some(Demand::Agreed(members, operands[1]))
        }
        "outsider" => Some(Demand::Refused(
            "a shuffle that may read a lane outside its group, whose value is undefined",
            "use its `checked_` form, which gives `None` there",
        )),
        "own_shared" => Some(Demand::Refused(
            "`shared!` or `dynamic_shared`, whose memory nothing has written",
            "take a `Scratch` parameter instead",
        )),
        "scratch_busy" => Some(Demand::ScratchBusy),
        "scratch_free" => Some(Demand::ScratchFree),
        _ => None,
    };
    let outcome =
        if name == "vote" { Outcome::Same } else { Outcome::Own("the members of a group") };
    Meaning { demand, outcome }
}

/// It says nothing of what a function of the program does inside.
pub fn of_call(call: Instruction) -> Option<Meaning> {
    let callee = call.callee()?;
    if let Some(text) = callee.assembly() {
        return Some(of_assembly(call, &text));
    }
    let name = callee.as_symbol().map(|it| it.name()).unwrap_or_default();
    if let Some(note) = name.strip_prefix(NOTE) {
        return Some(of_note(call, note));
    }
    let mut demand = None;
    let outcome = match name.strip_prefix("llvm.nvvm.") {
        Some(rest) if let Some(register) = rest.strip_prefix("read.ptx.sreg.") => {
            of_register(register)
        }
        Some(rest) => {
            demand = (rest == "exit" || crate::llvm::convergence::is_convergent_intrinsic(rest))
                .then_some(Demand::Refused("one of LLVM's own collectives", "use ptxkit's"));
            Outcome::Own("an instruction whose result can differ between threads")
        }
        None if name.starts_with("llvm.") => Outcome::Operands,
        None => Outcome::Own("a call that was not inlined"),
    };
    Some(Meaning { demand, outcome })
}
