//! Names that nothing defines.

use rustc_demangle::demangle;

use super::outline::{Outline, code, words};
use super::statements;
use crate::problem::Problem;

/// The driver supplies these.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

const MARKER: &str = "__ptxkit_build_";

pub fn undefined(module: &Outline<'_>) -> Vec<Problem> {
    let undefined = module.externals.iter().filter(|name| !SYSTEM_CALLS.contains(name));
    let problem = |name: &&str| {
        let shown = format!("{:#}", demangle(name.trim_start_matches(crate::llvm::BUILTIN_PREFIX)));
        let cure = match shown.as_str() {
            "memcmp" | "bcmp" | "strlen" => {
                "this toolchain has no LLVM that ptxkit can load, and rustc alone \
                cannot supply it. Compare the items one by one, as `a.iter().eq(b)` does"
            }
            _ if shown.starts_with("__nv_") => {
                "libdevice is not linked. Use `ptxkit::math` or the `libm` crate"
            }
            _ => {
                "a module is linked with no library. Define it in a crate that the kernels use, or keep \
                  the call off the GPU with `#[cfg(not(target_arch = \"nvptx64\"))]`"
            }
        };
        Problem::new(format!("`{shown}` is not defined on the GPU"), module.use_of(name), cure)
    };
    undefined.map(problem).collect()
}

/// Markers that `finish` has found no use for.
pub fn markers(module: &Outline<'_>) -> Vec<Problem> {
    let mut found = Vec::new();
    for line in module.text.lines().filter(|line| line.contains(MARKER) && !line.contains('"')) {
        let Some(marker) = words(code(line)).find(|word| word.starts_with(MARKER)) else {
            continue;
        };
        let holders = module.functions.iter().filter(|function| function.body.contains(&line));
        let mut statements = holders.flat_map(statements::of);
        let statement =
            statements.find(|it| it.opcode == marker || it.words().any(|word| word == marker));
        found.push(Problem::new(
            format!("`{}` is left in the PTX, which no driver would load", code(line)),
            statement.and_then(|statement| module.location(&statement)),
            "use the same release of ptxkit and ptxkit-build, and pass no flag that turns inlining off",
        ));
    }
    found
}
