//! Names the parameters whose addresses a kernel takes as tensor maps, and aligns them as the copy
//! engine needs.

use crate::Error;

const MARKER: &str = "__ptxkit_build_tensor_map_";

pub fn place(ptx: &str) -> Result<String, Error> {
    let mut lines: Vec<String> = ptx.split_inclusive('\n').map(str::to_owned).collect();
    let mut kernel = None;
    for number in 0..lines.len() {
        let line = &lines[number];
        if let Some(header) = line.strip_prefix(".visible .entry ") {
            kernel = header.split_once('(').map(|(name, _)| (name.to_owned(), number));
        } else if line.trim_end() == "}" {
            kernel = None;
        } else if let Some((before, after)) = line.split_once(MARKER)
            && before.trim_start().starts_with("cvta.param")
        {
            let lost = || {
                let what = line.trim();
                Error::Invalid(format!(
                    "`{what}` names no tensor map of a kernel; please report this"
                ))
            };
            let (name, header) = kernel.as_ref().ok_or_else(lost)?;
            let index: usize =
                after.trim_end().trim_end_matches(';').parse().map_err(|_| lost())?;
            // LLVM gives each parameter a line of its own.
            let declaration = header + 1 + index;
            let parameter = format!("{name}_param_{index}");
            if !lines
                .get(declaration)
                .is_some_and(|text| text.contains(&format!("{parameter}[128]")))
            {
                return Err(lost());
            }
            lines[number] = format!("{before}{parameter};\n");
            lines[declaration] = lines[declaration].replace(".align 16 ", ".align 64 ");
        }
    }
    Ok(lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(align: u32, operand: &str) -> String {
        format!(
            ".visible .entry k(\n\t.param .align 16 .b8 k_param_0[16],\n\
             \t.param .align {align} .b8 k_param_1[128]\n)\n{{\n\tcvta.param.u64 %rd1, {operand};\n}}\n"
        )
    }

    #[test]
    fn only_the_map_is_aligned() {
        assert_eq!(place(&kernel(16, &format!("{MARKER}1"))).unwrap(), kernel(64, "k_param_1"));
    }

    #[test]
    fn a_parameter_that_is_no_map_is_refused() {
        assert!(place(&kernel(16, &format!("{MARKER}0"))).is_err());
    }
}
