//! Tells LLVM which calls other lanes take part in, before it can copy one into the arms of a branch.
//!
//! rustc cannot say that of `asm!`. It goes by the text here, so users' own blocks are covered too.

use std::collections::{HashMap, HashSet};

use super::module::Module;
use super::value::{Instruction, Symbol};

pub fn is_convergent(assembly: &str) -> bool {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.:%".contains(letter);
    assembly.split(|letter| !is_in_word(letter)).any(|word| {
        let mut parts = word.split('.');
        matches!(parts.next(), Some("bar" | "barrier" | "activemask" | "shfl" | "vote"))
            || parts.any(|modifier| matches!(modifier, "sync" | "aligned"))
    })
}

/// Marks each such block, and every function that can lead to one.
pub fn mark(module: &Module) {
    let convergent = module.context.attribute("convergent");
    let mut callers = HashMap::<Symbol, Vec<Symbol>>::new();
    let mut found = Vec::new();
    let mut indirect = Vec::<(Symbol, Instruction)>::new();
    for function in module.functions() {
        for (call, callee) in function.instructions().filter_map(|it| Some((it, it.callee()?))) {
            if let Some(callee) = callee.as_symbol() {
                callers.entry(callee).or_default().push(function);
            } else if let Some(assembly) = callee.assembly() {
                if is_convergent(&assembly) {
                    call.add_attribute(convergent);
                    found.push(function);
                }
            } else {
                indirect.push((function, call));
            }
        }
    }
    // LLVM knows this of its own intrinsics, but not of the functions that call them.
    let is_intrinsic =
        |name: String| name.strip_prefix("llvm.nvvm.").is_some_and(is_convergent_intrinsic);
    found.extend(callers.keys().filter(|callee| is_intrinsic(callee.name())));
    if !found.is_empty() {
        for (function, call) in indirect {
            call.add_attribute(convergent);
            found.push(function);
        }
    }
    let mut marked = HashSet::new();
    while let Some(function) = found.pop() {
        if marked.insert(function) {
            function.add_attribute(convergent);
            found.extend(callers.remove(&function).unwrap_or_default());
        }
    }
}

pub fn is_convergent_intrinsic(name: &str) -> bool {
    name.starts_with("barrier") || is_convergent(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_goes_by_the_opcode() {
        for text in [
            "bar.sync 0;",
            "{ @p barrier.arrive 1, 64; }",
            "a;\n\tmma.sync.aligned.m8n8k4 $0;",
            "activemask.b32 $0;",
        ] {
            assert!(is_convergent(text), "{text}");
        }
        for text in [
            "mbarrier.arrive.shared.b64 _, [$0];",
            "cp.async.wait_all;",
            "membar.gl;",
            "mov.b32 $0, %bar;",
        ] {
            assert!(!is_convergent(text), "{text}");
        }
    }
}
