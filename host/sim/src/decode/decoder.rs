//! Decodes one function, and gives the families of instructions their view of a statement.

use ptxkit_ptx::syntax::{Body, Declared, Malformed, Operand, Scalar, Statement};

use super::frame::FrameLayout;
use super::linker::Linker;
use super::registers::{Mention, Register, RegisterPlan};
use super::{AddressSpace, Destination, Guard, Instruction, Pc, Routine};
use crate::Error;
use crate::isa::{self, Operation};
use crate::module::Image;
use crate::race::Scope;

pub type Decoded<T = ()> = Result<T, Error>;

/// What the first pass over a function leaves for the second.
pub struct Plan {
    pub function: usize,
    pub registers: RegisterPlan,
    pub frame: FrameLayout,
    /// Where each statement starts, and then the end of the function.
    pub pcs: Vec<Pc>,
}

fn body_of(image: &Image, function: usize) -> &Body {
    image.unit.functions[function].body.as_ref().expect("only defined functions are reached")
}

impl Plan {
    pub fn new(image: &Image, function: usize) -> Decoded<Self> {
        let body = body_of(image, function);
        let frame = FrameLayout::new(&image.unit, &image.unit.functions[function], body)
            .map_err(|malformed| malformed.into_error(image.source.text()))?;
        let pcs = vec![0; body.statements.len() + 1];
        Ok(Self { function, registers: RegisterPlan::default(), frame, pcs })
    }
}

pub fn decode_function(image: &Image, linker: &mut Linker, plan: &mut Plan) -> Decoded<Routine> {
    let function = &image.unit.functions[plan.function];
    let body = body_of(image, plan.function);
    let mut is_labelled = vec![false; body.statements.len() + 1];
    for declared in body.scopes.iter().flat_map(|scope| scope.names.values()) {
        if let Declared::Label(statement) = *declared {
            is_labelled[statement] = true;
        }
    }
    // Running off the end of a body returns.
    let closing_brace = Statement {
        position: body.end,
        scope: 0,
        location: body.statements.last().and_then(|last| last.location),
        guard: None,
        opcode: "ret".to_owned(),
        operands: Vec::new(),
    };
    let mut decoder = Decoder {
        image,
        body,
        linker,
        plan,
        statement: &closing_brace,
        mention: Mention { statement: 0, stretch: 0, defines: false },
        modifiers: Vec::new(),
        guard: None,
        written: Vec::new(),
        reads: Vec::new(),
        scratches: 0,
    };
    let mut slots = |variables: &[usize]| -> Decoded<Vec<_>> {
        let variables = if function.is_kernel { &[] } else { variables };
        variables
            .iter()
            .map(|&index| decoder.formal_slots(index))
            .collect::<Decoded<Vec<_>>>()
            .map(|all| all.concat())
    };
    let parameters = slots(&function.parameters)?;
    let results = slots(&function.results)?;
    for (index, statement) in body.statements.iter().chain([&closing_brace]).enumerate() {
        decoder.plan.pcs[index] = decoder.linker.code.len() as Pc;
        decoder.mention.statement = index;
        if is_labelled[index] {
            decoder.mention.stretch = index;
        }
        decoder.decode(statement)?;
    }
    Ok(Routine {
        entry: plan.pcs[0],
        registers: plan.registers.slots,
        lasting_registers: plan.registers.lasting_slots,
        frame_bytes: plan.frame.bytes,
        frame_align: plan.frame.align,
        parameters,
        results,
    })
}

pub struct Decoder<'a> {
    pub(super) image: &'a Image,
    pub(super) body: &'a Body,
    pub(super) linker: &'a mut Linker,
    pub(super) plan: &'a mut Plan,
    pub(super) statement: &'a Statement,
    pub(super) mention: Mention,
    /// Those of the opcode's modifiers that nothing has taken yet.
    modifiers: Vec<&'a str>,
    guard: Option<Guard>,
    pub(super) written: Vec<Destination>,
    pub(super) reads: Vec<u32>,
    scratches: u32,
}

impl<'a> Decoder<'a> {
    fn decode(&mut self, statement: &'a Statement) -> Decoded {
        self.statement = statement;
        self.scratches = 0;
        self.written.clear();
        self.reads.clear();
        self.guard = None;
        if let Some(guard) = &statement.guard {
            let (operand, is_negated) = match guard {
                Operand::Not(inner) => (&**inner, true),
                operand => (operand, false),
            };
            let predicate = self.source(operand, Scalar::PRED)?;
            self.guard = Some(Guard { predicate, is_negated });
        }
        let (modifiers, decode) = isa::lookup(&statement.opcode);
        self.modifiers = modifiers.split('.').filter(|modifier| !modifier.is_empty()).collect();
        let outcome = decode(self);
        // An unknown modifier may change the operands, so it outranks a complaint about them.
        match outcome {
            Ok(()) if self.modifiers.is_empty() => Ok(()),
            Err(error @ Error::Unsupported { .. }) => Err(error),
            Err(error) if self.modifiers.is_empty() => Err(error),
            _ => Err(self.unsupported()),
        }
    }

