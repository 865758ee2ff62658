//! What is valid Rust but cannot be said in PTX, and on which the back end would give up obscurely.

use std::collections::{HashMap, HashSet};

use rustc_demangle::demangle;

use super::module::{Module, Outcome};
use super::value::{Symbol, Value};

/// The variables whose addresses a variable starts out with.
fn referred_to(variable: Symbol) -> Vec<Symbol> {
    let (mut parts, mut seen) = (Vec::from_iter(variable.initializer()), HashSet::<Value>::new());
    let mut found = Vec::new();
    while let Some(part) = parts.pop() {
        match part.as_symbol() {
            Some(symbol) => found.extend((!symbol.is_function()).then_some(symbol)),
            // SAFETY: an initialiser and its parts are constants.
            None if seen.insert(part) => parts.extend(unsafe { part.operands() }),
            None => {}
        }
    }
    found
}

/// PTX declares a variable before any other can hold its address.
pub fn circular_statics(module: &Module) -> Outcome {
    let mut is_open = HashMap::new();
    let mut steps: Vec<(Symbol, bool)> =
        module.variables().into_iter().map(|it| (it, true)).collect();
    while let Some((variable, is_entry)) = steps.pop() {
        if !is_entry {
            is_open.insert(variable, false);
        } else if is_open.get(&variable) == Some(&true) {
            // The circle may close at a constant that has no name in the source.
            let names = steps.iter().rev().filter(|step| !step.1).map(|step| step.0.name());
            let name =
                names.into_iter().find(|name| name.starts_with("_R")).unwrap_or(variable.name());
            return Err(format!(
                "the static `{:#}` refers to itself, directly or through others, which PTX cannot \
                 express: link the items by index instead",
                demangle(&name)
            ));
        } else if !is_open.contains_key(&variable) {
            is_open.insert(variable, true);
            steps.push((variable, false));
            steps.extend(referred_to(variable).into_iter().map(|it| (it, true)));
        }
    }
    Ok(())
}

/// `#[kernel]` cannot be called, so this is a kernel that has taken the name of a C function.
pub fn called_kernels(module: &Module) -> Outcome {
    let mut callees = module.instructions().filter_map(|it| it.callee()?.as_symbol());
    callees.find(|callee| callee.is_kernel()).map_or(Ok(()), |kernel| {
        Err(format!(
            "the kernel `{}` has the name of a function that other code calls: rename it",
            kernel.name()
        ))
    })
}
