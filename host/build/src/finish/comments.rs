//! Takes LLVM's comments out of the PTX. The one beside a `.loc` lists the calls that were inlined
//! there, as in `inner.rs:4:1 @[ caller.rs:9:5 @[ kernel.rs:2:7 ] ]`.

/// The line and column of each inlined call that led to an instruction, innermost first.
pub type Callers = Vec<[u64; 2]>;

/// The lines without those comments, and for each the comment of the last `.loc`.
pub fn split(ptx: &str) -> (Vec<&str>, Vec<&str>) {
    let mut in_asm = false;
    let mut location = "";
    let mut strip = |line| match str::trim(line) {
        "// begin inline asm" | "// Start of file scope inline assembly" => {
            in_asm = true;
            None
        }
        "// end inline asm" | "// End of file scope inline assembly" => {
            in_asm = false;
            None
        }
        mark if !in_asm && mark.starts_with(ptxkit_ptx::safe::MARKER) => Some((line, "")),
        _ => match line.split_once("//") {
            Some((code, comment)) if !in_asm && !code.contains('"') => {
                if code.trim_start().starts_with(".loc\t") {
                    location = comment;
                }
                (!code.trim().is_empty()).then_some((code.trim_end(), location))
            }
            _ => {
                if line == "}" {
                    location = "";
                }
                Some((line, location))
            }
        },
    };
    ptx.lines().filter_map(&mut strip).unzip()
}

pub fn callers(comment: &str) -> Callers {
    let place = |caller: &str| {
        let mut numbers = caller.trim_end_matches([' ', ']']).rsplit(':').map(str::parse);
        let (column, line) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
        Some([line, column])
    };
    comment.split(" @[ ").skip(1).filter_map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_comments_of_llvm_go() {
        let ptx = "\t.loc\t1 4 1 // a.rs:4:1 @[ C:/b c.rs:9:5 @[ k.rs:2:7 ] ]\n// %bb.0:\n\
                   \t// begin inline asm\n\t// ours\n\t// end inline asm\n\t.file\t1 \"a//b\"";
        let (lines, comments) = split(ptx);
        assert_eq!(lines, ["\t.loc\t1 4 1", "\t// ours", "\t.file\t1 \"a//b\""]);
        assert_eq!(callers(comments[1]), [[9, 5], [2, 7]]);
    }
}