    pub fn opcode(&self) -> &'a str {
        &self.statement.opcode
    }

    pub fn unsupported(&self) -> Error {
        self.lacks(self.opcode())
    }

    pub fn lacks(&self, name: &str) -> Error {
        let line = self.image.source.line(self.statement.position);
        Error::Unsupported { name: name.to_owned(), line }
    }

    pub fn malformed(&self, message: impl Into<String>) -> Error {
        Malformed::new(self.statement.position, message).into_error(self.image.source.text()).into()
    }

    /// Takes the first modifier that `parse` accepts. Take them all before any operand.
    pub fn take_with<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, value) = modifiers.find_map(|(index, name)| Some((index, parse(name)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub fn take(&mut self, name: &str) -> bool {
        self.take_any(&[name]).is_some()
    }

    pub fn take_any(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take_with(|name| names.contains(&name).then_some(name))
    }

    pub fn take_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take_with(|name| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1))
    }

    pub fn require_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Decoded<T> {
        self.take_choice(choices).ok_or_else(|| self.unsupported())
    }

    pub fn require_any(&mut self, names: &[&str]) -> Decoded<&'a str> {
        self.take_any(names).ok_or_else(|| self.unsupported())
    }

    /// For a family that reads the opcode as a whole.
    pub fn take_all(&mut self) {
        self.modifiers.clear();
    }

    pub fn take_type(&mut self) -> Decoded<Scalar> {
        self.take_with(Scalar::from_name).ok_or_else(|| self.unsupported())
    }

    /// The `N` of `.vN`, or 1.
    pub fn take_vector(&mut self) -> usize {
        self.take_choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
    }

    pub fn take_scope(&mut self) -> Option<Scope> {
        use Scope::{Block, Cluster, Device};
        self.take_choice(&[("cta", Block), ("cluster", Cluster), ("gpu", Device), ("sys", Device)])
    }

    pub fn take_space(&mut self) -> AddressSpace {
        let space = self.take_with(|name| match name {
            "global" => Some(AddressSpace::Global),
            "const" => Some(AddressSpace::Const),
            "local" => Some(AddressSpace::Local),
            "param" | "param::entry" | "param::func" => Some(AddressSpace::Param),
            "shared" | "shared::cta" => Some(AddressSpace::SharedBlock),
            "shared::cluster" => Some(AddressSpace::SharedCluster),
            _ => None,
        });
        space.unwrap_or(AddressSpace::Generic)
    }

    pub fn all_operands(&self) -> &'a [Operand] {
        &self.statement.operands
    }

    pub fn operands<const N: usize>(&self) -> Decoded<&'a [Operand; N]> {
        self.all_operands().try_into().map_err(|_| self.wrong_count(N))
    }

    pub fn wrong_count(&self, wanted: usize) -> Error {
        let opcode = self.opcode();
        let given = self.all_operands().len();
        self.malformed(format!("`{opcode}` takes {wanted} operands, not {given}"))
    }

    pub fn emit(&mut self, operation: impl Operation) -> Decoded {
        self.push(Box::new(operation), self.guard.clone(), None, false);
        Ok(())
    }

    /// For an operation that only writes its destinations.
    pub fn emit_pure(&mut self, operation: impl Operation) -> Decoded {
        self.push(
            Box::new(operation),
            self.guard.clone(),
            Some(self.written.as_slice().into()),
            false,
        );
        Ok(())
    }

    pub(super) fn emit_helper(&mut self, operation: impl Operation) {
        self.push(Box::new(operation), None, None, true);
    }

    /// A register for this statement alone.
    pub(super) fn scratch(&mut self) -> Destination {
        self.scratches += 1;
        let scratch =
            Register::Scratch { statement: self.mention.statement, index: self.scratches };
        let register = self.plan.registers.slot(scratch, Mention { defines: true, ..self.mention });
        Destination { register, mask: u64::MAX }
    }

    fn push(
        &mut self,
        operation: Box<dyn Operation>,
        guard: Option<Guard>,
        only_writes: Option<Box<[Destination]>>,
        is_helper: bool,
    ) {
        let &Statement { position, location, .. } = self.statement;
        let reads = self.reads.as_slice().into();
        self.linker.code.push(Instruction {
            operation,
            guard,
            reads,
            only_writes,
            is_helper,
            position,
            location,
        });
    }
}
