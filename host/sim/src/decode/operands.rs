//! Resolves the names in operands.

use ptxkit_ptx::syntax::{Declared, Function, Literal, Operand, Scalar, Space, Symbol};

use super::frame::parameter_size;
use super::registers::{Mention, Register};
use super::{Address, AddressSpace, Decoded, Decoder, Destination, Pc, Slot, Source};
use crate::isa::{FrameAddress, Negate, Offset, ReadSpecial, Special};
use crate::lanes::low_bits;
use crate::limits;
use crate::memory::{self, GlobalMemory};

/// A declared register, or one component of it.
#[derive(Clone, Copy)]
struct Named {
    variable: usize,
    index: u32,
    first_part: u32,
    parts: u32,
    /// Of each part.
    bits: u32,
}

impl Named {
    fn part(self, part: u32) -> Register {
        Register::Named { variable: self.variable, index: self.index, part: self.first_part + part }
    }
}

#[derive(Clone, Copy)]
enum Meaning<'a> {
    Register(Named),
    Symbol(Symbol),
    Label(usize),
    BranchTargets(&'a [String]),
    CallHint,
    Special(Special),
}

impl<'a> Decoder<'a> {
    pub fn constant(&mut self, value: u64) -> Source {
        self.linker.constant(value)
    }

    /// A register, an immediate, a special register or the address of a symbol.
    pub fn source(&mut self, operand: &Operand, scalar: Scalar) -> Decoded<Source> {
        let mask = low_bits(scalar.bits.min(64));
        let (name, offset) = match operand {
            Operand::Literal(literal) => {
                return Ok(self.constant(literal.bits_as(scalar.name) & mask));
            }
            Operand::Not(inner) if scalar.bits == 1 => {
                let source = self.source(inner, scalar)?;
                return Ok(self.prepare(|destination| Negate { destination, source }));
            }
            Operand::Name(name, offset) => (name, *offset),
            _ => return Err(self.malformed(format!("expected a `.{}` operand", scalar.name))),
        };
        match self.resolve(name)? {
            Meaning::Register(named)
                if offset == 0 || scalar.bits > 1 && !scalar.name.contains('f') =>
            {
                self.check_width(name, named, 1, scalar)?;
                let source = self.read(named.part(0));
                Ok(if offset == 0 {
                    source
                } else {
                    self.prepare(|destination| Offset { destination, source, offset, mask })
                })
            }
            Meaning::Special(special) if offset == 0 => {
                Ok(self.prepare(|destination| ReadSpecial { destination, special }))
            }
            Meaning::Symbol(symbol) => {
                let (space, address) = self.symbol_address(symbol)?;
                let address = address.wrapping_add_signed(offset);
                match space {
                    AddressSpace::Local => {
                        Ok(self
                            .prepare(|destination| FrameAddress { destination, offset: address }))
                    }
                    AddressSpace::SharedBlock => Ok(self.constant(address & mask)),
                    _ if scalar.bits == 64 => Ok(self.constant(address)),
                    _ => Err(self.lacks(&format!("a {}-bit address of {name}", scalar.bits))),
                }
            }
            _ => Err(self.malformed(format!("`{name}` cannot be used as a value here"))),
        }
    }

    pub fn destination(&mut self, operand: &Operand, scalar: Scalar) -> Decoded<Destination> {
        match (operand, self.register(operand)?) {
            (Operand::Sink, _) => Ok(self.scratch()),
            (Operand::Name(name, _), Some(named)) => {
                self.check_width(name, named, 1, scalar)?;
                Ok(self.write(named.part(0), named.bits))
            }
            _ => Err(self.malformed("expected a register to write to")),
        }
    }

    /// `d` or `d|p`.
    pub fn destination_pair(
        &mut self,
        operand: &Operand,
        scalar: Scalar,
    ) -> Decoded<(Destination, Option<Destination>)> {
        let Operand::Pair(pair) = operand else {
            return Ok((self.destination(operand, scalar)?, None));
        };
        Ok((self.destination(&pair[0], scalar)?, Some(self.destination(&pair[1], Scalar::PRED)?)))
    }

    /// How many values of at most 64 bits an operand holds.
    pub fn part_count(&self, operand: &Operand) -> Decoded<usize> {
        match operand {
            Operand::Vector(items) => Ok(items.len()),
            _ => Ok(self.register(operand)?.map_or(1, |named| named.parts as usize)),
        }
    }

