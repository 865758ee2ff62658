//! What the check kernels contain.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use ptxkit_build::Arch;

use super::shape::{names, shape};
use crate::kernels::Module;
use crate::workspace;

/// What some modules of kernels contain.
#[derive(Debug, Default)]
pub struct Found {
    /// For each kernel, the shapes that came from `asm!`, in it and in what it calls.
    pub(crate) kernels: BTreeMap<String, BTreeSet<String>>,
    /// Every opcode and special register, the compiler's own included.
    names: BTreeSet<String>,
}

/// The text of each kernel and function, with its name.
fn bodies(ptx: &str) -> Vec<(&str, &str)> {
    let body = |text| {
        let (header, body) = str::rsplit_once(text, "\n{\n")?;
        let start = header.rfind(".entry ").max(header.rfind(".func "))?;
        let after = header[start..].split_once(' ')?.1.trim_start();
        // A function's result comes before its name.
        let after = if after.starts_with('(') { after.split_once(')')?.1 } else { after };
        Some((after.split('(').next()?.trim(), body))
    };
    ptx.split("\n}\n").filter_map(body).collect()
}

impl Found {
    /// Builds a module, and adds what it contains.
    pub fn add(&mut self, module: Module, arch: Arch) -> Result<()> {
        let ptx = workspace::build(module, arch)?;
        let headers = ptx.text().split(".entry ").skip(1);
        let kernels: Vec<&str> = headers.filter_map(|rest| rest.split('(').next()).collect();
        let bodies = bodies(ptx.text());
        for kernel in &kernels {
            let own = bodies.iter().find(|(name, _)| name == kernel);
            let mut reached = vec![own.with_context(|| format!("`{kernel}` has no body"))?];
            let mut functions: Vec<_> =
                bodies.iter().filter(|(name, _)| !kernels.contains(name)).collect();
            while let Some((_, body)) = reached.pop() {
                reached.extend(functions.extract_if(.., |(name, _)| body.contains(name)));
                self.add_body(kernel, body);
            }
        }
        Ok(())
    }

    pub(crate) fn add_body(&mut self, kernel: &str, body: &str) {
        let shapes = self.kernels.entry(kernel.to_owned()).or_default();
        for line in body.lines().map(str::trim).filter(|line| !line.starts_with(".loc")) {
            let shape = shape(line);
            for name in names(&shape) {
                if !self.names.contains(name) {
                    self.names.insert(name.to_owned());
                }
            }
            // LLVM puts a tab after an opcode of its own.
            if !line.contains('\t') {
                shapes.insert(shape);
            }
        }
    }

    /// The shapes that are in some kernel.
    pub(crate) fn shapes(&self) -> BTreeSet<&str> {
        self.kernels.values().flatten().map(String::as_str).collect()
    }

    /// Whether some opcode or special register is this one, in which `*` stands for any text.
    pub fn has(&self, pattern: &str) -> bool {
        let Some((start, rest)) = pattern.split_once('*') else {
            return self.names.contains(pattern);
        };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let inner =
            self.names.iter().filter_map(|name| name.strip_prefix(start)?.strip_suffix(end));
        inner.into_iter().any(|inner| inner.contains(middle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compilers_own_instructions_are_no_evidence() {
        let mut found = Found::default();
        found.add_body("k", "\tmin.f32 \t%r1, %r2, %r3;\n\tmax.f32 %r1, %r2, %r3;");
        assert_eq!(found.shapes(), ["max.f32 %r , %r , %r ;"].into());
        assert!(
            found.has("min.f32")
                && found.has("m*n.*32")
                && !found.has("min")
                && !found.has("min.*64")
        );
    }
}
