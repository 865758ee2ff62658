//! Finds what a kernel can reach, and decodes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ptxkit_ptx::syntax::{Operand, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decoder::{Decoded, Plan, decode_function};
use super::{Instruction, Program, Source};
use crate::lanes::Lanes;
use crate::memory::SharedLayout;
use crate::module::Image;

/// What the functions of one program have in common.
#[derive(Default)]
pub struct Linker {
    pub code: Vec<Instruction>,
    constants: Vec<Lanes>,
    constant_indices: FxHashMap<u64, u32>,
    /// The offset of each of the kernel's parameters, by the index of the variable.
    pub parameters: BTreeMap<usize, u64>,
    /// The address of each shared variable in use; 0 in the first pass.
    pub shared: BTreeMap<usize, u32>,
    /// In the order of their code.
    reached: Vec<usize>,
    is_reached: FxHashSet<usize>,
    /// Functions whose address can be had, which an indirect call can reach.
    exposed: Vec<usize>,
    is_exposed: FxHashSet<Symbol>,
    pub calls_indirectly: bool,
    /// The entries in the tables of the indirect branches so far.
    pub branch_targets: usize,
}

impl Linker {
    pub fn constant(&mut self, value: u64) -> Source {
        Source::Constant(*self.constant_indices.entry(value).or_insert_with(|| {
            self.constants.push([value; 32]);
            self.constants.len() as u32 - 1
        }))
    }

    pub fn reach(&mut self, function: usize) {
        if self.is_reached.insert(function) {
            self.reached.push(function);
        }
    }

    /// Notes that the code takes a symbol's address, and so has those in its initialiser too.
    pub fn expose(&mut self, image: &Image, symbol: Symbol) {
        let unit = &image.unit;
        let mut pending = vec![symbol];
        while let Some(symbol) = pending.pop() {
            match symbol {
                _ if !self.is_exposed.insert(symbol) => {}
                Symbol::Function(index) => {
                    let function = &unit.functions[index];
                    if function.body.is_some() && !function.is_kernel {
                        self.exposed.push(index);
                    }
                }
                Symbol::Variable(index) => {
                    for (_, constant) in unit.variables[index].initialiser.iter().flatten() {
                        if let Operand::Name(name, _) = &constant.value {
                            pending.extend(unit.symbols.get(name));
                        }
                    }
                }
            }
        }
    }

    fn first_pass(&mut self, image: &Image) -> Decoded<Vec<Plan>> {
        let mut plans = Vec::new();
        while let Some(&function) = self.reached.get(plans.len()) {
            let mut plan = Plan::new(image, function)?;
            decode_function(image, self, &mut plan)?;
            plan.registers.assign();
            plans.push(plan);
            if self.calls_indirectly {
                std::mem::take(&mut self.exposed).into_iter().for_each(|index| self.reach(index));
            }
        }
        self.code.clear();
        self.branch_targets = 0;
        self.constants.clear();
        self.constant_indices.clear();
        Ok(plans)
    }

    fn lay_out_shared(&mut self, image: &Image) -> Decoded<SharedLayout> {
        let variables: Vec<_> =
            self.shared.keys().map(|&index| &image.unit.variables[index]).collect();
        let most = if image.unit.is_for_one_card {
            crate::limits::SHARED_BYTES
        } else {
            crate::limits::STATIC_SHARED_BYTES
        };
        let (layout, addresses) = SharedLayout::new(&variables, most)
            .map_err(|malformed| malformed.into_error(image.source.text()))?;
        self.shared.values_mut().zip(addresses).for_each(|(slot, address)| *slot = address);
        Ok(layout)
    }
}

pub fn link(image: &Arc<Image>, kernel: usize) -> Decoded<Program> {
    let mut linker = Linker::default();
    let mut end = 0_u64;
    for &index in &image.unit.functions[kernel].parameters {
        let variable = &image.unit.variables[index];
        let offset = end.next_multiple_of(variable.align);
        linker.parameters.insert(index, offset);
        end = offset + variable.size;
    }
    linker.reach(kernel);
    let plans = linker.first_pass(image)?;
    let shared = linker.lay_out_shared(image)?;
    let mut routines = FxHashMap::default();
    for mut plan in plans {
        routines.insert(plan.function, decode_function(image, &mut linker, &mut plan)?);
    }
    Ok(Program {
        image: Arc::clone(image),
        code: linker.code,
        constants: linker.constants,
        routines,
        kernel,
        parameter_offsets: linker.parameters.into_values().collect(),
        shared,
    })
}
