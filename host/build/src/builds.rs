//! The expression that `ptxkit_host::include_kernels!` includes: machine code for each architecture, and
//! what lets a host load one kernel without reading or compiling the others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::outline::{Function, Outline};
use crate::{Arch, Error};

/// The host gives each part a slot of its own, so these do not tie kernels together.
const PANIC_SLOTS: &str = "__ptxkit_panic_";

/// Machine code, and what ptxas said while it made it.
pub struct Cubin {
    file: PathBuf,
    log: String,
}

impl Cubin {
    /// Writes it beside the PTX.
    pub fn assemble(ptxas: &Path, ptx: &Path, arch: Arch) -> Result<Self, Error> {
        let file = ptx.with_extension("cubin");
        let failed =
            |output: String| Error::Command { command: ptxas.display().to_string(), output };
        let mut command = Command::new(ptxas);
        command.args(["-v", &format!("-arch={arch}")]).arg(ptx).arg("-o").arg(&file);
        let output = command.output().map_err(|cause| failed(cause.to_string()))?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok(Self { file, log }) } else { Err(failed(log)) }
    }
}

/// For each kernel, the first of those with which it shares a global variable, or one of them does.
fn parts(module: &Outline<'_>) -> Vec<usize> {
    let is_state = |name: &str| {
        !name.starts_with(PANIC_SLOTS)
            && module.variables.iter().any(|it| it.name == name && it.space == ".global")
    };
    let mut parts: Vec<usize> = Vec::new();
    let mut first_users = HashMap::new();
    for (index, kernel) in module.kernels().enumerate() {
        parts.push(index);
        for name in module.reached_from(kernel.name).into_iter().filter(|name| is_state(name)) {
            let joined = [parts[*first_users.entry(name).or_insert(index)], parts[index]];
            let first = joined[0].min(joined[1]);
            parts.iter_mut().filter(|part| joined.contains(part)).for_each(|part| *part = first);
        }
    }
    parts
}

fn headers(module: &Outline<'_>) -> String {
    let is_kept = |line: &&str| {
        [".version", ".target", "// ptxkit-"].iter().any(|start| line.starts_with(start))
            || line.starts_with(".visible .global") && line.contains(PANIC_SLOTS)
    };
    let kernels = module.kernels().flat_map(|kernel| kernel.header.iter().copied().chain(["{}"]));
    module.text.lines().filter(is_kept).chain(kernels).flat_map(|line| [line, "\n"]).collect()
}

/// From the kernel's first line to its closing brace.
fn place(module: &Outline<'_>, kernel: &Function<'_>) -> (usize, usize) {
    const END: &str = "\n}\n";
    let start = kernel.header[0].as_ptr().addr() - module.text.as_ptr().addr();
    let rest = &module.text[start..];
    (start, start + rest.find(END).map_or(rest.len(), |end| end + END.len()))
}

/// One item of the list.
pub fn describe(ptx: &str, cubin: Option<&Cubin>) -> String {
    let module = Outline::of(ptx);
    let spills = cubin.map(|cubin| ptxkit_ptx::spills(&cubin.log)).unwrap_or_default();
    let entry = |(kernel, part): (&Function<'_>, usize)| {
        let (start, end) = place(&module, kernel);
        let spill_bytes = spills.get(kernel.name);
        format!("__Entry {{ text: {start}..{end}, part: {part}, spill_bytes: {spill_bytes:?} }},")
    };
    let entries: String = module.kernels().zip(parts(&module)).map(entry).collect();
    let file = cubin.and_then(|cubin| cubin.file.file_name());
    let bytes = file.map_or("&[]".to_owned(), |name| format!("include_bytes!({name:?})"));
    format!(
        "__Build {{ headers: {:?}, cubin: {bytes}, entries: &[{entries}] }},\n",
        headers(&module)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(name: &str, uses: &[&str]) -> String {
        let body: String = uses.iter().map(|name| format!("\tmov.u64 %rd1, {name};\n")).collect();
        format!(".visible .entry {name}(\n\t.param .u32 {name}_0\n)\n.reqntid 32\n{{\n{body}}}\n")
    }

    fn module() -> String {
        let start = ".version 8.0\n.target sm_90\n.global .u32 x;\n.global .u32 y;\n.const .u32 z;\n\
            .visible .global .align 8 .u64 __ptxkit_panic_slot;\n// ptxkit-panic: 1 lib.rs 2 no\n\
            .func helper()\n{\n\tmov.u64 %rd1, y;\n}\n";
        let uses: [&[&str]; 5] = [
            &["z", "__ptxkit_panic_slot"],
            &["x"],
            &["helper"],
            &["z", "__ptxkit_panic_slot"],
            &["x", "y"],
        ];
        let kernels =
            ["a", "b", "c", "d", "e"].into_iter().zip(uses).map(|(name, uses)| kernel(name, uses));
        format!("{start}{}// ptxkit-stack: c 4096\n", kernels.collect::<String>())
    }

    #[test]
    fn kernels_that_share_state_stay_together() {
        assert_eq!(parts(&Outline::of(&module())), [0, 1, 1, 3, 1]);
    }

    #[test]
    fn the_headers_tell_a_host_all_that_the_text_does() {
        let ptx = module();
        let module = Outline::of(&ptx);
        let headers = headers(&module);
        assert_eq!(
            ptxkit_ptx::signatures(&headers).unwrap(),
            ptxkit_ptx::signatures(&ptx).unwrap()
        );
        assert_eq!(ptxkit_ptx::stack::requests(&headers)["c"], 4096);
        assert_eq!(ptxkit_ptx::panic::PanicTable::of(&headers).unwrap().slots().len(), 1);
        let (start, end) = place(&module, module.kernels().nth(1).unwrap());
        assert_eq!(ptx[start..end], kernel("b", &["x"]));
    }
}