    /// The `count` parts of a vector or of a wide register.
    pub fn sources(
        &mut self,
        operand: &Operand,
        count: usize,
        part: Scalar,
    ) -> Decoded<Vec<Source>> {
        self.parts(operand, count, part, Self::source, |decoder, register, _| {
            decoder.read(register)
        })
    }

    pub fn destinations(
        &mut self,
        operand: &Operand,
        count: usize,
        part: Scalar,
    ) -> Decoded<Vec<Destination>> {
        if *operand == Operand::Sink {
            return Ok(vec![self.scratch(); count]);
        }
        self.parts(operand, count, part, Self::destination, Self::write)
    }

    pub fn carry_source(&mut self) -> Source {
        self.read(Register::Carry)
    }

    pub fn carry_destination(&mut self) -> Destination {
        self.write(Register::Carry, 1)
    }

    pub fn arena(&mut self) -> (Source, Destination) {
        (self.read(Register::Arena), self.write(Register::Arena, 64))
    }

    pub fn immediate(&self, operand: &Operand) -> Decoded<u64> {
        match *operand {
            Operand::Literal(Literal::Integer(value)) => Ok(value),
            _ => Err(self.malformed("expected an integer constant")),
        }
    }

    /// `[base+offset]` in the state space that the instruction names.
    pub fn address(&mut self, operand: &Operand, space: AddressSpace) -> Decoded<Address> {
        let Operand::Address(items) = operand else {
            return Err(self.malformed("expected an address in brackets"));
        };
        let direct = |base, offset| Address { space, base, offset, is_in_frame: false };
        let (name, offset) = match items.as_slice() {
            &[Operand::Literal(Literal::Integer(address))] => {
                return Ok(direct(self.constant(address), 0));
            }
            [Operand::Name(name, offset)] => (name, *offset),
            _ => {
                return Err(
                    self.malformed("expected one register, variable or integer as the address")
                );
            }
        };
        let symbol = match self.resolve(name)? {
            Meaning::Register(named) => {
                self.check_width(name, named, 1, Scalar::B32)?;
                return Ok(direct(self.read(named.part(0)), offset));
            }
            Meaning::Symbol(symbol) => symbol,
            _ => return Err(self.malformed(format!("`{name}` is not an address"))),
        };
        let (home, address) = self.symbol_address(symbol)?;
        let is_compatible = match (space, home) {
            (AddressSpace::SharedCluster, AddressSpace::SharedBlock) => true,
            (AddressSpace::Param, AddressSpace::Local) | (AddressSpace::Generic, _) => true,
            _ => space == home,
        };
        if !is_compatible {
            return Err(
                self.malformed(format!("`{name}` is not in this instruction's state space"))
            );
        }
        let is_in_frame = home == AddressSpace::Local;
        Ok(Address { space: home, base: self.constant(address), offset, is_in_frame })
    }

    pub fn label(&self, operand: &Operand) -> Decoded<Pc> {
        match operand {
            Operand::Name(name, 0) => self.label_named(name),
            _ => Err(self.malformed("expected a label")),
        }
    }

    pub fn branch_targets(&mut self, operand: &Operand) -> Decoded<Vec<Pc>> {
        if let Operand::Name(name, 0) = operand
            && let Meaning::BranchTargets(labels) = self.resolve(name)?
        {
            // Many branches could name one long list, and each keeps its own copy.
            self.linker.branch_targets += labels.len();
            if self.linker.branch_targets > limits::BRANCH_TARGETS {
                let limit = limits::BRANCH_TARGETS;
                return Err(
                    self.malformed(format!("branch tables are over {limit} entries in all"))
                );
            }
            return labels.iter().map(|label| self.label_named(label)).collect();
        }
        Err(self.malformed("expected the label of a `.branchtargets` list"))
    }

    /// The function that a call names, with its index; `None` if the call is indirect.
    pub fn callee(&mut self, operand: &Operand) -> Decoded<Option<(usize, &'a Function)>> {
        if let Operand::Name(name, 0) = operand
            && let Meaning::Symbol(Symbol::Function(index)) = self.resolve(name)?
        {
            let function = &self.image.unit.functions[index];
            if function.is_kernel {
                return Err(self.malformed(format!("`{name}` is a kernel, which cannot be called")));
            }
            if function.body.is_some() {
                self.linker.reach(index);
            }
            return Ok(Some((index, function)));
        }
        self.linker.calls_indirectly = true;
        Ok(None)
    }

