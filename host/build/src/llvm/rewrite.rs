//! Puts new instructions in the place of an old one.

use std::ffi::c_uint;

use super::api::{Raw, llvm};
use super::module::{Module, c_string};
use super::value::{Instruction, Kind, Type, Value};

/// Each method adds an instruction before the old one, at its place in the source.
pub struct Rewrite<'a> {
    builder: Raw,
    module: &'a Module<'a>,
    old: Instruction,
}

impl<'a> Rewrite<'a> {
    pub fn of(old: Instruction, module: &'a Module<'a>) -> Self {
        // SAFETY: the instruction is in the module.
        unsafe {
            let builder =
                llvm!(LLVMCreateBuilderInContext(llvm!(LLVMGetModuleContext(module.raw))));
            llvm!(LLVMPositionBuilderBefore(builder, old.raw()));
            llvm!(LLVMSetCurrentDebugLocation2(
                builder,
                llvm!(LLVMInstructionGetDebugLoc(old.raw()))
            ));
            Self { builder, module, old }
        }
    }

    /// Calls a function, which is declared if need be.
    pub fn call(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let types: Vec<Raw> = arguments.iter().map(|value| value.ty().0).collect();
        let arguments: Vec<Raw> = arguments.iter().map(|value| value.raw()).collect();
        let name = c_string(name);
        let count = arguments.len() as c_uint;
        // SAFETY: the call has the type of its arguments, and the arrays are as long as `count`.
        unsafe {
            let ty = llvm!(LLVMFunctionType(result.0, types.as_ptr(), count, 0));
            let function = Value::new(llvm!(LLVMGetNamedFunction(self.module.raw, name.as_ptr())))
                .map_or_else(
                    || llvm!(LLVMAddFunction(self.module.raw, name.as_ptr(), ty)),
                    Value::raw,
                );
            Value::of(llvm!(LLVMBuildCall2(
                self.builder,
                ty,
                function,
                arguments.as_ptr(),
                count,
                c"".as_ptr()
            )))
        }
    }

    /// Converts between unsigned integers and pointers.
    pub fn cast(&self, value: Value, to: Type) -> Value {
        let is_castable = |ty: Type| matches!(ty.kind(), Kind::Integer(_) | Kind::Pointer);
        assert!(is_castable(value.ty()) && is_castable(to));
        // SAFETY: there is a cast between any two such types.
        unsafe {
            let opcode = llvm!(LLVMGetCastOpcode(value.raw(), 0, to.0, 0));
            Value::of(llvm!(LLVMBuildCast(self.builder, opcode, value.raw(), to.0, c"".as_ptr())))
        }
    }

    /// The result of a `cmpxchg` that expected one value and found the other.
    pub fn exchanged(&self, found: Value, expected: Value) -> Value {
        const EQUAL: c_uint = 32;
        assert!(
            self.old.opcode() == super::value::opcode::COMPARE_EXCHANGE
                && found.ty() == expected.ty()
        );
        let builder = self.builder;
        let no_name = c"".as_ptr();
        // SAFETY: the old instruction's type is a pair of such a value and a flag.
        unsafe {
            let is_equal =
                llvm!(LLVMBuildICmp(builder, EQUAL, found.raw(), expected.raw(), no_name));
            let empty = llvm!(LLVMGetPoison(self.old.ty().0));
            let half = llvm!(LLVMBuildInsertValue(builder, empty, found.raw(), 0, no_name));
            Value::of(llvm!(LLVMBuildInsertValue(builder, half, is_equal, 1, no_name)))
        }
    }

    /// Calls a function of scalars on the old operands, item by item if they are vectors.
    pub fn call_for_each_item(&self, name: &str) -> Value {
        let operands = self.old.operands();
        let ty = self.old.ty();
        let no_name = c"".as_ptr();
        let Kind::Vector(item, len) = ty.kind() else { return self.call(name, ty, &operands) };
        // SAFETY: the operands that are vectors are as long as the result.
        unsafe {
            Value::of((0..len).fold(llvm!(LLVMGetPoison(ty.0)), |vector, index| {
                let index = self.module.context.word(index).raw();
                let pick = |&operand: &Value| match operand.ty().kind() {
                    Kind::Vector(..) => Value::of(llvm!(LLVMBuildExtractElement(
                        self.builder,
                        operand.raw(),
                        index,
                        no_name
                    ))),
                    _ => operand,
                };
                let result = self.call(name, item, &Vec::from_iter(operands.iter().map(pick)));
                llvm!(LLVMBuildInsertElement(self.builder, vector, result.raw(), index, no_name))
            }))
        }
    }

    /// Removes the old instruction. If it has a result, this is the new one.
    pub fn finish(self, result: Value) {
        // SAFETY: the old instruction is removed once nothing uses it.
        unsafe {
            if self.old.ty() != self.module.context.void() {
                assert!(result.ty() == self.old.ty());
                llvm!(LLVMReplaceAllUsesWith(self.old.raw(), result.raw()));
            }
            llvm!(LLVMInstructionEraseFromParent(self.old.raw()));
            llvm!(LLVMDisposeBuilder(self.builder));
        }
    }
}
