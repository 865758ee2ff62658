//! Moves launch bounds and shapes from markers in a kernel's body to its header.

use std::collections::BTreeMap;

use crate::Error;

const MARKER: &str = "__ptxkit_build_directive ";
/// A kernel crate may still be on the first release of ptxkit, which wrote this.
pub const COMMENT_MARKER: &str = "// ptxkit-directive: ";

pub fn apply(ptx: &str) -> Result<String, Error> {
    let mut out = String::with_capacity(ptx.len());
    let mut lines = ptx.split_inclusive('\n');
    while let Some(line) = lines.next() {
        out += line;
        let Some(header) = line.strip_prefix(".visible .entry ") else { continue };
        let kernel = header.split('(').next().unwrap_or(header);
        out.extend(lines.by_ref().take_while(|line| line.trim_end() != "{"));

        let mut body = String::new();
        let mut directives = Vec::new();
        for line in lines.by_ref().take_while(|line| line.trim_end() != "}") {
            match [MARKER, COMMENT_MARKER]
                .iter()
                .find_map(|marker| line.trim().strip_prefix(marker))
            {
                Some(directive) => directives.push(directive),
                None => body += line,
            }
        }
        for directive in checked(kernel, &directives)? {
            out += &format!("{directive}\n");
        }
        out += &format!("{{\n{body}}}\n");
    }
    Ok(out)
}

/// One directive of each kind, if they can hold together.
fn checked<'a>(kernel: &str, directives: &[&'a str]) -> Result<Vec<&'a str>, Error> {
    let refuse = |why: &str| Err(Error::Invalid(format!("the kernel `{kernel}` {why}")));
    let mut by_kind = BTreeMap::new();
    for &directive in directives {
        let kind = directive.split(' ').next().unwrap_or(directive);
        if by_kind.insert(kind, directive).is_some_and(|earlier| earlier != directive) {
            return refuse("has two tokens with different shapes: keep one");
        }
    }
    match [".reqntid", ".maxntid", ".minnctapersm"].map(|kind| by_kind.contains_key(kind)) {
        [true, true, _] => refuse("fixes its block's shape, so remove `max_threads`"),
        [false, false, true] => {
            refuse("has `min_blocks`, which needs `max_threads` or a `Block<N>` parameter")
        }
        _ => Ok(by_kind.into_values().collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(name: &str, markers: &[&str]) -> String {
        let markers: String = markers.iter().map(|text| format!("\t{MARKER}{text}\n")).collect();
        format!(".visible .entry {name}()\n{{\n{markers}\tret;\n}}\n")
    }

    #[test]
    fn each_kernel_gets_its_own_directives_once() {
        let ptx = kernel("a", &[".reqntid 64, 1, 1", ".reqntid 64, 1, 1"]) + &kernel("b", &[]);
        let expected = ".visible .entry a()\n.reqntid 64, 1, 1\n{\n\tret;\n}\n\
                        .visible .entry b()\n{\n\tret;\n}\n";
        assert_eq!(apply(&ptx).unwrap(), expected);
    }

    #[test]
    fn contradictions_name_the_kernel_and_the_cure() {
        for (markers, cure) in [
            (&[".reqntid 64, 1, 1", ".reqntid 32, 1, 1"][..], "keep one"),
            (&[".reqntid 64, 1, 1", ".maxntid 64, 1, 1"], "remove `max_threads`"),
            (&[".minnctapersm 2"], "needs `max_threads`"),
        ] {
            let message = apply(&kernel("k", markers)).unwrap_err().to_string();
            assert!(message.contains("`k`") && message.contains(cure), "{message}");
        }
    }
}