    /// An argument of a call, or the place for a result. A vector has a slot for each part.
    pub fn slots(&mut self, operand: &Operand) -> Decoded<Vec<Slot>> {
        let meaning = match operand {
            Operand::Literal(_) => {
                return Ok(vec![Slot::Immediate(self.source(operand, Scalar::B64)?)]);
            }
            Operand::Name(name, 0) => Some(self.resolve(name)?),
            _ => None,
        };
        self.slots_of(meaning)
    }

    pub(super) fn formal_slots(&mut self, variable: usize) -> Decoded<Vec<Slot>> {
        self.slots_of(Some(self.variable(variable, 0)))
    }

    fn slots_of(&mut self, meaning: Option<Meaning<'_>>) -> Decoded<Vec<Slot>> {
        match meaning {
            Some(Meaning::Register(named)) => {
                let slot = |part: u32| {
                    let register = self.plan.registers.slot(named.part(part), self.mention);
                    Slot::Register(Destination { register, mask: low_bits(named.bits) })
                };
                Ok((0..named.parts).map(slot).collect())
            }
            Some(Meaning::Symbol(Symbol::Variable(index)))
                if self.image.unit.variables[index].space == Space::Param
                    && let Some(&offset) = self.plan.frame.offsets.get(&index) =>
            {
                let size = parameter_size(&self.image.unit.variables[index]) as u32;
                Ok(vec![Slot::Frame { offset, size }])
            }
            _ => Err(self.malformed("a call passes `.param` variables, registers or numbers")),
        }
    }

    fn parts<T>(
        &mut self,
        operand: &Operand,
        count: usize,
        part: Scalar,
        of_operand: fn(&mut Self, &Operand, Scalar) -> Decoded<T>,
        of_register: fn(&mut Self, Register, u32) -> T,
    ) -> Decoded<Vec<T>> {
        match (operand, self.register(operand)?) {
            (Operand::Vector(items), _) if items.len() == count => {
                items.iter().map(|item| of_operand(self, item, part)).collect()
            }
            (Operand::Name(name, _), Some(named)) => {
                self.check_width(name, named, count, part)?;
                Ok((0..named.parts)
                    .map(|index| of_register(self, named.part(index), named.bits))
                    .collect())
            }
            _ if count == 1 => Ok(vec![of_operand(self, operand, part)?]),
            _ => Err(self.malformed(format!("expected a vector of {count} values"))),
        }
    }

    fn check_width(&self, name: &str, named: Named, count: usize, part: Scalar) -> Decoded {
        let fits = named.bits >= part.bits && (named.bits == 1) == (part.bits == 1);
        if fits && named.parts as usize == count {
            return Ok(());
        }
        let declared = self.image.unit.variables[named.variable].type_name;
        let opcode = self.opcode();
        Err(self
            .malformed(format!("the `.{declared}` register `{name}` does not fit `{opcode}` here")))
    }

    /// Computes an operand into a scratch register first.
    fn prepare<T: crate::isa::Operation>(
        &mut self,
        helper: impl FnOnce(Destination) -> T,
    ) -> Source {
        let scratch = self.scratch();
        self.emit_helper(helper(scratch));
        Source::Register(scratch.register)
    }

    /// Decodes sources that the instruction goes on reading after it has been issued. They get slots
    /// of their own, which no other register overwrites.
    pub fn lasting<T>(&mut self, sources: impl FnOnce(&mut Self) -> T) -> T {
        let stretch = std::mem::replace(&mut self.mention.stretch, usize::MAX);
        let decoded = sources(self);
        self.mention.stretch = stretch;
        decoded
    }

    fn read(&mut self, register: Register) -> Source {
        let slot = self.plan.registers.slot(register, self.mention);
        self.reads.push(slot);
        Source::Register(slot)
    }

    fn write(&mut self, register: Register, bits: u32) -> Destination {
        let mention = Mention { defines: self.statement.guard.is_none(), ..self.mention };
        let register = self.plan.registers.slot(register, mention);
        let destination = Destination { register, mask: low_bits(bits) };
        self.written.push(destination);
        destination
    }

