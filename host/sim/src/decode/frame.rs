//! Where a function's parameters and local variables lie in its stack frame.

use ptxkit_ptx::syntax::{Body, Declared, Function, Malformed, Scope, Space, Unit, Variable};
use rustc_hash::FxHashMap;

use crate::limits;
use crate::memory::LOCAL_PIECE;

pub struct FrameLayout {
    /// By the index of the variable.
    pub offsets: FxHashMap<usize, u32>,
    pub bytes: u32,
    pub align: u32,
}

/// Calls copy whole words of 8 bytes.
pub fn parameter_size(variable: &Variable) -> u64 {
    variable.size.next_multiple_of(8)
}

impl FrameLayout {
    /// The `.param` variables of sibling scopes overlap, as each call has a scope of its own. The
    /// `.local` ones come last, so that an overrun leaves the frame.
    pub fn new(unit: &Unit, function: &Function, body: &Body) -> Result<Self, Malformed> {
        let mut layout =
            Self { offsets: FxHashMap::default(), bytes: 0, align: LOCAL_PIECE as u32 };
        let is_in_frame = |index: &usize| {
            !(function.is_kernel && function.parameters.binary_search(index).is_ok())
        };
        let mut scope_ends = Vec::new();
        for scope in &body.scopes {
            let mut end = scope.parent.map_or(0, |parent| scope_ends[parent]);
            for index in declared(unit, scope, Space::Param).into_iter().filter(is_in_frame) {
                end = layout.place(index, &unit.variables[index], end)?;
            }
            scope_ends.push(end);
        }
        for index in body.scopes.iter().flat_map(|scope| declared(unit, scope, Space::Local)) {
            layout.place(index, &unit.variables[index], layout.bytes)?;
        }
        if body.statements.iter().any(|statement| statement.opcode.starts_with("alloca")) {
            // The spare piece keeps an allocation that is too large from wrapping.
            layout.bytes =
                (layout.bytes + limits::ARENA_BYTES + 1).next_multiple_of(LOCAL_PIECE as u32);
        }
        Ok(layout)
    }

    /// Puts a variable at or after `start`, and returns its end.
    fn place(&mut self, index: usize, variable: &Variable, start: u32) -> Result<u32, Malformed> {
        let (size, align) = match variable.space {
            Space::Param => (parameter_size(variable), variable.align.max(8)),
            _ => (variable.size, variable.align),
        };
        let offset = u64::from(start).next_multiple_of(align);
        let end = offset + size;
        let limit = limits::LOCAL_BYTES;
        if end > u64::from(limit) {
            let message = format!("the function's local memory is over the limit of {limit} bytes");
            return Err(Malformed::new(variable.position, message));
        }
        self.offsets.insert(index, offset as u32);
        self.align = self.align.max(align as u32);
        self.bytes = self.bytes.max(end as u32);
        Ok(end as u32)
    }
}

/// A scope's variables in one space, in the order of the text.
fn declared(unit: &Unit, scope: &Scope, space: Space) -> Vec<usize> {
    let in_space = |declared: &Declared| match *declared {
        Declared::Variable(index) if unit.variables[index].space == space => Some(index),
        _ => None,
    };
    let mut indices: Vec<_> = scope.names.values().filter_map(in_space).collect();
    indices.sort_unstable();
    indices
}
