//! Replaces what the back end gets wrong or cannot do with calls of Rust's own `compiler_builtins`.
//!
//! It computes `x % y` as `x - trunc(x / y) * y`, and has no way to call a library by itself.

use super::module::Module;
use super::rewrite::Rewrite;
use super::value::{Instruction, Kind, Type, opcode};

/// Keeps the library's names apart from those of kernels, such as `exp`.
pub const PREFIX: &str = "__ptxkit_builtin_";

/// Intrinsics that have a function of the same name in C's maths library.
const ELEMENTARY: [&str; 17] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp2", "exp10", "log", "log10", "log2",
    "pow", "sin", "sinh", "tan", "tanh",
];

/// The letters for a float in the name of a conversion, and in that of a maths function.
fn letters(ty: Type) -> Option<(&'static str, &'static str)> {
    match ty.item().kind() {
        Kind::F32 => Some(("sf", "f")),
        Kind::F64 => Some(("df", "")),
        _ => None,
    }
}

fn is_wide(ty: Type) -> bool {
    ty.item().kind() == Kind::Integer(128)
}

fn function_for(instruction: Instruction) -> Option<String> {
    let result = || instruction.ty();
    let operand = || instruction.operands()[0].ty();
    // The library's conversions saturate, as `as` does.
    let to_wide = |sign| {
        Some(format!("__fix{sign}{}ti", letters(operand()).filter(|_| is_wide(result()))?.0))
    };
    let from_wide = |sign| {
        Some(format!("__float{sign}ti{}", letters(result()).filter(|_| is_wide(operand()))?.0))
    };
    match instruction.opcode() {
        opcode::FREM => Some(format!("fmod{}", letters(result())?.1)),
        opcode::FP_TO_SI => to_wide(""),
        opcode::FP_TO_UI => to_wide("uns"),
        opcode::SI_TO_FP => from_wide(""),
        opcode::UI_TO_FP => from_wide("un"),
        opcode::CALL => {
            let name = instruction.callee()?.as_symbol()?.name();
            match name.strip_prefix("llvm.")?.split('.').next()? {
                "fptosi" => to_wide(""),
                "fptoui" => to_wide("uns"),
                "powi" => Some(format!("__powi{}2", letters(result())?.0)),
                name if ELEMENTARY.contains(&name) => {
                    Some(format!("{name}{}", letters(result())?.1))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

pub fn lower(module: &Module) {
    let found = module.instructions().filter_map(|it| Some((it, function_for(it)?)));
    for (instruction, function) in Vec::from_iter(found) {
        let rewrite = Rewrite::of(instruction, module);
        let result = rewrite.call_for_each_item(&format!("{PREFIX}{function}"));
        rewrite.finish(result);
    }
}