    fn register(&self, operand: &Operand) -> Decoded<Option<Named>> {
        let Operand::Name(name, 0) = operand else { return Ok(None) };
        Ok(if let Meaning::Register(named) = self.resolve(name)? { Some(named) } else { None })
    }

    fn label_named(&self, name: &str) -> Decoded<Pc> {
        match self.resolve(name)? {
            Meaning::Label(statement) => Ok(self.plan.pcs[statement]),
            _ => Err(self.malformed(format!("`{name}` is not a label"))),
        }
    }

    /// A symbol's space, and its address there; for local memory, its offset in the frame.
    fn symbol_address(&mut self, symbol: Symbol) -> Decoded<(AddressSpace, u64)> {
        self.linker.expose(self.image, symbol);
        let index = match symbol {
            Symbol::Function(index) => {
                return Ok((AddressSpace::Generic, memory::function_address(index)));
            }
            Symbol::Variable(index) => index,
        };
        let variable = &self.image.unit.variables[index];
        let in_memory = || self.image.addresses.get(&index).copied();
        let place = match (variable.space, self.plan.frame.offsets.get(&index)) {
            (_, Some(&offset)) => Some((AddressSpace::Local, offset.into())),
            (Space::Shared, _) => Some((
                AddressSpace::SharedBlock,
                (*self.linker.shared.entry(index).or_default()).into(),
            )),
            (Space::Param, _) => {
                let offset = self.linker.parameters.get(&index);
                offset.map(|offset| (AddressSpace::Param, GlobalMemory::PARAMETERS + offset))
            }
            (Space::Const, _) => in_memory().map(|address| (AddressSpace::Const, address)),
            _ => in_memory().map(|address| (AddressSpace::Global, address)),
        };
        place.ok_or_else(|| self.lacks(&format!(".extern {}", variable.name)))
    }

    fn resolve(&self, name: &str) -> Decoded<Meaning<'a>> {
        if let Some(meaning) =
            self.find(name).or_else(|| Special::from_name(name).map(Meaning::Special))
        {
            return Ok(meaning);
        }
        if let Some((base, suffix)) = name.split_once('.')
            && let Some(Meaning::Register(named)) = self.find(base)
        {
            let components = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];
            let part = components
                .iter()
                .take(named.parts as usize)
                .position(|names| names.contains(&suffix));
            let first_part =
                part.ok_or_else(|| self.lacks(&format!("{} {name}", self.opcode())))? as u32;
            return Ok(Meaning::Register(Named { first_part, parts: 1, ..named }));
        }
        if Special::is_lacking(name) {
            return Err(self.lacks(name));
        }
        Err(self.malformed(format!("`{name}` is not declared")))
    }

    fn find(&self, name: &str) -> Option<Meaning<'a>> {
        let scopes = &self.body.scopes;
        let innermost = Some(&scopes[self.statement.scope]);
        let digits = name.bytes().rev().take_while(u8::is_ascii_digit).take(10).count();
        for scope in std::iter::successors(innermost, |scope| Some(&scopes[scope.parent?])) {
            if let Some(declared) = scope.names.get(name) {
                return Some(match declared {
                    &Declared::Variable(index) => self.variable(index, 0),
                    &Declared::Label(statement) => Meaning::Label(statement),
                    Declared::BranchTargets(labels) => Meaning::BranchTargets(labels),
                    Declared::CallHint => Meaning::CallHint,
                });
            }
            // The prefix of a range may itself end in digits.
            for split in name.len() - digits..name.len() {
                if let Some(&variable) = scope.ranges.get(&name[..split])
                    && let Ok(index) = name[split..].parse()
                    && Some(index) < self.image.unit.variables[variable].range
                {
                    return Some(self.variable(variable, index));
                }
            }
        }
        self.image.unit.symbols.get(name).copied().map(Meaning::Symbol)
    }

    fn variable(&self, variable: usize, index: u32) -> Meaning<'a> {
        let declared = &self.image.unit.variables[variable];
        if declared.space != Space::Register {
            return Meaning::Symbol(Symbol::Variable(variable));
        }
        let parts = declared.components * declared.bits.div_ceil(64);
        let bits = declared.bits.min(64);
        Meaning::Register(Named { variable, index, first_part: 0, parts, bits })
    }
}
