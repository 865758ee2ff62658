//! Declares the shared variables that the code names.

use std::collections::{HashMap, HashSet};

const PREFIX: &str = "__ptxkit_build_";

/// A use of `shared!`: `shared_<line>_<size>_<align>_<key>`. The key is a function's symbol.
struct Static<'a> {
    line: &'a str,
    size: u64,
    align: u64,
    key: &'a str,
}

impl<'a> Static<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let mut parts = name.strip_prefix("shared_")?.splitn(4, '_');
        Some(Self {
            line: parts.next()?,
            size: parts.next()?.parse().ok()?,
            align: parts.next()?.parse().ok()?,
            key: parts.next()?,
        })
    }
}

#[derive(Default)]
struct Variables<'a> {
    names: HashMap<&'a str, String>,
    declarations: String,
    keys: HashSet<&'a str>,
    dynamic_align: Option<u64>,
}

const DYNAMIC: &str = "dynamic_shared$";

impl<'a> Variables<'a> {
    /// The name under which `marker` is declared. A `$` keeps it apart from any kernel's.
    fn name(&mut self, marker: &'a str) -> Option<&str> {
        if let Some(align) = marker.strip_prefix("dynamic_") {
            self.dynamic_align = self.dynamic_align.max(Some(align.parse().ok()?));
            return Some(DYNAMIC);
        }
        let Static { line, size, align, key } = Static::parse(marker)?;
        let number = self.names.len();
        self.keys.insert(key);
        Some(self.names.entry(marker).or_insert_with(|| {
            let name = format!("shared_at_line_{line}${number}");
            self.declarations += &format!(".shared .align {align} .b8 {name}[{}];\n", size.max(1));
            name
        }))
    }
}

pub fn declare(ptx: &str) -> String {
    let mut variables = Variables::default();
    let mut renamed = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        if line.trim_start().starts_with("mov.u")
            && let Some((instruction, marker)) = line.split_once(PREFIX)
            && let Some(name) = variables.name(marker.trim_end().trim_end_matches(';'))
        {
            renamed += &format!("{instruction}{name};\n");
        } else {
            renamed += line;
        }
    }
    if let Some(align) = variables.dynamic_align {
        let align = align.max(16);
        variables.declarations += &format!(".extern .shared .align {align} .b8 {DYNAMIC}[];\n");
    }

    let mut out = String::with_capacity(renamed.len());
    let mut lines = renamed.split_inclusive('\n');
    while let Some(line) = lines.next() {
        if function_name(line).is_some_and(|name| variables.keys.contains(name)) {
            // The key function has served its purpose. This skips its prototype or its body.
            lines.find(|line| matches!(line.trim_end(), ";" | "}"));
            continue;
        }
        out += line;
        if line.starts_with(".address_size") {
            out += &format!("\n{}", variables.declarations);
        }
    }
    out
}

/// The name on the first line of a function that returns nothing.
fn function_name(line: &str) -> Option<&str> {
    let (linkage, rest) = line.split_once(".func ")?;
    let name = rest.split('(').next()?.trim();
    matches!(linkage, "" | ".visible " | ".weak ").then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_use_is_one_variable_and_two_keys_are_two() {
        let ptx = ".address_size 64\n.func _Ra\n()\n;\n.func _Ra()\n{\n\tret;\n}\n.func other()\n{\n\
                   \tmov.u32 %r1, __ptxkit_build_shared_7_12_4__Ra;\n\
                   \tmov.u32 %r2, __ptxkit_build_shared_7_12_4__Rb;\n\
                   \tmov.u32 %r3, __ptxkit_build_shared_7_12_4__Ra;\n\
                   \tmov.u32 %r4, __ptxkit_build_dynamic_128;\n\
                   \tmov.u32 %r5, __ptxkit_build_dynamic_4;\n}\n";
        let expected = ".address_size 64\n\n\
                        .shared .align 4 .b8 shared_at_line_7$0[12];\n\
                        .shared .align 4 .b8 shared_at_line_7$1[12];\n\
                        .extern .shared .align 128 .b8 dynamic_shared$[];\n.func other()\n{\n\
                        \tmov.u32 %r1, shared_at_line_7$0;\n\tmov.u32 %r2, shared_at_line_7$1;\n\
                        \tmov.u32 %r3, shared_at_line_7$0;\n\tmov.u32 %r4, dynamic_shared$;\n\
                        \tmov.u32 %r5, dynamic_shared$;\n}\n";
        assert_eq!(declare(ptx), expected);
    }
}
