//! Makes one module of a program's crates, with only what its kernels use.

use std::collections::{HashMap, HashSet};

use object::read::archive::{ArchiveFile, ArchiveMember};
use rustc_demangle::try_demangle;

use super::builtins::PREFIX;
use super::module::{Context, Module, Outcome};
use super::value::{Linkage, Symbol};

/// The crate and the bitcode of each member of a static library.
fn members<'a>(archive: &'a [u8]) -> object::Result<Vec<(String, &'a [u8])>> {
    let member = |member: object::Result<ArchiveMember<'a>>| {
        let member = member?;
        let name = String::from_utf8_lossy(member.name());
        Ok((name.split(['-', '.']).next().unwrap_or_default().to_owned(), member.data(archive)?))
    };
    ArchiveFile::parse(archive)?.members().map(member).collect()
}

/// Links those of a library's symbols that the program uses. The rest are never read.
fn link_on_demand(program: &Module, library: Module) -> Outcome {
    let exported = library.symbols().into_iter().filter(|symbol| symbol.is_exported());
    exported.for_each(|symbol| symbol.set_linkage(Linkage::OnDemand));
    program.link(library)
}

/// What the user named with `no_mangle` stays visible, as kernels do.
fn is_for_the_host(symbol: Symbol) -> bool {
    let name = symbol.name();
    symbol.is_kernel()
        || !(try_demangle(&name).is_ok() || name.starts_with("anon.") || name.starts_with(PREFIX))
}

fn hide_the_rest(program: &Module) {
    let ours = program.symbols().into_iter().filter(|&it| it.is_exported() && !is_for_the_host(it));
    ours.for_each(|symbol| symbol.set_linkage(Linkage::Internal));
}

pub fn program<'a>(context: &'a Context, archive: &[u8]) -> Outcome<Module<'a>> {
    let members =
        members(archive).map_err(|cause| format!("rustc's output cannot be read: {cause}"))?;
    let (core, crates): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|(name, _)| name == "core");
    let mut program = None::<Module>;
    let mut owners = HashMap::new();
    for (name, bitcode) in crates {
        let module = context.read(bitcode, false)?;
        for symbol in
            module.symbols().into_iter().filter(|&it| it.is_strong() && is_for_the_host(it))
        {
            if let Some(other) = owners.insert(symbol.name(), name.clone()) {
                let noun = if symbol.is_kernel() { "kernel" } else { "symbol" };
                return Err(format!(
                    "the crates `{other}` and `{name}` both have a {noun} `{}`. A module holds those \
                     of a crate and of all that it depends on, so rename one",
                    symbol.name()
                ));
            }
        }
        match &program {
            Some(program) => program.link(module)?,
            None => program = Some(module),
        }
    }
    let program = program.ok_or("rustc's output is empty")?;
    for (_, bitcode) in core {
        link_on_demand(&program, context.read(bitcode, true)?)?;
    }
    hide_the_rest(&program);
    Ok(program)
}

/// Supplies the functions that the program lacks from a library, and says whether there were any.
/// If `are_inlined`, they take the place of their calls.
pub fn library(program: &Module, bitcode: &[u8], are_inlined: bool) -> Outcome<bool> {
    let is_missing =
        |function: &Symbol| !function.is_defined() && !function.name().starts_with("llvm.");
    let missing: Vec<Symbol> = program.functions().into_iter().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(false);
    }
    let library = program.context.read(bitcode, true)?;
    let mut offered = HashSet::new();
    for function in
        library.functions().into_iter().filter(|&it| it.is_exported() && is_for_the_host(it))
    {
        function.rename(&format!("{PREFIX}{}", function.name()));
        offered.insert(function.name());
        if are_inlined {
            function.add_attribute(program.context.attribute("alwaysinline"));
        }
    }
    let mut is_needed = false;
    for function in missing {
        let name = function.name();
        let full_name = format!("{PREFIX}{}", name.trim_start_matches(PREFIX));
        // Ours are called by their full names alone. `memcmp` and the like have a declaration each.
        if offered.contains(&full_name) && (name == full_name || !are_inlined) {
            program.redirect(function, &full_name);
            is_needed = true;
        }
    }
    if is_needed {
        link_on_demand(program, library)?;
        hide_the_rest(program);
    }
    Ok(is_needed)
}

/// `#[kernel]` cannot be called, so this is a kernel that has taken the name of a C function.
pub fn refuse_called_kernels(program: &Module) -> Outcome {
    let mut callees = program.instructions().filter_map(|it| it.callee()?.as_symbol());
    callees.find(|callee| callee.is_kernel()).map_or(Ok(()), |kernel| {
        Err(format!(
            "the kernel `{}` has the name of a function that other code calls: rename it",
            kernel.name()
        ))
    })
}
