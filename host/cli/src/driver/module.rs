//! Modules of PTX text. A library is a module, and a kernel of one is a function.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use ptxkit_ptx::panic::PanicTable;

use super::call::{Call, Functions};
use super::process::{Function, Handle, Module};
use super::status::*;

pub const FUNCTIONS: Functions = &[
    ("cuModuleLoad cuLibraryLoadFromFile", |call| {
        let path = OsString::from_vec(call.client.string(call.words[1])?);
        let image = fs::read(Path::new(&format!("/proc/{}/cwd", call.process.id)).join(&path));
        load(
            call,
            &image.map_err(|why| Failure(FILE_NOT_FOUND, format!("{}: {why}", path.display())))?,
        )
    }),
    ("cuModuleLoadData cuModuleLoadFatBinary cuLibraryLoadData", |call| {
        load(call, &call.client.string(call.words[1])?)
    }),
    ("cuModuleLoadDataEx", load_with_options),
    ("cuModuleUnload cuLibraryUnload", |call| {
        let module = call.process.modules.remove(call.words[0])?;
        call.process.simulator.unload(&module.id);
        module
            .functions
            .values()
            .try_for_each(|&function| call.process.functions.remove(function).map(drop))
    }),
    ("cuModuleGetFunction cuLibraryGetKernel", |call| {
        let name = call.client.name(call.words[2])?;
        let function = call.process.modules.get(call.words[1])?.functions.get(&name).copied();
        call.answer(
            function
                .ok_or_else(|| Failure(NOT_FOUND, format!("the module has no kernel `{name}`")))?,
        )
    }),
    ("cuModuleGetGlobal_v2 cuLibraryGetGlobal", |call| {
        let name = call.client.name(call.words[3])?;
        let module = &call.process.modules.get(call.words[2])?.id;
        let (address, bytes) = call.process.simulator.global(module, &name).ok_or(NOT_FOUND)?;
        call.client.offer(call.words[0], address).and(call.client.offer(call.words[1], bytes))
    }),
    ("cuModuleGetFunctionCount cuLibraryGetKernelCount", |call| {
        let count = call.process.modules.get(call.words[1])?.functions.len();
        call.answer(count as u32)
    }),
    ("cuModuleEnumerateFunctions cuLibraryEnumerateKernels", |call| {
        let mut functions =
            Vec::from_iter(call.process.modules.get(call.words[2])?.functions.values().copied());
        functions.sort_unstable();
        functions.truncate(call.words[1] as u32 as usize);
        call.client.write_from(call.words[0], bytemuck::cast_slice(&functions))
    }),
    // All is loaded at once.
    ("cuModuleGetLoadingMode", |call| call.answer(1_u32)),
    ("cuLibraryGetModule cuKernelGetFunction", |call| call.answer(call.words[1])),
    ("cuFuncGetModule cuKernelGetLibrary", |call| {
        let module = call.process.functions.get(call.words[1])?.module;
        call.answer(module)
    }),
    ("cuFuncGetName cuKernelGetName", |call| {
        let name = call.process.functions.get(call.words[1])?.signature.name.clone();
        call.lend(&name).and_then(|address| call.answer(address))
    }),
];

fn target(ptx: &str) -> Option<&str> {
    let code = ptx.lines().flat_map(|line| line.split("//").next());
    let words =
        code.flat_map(|line| line.split([' ', '\t', ','])).skip_while(|word| *word != ".target");
    words.into_iter().find(|word| word.starts_with("sm_") || word.starts_with("compute_"))
}

fn load(call: &mut Call, image: &[u8]) -> Done {
    /// Those of a cubin, of a fat binary and of its wrapper.
    const BINARY: [[u8; 4]; 3] =
        [*b"\x7fELF", 0xba55_ed50_u32.to_le_bytes(), 0x4662_43b1_u32.to_le_bytes()];
    let context: Handle =
        if call.symbol.form.starts_with("cuLibrary") { 0 } else { call.context()? };
    if BINARY.iter().any(|magic| image.starts_with(magic)) {
        return refuse(
            NO_BINARY_FOR_GPU,
            "the simulator runs no machine code, so the program must load PTX",
        );
    }
    let ptx = String::from_utf8_lossy(image);
    let card = call.rules.card;
    if let Some(target) = target(&ptx).filter(|target| !card.takes(target)) {
        return refuse(
            INVALID_PTX,
            format!(
                "an sm_{} card cannot run PTX for {target}: choose another with `--sm`",
                card.sm
            ),
        );
    }
    let id = call.process.simulator.load(&ptx)?;
    let panics = PanicTable::of(&ptx);
    panics.iter().try_for_each(|table| call.connect_panics(&id, table))?;
    let module = call.process.new_handle();
    let mut functions = HashMap::new();
    for signature in ptxkit_ptx::signatures(&ptx).map_err(ptxkit_host::sim::Error::from)? {
        let handle = call.process.new_handle();
        functions.insert(signature.name.clone(), handle);
        call.process
            .functions
            .0
            .insert(handle, Function { module, signature, attributes: HashMap::new() });
    }
    call.process.modules.0.insert(module, Module { id, context, functions, panics });
    call.answer(module)
}

/// Fills the logs, and ignores the other options.
fn load_with_options(call: &mut Call) -> Done {
    /// From `CUjit_option`. The option for each one's size comes next.
    const INFO_LOG: u32 = 3;
    const ERROR_LOG: u32 = 5;
    let [_, image, count, options, values] = call.arguments();
    let count = count as u32 as usize;
    let (options, given): (Vec<u32>, Vec<u64>) =
        (call.client.list(options, count)?, call.client.list(values, count)?);
    let outcome = load(call, &call.client.string(image)?);
    for (log, text) in
        [(INFO_LOG, ""), (ERROR_LOG, outcome.as_ref().err().map_or("", |failure| &failure.1))]
    {
        if let [Some(buffer), Some(size)] =
            [log, log + 1].map(|wanted| options.iter().position(|&it| it == wanted))
            && let room @ 1.. = given[size] as u32
        {
            call.client.put_text(given[buffer], room, text)?;
            call.client.put(values + 8 * size as u64, text.len().min(room as usize - 1))?;
        }
    }
    outcome
}
