//! Raises `.version` to what the module's instructions and parameters ask for, and no further: a
//! driver refuses PTX that is newer than itself.

use crate::outline::largest_parameters;

const MARKER: &str = "// ptxkit-version: ";

/// The newest PTX that ptxkit knows of.
pub const NEWEST: (u32, u32) = (9, 0);

/// The most bytes of parameters that a kernel has before PTX 8.1.
pub const SMALL_PARAMETERS: u64 = 4096;

pub fn parse(version: &str) -> Option<(u32, u32)> {
    let (major, minor) = version.trim().split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

pub fn raise(ptx: &str) -> String {
    let marked = ptx.lines().filter_map(|line| parse(line.trim().strip_prefix(MARKER)?));
    let needed = marked.chain((largest_parameters(ptx) > SMALL_PARAMETERS).then_some((8, 1))).max();
    let mut out = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n').filter(|line| !line.trim().starts_with(MARKER)) {
        match line.strip_prefix(".version ").and_then(parse).zip(needed) {
            Some((written, needed @ (major, minor))) if needed > written => {
                out += &format!(".version {major}.{minor}\n");
            }
            _ => out += line,
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_need_wins() {
        let body = format!("a;\n\t{MARKER}8.6\nb;\n\t{MARKER}8.3\n");
        assert_eq!(raise(&format!(".version 8.0\n{body}")), ".version 8.6\na;\nb;\n");
        assert_eq!(raise(&format!(".version 8.7\n{body}")), ".version 8.7\na;\nb;\n");
    }
}
