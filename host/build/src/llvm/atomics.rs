//! Replaces `core`'s atomics with calls of `device/atomics.rs`, which says why.

use super::api::llvm;
use super::builtins::PREFIX;
use super::module::Module;
use super::protocol::{ACQUIRE, COMPARE_EXCHANGE, LOAD, RELEASE, SEQUENTIAL, STORE, WITH_FENCES};
use super::rewrite::Rewrite;
use super::value::{Instruction, Kind, opcode};

/// The operation and the ordering of an atomic access.
fn describe(instruction: Instruction) -> Option<(u32, u32)> {
    // From `LLVMAtomicOrdering`.
    let flags = |ordering: u32| match ordering {
        0 => None,
        4 => Some(ACQUIRE),
        5 => Some(RELEASE),
        6 => Some(ACQUIRE | RELEASE),
        7 => Some(ACQUIRE | RELEASE | SEQUENTIAL),
        _ => Some(0),
    };
    let raw = instruction.raw();
    // SAFETY: each question is put to the kind of instruction that has an answer.
    unsafe {
        Some(match instruction.opcode() {
            opcode::LOAD => (LOAD, flags(llvm!(LLVMGetOrdering(raw)))?),
            opcode::STORE => (STORE, flags(llvm!(LLVMGetOrdering(raw)))?),
            opcode::UPDATE => {
                (llvm!(LLVMGetAtomicRMWBinOp(raw)), flags(llvm!(LLVMGetOrdering(raw)))?)
            }
            opcode::COMPARE_EXCHANGE => {
                let success = flags(llvm!(LLVMGetCmpXchgSuccessOrdering(raw)))?;
                (COMPARE_EXCHANGE, success | flags(llvm!(LLVMGetCmpXchgFailureOrdering(raw)))?)
            }
            _ => return None,
        })
    }
}

/// Gives the size of the access, unless it is of a type that `core` has no atomic for.
fn replace(access: Instruction, (operation, order): (u32, u32), module: &Module) -> Option<u32> {
    let context = module.context;
    let operands = access.operands();
    let (address, value, expected) = match operation {
        LOAD => (operands[0], None, None),
        STORE => (operands[1], Some(operands[0]), None),
        COMPARE_EXCHANGE => (operands[0], Some(operands[2]), Some(operands[1])),
        _ => (operands[0], Some(operands[1]), None),
    };
    let ty = value.map_or(access.ty(), |value| value.ty());
    let bytes = match ty.kind() {
        Kind::Integer(bits @ (8 | 16 | 32 | 64)) => bits / 8,
        Kind::Pointer => 8,
        _ => return None,
    };
    let rewrite = Rewrite::of(access, module);
    let wide = context.integer(64);
    let [value, wide_expected] =
        [value, expected].map(|it| rewrite.cast(it.unwrap_or(context.word(0)), wide));
    let [operation, size, order] = [operation, bytes, order].map(|number| context.word(number));
    let arguments = [
        operation,
        size,
        order,
        rewrite.cast(address, context.generic_pointer()),
        value,
        wide_expected,
    ];
    let found = rewrite.cast(rewrite.call(&format!("{PREFIX}atomic"), wide, &arguments), ty);
    let result = expected.map_or(found, |expected| rewrite.exchanged(found, expected));
    rewrite.finish(result);
    Some(bytes)
}

fn is_compiler_fence(instruction: Instruction) -> bool {
    // SAFETY: a fence has a scope.
    instruction.opcode() == opcode::FENCE
        && unsafe { llvm!(LLVMIsAtomicSingleThread(instruction.raw())) } != 0
}

pub fn lower(module: &Module, sm: u32) {
    for fence in Vec::from_iter(module.instructions().filter(|&it| is_compiler_fence(it))) {
        let rewrite = Rewrite::of(fence, module);
        let nothing = rewrite.call(&format!("{PREFIX}compiler_fence"), module.context.void(), &[]);
        rewrite.finish(nothing);
    }
    let style = if sm < 70 { WITH_FENCES } else { 0 };
    let accesses = Vec::from_iter(module.instructions().filter_map(|it| Some((it, describe(it)?))));
    let sizes = accesses.into_iter().filter_map(|(access, (operation, order))| {
        replace(access, (operation, order | style), module)
    });
    if sizes.min().is_some_and(|bytes| bytes < 4) {
        module.variables().into_iter().for_each(|variable| module.pad(variable, 4));
    }
}
