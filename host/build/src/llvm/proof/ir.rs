//! What the proof asks of LLVM's values, beyond what the other passes do.

use std::collections::HashSet;
use std::iter::successors;
use std::path::{Path, PathBuf};

use crate::llvm::api::{Raw, llvm};
use crate::llvm::module::Module;
use crate::llvm::value::{Instruction, Kind, Symbol, Value, WHOLE_FUNCTION, opcode, text};
use crate::problem::Location;

/// Names a basic block.
pub type Label = Raw;

impl<'a> Module<'a> {
    /// Runs `work` on a copy.
    pub(super) fn with_copy<T>(&self, work: impl FnOnce(&Module<'a>) -> T) -> T {
        // SAFETY: the copy is disposed of once, after its last use.
        unsafe {
            let copy = Module { raw: llvm!(LLVMCloneModule(self.raw)), context: self.context };
            let result = work(&copy);
            llvm!(LLVMDisposeModule(copy.raw));
            result
        }
    }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: it only reads the name.
    unsafe { llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len())) }
}

impl Symbol {
    /// Whether it is a variable that the program may write.
    pub(super) fn can_change(self) -> bool {
        // SAFETY: a symbol that is no function is a variable.
        !self.is_function() && unsafe { llvm!(LLVMIsGlobalConstant(self.raw())) } == 0
    }

    /// Drops what keeps a function, or a call in it, from being inlined.
    pub(super) fn allow_inlining(self) {
        let kind = attribute_kind("noinline");
        // SAFETY: it is a function, and the others are calls.
        unsafe {
            if self.is_function() {
                llvm!(LLVMRemoveEnumAttributeAtIndex(self.raw(), WHOLE_FUNCTION, kind));
            }
            for call in self.instructions().filter(|it| it.opcode() == opcode::CALL) {
                llvm!(LLVMRemoveCallSiteEnumAttribute(call.raw(), WHOLE_FUNCTION, kind));
            }
        }
    }
}

impl Value {
    pub(super) fn as_instruction(self) -> Option<Instruction> {
        // SAFETY: it takes any value.
        Self::new(unsafe { llvm!(LLVMIsAInstruction(self.raw())) }).map(Instruction)
    }

    /// If it is a constant integer of up to 64 bits.
    pub(super) fn as_number(self) -> Option<u64> {
        // SAFETY: the second call is made only for such a constant.
        unsafe {
            Self::new(llvm!(LLVMIsAConstantInt(self.raw())))?;
            matches!(self.ty().kind(), Kind::Integer(..=64))
                .then(|| llvm!(LLVMConstIntGetZExtValue(self.raw())))
        }
    }

    /// `undef` or `poison`.
    pub(super) fn is_undefined(self) -> bool {
        // SAFETY: it takes any value.
        !unsafe { llvm!(LLVMIsAUndefValue(self.raw())) }.is_null()
    }
}

impl Instruction {
    pub(super) fn value(self) -> Value {
        self.0
    }

    pub(super) fn block(self) -> Label {
        // SAFETY: it is an instruction.
        unsafe { llvm!(LLVMGetInstructionParent(self.raw())) }
    }

    pub(super) fn targets(self) -> Vec<Label> {
        // SAFETY: only a terminator is asked, for indices that it has.
        unsafe {
            let is_terminator = !llvm!(LLVMIsATerminatorInst(self.raw())).is_null();
            let count = if is_terminator { llvm!(LLVMGetNumSuccessors(self.raw())) } else { 0 };
            (0..count).map(|index| llvm!(LLVMGetSuccessor(self.raw(), index))).collect()
        }
    }

    /// For a phi, each value with the block that it comes from.
    pub(super) fn incoming(self) -> Vec<(Value, Label)> {
        let values = if self.opcode() == opcode::PHI { self.operands() } else { Vec::new() };
        // SAFETY: it is a phi, which has a block for each operand.
        let block = |index| unsafe { llvm!(LLVMGetIncomingBlock(self.raw(), index)) };
        values.into_iter().zip((0..).map(block)).collect()
    }

    /// The `LLVMIntPredicate` of a comparison; 0 for any other instruction.
    pub(super) fn predicate(self) -> u32 {
        // SAFETY: it takes any instruction.
        unsafe { llvm!(LLVMGetICmpPredicate(self.raw())) }
    }

    pub(super) fn is_plain_load(self) -> bool {
        // SAFETY: only a load is asked.
        self.opcode() == opcode::LOAD
            && unsafe {
                llvm!(LLVMGetOrdering(self.raw())) == 0 && llvm!(LLVMGetVolatile(self.raw())) == 0
            }
    }

    /// How many values it gives: the outputs of an `asm!`.
    pub(super) fn results(self) -> usize {
        const VOID: u32 = 0;
        const STRUCT: u32 = 10;
        let ty = self.ty().0;
        // SAFETY: only a struct is asked for its fields.
        unsafe {
            match llvm!(LLVMGetTypeKind(ty)) {
                VOID => 0,
                STRUCT => llvm!(LLVMCountStructElementTypes(ty)) as usize,
                _ => 1,
            }
        }
    }

    /// Puts `replacement` in the place of its result, and deletes it.
    pub(super) fn remove(self, replacement: Option<Value>) {
        // SAFETY: the callers give a value of its type if it has uses, and do not use it again.
        unsafe {
            if let Some(value) = replacement {
                llvm!(LLVMReplaceAllUsesWith(self.raw(), value.raw()));
            }
            llvm!(LLVMInstructionEraseFromParent(self.raw()));
        }
    }

    /// The innermost of its places that is in none of these folders.
    pub(super) fn location(self, libraries: &[PathBuf]) -> Option<Location> {
        let present = |raw: Raw| (!raw.is_null()).then_some(raw);
        // SAFETY: each call is given the kind of metadata that the one before has returned.
        unsafe {
            let own = present(llvm!(LLVMInstructionGetDebugLoc(self.raw())));
            successors(own, |&place| present(llvm!(LLVMDILocationGetInlinedAt(place)))).find_map(
                |place| {
                    let file =
                        present(llvm!(LLVMDIScopeGetFile(llvm!(LLVMDILocationGetScope(place)))))?;
                    let mut len = 0;
                    let folder = text(llvm!(LLVMDIFileGetDirectory(file, &mut len)), len as usize);
                    let name = text(llvm!(LLVMDIFileGetFilename(file, &mut len)), len as usize);
                    let path = Path::new(&folder).join(name);
                    let line = llvm!(LLVMDILocationGetLine(place)).into();
                    let column = llvm!(LLVMDILocationGetColumn(place)).into();
                    (line != 0 && !libraries.iter().any(|library| path.starts_with(library)))
                        .then(|| Location { file: path.display().to_string(), line, column })
                },
            )
        }
    }
}

/// The functions and variables that these values are, or hold as parts of a constant.
pub(super) fn symbols_in(mut values: Vec<Value>) -> HashSet<Symbol> {
    let mut seen = HashSet::new();
    let mut symbols = HashSet::new();
    while let Some(value) = values.pop() {
        // SAFETY: the first takes any value, and only a constant is asked for its operands.
        unsafe {
            match value.as_symbol() {
                Some(symbol) => drop(symbols.insert(symbol)),
                None if !llvm!(LLVMIsAConstant(value.raw())).is_null() && seen.insert(value) => {
                    values.extend(value.operands())
                }
                None => {}
            }
        }
    }
    symbols
}
