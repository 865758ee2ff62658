//! Brings libnvvm's PTX into the form that the passes of `finish` read.

use std::collections::HashMap;

const SHARED: &str = "__ptxkit_build_shared_";

/// The anchor beside a convergent instruction. No lane is in its mask, so no program means it.
fn is_anchor(statement: &str) -> bool {
    statement.split_whitespace().eq(["bar.warp.sync", "0;"])
}

/// The marker in each key function of a `shared!`, by the function's name.
fn shared_keys(ptx: &str) -> HashMap<&str, &str> {
    let mut function = "";
    let key = |line| {
        if let Some(header) = str::strip_prefix(line, ".func ") {
            function = header.trim_end_matches("()");
        }
        line.trim().starts_with(SHARED).then(|| (function, line.trim()))
    };
    ptx.lines().filter_map(key).collect()
}

pub fn as_rustc_prints(ptx: &str) -> String {
    let keys = shared_keys(ptx);
    let mut out = String::with_capacity(ptx.len());
    let mut in_asm = false;
    let mut buffers = HashMap::<&str, String>::new();
    for line in ptx.trim_end_matches('\0').lines() {
        let statement = line.trim();
        in_asm = statement == "// begin inline asm" || in_asm && statement != "// end inline asm";
        let address = line.strip_suffix(';').filter(|_| statement.starts_with("mov.u64"));
        let key = address
            .and_then(|it| it.split_once(", "))
            .and_then(|(to, key)| Some((to, keys.get(key)?, key)));
        let narrowed = statement
            .strip_prefix("cvt.u32.u64 ")
            .and_then(|it| it.strip_suffix(';')?.split_once(", "));
        let known = narrowed.and_then(|(to, from)| Some((to, buffers.get(from)?)));
        if let Some((to, buffer)) = known {
            // ptxas merges neighbouring accesses only if it sees the buffer's alignment.
            out += &format!("\tmov.u32 {to}, {buffer};\n");
            continue;
        }
        // From here on, the register may hold something else.
        match statement.split([' ', '\t', ',']).filter(|word| !word.is_empty()).nth(1) {
            _ if statement.ends_with(':') && !statement.starts_with("$L__tmp") || line == "}" => {
                buffers.clear()
            }
            Some(written) => drop(buffers.remove(written)),
            None => {}
        }
        match key {
            Some((to, marker, key)) => {
                buffers.extend(
                    to.split_whitespace()
                        .last()
                        .map(|register| (register, format!("{marker}{key}"))),
                );
                out += &format!("{to}, {marker}{key};");
            }
            None if statement.is_empty() || is_anchor(statement) => continue,
            // Only a panic traps outside `asm!`.
            None if statement == "trap;" && !in_asm => out += "\ttrap; exit;",
            None => out += line,
        }
        out.push('\n');
    }
    out
}
