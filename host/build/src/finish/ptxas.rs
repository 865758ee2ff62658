//! Rewrites correct PTX that ptxas 13.0, and the driver's compiler, assemble wrongly.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::outline::statements::{self, Statement};
use crate::outline::{Outline, code, flow};

/// ptxas takes the result of a 16-bit `neg` or `abs` to fit, so that of -32768 compares as positive.
fn widened(line: &str) -> Option<String> {
    let (opcode, operands) = line.trim_start().split_once(".s16 ")?;
    let (result, value) = code(operands).strip_suffix(';')?.split_once(',')?;
    (matches!(opcode, "neg" | "abs") && !value.contains(';')).then(|| {
        let result = result.trim();
        let value = value.trim();
        format!("\t{{ .reg .b32 %wide; cvt.s32.s16 %wide, {value}; {opcode}.s32 %wide, %wide; cvt.u16.u32 {result}, %wide; }}")
    })
}

fn is_strong(statement: &Statement<'_>, family: &str) -> bool {
    let orders = ["relaxed", "acquire", "release", "volatile"];
    statement.family() == family && orders.iter().any(|order| statement.has(order))
}

/// After it, no lane of the warp is still in an earlier loop.
fn joins_warp(statement: &Statement<'_>) -> bool {
    matches!(statement.family(), "bar" | "barrier")
        && !statement.has("warp")
        && statement.guard.is_none()
}

/// The opcodes of the stores that may free a lock, or set a flag, for which other lanes still spin.
///
/// ptxas can move the wait for those lanes, with which a barrier or a shuffle begins, ahead of such a
/// store. The warp then hangs.
fn releases<'a>(module: &Outline<'a>) -> Vec<&'a str> {
    let may_store = |line: &&str| {
        ["st.rel", "st.volatile", ".relaxed", ".release"].iter().any(|part| line.contains(part))
    };
    let has_stores = |name: &str| {
        let reached = module.reached_from(name);
        module.functions.iter().any(|it| reached.contains(it.name) && it.body.iter().any(may_store))
    };
    let kernels = module.kernels().filter(|kernel| has_stores(kernel.name));
    let names: HashSet<&str> =
        kernels.flat_map(|kernel| module.reached_from(kernel.name)).collect();
    let functions = module.functions.iter().filter(|function| names.contains(function.name));
    let bodies: HashMap<&str, Vec<Statement<'a>>> =
        functions.map(|it| (it.name, statements::of(it))).collect();

    let called = |call: &Statement<'a>| -> Vec<&Statement<'a>> {
        let reached =
            call.words().filter(|word| call.family() == "call" && bodies.contains_key(word));
        reached
            .flat_map(|name| module.reached_from(name))
            .flat_map(|name| bodies.get(name))
            .flatten()
            .collect()
    };
    let polls =
        |statement: &Statement<'_>| statement.family() == "atom" || is_strong(statement, "ld");
    let mut stores = Vec::new();
    for body in bodies.values() {
        let blocks = flow::blocks(body);
        let mut exposed = BTreeSet::new();
        for (index, statement) in body.iter().enumerate() {
            // The loop may be inside the call.
            let calls_poll = called(statement).into_iter().any(polls);
            if (calls_poll || polls(statement)) && !exposed.contains(&index) {
                let later = flow::after(&blocks, index, |it| joins_warp(&body[it]));
                if calls_poll || later.contains(&index) {
                    exposed.extend(later);
                }
            }
        }
        let exposed = exposed
            .into_iter()
            .flat_map(|index| called(&body[index]).into_iter().chain([&body[index]]));
        stores.extend(exposed.filter(|it| is_strong(it, "st")).map(|it| it.opcode));
    }
    stores
}

/// The lines of the module, mended.
pub fn work_around<'a>(module: &Outline<'a>) -> impl Iterator<Item = Cow<'a, str>> {
    let releases: BTreeSet<*const u8> =
        releases(module).iter().map(|opcode| opcode.as_ptr()).collect();
    module.text.lines().map(move |line| {
        let has_release = releases.range(line.as_bytes().as_ptr_range()).next().is_some();
        match widened(line) {
            Some(wide) => wide.into(),
            // ptxas moves nothing past this, and only a profiler sees it.
            None if has_release && code(line).ends_with([';', '}']) => {
                format!("{line}\n\tpmevent 7;").into()
            }
            None => line.into(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(functions: &str, body: &str) -> String {
        let ptx =
            format!("{functions}.visible .entry k()\n{{\n{}\n}}\n", body.replace("; ", ";\n"));
        work_around(&Outline::of(&ptx)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_a_store_that_a_spinning_lane_may_wait_for_is_marked() {
        let spin = "$L_1: ld.acquire.gpu.b32 %r1, [a]; @%p1 bra $L_1;";
        let store = "st.release.gpu.b32 [a], 0;";
        let functions = format!(".func lock()\n{{\n{spin}\n}}\n.func unlock()\n{{\n{store}\n}}\n");
        for (functions, body, is_marked) in [
            ("", format!("{spin} {store} bar.sync 0;"), true),
            ("", format!("{spin} bar.sync 0; {store}"), false),
            ("", format!("{store} {spin}"), false),
            ("", format!("ld.acquire.gpu.b32 %r1, [a]; {store} bar.sync 0;"), false),
            (&functions, "call lock; call unlock;".to_owned(), true),
            (&functions, "call unlock; call lock;".to_owned(), false),
        ] {
            assert_eq!(
                mended(functions, &body).contains("[a], 0;\n\tpmevent"),
                is_marked,
                "{body}"
            );
        }
    }
}
