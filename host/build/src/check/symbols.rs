//! Names that nothing defines.

use rustc_demangle::demangle;

use crate::finish::COMMENT_MARKER;
use crate::outline::{Outline, code};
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
    let is_marked = |line: &&str| {
        line.trim_start().starts_with(COMMENT_MARKER)
            || (code(line).contains(MARKER) && !line.contains('"'))
    };
    let problem = |line: &str| {
        let holder = module.functions.iter().find(|function| function.body.contains(&line));
        Problem::new(
            format!("the marker `{}` is left in the PTX", line.trim()),
            holder.and_then(|function| module.start_of(function)),
            "use the same release of ptxkit and ptxkit-build, and pass no flag that turns inlining off",
        )
    };
    module
        .text
        .lines()
        .filter(|line| line.contains("ptxkit"))
        .filter(is_marked)
        .map(problem)
        .collect()
}

/// Names that the user has exported, and that PTX cannot have.
pub fn names(module: &Outline<'_>) -> Vec<Problem> {
    let is_of_a_call = |name: &str| {
        let number =
            ["param", "retval", "func_retval"].iter().find_map(|start| name.strip_prefix(start));
        number.is_some_and(|number| number.parse::<u32>().is_ok()) && module.text.contains("\tcall")
    };
    let is_bad = |name: &str| {
        name.contains('.')
            || matches!(name, "_" | "WARP_SZ" | "function_name" | "inlined_at")
            || is_of_a_call(name)
    };
    let problem = |name: &str, at| {
        Problem::new(format!("PTX cannot have the name `{name}`"), at, "rename it")
    };
    let functions = module
        .functions
        .iter()
        .filter(|it| is_bad(it.name))
        .map(|it| problem(it.name, module.start_of(it)));
    let variables = module
        .variables
        .iter()
        .filter(|it| is_bad(it.name))
        .map(|it| problem(it.name, module.use_of(it.name)));
    functions.chain(variables).collect()
}
