//! The limits that ptxas and the driver set.

use std::collections::HashMap;

use ptxkit_ptx::limits;

use crate::Arch;
use crate::finish::version::{self, NEWEST, SMALL_PARAMETERS};
use crate::outline::{Function, Outline, Variable, laid_out, parameter_bytes};
use crate::problem::Problem;

const STACK: u64 = limits::LOCAL_BYTES as u64;

pub fn version(module: &Outline<'_>) -> Vec<Problem> {
    let written = module.version;
    let (major, minor) = NEWEST;
    let cause = || format!("the module asks for PTX {written}, and the newest is {major}.{minor}");
    let cure = "remove the flag or the `ptxkit-version` comment that asks for it";
    let is_too_new = version::parse(written) > Some(NEWEST);
    Vec::from_iter(is_too_new.then(|| Problem::new(cause(), None, cure)))
}

fn parameters(module: &Outline<'_>, kernel: &Function<'_>) -> Option<Problem> {
    let is_old = module.target.parse().is_ok_and(|arch: Arch| arch.sm() < 70);
    let bytes = parameter_bytes(kernel.header.iter().copied());
    let limit = if is_old { SMALL_PARAMETERS } else { limits::PARAMETER_BYTES };
    (bytes > limit).then(|| {
        let cause = format!(
            "the parameters of `{}` take {bytes} bytes, and {} allows {limit}",
            kernel.name, module.target
        );
        Problem::new(cause, module.start_of(kernel), "put the data in a buffer, and pass that")
    })
}

fn shared<'a>(module: &Outline<'a>, kernel: &Function<'a>) -> Option<Problem> {
    let reached = module.reached_from(kernel.name);
    let is_used = |it: &&Variable<'_>| it.space == ".shared" && reached.contains(it.name);
    let in_functions = module
        .functions
        .iter()
        .filter(|it| reached.contains(it.name))
        .flat_map(|it| it.variables(".shared"));
    let used: Vec<Variable<'_>> =
        module.variables.iter().filter(is_used).copied().chain(in_functions).collect();
    // Code for one kind of card alone may declare all that a block of that card can have.
    let is_for_one_card = module.target.ends_with('a');
    let limit =
        u64::from(if is_for_one_card { limits::SHARED_BYTES } else { limits::STATIC_SHARED_BYTES });
    let bytes = laid_out(used.iter().copied());
    (bytes > limit).then(|| {
        let cause = format!("`{}` has {bytes} bytes of static shared memory, and {} allows {limit}", kernel.name, module.target);
        let cure = "take the large arrays from `block.dynamic_shared()`, and give their size at the launch";
        Problem::new(cause, used.iter().filter_map(|it| module.use_of(it.name)), cure)
    })
}

fn stack(
    module: &Outline<'_>,
    kernel: &Function<'_>,
    frames: &HashMap<&str, u64>,
) -> Option<Problem> {
    let reached = module.reached_from(kernel.name);
    let frame = |name: &str| frames.get(name).copied().unwrap_or(0);
    let mut depths = HashMap::new();
    for name in module.users_first(&reached) {
        let above = module.users_of(name).iter().filter_map(|user| depths.get(user)).max();
        depths.insert(name, above.unwrap_or(&0) + frame(name));
    }
    let bytes = depths.into_values().chain(reached.iter().map(|name| frame(name))).max()?;
    (bytes > STACK).then(|| {
        let cause = format!(
            "`{}` keeps {bytes} bytes on its stack, and a thread may have {STACK}",
            kernel.name
        );
        Problem::new(cause, module.start_of(kernel), "keep the large values in a buffer")
    })
}

pub fn sizes(module: &Outline<'_>) -> Vec<Problem> {
    let frames =
        module.functions.iter().map(|function| (function.name, function.frame_bytes())).collect();
    let problems = |kernel| {
        [parameters(module, kernel), shared(module, kernel), stack(module, kernel, &frames)]
    };
    module.kernels().flat_map(problems).flatten().collect()
}
