//! A loaded module: its text, its tree, and its variables in global memory.

use std::collections::HashMap;

use ptxkit_ptx::syntax::{
    self, Constant, Malformed, Operand, Source, Space, Symbol, Unit, Variable,
};

use crate::Error;
use crate::memory::{self, GlobalMemory, Owner};
use crate::poison::Poison;

pub struct Image {
    pub source: Source,
    pub unit: Unit,
    /// Of each global and constant variable that the module defines, by its index.
    pub addresses: HashMap<usize, u64>,
}

impl Image {
    pub fn load(ptx: &str, memory: &mut GlobalMemory) -> Result<Self, Error> {
        let text = Source::trim(ptx)?;
        let unit = syntax::parse(text).map_err(|malformed| malformed.into_error(text))?;
        let mut image = Self { source: Source::new(text), unit, addresses: HashMap::new() };
        match image.allocate(memory).and_then(|()| image.initialise(memory)) {
            Ok(()) => Ok(image),
            Err(malformed) => {
                image.free(memory);
                Err(malformed.into_error(text).into())
            }
        }
    }

    pub fn free(&self, memory: &mut GlobalMemory) {
        self.addresses.values().for_each(|&address| memory.free(address));
    }

    fn allocate(&mut self, memory: &mut GlobalMemory) -> Result<(), Malformed> {
        for (index, variable) in self.unit.variables.iter().enumerate() {
            let owner = match variable.space {
                _ if variable.is_extern => continue,
                Space::Global => Owner::Variable(variable.name.clone()),
                Space::Const => Owner::Constant(variable.name.clone()),
                _ => continue,
            };
            let address = memory.allocate(variable.size, variable.align, owner);
            let address = address.map_err(|message| Malformed::new(variable.position, message))?;
            self.addresses.insert(index, address);
        }
        Ok(())
    }

    fn initialise(&self, memory: &mut GlobalMemory) -> Result<(), Malformed> {
        for (index, variable) in self.unit.variables.iter().enumerate() {
            let place = self.addresses.get(&index).and_then(|&address| memory.nearest(address));
            let Some((slot, _)) = place else { continue };
            let size = variable.bits.div_ceil(8).min(8) as usize;
            for (offset, constant) in variable.initialiser.iter().flatten() {
                let value = self.evaluate(constant, variable)?;
                memory.region_mut(slot).store(*offset as usize, size, value, Poison::NONE);
            }
        }
        Ok(())
    }

    fn evaluate(&self, constant: &Constant, variable: &Variable) -> Result<u64, Malformed> {
        let fault = |what: &str| {
            let message = format!("the initialiser of `{}` {what}", variable.name);
            Malformed::new(variable.position, message)
        };
        let value = match &constant.value {
            Operand::Literal(literal) => literal.bits_as(variable.type_name),
            Operand::Name(name, offset) => self
                .address_of(name)
                .ok_or_else(|| fault(&format!("names `{name}`, which is not in global memory")))?
                .wrapping_add_signed(*offset),
            _ => return Err(fault("must hold only numbers and addresses")),
        };
        Ok(constant
            .byte_mask
            .map_or(value, |mask| (value & mask).unbounded_shr(mask.trailing_zeros())))
    }

    fn address_of(&self, name: &str) -> Option<u64> {
        match *self.unit.symbols.get(name)? {
            Symbol::Variable(index) => self.addresses.get(&index).copied(),
            Symbol::Function(index) => Some(memory::function_address(index)),
        }
    }
}
